// Ops that encode PNG and JPEG files.

#include "runtime/kernels/image/image_encoder.h"
#include "runtime/ops/host_values.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// Any axes before the last three are a batch.
absl::Status ToPng(KernelContext& context, const Attrs& attrs) {
  const Tensor& images = context.input(0);
  if (!Types<uint8_t, uint16_t>::Contains(images.dtype()))
    return UnsupportedDType(images.dtype());
  if (images.rank() < 3 || images.num_elements() == 0)
    return InvalidArgument("the shape ", images.shape(), " holds no image");
  const Shape shape(images.shape().dims().last(3));
  ASSIGN_OR_RETURN(Tensor * files,
                   context.AllocateOutput(
                       0, DType::kString,
                       Shape(images.shape().dims().first(images.rank() - 3))));
  for (int64_t i = 0; i < files->num_elements(); ++i) {
    ASSIGN_OR_RETURN(files->mutable_data<std::string>()[i],
                     EncodePng(images.View(i * shape.num_elements(), shape),
                               attrs.Int("compression")));
  }
  return absl::OkStatus();
}

absl::Status SetJpeg(KernelContext& context, const JpegEncoding& encoding) {
  ASSIGN_OR_RETURN(std::string file, EncodeJpeg(context.input(0), encoding));
  return SetOutputToValues<std::string>(context, 0, {}, {std::move(file)});
}

absl::Status ToJpeg(KernelContext& context, const Attrs& attrs) {
  const std::string& format = attrs.String("format");
  const Shape& shape = context.input(0).shape();
  if (!format.empty() &&
      (shape.rank() != 3 || shape[2] != (format == "rgb" ? 3 : 1)))
    return InvalidArgument("an image of the shape ", shape, " is not ", format);
  return SetJpeg(
      context,
      {static_cast<int>(attrs.Int("quality")), attrs.Bool("progressive"),
       attrs.Bool("optimize_size"), attrs.Bool("chroma_downsampling"),
       attrs.String("density_unit") == "in",
       static_cast<int>(attrs.Int("x_density")),
       static_cast<int>(attrs.Int("y_density")), attrs.String("xmp_metadata")});
}

absl::Status ToJpegOfQuality(KernelContext& context) {
  ASSIGN_OR_RETURN(const int32_t quality,
                   ScalarOf<int32_t>(context.input(1), "the quality"));
  return SetJpeg(context, {.quality = quality});
}

const OpRegistration kOps = {
    PureOp("EncodePng", "(image: T) -> (contents: string)",
           "compression: int = -1; T: type = uint8", WithAttrs<ToPng>),
    PureOp(
        "EncodeJpeg", "(image: uint8) -> (contents: string)",
        "format: {'', 'grayscale', 'rgb'} = ''; quality: int = 95; "
        "progressive: bool = false; optimize_size: bool = false; "
        "chroma_downsampling: bool = true; density_unit: {'in', 'cm'} = 'in'; "
        "x_density: int = 300; y_density: int = 300; xmp_metadata: string = ''",
        WithAttrs<ToJpeg>, ScalarShape),
    PureOp("EncodeJpegVariableQuality",
           "(images: uint8, quality: int32) -> (contents: string)", "",
           FromFunction<ToJpegOfQuality>, ScalarShape),
};

}  // namespace
}  // namespace stepscope
