// Cuts a step into one graph for each task of a cluster, which may be a stock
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
  // The first is a CPU of this task, where the feeds and fetches are.
  std::vector<Device> devices;
  // One for each.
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
  // This task's part, with the same order of feeds and fetches.
  Graph own;
  StepSignature signature;
  // By task. All of their nodes are to run.
  std::map<std::string, Graph> others;
  // If the step is partial, the feeds that each fetch needs, by index.
  std::vector<std::vector<int>> needed_feeds;
};

// Inlines, prunes and places. Each task optimises its own part.
absl::StatusOr<SplitStep> SplitAmongTasks(const Graph& graph,
                                          StepSignature signature,
                                          const ClusterDevices& cluster,
                                          const SplitOptions& options,
                                          ResourceHomes* homes);

// The targets that make all of a task's part run.
std::vector<std::string> EndsOf(const Graph& part);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_TASKS_SPLIT_TASKS_H_
