// Reads an image at fractional positions, one output row at a time. Resizing
// and cropping differ only in where those positions are.

#ifndef STEPSCOPE_RUNTIME_KERNELS_IMAGE_SAMPLING_H_
#define STEPSCOPE_RUNTIME_KERNELS_IMAGE_SAMPLING_H_

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "runtime/ops/kernel.h"

namespace stepscope {

// The two pixels of an axis between which a position lies.
struct Tap {
  int32_t low;
  int32_t high;
  // The weight of pixel `high`. Pixel `low` has 1 - weight.
  float weight;

  // `position` must be finite, and `size` in [1, 2^31). A position beyond
  // either end of the axis gives the pixel at that end.
  static Tap Between(float position, int64_t size) {
    const float floor = std::floor(position);
    return {Clamped(floor, size), Clamped(std::ceil(position), size),
            position - floor};
  }

  // `position` is a whole number.
  static Tap At(float position, int64_t size) {
    const int32_t pixel = Clamped(position, size);
    return {pixel, pixel, 0};
  }

 private:
  static int32_t Clamped(float position, int64_t size) {
    return static_cast<int32_t>(
        std::clamp<double>(position, 0, static_cast<double>(size - 1)));
  }
};

// Room for taps, which counts against the memory limit.
class TapTable {
 public:
  static absl::StatusOr<TapTable> Create(const KernelContext& context,
                                         int64_t rows, int64_t columns);

  absl::Span<Tap> row(int64_t index) {
    return {storage_.mutable_data<Tap>() + index * storage_.dim(1),
            static_cast<size_t>(storage_.dim(1))};
  }

 private:
  explicit TapTable(Tensor storage) : storage_(std::move(storage)) {}

  Tensor storage_;
};

// Converts the images, if need be, to a dtype that InterpolateRow reads:
// float32 or uint8.
absl::StatusOr<Tensor> ReadyToInterpolate(const KernelContext& context,
                                          const Tensor& images);

// In both, `images` is [batch, height, width, channels], and `output` gets one
// pixel for each of the `columns`.
void InterpolateRow(const Tensor& images, int64_t image, Tap row,
                    absl::Span<const Tap> columns, float* output);

// Copies the `low` pixel of each tap without interpolating, so it works for any
// plain dtype.
void PickRow(const Tensor& images, int64_t image, Tap row,
             absl::Span<const Tap> columns, std::byte* output);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_IMAGE_SAMPLING_H_
