// The weight of each pixel along one axis of an image in each pixel of the
// resampled image. A gradient uses the same weights in the opposite direction.

#ifndef STEPSCOPE_RUNTIME_KERNELS_IMAGE_AXIS_WEIGHTS_H_
#define STEPSCOPE_RUNTIME_KERNELS_IMAGE_AXIS_WEIGHTS_H_

#include <cstdint>
#include <string_view>

#include "runtime/kernels/image/resize_grid.h"
#include "runtime/kernels/list/charged_vector.h"

namespace stepscope {

// A window function, which is zero beyond its radius.
struct SamplingFilter {
  // Finds a filter by TensorFlow's name for it, such as "lanczos3".
  static absl::StatusOr<SamplingFilter> Find(std::string_view name);

  float radius;
  float (*weight)(float distance);
};

class AxisWeights {
 public:
  // The axis is resampled from size `from` to size `to`. Neither size may be 0.
  AxisWeights(int64_t from, int64_t to, Allocator& allocator)
      : from_(from), to_(to), terms_(allocator) {}

  // Call exactly one of these to compute the weights.
  absl::Status SetNearest(const ResizeGrid& grid);
  absl::Status SetLinear(const ResizeGrid& grid);
  absl::Status SetCubic(const ResizeGrid& grid);
  absl::Status SetArea(const ResizeGrid& grid);
  absl::Status SetFiltered(const SamplingFilter& filter, float scale,
                           float translation, bool antialias);

  // Resamples one axis of a float32 or float64 tensor. With `backwards` it
  // computes the gradient, which goes from size `to` back to size `from`.
  absl::StatusOr<Tensor> Apply(const KernelContext& context, const Tensor& x,
                               int axis, bool backwards) const;

 private:
  struct Term {
    int32_t source;
    int32_t target;
    float weight;
  };

  // A source beyond either end of the axis means the pixel at that end.
  absl::Status Add(int64_t source, int64_t target, float weight);
  // Makes the weights from term `first` on add up to 1.
  void Normalise(int64_t first);

  const int64_t from_;
  const int64_t to_;
  ChargedVector<Term> terms_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_IMAGE_AXIS_WEIGHTS_H_
