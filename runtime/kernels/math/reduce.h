// Folds some axes of a tensor away, whatever its rank and dtype.
//
// A long axis is folded as a tree of chunks of a fixed size. Rounding errors so
// grow with the logarithm of the length, threads share even a single row, and
// the result does not depend on their number.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_REDUCE_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_REDUCE_H_

#include <bitset>

#include "runtime/kernels/math/loops.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

using AxisSet = std::bitset<kMaxRank>;

// The axes that an int32 or int64 tensor lists, for a tensor of this rank.
absl::StatusOr<AxisSet> ReadAxes(const Tensor& axes, int rank);

Shape ReducedShape(const Shape& shape, const AxisSet& axes, bool keep_dims);

// `shape` is one of the two reduced shapes. The result shares the elements of
// `x` if each of the axes has size 1, and is new otherwise.
absl::StatusOr<Tensor> Reduce(const KernelContext& context,
                              const ReduceLoops& loops, const Tensor& x,
                              const AxisSet& axes, const Shape& shape);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_REDUCE_H_
