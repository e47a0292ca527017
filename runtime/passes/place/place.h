// Gives every node a device, and the reason for it.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_PLACE_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_PLACE_H_

#include <mutex>
#include <string>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"
#include "runtime/passes/pass_options.h"

namespace stepscope {

// The device of each variable, table and queue that a session has placed, which
// it keeps from plan to plan. Thread-safe.
class ResourceHomes {
 public:
  // With `places_by_cost`, a node that is on a GPU without having asked for one
  // gets no home, since each plan places it for itself.
  explicit ResourceHomes(bool places_by_cost = false)
      : places_by_cost_(places_by_cost) {}

  // Whether a node on a GPU that it did not ask for is still free to move.
  bool LeavesFree(std::string_view node) {
    const std::lock_guard lock(mutex_);
    return places_by_cost_ && !devices_.contains(node);
  }

  // Returns the device that the node was first given.
  int Settle(std::string_view node, int device) {
    const std::lock_guard lock(mutex_);
    return devices_.try_emplace(node, device).first->second;
  }

  // Gives the node a new device. This is for a node whose first device turned
  // out to be unusable, and so holds no state yet.
  void Move(std::string_view node, int device) {
    const std::lock_guard lock(mutex_);
    devices_[node] = device;
  }

 private:
  const bool places_by_cost_;
  std::mutex mutex_;
  absl::flat_hash_map<std::string, int> devices_;
};

// Each node gets the first device that meets the requests of its colocation
// group, and a GPU is preferred to a CPU. A node without a GPU kernel goes to
// the CPU without its group. A GPU that could not be opened meets no request.
//
// A node that takes a reference or a resource joins the group of that tensor's
// producer, and the producer's request overrules the node's own.
//
// `step` must just have been pruned from `graph`. The requests of the nodes
// that were pruned away must be met too, unless options.place_pruned_graph is
// set. `homes` may be null.
absl::Status Place(const Graph& graph, absl::Span<const Device> devices,
                   const PassOptions& options, ResourceHomes* homes,
                   StepGraph& step);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_PLACE_H_
