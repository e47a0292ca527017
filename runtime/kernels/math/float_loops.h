// The float32 loops, vectorised for the best instruction set of this processor.
// A kernel picks its loops once, when it is made.
//
// Functions are within 5 ULP over the whole range of float32, and treat NaN,
// infinities and denormals as libm does.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_LOOPS_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_LOOPS_H_

#include "runtime/kernels/math/loops.h"

namespace stepscope {

struct FloatUnaryLoops {
  UnaryLoop neg, abs, sign, square, sqrt, rsqrt, reciprocal;
  UnaryLoop floor, ceil, round;
  UnaryLoop exp, expm1, log, log1p, sin, cos, tan, tanh, sigmoid, erf, erfc;
  UnaryLoop relu, relu6, elu, selu, softplus, softsign;
  UnaryLoop from_float16, to_float16, from_bfloat16, to_bfloat16;
};

struct FloatBinaryLoops {
  BinaryLoops add, sub, mul, mul_no_nan, squared_difference, pow, atan2;
  BinaryLoops div, div_no_nan, floor_div, truncate_div;
  BinaryLoops maximum, minimum, clip_below, clip_above, leaky_relu;
};

struct FloatRowLoops {
  ReduceLoops sum, prod, max, min;
  RowLoop softmax, log_softmax;
};

const FloatUnaryLoops& BestFloatUnaryLoops();
const FloatBinaryLoops& BestFloatBinaryLoops();
const FloatRowLoops& BestFloatRowLoops();

// The constants that make SELU self-normalising (Klambauer et al., 2017).
inline constexpr double kSeluScale = 1.0507009873554805;
inline constexpr double kSeluAlpha = 1.6732632423543772;

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_LOOPS_H_
