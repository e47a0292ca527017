#include "runtime/kernels/image/bmp_decoder.h"

#include <cstdlib>
#include <cstring>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

template <typename Field>
int64_t FieldAt(std::string_view file, int offset) {
  Field value = 0;
  std::memcpy(&value, file.data() + offset, sizeof value);
  return value;
}

}  // namespace

absl::StatusOr<Tensor> DecodeBmp(std::string_view file, int channels,
                                 Allocator& allocator) {
  constexpr size_t kHeaderBytes = 32;
  if (channels == 1)
    return InvalidArgument("channels must be 0, 3 or 4 for a BMP image");
  if (file.size() < kHeaderBytes)
    return InvalidArgument("the BMP's header is cut off");
  const int64_t first = FieldAt<uint32_t>(file, 10);
  const int64_t width = FieldAt<int32_t>(file, 18);
  // Rows go from the bottom up, unless the height is negative.
  const int64_t signed_height = FieldAt<int32_t>(file, 22);
  const int64_t bits = FieldAt<uint16_t>(file, 28);
  if (bits != 8 && bits != 24 && bits != 32)
    return InvalidArgument(
        "a BMP image must have 8, 24 or 32 bits a pixel, not ", bits);
  const int64_t stored = bits / 8;
  const int64_t height = std::abs(signed_height);
  const int64_t row_bytes = (stored * width + 3) / 4 * 4;
  if (width <= 0 || height == 0 || first > std::ssize(file) ||
      (std::ssize(file) - first + row_bytes - stored * width) / row_bytes <
          height)
    return InvalidArgument("the BMP's ", file.size(), " bytes do not hold ",
                           height, " by ", width, " pixels");
  const int64_t wanted = channels > 0 ? channels : stored;
  ASSIGN_OR_RETURN(
      Tensor image,
      Tensor::Create(DType::kUint8, {height, width, wanted}, allocator));
  uint8_t* out = image.mutable_data<uint8_t>();
  for (int64_t y = 0; y < height; ++y) {
    const char* pixel = file.data() + first +
                        (signed_height < 0 ? y : height - 1 - y) * row_bytes;
    for (int64_t x = 0; x < width; ++x, pixel += stored) {
      // The file has blue first.
      for (int c = 0; c < wanted; ++c)
        *out++ = c < 3         ? pixel[stored == 1 ? 0 : 2 - c]
                 : stored == 4 ? pixel[3]
                               : UINT8_MAX;
    }
  }
  return image;
}

}  // namespace stepscope
