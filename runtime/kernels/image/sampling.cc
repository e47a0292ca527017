#include "runtime/kernels/image/sampling.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/math/simd_targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/image/sampling.cc"
#include "hwy/foreach_target.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace stepscope::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// Blends the three channels of a pixel at once. It reads and writes a fourth
// element too, so it leaves out the row's last pixel and those that read the
// image's last column. Returns how many pixels it wrote.
template <typename T>
size_t BlendColours(const T* top, const T* bottom, float weight, int64_t width,
                    absl::Span<const Tap> columns, float* output) {
  const hn::FixedTag<float, 4> tag;
  const auto load = [&](const T* first) HWY_ATTR {
    const auto stored = hn::LoadU(hn::FixedTag<T, 4>(), first);
    if constexpr (std::is_same_v<T, float>) {
      return stored;
    } else {
      return hn::ConvertTo(tag,
                           hn::PromoteTo(hn::FixedTag<int32_t, 4>(), stored));
    }
  };
  const auto blend = [&](auto from, auto to, float share) HWY_ATTR {
    return hn::Add(from, hn::Mul(hn::Sub(to, from), hn::Set(tag, share)));
  };
  size_t x = 0;
  for (; x + 1 < columns.size() &&
         std::max(columns[x].low, columns[x].high) + 1 < width;
       ++x) {
    const int64_t left = int64_t{3} * columns[x].low;
    const int64_t right = int64_t{3} * columns[x].high;
    const float share = columns[x].weight;
    hn::StoreU(
        blend(blend(load(top + left), load(top + right), share),
              blend(load(bottom + left), load(bottom + right), share), weight),
        tag, output + 3 * x);
  }
  return x;
}

}  // namespace
}  // namespace stepscope::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace stepscope {
namespace {

float Blend(float from, float to, float weight) {
  return from + (to - from) * weight;
}

// Inlined, so that a constant number of channels unrolls the inner loop.
template <typename T>
[[gnu::always_inline]] inline void BlendPixels(const T* top, const T* bottom,
                                               float weight, int64_t channels,
                                               absl::Span<const Tap> columns,
                                               float* __restrict output) {
  for (const Tap column : columns) {
    const int64_t left = column.low * channels;
    const int64_t right = column.high * channels;
    for (int64_t c = 0; c < channels; ++c) {
      output[c] = Blend(
          Blend(top[left + c], top[right + c], column.weight),
          Blend(bottom[left + c], bottom[right + c], column.weight), weight);
    }
    output += channels;
  }
}

template <typename T>
void InterpolateRowOf(const Tensor& images, int64_t image, Tap row,
                      absl::Span<const Tap> columns, float* output) {
  const int64_t channels = images.dim(3);
  const int64_t row_size = images.dim(2) * channels;
  const T* first = images.data<T>() + image * images.dim(1) * row_size;
  const T* top = first + row.low * row_size;
  const T* bottom = first + row.high * row_size;
  if (channels == 1) {
    BlendPixels(top, bottom, row.weight, 1, columns, output);
  } else if (channels == 3) {
    HWY_EXPORT_T(Colours, BlendColours<T>);
    const size_t done = HWY_DYNAMIC_DISPATCH_T(Colours)(
        top, bottom, row.weight, images.dim(2), columns, output);
    BlendPixels(top, bottom, row.weight, 3, columns.subspan(done),
                output + 3 * done);
  } else {
    BlendPixels(top, bottom, row.weight, channels, columns, output);
  }
}

}  // namespace

absl::StatusOr<TapTable> TapTable::Create(const KernelContext& context,
                                          int64_t rows, int64_t columns) {
  ASSIGN_OR_RETURN(
      Tensor storage,
      context.AllocateTemporary(DType::kUint8, {rows, columns, sizeof(Tap)}));
  return TapTable(std::move(storage));
}

absl::StatusOr<Tensor> ReadyToInterpolate(const KernelContext& context,
                                          const Tensor& images) {
  if (images.dtype() == DType::kUint8) return images;
  return Converted(context, images, DType::kFloat32);
}

void InterpolateRow(const Tensor& images, int64_t image, Tap row,
                    absl::Span<const Tap> columns, float* output) {
  (images.dtype() == DType::kUint8
       ? InterpolateRowOf<uint8_t>
       : InterpolateRowOf<float>)(images, image, row, columns, output);
}

void PickRow(const Tensor& images, int64_t image, Tap row,
             absl::Span<const Tap> columns, std::byte* output) {
  const int64_t pixel_bytes = images.dim(3) * DTypeSize(images.dtype());
  const std::byte* source = images.bytes() + (image * images.dim(1) + row.low) *
                                                 images.dim(2) * pixel_bytes;
  // A constant size turns the call into a move or two.
  const auto pick = [&](int64_t size) __attribute__((always_inline)) {
    for (size_t x = 0; x < columns.size(); ++x)
      std::memcpy(output + x * size, source + columns[x].low * size, size);
  };
  switch (pixel_bytes) {
    case 1:
      return pick(1);
    case 3:
      return pick(3);
    case 4:
      return pick(4);
    case 12:
      return pick(12);
    default:
      return pick(pixel_bytes);
  }
}

}  // namespace stepscope
#endif  // HWY_ONCE
