// Converts elements from one plain dtype to another, as TensorFlow does on x86.
//
// Integers wrap around. A float loses its fraction on the way to an integer; if
// it is NaN or out of range, int32 and int64 get their lowest value. A complex
// number loses its imaginary part on the way to a real one.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_CONVERSION_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_CONVERSION_H_

#include "runtime/kernels/math/loops.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

class Conversion {
 public:
  static absl::StatusOr<Conversion> Create(DType from, DType to);

  // The tensors have these dtypes and the same number of elements.
  void Run(IntraOpPool& pool, const Tensor& x, Tensor& y) const;

 private:
  Conversion(UnaryLoop first, UnaryLoop second)
      : first_(first), second_(second) {}

  UnaryLoop first_;
  // Null unless the way leads through float32.
  UnaryLoop second_;
};

// `x` itself if it has the dtype, or else a new tensor.
absl::StatusOr<Tensor> Converted(const KernelContext& context, const Tensor& x,
                                 DType dtype);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_CONVERSION_H_
