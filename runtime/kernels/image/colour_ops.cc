// Converts between RGB and HSV, and adjusts hue, saturation and contrast.

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

constexpr int kFlopsEach = 6;
constexpr double kCyclesPerPixel = 25;

template <typename T>
using Pixel = std::array<T, 3>;

// A hue is a fraction of a turn.
struct ToHsv {
  template <typename T>
  static Pixel<T> Apply(Pixel<T> rgb, T /*amount*/ = 0) {
    const auto [r, g, b] = rgb;
    const auto [low, high] = std::ranges::minmax(rgb);
    const T range = high - low;
    T sixths = 4 + (r - g) / range;
    if (g == high) sixths = 2 + (b - r) / range;
    if (r == high) sixths = (g - b) / range;
    const T hue = range > 0 ? sixths / 6 : 0;
    return {hue < 0 ? hue + 1 : hue, high > 0 ? range / high : 0, high};
  }
};

// The colour of a hue whose channels span [low, high].
template <typename T>
Pixel<T> FromHue(T hue, T low, T high) {
  const auto mix = [&](T share) {
    return low + (high - low) * std::clamp<T>(share, 0, 1);
  };
  return {mix(std::abs(6 * hue - 3) - 1), mix(2 - std::abs(6 * hue - 2)),
          mix(2 - std::abs(6 * hue - 4))};
}

struct ToRgb {
  template <typename T>
  static Pixel<T> Apply(Pixel<T> hsv, T /*amount*/ = 0) {
    return FromHue(hsv[0], (1 - hsv[1]) * hsv[2], hsv[2]);
  }
};

struct TurnHue {
  template <typename T>
  static Pixel<T> Apply(Pixel<T> rgb, T delta) {
    const T hue = ToHsv::Apply(rgb)[0] + delta;
    const auto [low, high] = std::ranges::minmax(rgb);
    return FromHue(hue - std::floor(hue), low, high);
  }
};

struct Saturate {
  template <typename T>
  static Pixel<T> Apply(Pixel<T> rgb, T scale) {
    Pixel<T> hsv = ToHsv::Apply(rgb);
    hsv[1] = std::clamp<T>(hsv[1] * scale, 0, 1);
    return ToRgb::Apply(hsv);
  }
};

// An adjustment has a second input, and takes whole images only.
absl::StatusOr<Shape> AdjustableShape(const Operands& operands) {
  const Shape& shape = operands.shape(0);
  const int least = operands.size() > 1 ? 3 : 1;
  if (operands.size() > 1)
    RETURN_IF_ERROR(operands.CheckScalar(1, "the amount"));
  if (shape.has_rank() && shape.rank() < least)
    return InvalidArgument("the images must have at least ", least,
                           " dimensions, but their shape is ", shape);
  return shape;
}

absl::StatusOr<Shape> ColourShape(const Operands& operands) {
  ASSIGN_OR_RETURN(Shape shape, AdjustableShape(operands));
  if (!shape.has_rank() || DimsAgree(shape.back(), 3)) return shape;
  return absl::Status(
      operands.size() > 1 ? absl::StatusCode::kInvalidArgument
                          : absl::StatusCode::kFailedPrecondition,
      absl::StrCat("the images must have 3 channels, not ", shape.back()));
}

template <typename Map>
absl::Status MapPixels(KernelContext& context) {
  const Tensor& images = context.input(0);
  RETURN_IF_ERROR(ColourShape(Operands(context)).status());
  const float amount =
      context.num_inputs() > 1 ? *context.input(1).data<float>() : 0;
  ASSIGN_OR_RETURN(Tensor * output,
                   context.ReuseInputOrAllocateOutput({0}, 0, images.dtype(),
                                                      images.shape()));
  return VisitDType(kWideFloats, images.dtype(), [&]<typename T>() {
    context.pool().ParallelFor(images.num_elements() / 3, kCyclesPerPixel,
                               [&](int64_t begin, int64_t end) {
                                 for (int64_t i = begin; i < end; ++i)
                                   output->mutable_data<Pixel<T>>()[i] =
                                       Map::Apply(images.data<Pixel<T>>()[i],
                                                  T{amount});
                               });
    return absl::OkStatus();
  });
}

// Scales each value's distance from the mean of its image and channel.
absl::Status AdjustContrast(KernelContext& context) {
  const Tensor& images = context.input(0);
  RETURN_IF_ERROR(AdjustableShape(Operands(context)).status());
  const auto run = [&](std::string_view op, const Tensor& x,
                       const Tensor& y) -> absl::StatusOr<Tensor> {
    ASSIGN_OR_RETURN(
        std::vector<Tensor> outputs,
        Evaluate(op, {{"keep_dims", true}}, {x, y}, context.resources()));
    return std::move(outputs[0]);
  };
  ASSIGN_OR_RETURN(const Tensor mean,
                   run("Mean", images, Tensor::Vector<int32_t>({-3, -2})));
  ASSIGN_OR_RETURN(Tensor result, run("Sub", images, mean));
  ASSIGN_OR_RETURN(result, run("Mul", result, context.input(1)));
  ASSIGN_OR_RETURN(result, run("AddV2", result, mean));
  context.SetOutput(0, std::move(result));
  return absl::OkStatus();
}

absl::Status AdjustContrastAndClip(KernelContext& context) {
  RETURN_IF_ERROR(CheckRank(context.input(2), 0, "min_value"));
  RETURN_IF_ERROR(CheckRank(context.input(3), 0, "max_value"));
  Composition op(context);
  const Tensor adjusted =
      op("AdjustContrastv2",
         {op.Cast(context.input(0), DType::kFloat32), context.input(1)});
  return op.Return({op("Maximum", {op("Minimum", {adjusted, context.input(3)}),
                                   context.input(2)})});
}

template <absl::Status (*kRun)(KernelContext&)>
constexpr OpDefinition ColourOp(
    std::string_view name,
    std::string_view signature = "(images: T) -> (output: T)",
    ShapeFunction shape = ShapeFrom<ColourShape>) {
  return {.name = name,
          .signature = signature,
          .attrs = "T: type = float32",
          .shape = shape,
          .cost = FlopsPerOutput<kFlopsEach>,
          .cpu = WithHalves<FromFunction<kRun>>};
}

const OpRegistration kOps = {
    ColourOp<MapPixels<ToHsv>>("RGBToHSV"),
    ColourOp<MapPixels<ToRgb>>("HSVToRGB"),
    ColourOp<MapPixels<TurnHue>>("AdjustHue",
                                 "(images: T, delta: float32) -> (output: T)"),
    ColourOp<MapPixels<Saturate>>("AdjustSaturation",
                                  "(images: T, scale: float32) -> (output: T)"),
    PureOp("AdjustContrast",
           "(images: T, contrast_factor: float32, min_value: float32, "
           "max_value: float32) -> (output: float32)",
           "T: type", FromFunction<AdjustContrastAndClip>, SameShapeAsInput),
    ColourOp<AdjustContrast>(
        "AdjustContrastv2",
        "(images: T, contrast_factor: float32) -> (output: T)",
        ShapeFrom<AdjustableShape>),
};

}  // namespace
}  // namespace stepscope
