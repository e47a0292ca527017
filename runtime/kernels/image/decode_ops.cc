// Decodes JPEG and PNG files. As in TensorFlow, each op takes both.

#include <utility>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/image/jpeg_decoder.h"
#include "runtime/kernels/image/png_decoder.h"

namespace stepscope {
namespace {

struct Options {
  JpegOptions jpeg;
  DType dtype = DType::kUint8;
};

absl::StatusOr<Options> ReadOptions(const Attrs& attrs) {
  const int64_t channels = attrs.Int("channels");
  if (channels < 0 || channels == 2 || channels > 4)
    return InvalidArgument("channels must be 0, 1, 3 or 4, not ", channels);
  if (attrs.Find("dtype") != nullptr) {
    const DType dtype = attrs.Type("dtype");
    if (!Types<uint8_t, uint16_t, float>::Contains(dtype))
      return UnsupportedDType(dtype);
    return Options{{.channels = static_cast<int>(channels)}, dtype};
  }
  const int64_t ratio = attrs.Int("ratio");
  if (ratio != 1 && ratio != 2 && ratio != 4 && ratio != 8)
    return InvalidArgument("ratio must be 1, 2, 4 or 8, not ", ratio);
  const std::string& dct = attrs.String("dct_method");
  if (!dct.empty() && dct != "INTEGER_FAST" && dct != "INTEGER_ACCURATE") {
    return InvalidArgument(
        "dct_method must be empty, INTEGER_FAST or INTEGER_ACCURATE");
  }
  return Options{{.channels = static_cast<int>(channels),
                  .ratio = static_cast<int>(ratio),
                  .accurate_dct = dct == "INTEGER_ACCURATE",
                  .smooth_chroma = attrs.Bool("fancy_upscaling"),
                  .recover_truncated = attrs.Bool("try_recover_truncated"),
                  .acceptable_fraction = attrs.Float("acceptable_fraction")}};
}

absl::Status ImageShape(const ShapeContext& context) {
  RETURN_IF_ERROR(Operands(context).CheckScalar(0, "the contents"));
  ASSIGN_OR_RETURN(const Options options, ReadOptions(context.attrs));
  const int channels = options.jpeg.channels;
  context.outputs[0] = {kUnknownDim, kUnknownDim,
                        channels > 0 ? channels : kUnknownDim};
  return absl::OkStatus();
}

// Maps the range of one sample type onto the range of a wider type.
template <typename From, typename To>
absl::StatusOr<Tensor> Stretched(const KernelContext& context,
                                 const Tensor& image, To factor) {
  ASSIGN_OR_RETURN(Tensor wide,
                   context.AllocateTemporary(kDTypeOf<To>, image.shape()));
  for (int64_t i = 0; i < image.num_elements(); ++i)
    wide.mutable_data<To>()[i] = image.data<From>()[i] * factor;
  return wide;
}

class DecodeKernel final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const Options options, ReadOptions(spec.attrs));
    return std::make_unique<DecodeKernel>(options);
  }

  explicit DecodeKernel(const Options& options) : options_(options) {}

  absl::Status Run(KernelContext& context) const override {
    RETURN_IF_ERROR(Operands(context).CheckScalar(0, "the contents"));
    ASSIGN_OR_RETURN(Tensor image,
                     Decode(context, *context.input(0).data<std::string>()));
    context.SetOutput(0, std::move(image));
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Tensor> Decode(const KernelContext& context,
                                std::string_view file) const {
    Allocator& allocator = context.resources().allocator;
    const bool as_floats = options_.dtype == DType::kFloat32;
    if (file.starts_with("\x89PNG")) {
      ASSIGN_OR_RETURN(
          Tensor image,
          DecodePng(file, options_.jpeg.channels,
                    as_floats ? DType::kUint16 : options_.dtype, allocator));
      return as_floats ? Stretched<uint16_t>(context, image, 1.F / UINT16_MAX)
                       : image;
    }
    if (file.starts_with("\xff\xd8\xff")) {
      if (options_.jpeg.channels == 4)
        return InvalidArgument(
            "a JPEG image has no alpha; channels must be 0, 1 or 3");
      ASSIGN_OR_RETURN(Tensor image,
                       DecodeJpeg(file, options_.jpeg, allocator));
      if (options_.dtype == DType::kUint16)
        return Stretched<uint8_t, uint16_t>(context, image, UINT8_MAX + 1);
      return as_floats ? Stretched<uint8_t>(context, image, 1.F / UINT8_MAX)
                       : image;
    }
    if (file.starts_with("GIF8") || file.starts_with("BM")) {
      return Unimplemented(
          "the contents are a ", file[0] == 'G' ? "GIF" : "BMP",
          " image, but only JPEG and PNG are read; convert it");
    }
    return InvalidArgument("the contents (", file.size(),
                           " bytes) are not a JPEG or PNG image");
  }

  const Options options_;
};

// About what the inverse DCT and the colour conversion take for each sample.
constexpr int kFlopsEach = 12;

constexpr OpDefinition DecodeOp(
    std::string_view name, std::string_view attrs,
    std::string_view signature = "(contents: string) -> (image: dtype)") {
  return {name,
          signature,
          attrs,
          ImageShape,
          FlopsPerOutput<kFlopsEach>,
          DecodeKernel::Create};
}

const OpRegistration kOps = {
    DecodeOp("DecodeJpeg",
             "channels: int = 0; ratio: int = 1; fancy_upscaling: bool = true; "
             "try_recover_truncated: bool = false; acceptable_fraction: float "
             "= 1; dct_method: string = ''",
             "(contents: string) -> (image: uint8)"),
    DecodeOp("DecodePng", "channels: int = 0; dtype: type = uint8"),
    DecodeOp("DecodeImage",
             "channels: int = 0; dtype: type = uint8; expand_animations: bool "
             "= true"),
};

}  // namespace
}  // namespace stepscope
