// The equation of an Einsum node, such as "...ij,jk->...ik": which axes of the
// operands belong together, and what becomes of each.

#ifndef STEPSCOPE_RUNTIME_OPS_EINSUM_EQUATION_H_
#define STEPSCOPE_RUNTIME_OPS_EINSUM_EQUATION_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/core/shape.h"

namespace stepscope {

class EinsumEquation {
 public:
  // Names an axis: either a character of the equation, or a negative number for
  // an axis of the ellipsis. The last axis of the ellipsis is -1, the axis
  // before it is -2, and so on.
  using Label = int64_t;

  enum class Role {
    // Part of an ellipsis that both operands have.
    kBroadcast,
    // In both operands and the output.
    kBatch,
    // In one operand and the output.
    kFree,
    // In both operands, but not the output.
    kContracted,
    // In one operand alone.
    kSummed,
  };

  static absl::StatusOr<EinsumEquation> Parse(std::string_view text,
                                              int64_t num_operands);

  // Checks the operands, whose dimensions and ranks may be unknown.
  absl::StatusOr<Shape> OutputShape(absl::Span<const Shape> operands) const;

  // Whether an operand may have this rank.
  bool Fits(int operand, int rank) const;

  // Both return a label for each axis. The rank must be one that Fits accepts.
  Dims OperandLabels(int operand, int rank) const;
  Dims OutputLabels(int rank) const;

  Role RoleOf(Label label) const;

  // Returns the position at which `label` first appears in the last operand.
  // Both operands sort their shared labels by this position, so that the last
  // operand, which is usually the weights, need not be transposed.
  int64_t SharedOrder(Label label) const;

 private:
  EinsumEquation() = default;

  // In these strings, a single dot stands for an ellipsis.
  std::vector<std::string> operands_;
  std::string output_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_EINSUM_EQUATION_H_
