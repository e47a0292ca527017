// This process as a task of a cluster. Outside a cluster it is the only task.

#ifndef STEPSCOPE_DAEMON_CLUSTER_TASK_H_
#define STEPSCOPE_DAEMON_CLUSTER_TASK_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "daemon/cluster/cluster_spec.h"
#include "daemon/cluster/step_table.h"
#include "daemon/cluster/wire_tensors.h"
#include "runtime/cluster/collective_table.h"
#include "runtime/devices/device.h"

namespace tensorflow {
class DeviceAttributes;
}  // namespace tensorflow

namespace stepscope {

// Thread-safe.
struct Task {
  Task(Membership membership, Allocator& allocator);

  // Tells a device from its namesake before a restart. It does not depend on
  // the job's name, which a client may choose.
  uint64_t IncarnationOf(std::string_view device) const;
  void Describe(const Device& device,
                tensorflow::DeviceAttributes& attributes) const;

  const std::string name;
  // Empty if the process is in no cluster.
  const ClusterSpec cluster;
  const uint64_t incarnation;
  Allocator& allocator;
  WireTensors tensors;
  CollectiveTable collectives;
  StepTable steps;
};

// Returns a positive number.
int64_t RandomId();

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLUSTER_TASK_H_
