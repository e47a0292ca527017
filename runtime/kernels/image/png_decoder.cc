#include "runtime/kernels/image/png_decoder.h"

#include <png.h>

#include <csetjmp>
#include <cstring>
#include <string>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

class Reader {
 public:
  explicit Reader(std::string_view file)
      : rest_(file),
        png_(png_create_read_struct(PNG_LIBPNG_VER_STRING, this, Fail,
                                    [](png_structp, png_const_charp) {})),
        info_(png_create_info_struct(png_)) {
    png_set_read_fn(png_, this, Read);
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  absl::StatusOr<Shape> ReadHeader(int channels, int bits) {
    RETURN_IF_ERROR(Guarded([&] {
      png_read_info(png_, info_);
      AskFor(channels, bits);
      passes_ = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
    }));
    return Shape{png_get_image_height(png_, info_),
                 png_get_image_width(png_, info_),
                 png_get_channels(png_, info_)};
  }

  absl::Status ReadPixels(Tensor& image) {
    const int64_t row_bytes = image.num_bytes() / image.dim(0);
    if (png_get_rowbytes(png_, info_) != row_bytes)
      return InvalidArgument("the PNG image has an unknown pixel format");
    return Guarded([&] {
      for (int64_t row = 0; row < passes_ * image.dim(0); ++row)
        png_read_row(
            png_,
            image.mutable_data<png_byte>() + row % image.dim(0) * row_bytes,
            nullptr);
    });
  }

 private:
  // libpng leaves by longjmp, so `calls` must have nothing to destroy.
  template <typename Calls>
  absl::Status Guarded(const Calls& calls) {
    if (info_ == nullptr)
      return absl::ResourceExhaustedError("no room for a PNG decoder");
    // NOLINTNEXTLINE(cert-err52-cpp): libpng has no other way to fail.
    if (setjmp(png_jmpbuf(png_)) != 0)
      return InvalidArgument("the PNG image is damaged: ", error_);
    calls();
    return absl::OkStatus();
  }

  void AskFor(int channels, int bits) {
    const int type = png_get_color_type(png_, info_);
    const bool has_colour = (type & PNG_COLOR_MASK_COLOR) != 0;
    const bool has_key = png_get_valid(png_, info_, PNG_INFO_tRNS) != 0;
    if (channels == 0) {
      const bool has_alpha = (type & PNG_COLOR_MASK_ALPHA) != 0 ||
                             (type == PNG_COLOR_TYPE_PALETTE && has_key);
      channels = (has_colour ? 3 : 1) + (has_alpha ? 1 : 0);
    }
    png_set_expand(png_);
    if (channels % 2 == 0) {
      png_set_add_alpha(png_, 0xffff, PNG_FILLER_AFTER);
    } else {
      png_set_strip_alpha(png_);
    }
    // TensorFlow's weights of red and green.
    if (channels < 3 && has_colour)
      png_set_rgb_to_gray(png_, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
    if (channels >= 3 && !has_colour) png_set_gray_to_rgb(png_);
    if (bits == 8) {
      png_set_strip_16(png_);
    } else {
      png_set_expand_16(png_);
      png_set_swap(png_);
    }
  }

  static void Read(png_structp png, png_bytep bytes, size_t count) {
    std::string_view& rest = static_cast<Reader*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_error(png, "it is cut off");
    std::memcpy(bytes, rest.data(), count);
    rest.remove_prefix(count);
  }

  [[noreturn]] static void Fail(png_structp png, png_const_charp message) {
    static_cast<Reader*>(png_get_error_ptr(png))->error_ = message;
    png_longjmp(png, 1);
  }

  std::string_view rest_;
  std::string error_;
  png_structp png_;
  png_infop info_;
  int passes_ = 1;
};

}  // namespace

absl::StatusOr<Tensor> DecodePng(std::string_view file, int channels,
                                 DType dtype, Allocator& allocator) {
  Reader reader(file);
  ASSIGN_OR_RETURN(const Shape shape,
                   reader.ReadHeader(channels, 8 * DTypeSize(dtype)));
  ASSIGN_OR_RETURN(Tensor image, Tensor::Create(dtype, shape, allocator));
  RETURN_IF_ERROR(reader.ReadPixels(image));
  return image;
}

}  // namespace stepscope
