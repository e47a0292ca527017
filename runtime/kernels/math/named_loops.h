// The float32 loops of element-wise ops, by the op's name.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_NAMED_LOOPS_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_NAMED_LOOPS_H_

#include <string_view>

#include "runtime/kernels/math/loops.h"

namespace stepscope {

// At most one of the two is set.
struct NamedLoop {
  UnaryLoop unary = nullptr;
  BinaryLoops binary;
};

NamedLoop FindLoop(std::string_view op);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_NAMED_LOOPS_H_
