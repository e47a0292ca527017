#include "daemon/cluster/task.h"

#include <limits>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/random/random.h"
#include "proto/tensorflow/device_attributes.pb.h"

namespace stepscope {

Task::Task(Membership membership, Allocator& allocator)
    : name(membership.task.empty() ? std::string(kLocalTask) : membership.task),
      cluster(std::move(membership.cluster)),
      incarnation(RandomId()),
      allocator(allocator),
      tensors(allocator),
      collectives(allocator) {}

uint64_t Task::IncarnationOf(std::string_view device) const {
  // Zero means invalid.
  return absl::HashOf(incarnation, device.substr(TaskOf(device).size())) | 1;
}

void Task::Describe(const Device& device,
                    tensorflow::DeviceAttributes& attributes) const {
  attributes.set_name(device.name);
  attributes.set_device_type(device.type);
  attributes.set_memory_limit(device.allocator->bytes_limit());
  attributes.set_physical_device_desc(device.description);
  attributes.set_incarnation(IncarnationOf(device.name));
}

int64_t RandomId() {
  thread_local absl::BitGen random;
  return absl::Uniform<int64_t>(random, 1, std::numeric_limits<int64_t>::max());
}

}  // namespace stepscope
