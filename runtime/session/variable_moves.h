// Brings the values of variables to the devices on which a plan uses them. A
// variable that asks for no device is placed by each plan for itself, so an
// initialiser or a restore may have left its value somewhere else.

#ifndef STEPSCOPE_RUNTIME_SESSION_VARIABLE_MOVES_H_
#define STEPSCOPE_RUNTIME_SESSION_VARIABLE_MOVES_H_

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/devices/device.h"
#include "runtime/passes/ir/step_graph.h"

namespace stepscope {

// Counts the steps of a session that have used each variable on a GPU.
// Thread-safe.
class GpuVariableUses {
 public:
  // The counter lives as long as this object.
  std::atomic<int64_t>& Of(const std::string& node);

 private:
  std::mutex mutex_;
  std::map<std::string, std::atomic<int64_t>> uses_;
};

// Thread-safe.
class VariableMoves {
 public:
  // Returns null if the step has no variable that is free to move. `uses` must
  // outlive the result.
  static std::shared_ptr<VariableMoves> Of(const StepGraph& step,
                                           absl::Span<const Device> devices,
                                           const KernelHost& host,
                                           const StepResources& resources,
                                           GpuVariableUses& uses);

  // A value moves to a GPU at once. It moves to the CPU only if no step has
  // used it on a GPU since this plan's previous step, so saving a checkpoint
  // now and then does not disturb training.
  void BeforeStep();

 private:
  struct Use {
    void Move() const;

    Tensor handle;
    Allocator& allocator;
    std::atomic<int64_t>& gpu_uses;
    // For a use on the CPU, the count at the previous step and at the last
    // move.
    std::atomic<int64_t> seen = -1;
    std::atomic<int64_t> moved = -1;
  };

  std::deque<Use> on_gpus_;
  std::deque<Use> on_cpu_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_VARIABLE_MOVES_H_
