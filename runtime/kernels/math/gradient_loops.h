// The float32 loops of the element-wise gradients, vectorised for the best
// instruction set of this processor.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_GRADIENT_LOOPS_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_GRADIENT_LOOPS_H_

#include <cstdint>

namespace stepscope {

// Passes `gradients` back through a function, whose slope follows from
// `values`: its inputs or its outputs. Only LeakyRelu has an `alpha`.
using GradientLoop = void (*)(const void* gradients, const void* values,
                              float alpha, void* output, int64_t count);

struct FloatGradientLoops {
  GradientLoop relu, relu6, leaky_relu, elu, selu, softplus, softsign;
  GradientLoop tanh, sigmoid, sqrt, rsqrt, reciprocal;
};

const FloatGradientLoops& BestFloatGradientLoops();

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_GRADIENT_LOOPS_H_
