// Runs a sub-plan again and again, without setting it up each time.

#ifndef STEPSCOPE_RUNTIME_OPS_LOOP_BODY_H_
#define STEPSCOPE_RUNTIME_OPS_LOOP_BODY_H_

#include "absl/functional/function_ref.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

class LoopBody {
 public:
  virtual ~LoopBody() = default;

  // With `consumes`, the arguments are moved from, so that the body can change
  // them in place. They may be the same tensors as the results.
  virtual absl::Status Iterate(absl::Span<Tensor> arguments, bool consumes,
                               absl::Span<Tensor> results) = 0;
};

// Every Subplan is one of these.
class RepeatableSubplan : public Subplan {
 public:
  virtual absl::Status Open(
      const StepResources& resources,
      absl::FunctionRef<absl::Status(LoopBody&)> loop) const = 0;

  // The same plan, for later steps of the session to call. It checks its
  // arguments, keeps to the calling thread, and is neither traced nor watched.
  virtual std::shared_ptr<const Subplan> Detach() const = 0;
};

inline absl::Status WithBody(const Subplan& plan,
                             const StepResources& resources,
                             absl::FunctionRef<absl::Status(LoopBody&)> loop) {
  return static_cast<const RepeatableSubplan&>(plan).Open(resources, loop);
}

// Off the heap for all but the widest loops.
using LoopValues = absl::InlinedVector<Tensor, 32>;

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_LOOP_BODY_H_
