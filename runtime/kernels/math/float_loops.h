// The float32 loops that hand-written kernels such as the LSTM cell are put
// together from, vectorised for the best instruction set of this processor. A
// kernel picks its loops once, when it is made. The loops of an element-wise op
// come from its expression instead; see element_function.h.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_LOOPS_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_LOOPS_H_

#include "runtime/kernels/math/loops.h"

namespace stepscope {

struct FloatUnaryLoops {
  UnaryLoop exp, tanh, sigmoid;
  UnaryLoop from_float16, to_float16, from_bfloat16, to_bfloat16;
};

struct FloatBinaryLoops {
  BinaryLoops add, mul, pow;
};

struct FloatRowLoops {
  ReduceLoops sum, prod, max, min;
  RowLoop softmax, log_softmax;
};

const FloatUnaryLoops& BestFloatUnaryLoops();
const FloatBinaryLoops& BestFloatBinaryLoops();
const FloatRowLoops& BestFloatRowLoops();

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_FLOAT_LOOPS_H_
