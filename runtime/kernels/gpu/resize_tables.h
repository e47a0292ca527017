// Resizing on a GPU is gathering, along one axis at a time. The host makes the
// tables of indices and weights, with the very arithmetic of the CPU's kernels.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_RESIZE_TABLES_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_RESIZE_TABLES_H_

#include "runtime/ops/formula.h"
#include "runtime/ops/op.h"

namespace stepscope {

enum class Resizing { kBilinear, kNearest };

inline constexpr ScalarProgram kBlend =
    ProgramOf([](Number low, Number high, Number weight) {
      return low + (high - low) * weight;
    });

// The two pixels from which each pixel of a resized axis comes.
struct ResizeTaps {
  // `attrs` are the node's. The axis is resized from size `from` to size `to`.
  static absl::StatusOr<ResizeTaps> Of(Resizing method, const Attrs& attrs,
                                       int64_t from, int64_t to);

  // These two are int32[to]. kNearest needs only the first.
  Tensor low;
  Tensor high;
  // The share of pixel `high`, as float32[to].
  Tensor weights;
};

// The resized pixels that each original pixel goes into, so that a gradient is
// summed in a fixed order. Each tensor is [from, the most that any pixel has].
struct ResizeTerms {
  static absl::StatusOr<ResizeTerms> Of(Resizing method, const Attrs& attrs,
                                        int64_t from, int64_t to);

  // A row ends in -1 if it has fewer pixels, which gathers zeros.
  Tensor pixels;
  Tensor weights;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_RESIZE_TABLES_H_
