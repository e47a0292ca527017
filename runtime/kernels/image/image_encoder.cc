#include "runtime/kernels/image/image_encoder.h"

#include <png.h>

#include <array>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>

#include "absl/cleanup/cleanup.h"
#include "runtime/core/status_macros.h"

// libjpeg's headers need <cstdio> before them.
#include <jpeglib.h>

namespace stepscope {
namespace {

absl::Status CheckImage(const Tensor& image, bool has_valid_channels) {
  if (has_valid_channels && image.num_elements() > 0 &&
      image.num_bytes() < INT32_MAX)
    return absl::OkStatus();
  return InvalidArgument("a ", image.Describe(),
                         " tensor cannot be encoded as an image");
}

// Both libraries leave a failed call by longjmp, so these two hold nothing that
// has a destructor.
bool WritePng(png_structp png, png_infop info, const Tensor& image, int level) {
  if (setjmp(png_jmpbuf(png)) != 0) return false;
  constexpr std::array kColourTypes = {
      PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
      PNG_COLOR_TYPE_RGB_ALPHA};
  png_set_compression_level(png, level);
  png_set_IHDR(png, info, image.dim(1), image.dim(0),
               8 * DTypeSize(image.dtype()), kColourTypes[image.dim(2) - 1],
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
               PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  png_set_swap(png);
  for (int64_t y = 0; y < image.dim(0); ++y)
    png_write_row(
        png, image.data<png_byte>() + y * (image.num_bytes() / image.dim(0)));
  png_write_end(png, nullptr);
  return true;
}

struct JpegWriter {
  bool Write(const Tensor& image, const JpegEncoding& encoding,
             std::string_view marker) {
    jpeg.err = jpeg_std_error(&errors);
    errors.error_exit = [](j_common_ptr failed) {
      std::longjmp(static_cast<JpegWriter*>(failed->client_data)->on_failure,
                   1);
    };
    jpeg.client_data = this;
    if (setjmp(on_failure) != 0) return false;
    jpeg_create_compress(&jpeg);
    jpeg_mem_dest(&jpeg, &bytes, &size);
    jpeg.image_height = image.dim(0);
    jpeg.image_width = image.dim(1);
    jpeg.input_components = static_cast<int>(image.dim(2));
    jpeg.in_color_space = image.dim(2) == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(&jpeg);
    jpeg.optimize_coding = encoding.optimises_size ? TRUE : FALSE;
    jpeg.density_unit = encoding.density_is_per_inch ? 1 : 2;
    jpeg.X_density = encoding.x_density;
    jpeg.Y_density = encoding.y_density;
    jpeg_set_quality(&jpeg, encoding.quality, TRUE);
    if (encoding.is_progressive) jpeg_simple_progression(&jpeg);
    if (!encoding.halves_chroma)
      jpeg.comp_info[0].h_samp_factor = jpeg.comp_info[0].v_samp_factor = 1;
    jpeg_start_compress(&jpeg, TRUE);
    if (!marker.empty())
      jpeg_write_marker(&jpeg, JPEG_APP0 + 1,
                        reinterpret_cast<const JOCTET*>(marker.data()),
                        marker.size());
    for (int64_t y = 0; y < image.dim(0); ++y) {
      // libjpeg only reads the row.
      auto* row = const_cast<JSAMPLE*>(image.data<JSAMPLE>()) +
                  y * image.dim(1) * image.dim(2);
      jpeg_write_scanlines(&jpeg, &row, 1);
    }
    jpeg_finish_compress(&jpeg);
    return true;
  }

  ~JpegWriter() {
    jpeg_destroy_compress(&jpeg);
    std::free(bytes);
  }

  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  std::jmp_buf on_failure{};
  unsigned char* bytes = nullptr;
  unsigned long size = 0;
};

}  // namespace

absl::StatusOr<std::string> EncodePng(const Tensor& image, int level) {
  RETURN_IF_ERROR(CheckImage(image, image.rank() == 3 && image.dim(2) <= 4));
  if (level < -1 || level > 9)
    return InvalidArgument("the compression must be between -1 and 9, not ",
                           level);
  png_structp png = png_create_write_struct(
      PNG_LIBPNG_VER_STRING, nullptr,
      [](png_structp failed, png_const_charp) { png_longjmp(failed, 1); },
      [](png_structp, png_const_charp) {});
  png_infop info = png_create_info_struct(png);
  const absl::Cleanup destroy = [&] { png_destroy_write_struct(&png, &info); };
  std::string file;
  png_set_write_fn(
      png, &file,
      [](png_structp writing, png_bytep bytes, size_t size) {
        static_cast<std::string*>(png_get_io_ptr(writing))
            ->append(reinterpret_cast<const char*>(bytes), size);
      },
      [](png_structp) {});
  if (WritePng(png, info, image, level)) return file;
  return InvalidArgument("libpng cannot encode a ", image.Describe(), " image");
}

absl::StatusOr<std::string> EncodeJpeg(const Tensor& image,
                                       const JpegEncoding& encoding) {
  RETURN_IF_ERROR(CheckImage(
      image, image.rank() == 3 && (image.dim(2) == 1 || image.dim(2) == 3)));
  if (encoding.quality < 0 || encoding.quality > 100)
    return InvalidArgument("the quality must be between 0 and 100, not ",
                           encoding.quality);
  const std::string marker =
      encoding.xmp_metadata.empty()
          ? ""
          : absl::StrCat("http://ns.adobe.com/xap/1.0/", std::string(1, 0),
                         encoding.xmp_metadata);
  JpegWriter writer;
  if (writer.Write(image, encoding, marker))
    return std::string(reinterpret_cast<const char*>(writer.bytes),
                       writer.size);
  return InvalidArgument("libjpeg cannot encode a ", image.Describe(),
                         " image with these options");
}

}  // namespace stepscope
