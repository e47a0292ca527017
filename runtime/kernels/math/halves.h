// Gives a float32 kernel float16 and bfloat16 as well. The inputs are widened,
// and the result is rounded once, so a long sum does not stall as it would in
// 16 bits.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_HALVES_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_HALVES_H_

#include <memory>
#include <string_view>

#include "runtime/ops/kernel.h"

namespace stepscope {

using KernelOrError = absl::StatusOr<std::unique_ptr<Kernel>>;

// What `factory` makes of the spec, unless `type_attr` is a 16-bit float. The
// op has one output.
KernelOrError MakeWithHalves(KernelFactory factory, const KernelSpec& spec,
                             std::string_view type_attr = "T");

template <KernelFactory kFactory>
KernelOrError WithHalves(const KernelSpec& spec) {
  return MakeWithHalves(kFactory, spec);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_HALVES_H_
