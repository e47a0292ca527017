#include "runtime/kernels/image/sampling.h"

#include <cstring>

#include "runtime/kernels/math/conversion.h"

namespace stepscope {
namespace {

template <typename Value>
Value Blend(Value from, Value to, float weight) {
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
          Blend<float>(top[left + c], top[right + c], column.weight),
          Blend<float>(bottom[left + c], bottom[right + c], column.weight),
          weight);
    }
    output += channels;
  }
}

// Blends the three channels of a pixel at once. It reads and writes a fourth
// element too, so it leaves out the row's last pixel and those that read the
// image's last column. Returns how many pixels it wrote.
template <typename T>
size_t BlendColours(const T* top, const T* bottom, float weight, int64_t width,
                    absl::Span<const Tap> columns, float* output) {
  using Floats [[gnu::vector_size(16)]] = float;
  const auto load = [](const T* first) {
    using Stored [[gnu::vector_size(4 * sizeof(T))]] = T;
    Stored stored;
    std::memcpy(&stored, first, sizeof stored);
    return __builtin_convertvector(stored, Floats);
  };
  size_t x = 0;
  for (; x + 1 < columns.size() &&
         std::max(columns[x].low, columns[x].high) + 1 < width;
       ++x) {
    const Tap column = columns[x];
    const auto across = [&](const T* row) {
      return Blend(load(row + 3 * column.low), load(row + 3 * column.high),
                   column.weight);
    };
    const Floats blended = Blend(across(top), across(bottom), weight);
    std::memcpy(output + 3 * x, &blended, sizeof blended);
  }
  return x;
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
    const size_t done =
        BlendColours(top, bottom, row.weight, images.dim(2), columns, output);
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
