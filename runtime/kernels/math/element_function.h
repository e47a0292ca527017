// An element-wise function of one or two operands, ready to run on the CPU for
// one dtype. Unfused kernels, fused kernels and epilogues all run these, so
// they give the same bits.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_ELEMENT_FUNCTION_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_ELEMENT_FUNCTION_H_

#include <array>
#include <cstdint>

#include "runtime/kernels/math/loops.h"
#include "runtime/ops/scalar_expression.h"

namespace stepscope {

// Small, copyable and thread-safe.
class ElementFunction {
 public:
  // Picks the best loops for this processor. Fails if the op lacks the dtype.
  // A 16-bit float is computed in float32, and rounded once.
  static absl::StatusOr<ElementFunction> Create(const BoundExpression& bound,
                                                DType dtype);

  // For a function that has no expression. The sizes are bytes per element.
  ElementFunction(const ElementLoops& loops, int operand_size, int result_size)
      : loops_(loops), operand_size_(operand_size), result_size_(result_size) {}

  // z = f(x, y), for `count` elements. `z` may be `x` or `y`.
  void Apply(OperandForm form, const void* x, const void* y, void* z,
             int64_t count) const {
    if (widen_ != nullptr) return ApplyInFloat32(form, x, y, z, count);
    ApplyDirectly(form, x, y, z, count);
  }

  // The same, for a caller that knows the dtype to be no 16-bit float and whose
  // runs are so short that the test would show.
  void ApplyDirectly(OperandForm form, const void* x, const void* y, void* z,
                     int64_t count) const {
    loops_.by_form[static_cast<int>(form)](x, y, attributes_.data(), z, count);
  }

  // y = f(x), for a function of one operand. `y` may be `x`.
  void Apply(const void* x, void* y, int64_t count) const {
    Apply(OperandForm::kVectorVector, x, x, y, count);
  }

  double cycles_each() const { return loops_.cycles_each; }
  int64_t operand_size() const { return operand_size_; }
  int64_t result_size() const { return result_size_; }

 private:
  void ApplyInFloat32(OperandForm form, const void* x, const void* y, void* z,
                      int64_t count) const;

  ElementLoops loops_;
  std::array<float, kMaxExpressionAttributes> attributes_ = {};
  // Null unless the operands are 16-bit floats.
  UnaryLoop widen_ = nullptr;
  // Null unless the results are 16-bit floats.
  UnaryLoop narrow_ = nullptr;
  int operand_size_;
  int result_size_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_ELEMENT_FUNCTION_H_
