// Resizing with wider filters, and the gradients of every resize: the rows are
// resampled, and then the columns.

#include "runtime/kernels/image/axis_weights.h"
#include "runtime/kernels/math/conversion.h"

namespace stepscope {
namespace {

enum class Method { kNearest, kLinear, kCubic, kArea, kFiltered };

// Forwards, input 1 is the new size. A gradient has the original images there,
// or for kNearest their size.
template <Method kMethod, bool kBackwards>
class Resample final : public Kernel {
 public:
  explicit Resample(const KernelSpec& spec)
      : attrs_(spec.attrs), grid_(spec.attrs) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    RETURN_IF_ERROR(grid_.Check());
    if (kMethod == Method::kFiltered) {
      for (const int input : {2, 3}) {
        if (!MergeShapes(operands.shape(input), {2}).ok())
          return InvalidArgument(
              "the scale and the translation must have the shape [2], not ",
              operands.shape(input));
      }
    }
    if (kTakesSize) {
      ASSIGN_OR_RETURN(Shape shape, ResizedShape(operands, 1));
      if (!kBackwards && shape[3] == 0)
        return InvalidArgument("the images must have at least one channel");
      return shape;
    }
    ASSIGN_OR_RETURN(Shape shape,
                     WithRank(operands.shape(0), 4, "the gradients"));
    ASSIGN_OR_RETURN(const Shape original,
                     WithRank(operands.shape(1), 4, "original_image"));
    for (const int axis : {1, 2}) {
      for (const int64_t side : {shape[axis], original[axis]}) {
        if (side == 0 || side > kMaxSide)
          return InvalidArgument("each height and width must be in [1, ",
                                 kMaxSide, "], not ", side);
      }
      shape[axis] = original[axis];
    }
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    const DType given = attrs_.Type("T");
    RETURN_IF_ERROR(CheckPixelType(given));
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    const DType result = kBackwards ? given : DType::kFloat32;
    const bool fits_float =
        kFloatTypes.Contains(result) && result != DType::kFloat64;
    ASSIGN_OR_RETURN(Tensor images,
                     Converted(context, context.input(0),
                               fits_float ? DType::kFloat32 : DType::kFloat64));
    for (const int axis : {1, 2}) {
      AxisWeights weights(kBackwards ? shape[axis] : images.dim(axis),
                          kBackwards ? images.dim(axis) : shape[axis],
                          context.resources().allocator);
      RETURN_IF_ERROR(Fill(context, axis, weights));
      ASSIGN_OR_RETURN(images,
                       weights.Apply(context, images, axis, kBackwards));
    }
    ASSIGN_OR_RETURN(images, Converted(context, images, result));
    context.SetOutput(0, std::move(images));
    return absl::OkStatus();
  }

 private:
  static constexpr bool kTakesSize = !kBackwards || kMethod == Method::kNearest;

  absl::Status Fill(const KernelContext& context, int axis,
                    AxisWeights& weights) const {
    if (kMethod == Method::kNearest) return weights.SetNearest(grid_);
    if (kMethod == Method::kLinear) return weights.SetLinear(grid_);
    if (kMethod == Method::kCubic) return weights.SetCubic(grid_);
    if (kMethod == Method::kArea) return weights.SetArea(grid_);
    ASSIGN_OR_RETURN(const SamplingFilter filter,
                     SamplingFilter::Find(attrs_.String("kernel_type")));
    return weights.SetFiltered(filter, context.input(2).data<float>()[axis - 1],
                               context.input(3).data<float>()[axis - 1],
                               attrs_.Bool("antialias"));
  }

  const Attrs attrs_;
  const ResizeGrid grid_;
};

// `kTaps` is the usual number of terms on each axis.
template <Method kMethod, bool kBackwards, int kTaps>
constexpr OpDefinition ResampleOp(std::string_view name,
                                  std::string_view signature,
                                  std::string_view attrs = kResizeAttrs) {
  return {
      .name = name,
      .signature = signature,
      .attrs = attrs,
      .shape = ShapeFromKernel<Resample<kMethod, kBackwards>>,
      .cost = kBackwards ? FlopsPerInput<4 * kTaps> : FlopsPerOutput<4 * kTaps>,
      .cpu = Construct<Resample<kMethod, kBackwards>>};
}

constexpr std::string_view kResize =
    "(images: T, size: int32) -> (resized_images: float32)";
constexpr std::string_view kGradient =
    "(grads: float32, original_image: T) -> (output: T)";
constexpr std::string_view kFilterAttrs =
    "T: type; kernel_type: string = 'lanczos3'; antialias: bool = true";

const OpRegistration kOps = {
    ResampleOp<Method::kCubic, false, 4>("ResizeBicubic", kResize),
    ResampleOp<Method::kArea, false, 2>("ResizeArea", kResize,
                                        "T: type; align_corners: bool = false"),
    ResampleOp<Method::kFiltered, false, 6>(
        "ScaleAndTranslate",
        "(images: T, size: int32, scale: float32, translation: float32) -> "
        "(resized_images: float32)",
        kFilterAttrs),
    ResampleOp<Method::kNearest, true, 1>(
        "ResizeNearestNeighborGrad", "(grads: T, size: int32) -> (output: T)"),
    ResampleOp<Method::kLinear, true, 2>("ResizeBilinearGrad", kGradient),
    ResampleOp<Method::kCubic, true, 4>("ResizeBicubicGrad", kGradient),
    ResampleOp<Method::kFiltered, true, 6>(
        "ScaleAndTranslateGrad",
        "(grads: T, original_image: T, scale: float32, translation: float32) "
        "-> (output: T)",
        kFilterAttrs),
};

}  // namespace
}  // namespace stepscope
