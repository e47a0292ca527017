#include "runtime/kernels/math/element_function.h"

#include <algorithm>

#include "runtime/core/allocator.h"
#include "runtime/kernels/math/float_loops.h"

namespace stepscope {

absl::StatusOr<ElementFunction> ElementFunction::Create(
    const BoundExpression& bound, DType dtype) {
  const bool is_half = dtype == DType::kFloat16 || dtype == DType::kBFloat16;
  const ElementLoops loops =
      bound.expression->CpuLoops(is_half ? DType::kFloat32 : dtype);
  if (loops.by_form[0] == nullptr) return UnsupportedDType(dtype);
  const bool gives_truth = bound.expression->gives_truth();
  ElementFunction function(loops, DTypeSize(dtype),
                           DTypeSize(gives_truth ? DType::kBool : dtype));
  function.attributes_ = bound.attributes;
  if (!is_half) return function;

  const FloatUnaryLoops& casts = BestFloatUnaryLoops();
  const bool is_float16 = dtype == DType::kFloat16;
  function.widen_ = is_float16 ? casts.from_float16 : casts.from_bfloat16;
  if (!gives_truth)
    function.narrow_ = is_float16 ? casts.to_float16 : casts.to_bfloat16;
  constexpr double kCyclesToConvert = 1;
  function.loops_.cycles_each += kCyclesToConvert;
  return function;
}

void ElementFunction::ApplyInFloat32(OperandForm form, const void* x,
                                     const void* y, void* z,
                                     int64_t count) const {
  constexpr int64_t kBlock = 512;
  using Block = std::array<float, kBlock>;
  alignas(kAlignment) Block wide_x;
  alignas(kAlignment) Block wide_y;
  const ElementLoop loop = loops_.by_form[static_cast<int>(form)];
  for (int64_t first = 0; first < count; first += kBlock) {
    const int64_t length = std::min(kBlock, count - first);
    const auto widen = [&](const void* from, bool is_scalar, Block& to) {
      widen_(static_cast<const uint16_t*>(from) + (is_scalar ? 0 : first),
             to.data(), is_scalar ? 1 : length);
    };
    const bool is_one_operand = x == y && form == OperandForm::kVectorVector;
    widen(x, form == OperandForm::kScalarVector, wide_x);
    if (!is_one_operand) widen(y, form == OperandForm::kVectorScalar, wide_y);
    void* result = static_cast<std::byte*>(z) + first * result_size_;
    // The results replace an operand that is no scalar.
    Block& wide_z = form == OperandForm::kScalarVector ? wide_y : wide_x;
    loop(wide_x.data(), (is_one_operand ? wide_x : wide_y).data(),
         attributes_.data(), narrow_ != nullptr ? wide_z.data() : result,
         length);
    if (narrow_ != nullptr) narrow_(wide_z.data(), result, length);
  }
}

}  // namespace stepscope
