// A float32 matmul with one short side, whose operands change from step to
// step, as in a recurrent layer that is being trained. Packing the large
// operand would cost as much as multiplying by it, so it is read in place.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TILED_THIN_MATMUL_H_
#define STEPSCOPE_RUNTIME_KERNELS_TILED_THIN_MATMUL_H_

#include "runtime/kernels/tiled/panels.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

// Whether MultiplyThin is the best way. Neither matrix is empty, and one of the
// two steps of each is 1.
bool IsThin(const StridedMatrix& a, const StridedMatrix& b);

// Writes the row-major product.
absl::Status MultiplyThin(const StridedMatrix& a, const StridedMatrix& b,
                          float* product, const StepResources& resources);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TILED_THIN_MATMUL_H_
