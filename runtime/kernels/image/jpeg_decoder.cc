#include "runtime/kernels/image/jpeg_decoder.h"

#include <algorithm>
#include <array>
#include <csetjmp>
#include <cstdio>

#include "runtime/core/status_macros.h"

// libjpeg's headers need <cstdio> before them.
#include <jpeglib.h>

namespace stepscope {
namespace {

// TensorFlow's limit.
constexpr int64_t kMaxSamples = (int64_t{1} << 29) - 1;

// A scan of a few bytes costs a pass over the whole image. Encoders write about
// ten.
constexpr int kMaxScans = 500;

constexpr std::array<JOCTET, 2> kEndOfImage = {0xff, JPEG_EOI};

// Adobe's programs store the complement of each ink.
void CmykToRgb(const uint8_t* inks, bool complemented, int64_t pixels,
               uint8_t* rgb) {
  const int flip = complemented ? 0 : 255;
  for (int64_t i = 0; i < pixels; ++i, inks += 4) {
    for (int c = 0; c < 3; ++c)
      *rgb++ = (inks[c] ^ flip) * (inks[3] ^ flip) / 255;
  }
}

class Decoder {
 public:
  Decoder(std::string_view file, const JpegOptions& options)
      : options_(options) {
    jpeg_.client_data = this;
    jpeg_.err = jpeg_std_error(&errors_);
    errors_.error_exit = Fail;
    errors_.emit_message = [](j_common_ptr, int) {};
    source_ = {.next_input_byte = reinterpret_cast<const JOCTET*>(file.data()),
               .bytes_in_buffer = file.size(),
               .init_source = [](j_decompress_ptr) {},
               .fill_input_buffer = Refill,
               .skip_input_data = Skip,
               .resync_to_restart = jpeg_resync_to_restart,
               .term_source = [](j_decompress_ptr) {}};
    progress_.progress_monitor = LimitScans;
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { jpeg_destroy_decompress(&jpeg_); }

  absl::StatusOr<Shape> ReadShape() {
    RETURN_IF_ERROR(Guarded([&] { return ReadHeader(); }));
    return Shape{jpeg_.output_height, jpeg_.output_width,
                 jpeg_.output_components};
  }

  absl::StatusOr<Tensor> Decode(Allocator& allocator) {
    RETURN_IF_ERROR(Guarded([&] { return ReadHeader(); }));
    const int64_t height = jpeg_.output_height;
    const int64_t width = jpeg_.output_width;
    if (height * width * jpeg_.num_components > kMaxSamples) {
      return InvalidArgument("a JPEG image of ", height, " by ", width,
                             " pixels is too large; decode it with a ratio");
    }
    const bool is_cmyk = jpeg_.out_color_space == JCS_CMYK;
    const int64_t channels = is_cmyk ? 3 : jpeg_.output_components;
    ASSIGN_OR_RETURN(
        Tensor image,
        Tensor::Create(DType::kUint8, {height, width, channels}, allocator));
    ASSIGN_OR_RETURN(
        Tensor inks,
        Tensor::Create(DType::kUint8, {is_cmyk ? width : 0, 4}, allocator));
    // This tensor is never used. It charges the memory limit for what libjpeg
    // takes from malloc.
    ASSIGN_OR_RETURN(
        const Tensor reservation,
        Tensor::Create(DType::kInt16, {StoredCoefficients()}, allocator));

    RETURN_IF_ERROR(Guarded([&] { return jpeg_start_decompress(&jpeg_); }));
    RETURN_IF_ERROR(Guarded([&] { return ReadRows(image, inks); }));
    return image;
  }

 private:
  template <typename Pointer>
  static Decoder& Of(Pointer jpeg) {
    return *static_cast<Decoder*>(jpeg->client_data);
  }

  [[noreturn]] static void Fail(j_common_ptr jpeg) {
    jpeg->err->format_message(jpeg, Of(jpeg).message_.data());
    std::longjmp(Of(jpeg).on_failure_, 1);
  }

  static void LimitScans(j_common_ptr jpeg) {
    Decoder& self = Of(jpeg);
    if (self.jpeg_.input_scan_number <= kMaxScans) return;
    std::snprintf(self.message_.data(), self.message_.size(),
                  "it has more than %d scans", kMaxScans);
    std::longjmp(self.on_failure_, 1);
  }

  // Called only when the file has run out. FALSE makes libjpeg return early.
  static boolean Refill(j_decompress_ptr jpeg) {
    if (!Of(jpeg).options_.recover_truncated) return FALSE;
    jpeg->src->next_input_byte = kEndOfImage.data();
    jpeg->src->bytes_in_buffer = kEndOfImage.size();
    return TRUE;
  }

  static void Skip(j_decompress_ptr jpeg, long count) {
    const size_t skipped =
        std::min<size_t>(std::max(count, 0L), jpeg->src->bytes_in_buffer);
    jpeg->src->next_input_byte += skipped;
    jpeg->src->bytes_in_buffer -= skipped;
  }

  // `step` calls libjpeg, and says whether the data sufficed. A failure jumps
  // out of it, so it must hold nothing that has a destructor.
  template <typename Step>
  absl::Status Guarded(const Step& step) {
    if (setjmp(on_failure_) != 0)
      return InvalidArgument("cannot decode the JPEG data: ", message_.data());
    if (step()) return absl::OkStatus();
    return InvalidArgument(
        "the JPEG data is cut off; try_recover_truncated reads what is there");
  }

  bool ReadHeader() {
    jpeg_create_decompress(&jpeg_);
    jpeg_.src = &source_;
    jpeg_.progress = &progress_;
    if (jpeg_read_header(&jpeg_, TRUE) != JPEG_HEADER_OK) return false;
    const int channels =
        options_.channels != 0 ? options_.channels : jpeg_.num_components;
    if (channels == 1) {
      jpeg_.out_color_space = JCS_GRAYSCALE;
    } else if (jpeg_.out_color_space != JCS_CMYK) {
      jpeg_.out_color_space = JCS_RGB;
    }
    jpeg_.scale_num = 1;
    jpeg_.scale_denom = options_.ratio;
    jpeg_.dct_method = options_.accurate_dct ? JDCT_ISLOW : JDCT_IFAST;
    jpeg_.do_fancy_upsampling = options_.smooth_chroma ? TRUE : FALSE;
    jpeg_calc_output_dimensions(&jpeg_);
    return true;
  }

  // A file of several scans is held whole, at full size, until the last.
  int64_t StoredCoefficients() {
    if (jpeg_has_multiple_scans(&jpeg_) == FALSE) return 0;
    int64_t blocks = 0;
    for (int i = 0; i < jpeg_.num_components; ++i) {
      blocks += int64_t{jpeg_.comp_info[i].width_in_blocks} *
                jpeg_.comp_info[i].height_in_blocks;
    }
    return blocks * DCTSIZE2;
  }

  // `inks` is room for a row of CMYK, or empty if there is none.
  bool ReadRows(Tensor& image, Tensor& inks) {
    const int64_t height = image.dim(0);
    const int64_t row_size = image.dim(1) * image.dim(2);
    const bool is_cmyk = inks.num_elements() > 0;
    for (int64_t y = 0; y < height; ++y) {
      uint8_t* row = image.mutable_data<uint8_t>() + y * row_size;
      JSAMPROW target = is_cmyk ? inks.mutable_data<uint8_t>() : row;
      if (jpeg_read_scanlines(&jpeg_, &target, 1) == 0) {
        std::fill_n(row, (height - y) * row_size, 0);
        return static_cast<float>(y) / static_cast<float>(height) >=
               options_.acceptable_fraction;
      }
      if (is_cmyk)
        CmykToRgb(target, jpeg_.saw_Adobe_marker != FALSE, image.dim(1), row);
    }
    return jpeg_finish_decompress(&jpeg_) != FALSE;
  }

  const JpegOptions options_;
  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  jpeg_source_mgr source_{};
  jpeg_progress_mgr progress_{};
  std::jmp_buf on_failure_{};
  std::array<char, JMSG_LENGTH_MAX> message_{};
};

}  // namespace

absl::StatusOr<Tensor> DecodeJpeg(std::string_view file,
                                  const JpegOptions& options,
                                  Allocator& allocator) {
  return Decoder(file, options).Decode(allocator);
}

absl::StatusOr<Shape> JpegShape(std::string_view file) {
  return Decoder(file, {}).ReadShape();
}

}  // namespace stepscope
