// The inner loops of the math kernels, with their element types erased, so that
// the code which splits and strides over tensors is compiled only once.
//
// An output may be the very memory of an input, but never overlaps it
// otherwise.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_LOOPS_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_LOOPS_H_

#include <cstdint>

// Goes before a plain loop whose output may be an input. Clang would test for
// overlap, and then take one element at a time.
#define STEPSCOPE_MAYBE_IN_PLACE _Pragma("clang loop vectorize(assume_safety)")

// Some element types cannot be vectorised at all, which is no fault.
#pragma clang diagnostic ignored "-Wpass-failed"

namespace stepscope {

using UnaryLoop = void (*)(const void* x, void* y, int64_t count);

using BinaryLoop = void (*)(const void* x, const void* y, void* z,
                            int64_t count);

// A scalar operand is one element that stands for `count` equal ones.
struct BinaryLoops {
  BinaryLoop vector_vector = nullptr;
  BinaryLoop vector_scalar = nullptr;
};

// Fills `y` from `rows` adjacent rows of `length` elements.
using RowLoop = void (*)(const void* x, void* y, int64_t rows, int64_t length);

struct ReduceLoops {
  // Folds each row into one element. An empty row gives the identity.
  RowLoop rows = nullptr;
  // Folds `rows` rows, which start `stride` elements apart, into one row of
  // `width` elements.
  void (*columns)(const void* x, void* y, int64_t rows, int64_t width,
                  int64_t stride) = nullptr;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_LOOPS_H_
