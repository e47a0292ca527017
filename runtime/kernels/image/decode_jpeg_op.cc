// DecodeJpeg.

#include <array>
#include <utility>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/image/jpeg_decoder.h"

namespace stepscope {
namespace {

// The first bytes of the other formats that TensorFlow's DecodeJpeg takes.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3>
    kOtherFormats = {{{"\x89PNG", "PNG"}, {"GIF8", "GIF"}, {"BM", "BMP"}}};

absl::Status CheckIsJpeg(std::string_view file) {
  if (file.starts_with("\xff\xd8\xff")) return absl::OkStatus();
  for (const auto& [start, format] : kOtherFormats) {
    if (file.starts_with(start)) {
      return Unimplemented("the contents are a ", format,
                           " image, but only JPEG is read; convert it");
    }
  }
  return InvalidArgument("the contents (", file.size(),
                         " bytes) are not a JPEG image");
}

absl::StatusOr<JpegOptions> ReadOptions(const Attrs& attrs) {
  const int64_t channels = attrs.Int("channels");
  if (channels != 0 && channels != 1 && channels != 3)
    return InvalidArgument("channels must be 0, 1 or 3, not ", channels);
  const int64_t ratio = attrs.Int("ratio");
  if (ratio != 1 && ratio != 2 && ratio != 4 && ratio != 8)
    return InvalidArgument("ratio must be 1, 2, 4 or 8, not ", ratio);
  const std::string& dct = attrs.String("dct_method");
  if (!dct.empty() && dct != "INTEGER_FAST" && dct != "INTEGER_ACCURATE") {
    return InvalidArgument(
        "dct_method must be empty, INTEGER_FAST or INTEGER_ACCURATE");
  }
  return JpegOptions{.channels = static_cast<int>(channels),
                     .ratio = static_cast<int>(ratio),
                     .accurate_dct = dct == "INTEGER_ACCURATE",
                     .smooth_chroma = attrs.Bool("fancy_upscaling"),
                     .recover_truncated = attrs.Bool("try_recover_truncated"),
                     .acceptable_fraction = attrs.Float("acceptable_fraction")};
}

absl::Status ImageShape(const ShapeContext& context) {
  RETURN_IF_ERROR(Operands(context).CheckScalar(0, "the contents"));
  ASSIGN_OR_RETURN(const JpegOptions options, ReadOptions(context.attrs));
  context.outputs[0] = {kUnknownDim, kUnknownDim,
                        options.channels > 0 ? options.channels : kUnknownDim};
  return absl::OkStatus();
}

class DecodeJpegKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const JpegOptions options, ReadOptions(spec.attrs));
    return std::make_unique<DecodeJpegKernel>(options);
  }

  explicit DecodeJpegKernel(const JpegOptions& options) : options_(options) {}

  absl::Status Run(KernelContext& context) const override {
    RETURN_IF_ERROR(Operands(context).CheckScalar(0, "the contents"));
    const std::string& file = *context.input(0).data<std::string>();
    RETURN_IF_ERROR(CheckIsJpeg(file));
    ASSIGN_OR_RETURN(Tensor image,
                     DecodeJpeg(file, options_, context.resources().allocator));
    context.SetOutput(0, std::move(image));
    return absl::OkStatus();
  }

 private:
  const JpegOptions options_;
};

// About what the inverse DCT and the colour conversion take for each sample.
constexpr int kFlopsEach = 12;

const OpRegistration kOps = {
    {.name = "DecodeJpeg",
     .signature = "(contents: string) -> (image: uint8)",
     .attrs = "channels: int = 0; ratio: int = 1; "
              "fancy_upscaling: bool = true; "
              "try_recover_truncated: bool = false; "
              "acceptable_fraction: float = 1; dct_method: string = ''",
     .shape = ImageShape,
     .cost = FlopsPerOutput<kFlopsEach>,
     .cpu = DecodeJpegKernel::Create},
};

}  // namespace
}  // namespace stepscope
