#include "runtime/devices/gpu/libraries/split_operand.h"

#include <limits>

namespace stepscope {
namespace {

using enum ScalarOp;

// Fewer products do not repay the launch that writes the parts.
constexpr double kLeastProducts = 1 << 24;
// On an H200, writing an element's parts takes as long as the tensor cores save
// on this many products.
constexpr double kLeastProductsPerElement = 64;

ValueId Nearest(ProgramBuilder& builder, ValueId x) {
  return builder.Add(gpu_op::RoundToTf32{}, {x}, DType::kFloat32,
                     builder.shape(x));
}

// The next TF32 number towards zero. Both parts then have the operand's sign,
// so the terms of a product that overflows are never opposite infinities.
ValueId HighPart(ProgramBuilder& builder, ValueId x) {
  // Times this, a TF32 number is nearest to its neighbour towards zero.
  constexpr double kOneStepDown = 1 - 0x1.4p-11;
  const ValueId nearest = Nearest(builder, x);
  const ValueId overshoots = builder.Map(
      kLess, {builder.Map(kAbs, {x}), builder.Map(kAbs, {nearest})});
  const ValueId below = builder.Map(
      kMul, {nearest, builder.Literal(kOneStepDown, DType::kFloat32)});
  return builder.Map(kSelect, {overshoots, Nearest(builder, below), nearest});
}

}  // namespace

bool GainsFromSplit(const CompileOptions& options, double products,
                    int64_t elements) {
  return options.splits_float32 && options.generation >= 8 &&
         products >= kLeastProducts &&
         products >= kLeastProductsPerElement * static_cast<double>(elements);
}

ValueId SplitOperand(ProgramBuilder& builder, ValueId x, int axis,
                     bool is_second) {
  // Once denormals are gone, only zero has a high part of zero. So an infinity
  // times a high part is NaN just where the whole product is.
  x = builder.Map(kFlush, {x});
  const ValueId high = HighPart(builder, x);
  // In a cross term, an infinity would meet low parts that are zero.
  const ValueId is_finite = builder.Map(
      kLess, {builder.Map(kAbs, {x}),
              builder.Literal(std::numeric_limits<double>::infinity(),
                              DType::kFloat32)});
  const auto finite = [&](ValueId part) {
    return builder.Map(kSelect,
                       {is_finite, part, builder.Literal(0, DType::kFloat32)});
  };
  const ValueId low = finite(Nearest(builder, builder.Map(kSub, {x, high})));
  const ValueId cross = finite(high);
  return builder.Concat(
      {is_second ? cross : low, is_second ? low : cross, high}, axis);
}

}  // namespace stepscope
