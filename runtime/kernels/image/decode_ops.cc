// Decodes image files. As in TensorFlow, the ops for JPEG, PNG and GIF each
// take all three, and only DecodeBmp and DecodeImage take BMP.

#include <utility>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/image/bmp_decoder.h"
#include "runtime/kernels/image/gif_decoder.h"
#include "runtime/kernels/image/jpeg_decoder.h"
#include "runtime/kernels/image/png_decoder.h"
#include "runtime/ops/composition.h"

namespace stepscope {
namespace {

struct Options {
  JpegOptions jpeg;
  DType dtype = DType::kUint8;
  // Whether an animation keeps its frames. It is unset for an op that refuses
  // to drop them.
  std::optional<bool> expands;
};

absl::StatusOr<Options> ReadOptions(const Attrs& attrs) {
  const int64_t channels =
      attrs.Find("channels") != nullptr ? attrs.Int("channels") : 0;
  if (channels < 0 || channels == 2 || channels > 4)
    return InvalidArgument("channels must be 0, 1, 3 or 4, not ", channels);
  if (attrs.Find("ratio") == nullptr) {
    Options options = {{.channels = static_cast<int>(channels)}};
    if (attrs.Find("dtype") != nullptr) options.dtype = attrs.Type("dtype");
    if (attrs.Find("expand_animations") != nullptr)
      options.expands = attrs.Bool("expand_animations");
    if (!Types<uint8_t, uint16_t, float>::Contains(options.dtype))
      return UnsupportedDType(options.dtype);
    return options;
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
  // A GIF would have another axis.
  if (options.expands == true) return absl::OkStatus();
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

absl::StatusOr<Tensor> DecodeBytes(const KernelContext& context,
                                   std::string_view file,
                                   const Options& options) {
  Allocator& allocator = context.resources().allocator;
  const int channels = options.jpeg.channels;
  if (file.starts_with("\xff\xd8\xff")) {
    if (channels == 4)
      return InvalidArgument(
          "a JPEG image has no alpha; channels must be 0, 1 or 3");
    return DecodeJpeg(file, options.jpeg, allocator);
  }
  if (file.starts_with("BM")) {
    if (!options.expands)
      return InvalidArgument(
          "the contents are a BMP image; use decode_bmp or decode_image");
    return DecodeBmp(file, channels, allocator);
  }
  if (!file.starts_with("GIF8"))
    return InvalidArgument("the contents (", file.size(),
                           " bytes) are not a JPEG, PNG, GIF or BMP image");
  if (channels != 0 && channels != 3)
    return InvalidArgument("channels must be 0 or 3 for a GIF image");
  ASSIGN_OR_RETURN(Tensor frames,
                   DecodeGif(file, options.expands == false, allocator));
  if (options.expands == true) return frames;
  if (frames.dim(0) > 1)
    return InvalidArgument("the GIF has ", frames.dim(0),
                           " frames; use decode_gif or decode_image");
  return frames.Reshaped(Shape(frames.shape().dims().subspan(1)));
}

absl::StatusOr<Tensor> Decode(const KernelContext& context,
                              const Options& options) {
  RETURN_IF_ERROR(Operands(context).CheckScalar(0, "the contents"));
  const std::string_view file = *context.input(0).data<std::string>();
  const bool as_floats = options.dtype == DType::kFloat32;
  if (file.starts_with("\x89PNG")) {
    ASSIGN_OR_RETURN(Tensor image,
                     DecodePng(file, options.jpeg.channels,
                               as_floats ? DType::kUint16 : options.dtype,
                               context.resources().allocator));
    return as_floats ? Stretched<uint16_t>(context, image, 1.F / UINT16_MAX)
                     : image;
  }
  ASSIGN_OR_RETURN(Tensor image, DecodeBytes(context, file, options));
  if (options.dtype == DType::kUint16)
    return Stretched<uint8_t, uint16_t>(context, image, UINT8_MAX + 1);
  return as_floats ? Stretched<uint8_t>(context, image, 1.F / UINT8_MAX)
                   : image;
}

absl::Status DecodeAny(KernelContext& context, const Options& options) {
  ASSIGN_OR_RETURN(Tensor image, Decode(context, options));
  context.SetOutput(0, std::move(image));
  return absl::OkStatus();
}

absl::Status DecodeOnlyBmp(KernelContext& context, const Options& options) {
  RETURN_IF_ERROR(Operands(context).CheckScalar(0, "the contents"));
  if (!context.input(0).data<std::string>()->starts_with("BM"))
    return InvalidArgument("the contents are not a BMP image");
  return DecodeAny(context, {options.jpeg, options.dtype, false});
}

absl::Status DecodeFrames(KernelContext& context, const Options& options) {
  ASSIGN_OR_RETURN(const Tensor image,
                   Decode(context, {options.jpeg, options.dtype, true}));
  if (context.input(0).data<std::string>()->starts_with("BM"))
    return InvalidArgument(
        "the contents are a BMP image; use decode_bmp or decode_image");
  Shape shape = image.shape();
  if (shape.rank() == 3) shape.Insert(0, 1);
  context.SetOutput(0, image.Reshaped(shape));
  return absl::OkStatus();
}

absl::Status DecodeAndCrop(KernelContext& context, const Options& options) {
  const auto window = context.input(1).values<int32_t>();
  if (context.input(1).shape() != Shape{4} || window[2] <= 0 || window[3] <= 0)
    return InvalidArgument(
        "the crop window must be [y, x, height, width], and not empty");
  ASSIGN_OR_RETURN(const Tensor image, Decode(context, options));
  Composition op(context);
  return op.Return({op("Slice", {image, op.Integers({window[0], window[1], 0}),
                                 op.Integers({window[2], window[3], -1})})});
}

template <absl::Status (*Run)(KernelContext&, const Options&)>
absl::StatusOr<std::unique_ptr<Kernel>> WithOptions(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const Options options, ReadOptions(spec.attrs));
  return MakeClosureKernel(
      [options](KernelContext& context) { return Run(context, options); });
}

absl::Status ExtractShape(KernelContext& context, const Attrs& attrs) {
  RETURN_IF_ERROR(Operands(context).CheckScalar(0, "the contents"));
  ASSIGN_OR_RETURN(const Shape shape,
                   JpegShape(*context.input(0).data<std::string>()));
  return SetOutputToIntegers(context, 0, attrs.Type("output_type"), {3},
                             shape.dims());
}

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
          WithOptions<DecodeAny>};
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
    PureOp("DecodeBmp", "(contents: string) -> (image: uint8)",
           "channels: int = 0", WithOptions<DecodeOnlyBmp>, ImageShape),
    PureOp("DecodeGif", "(contents: string) -> (image: uint8)", "",
           WithOptions<DecodeFrames>),
    PureOp("DecodeAndCropJpeg",
           "(contents: string, crop_window: int32) -> (image: uint8)",
           "channels: int = 0; ratio: int = 1; fancy_upscaling: bool = true; "
           "try_recover_truncated: bool = false; acceptable_fraction: float = "
           "1.0; dct_method: string = ''",
           WithOptions<DecodeAndCrop>, ImageShape),
    PureOp("ExtractJpegShape",
           "(contents: string) -> (image_shape: output_type)",
           "output_type: type = int32", WithAttrs<ExtractShape>),
};

}  // namespace
}  // namespace stepscope
