// The pipeline of a cluster's master: runs build/front_end.h, and then splits
// the step into one Graph for each task. A task may be a stock TensorFlow
// server. The parts exchange tensors through _Send and _Recv nodes.

#ifndef STEPSCOPE_RUNTIME_PASSES_TASKS_SPLIT_TASKS_H_
#define STEPSCOPE_RUNTIME_PASSES_TASKS_SPLIT_TASKS_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/devices/device.h"
#include "runtime/graph/graph.h"
#include "runtime/graph/step_signature.h"
#include "runtime/passes/pass_options.h"
#include "runtime/passes/place/place.h"

namespace stepscope {

struct ClusterDevices {
  // The first device is a CPU of this task, which holds the feeds and fetches.
  std::vector<Device> devices;
  // The incarnation of each device, which changes when the device's task
  // restarts.
  std::vector<uint64_t> incarnations;
};

struct SplitOptions {
  PassOptions placement;
  // Whether float32 tensors travel between tasks as bfloat16.
  bool sends_bfloat16 = false;
  // Whether a tensor is fetched only shortly before its first reader needs it.
  bool delays_receives = false;
  bool may_fetch_objects = false;
};

struct SplitStep {
  // This task's part, and its feeds and fetches in the order of the original
  // signature.
  Graph own;
  StepSignature signature;
  // The parts of the other tasks, by task name. Each task runs all of its
  // nodes.
  std::map<std::string, Graph> others;
  // For each fetch of a partial run, the indices of the feeds that it needs.
  std::vector<std::vector<int>> needed_feeds;
};

// The parts are not optimised, because each task optimises its own.
absl::StatusOr<SplitStep> SplitAmongTasks(const Graph& graph,
                                          StepSignature signature,
                                          const ClusterDevices& cluster,
                                          const SplitOptions& options,
                                          ResourceHomes* homes);

// Returns the targets that make every node of a task's part run.
std::vector<std::string> EndsOf(const Graph& part);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_TASKS_SPLIT_TASKS_H_
