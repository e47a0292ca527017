// Several element-wise nodes of one float type as one loop. All members run on
// one small block before the next block is read, so their intermediate results
// never leave the cache. Those results have the nodes' own dtype, so fusion
// changes no rounding.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_FUSED_LOOP_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_FUSED_LOOP_H_

#include <memory>

#include "runtime/ops/op.h"

namespace stepscope {

// The attributes that the pass FuseElementwise sets; see ops/fused_members.h.
inline constexpr std::string_view kFusedLoopAttrs =
    "N: int >= 1; T: type; ops: list(string); nodes: list(string); "
    "constants: list(float) = []; operands: list(int)";

// Thread-safe.
class FusedLoop {
 public:
  // Returns where the result goes. That may be an input of the result's shape.
  // `last_operand` is the shape of the last member's second operand.
  using Output = absl::FunctionRef<absl::StatusOr<Tensor*>(
      const Shape& result, const Shape& last_operand)>;

  static absl::StatusOr<std::unique_ptr<FusedLoop>> Create(const Attrs& attrs);
  virtual ~FusedLoop() = default;

  virtual absl::Status Run(absl::Span<const Tensor* const> inputs,
                           Output output,
                           const StepResources& resources) const = 0;
};

// Returns the operations that the members take for each element.
int64_t FusedOperations(const Attrs& attrs);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_FUSED_LOOP_H_
