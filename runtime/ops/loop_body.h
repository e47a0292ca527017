// Runs a sub-plan again and again, without setting it up each time.

#ifndef STEPSCOPE_RUNTIME_OPS_LOOP_BODY_H_
#define STEPSCOPE_RUNTIME_OPS_LOOP_BODY_H_

#include "runtime/ops/kernel.h"

namespace stepscope {

class LoopBody {
 public:
  virtual ~LoopBody() = default;

  // Runs the body once, and only reads the arguments.
  virtual absl::Status Evaluate(absl::Span<const Tensor> arguments,
                                absl::Span<Tensor> results) = 0;

  // Runs the body once. The arguments are moved from, so that the body can
  // change them in place. They may be the same tensors as the results.
  virtual absl::Status Iterate(absl::Span<Tensor> arguments,
                               absl::Span<Tensor> results) = 0;
};

// Off the heap for all but the widest loops.
using LoopValues = absl::InlinedVector<Tensor, 32>;

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_LOOP_BODY_H_
