// Warps images by projective transforms: rotation, zoom, shear and shift.

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/kernels/image/resize_grid.h"
#include "runtime/kernels/math/conversion.h"

namespace stepscope {
namespace {

enum Input { kImages, kTransforms, kSize, kFillValue };

// What lies beyond an image's edges.
enum class FillMode { kConstant, kReflect, kWrap, kNearest };
constexpr std::array<std::string_view, 4> kFillModes = {"CONSTANT", "REFLECT",
                                                        "WRAP", "NEAREST"};

constexpr int kTransformSize = 8;
constexpr int kFlopsEach = 9;

// Brings a position on an axis of this size inside, unless the fill is
// constant.
float Folded(FillMode fill, float position, int64_t size) {
  if (fill == FillMode::kConstant) return position;
  const auto length = static_cast<float>(size);
  const float last = length - 1;
  if (size <= 1) return 0;
  if (fill == FillMode::kReflect && (position < 0 || position > last)) {
    position -= 2 * length * std::trunc(position / (2 * length));
    if (position < 0)
      position = position < -length ? position + 2 * length : -position - 1;
    else if (position >= length)
      position = 2 * length - position - 1;
  } else if (fill == FillMode::kWrap && (position < 0 || position > last)) {
    // TensorFlow counts the periods in `last`, not in `length`.
    position -=
        length * (std::trunc(position / last) - (position < 0 ? 1.F : 0.F));
  }
  return std::clamp(position, 0.F, last);
}

absl::StatusOr<Shape> WarpedShape(const Operands& operands) {
  ASSIGN_OR_RETURN(Shape shape, ResizedShape(operands, kSize));
  ASSIGN_OR_RETURN(const Shape transforms,
                   WithRank(operands.shape(kTransforms), 2, "the transforms"));
  if (!DimsAgree(transforms[1], kTransformSize) ||
      (transforms[0] != 1 && !DimsAgree(transforms[0], shape[0])))
    return InvalidArgument(
        "the transforms must be 8 numbers for each image, or for all, but "
        "their shape is ",
        transforms);
  if (operands.size() > kFillValue)
    RETURN_IF_ERROR(operands.CheckScalar(kFillValue, "fill_value"));
  return shape;
}

class Warp final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    RETURN_IF_ERROR(CheckPixelType(spec.attrs.Type("dtype")));
    const std::string& method = spec.attrs.String("interpolation");
    if (method != "NEAREST" && method != "BILINEAR")
      return InvalidArgument("interpolation must be NEAREST or BILINEAR");
    const auto* mode =
        std::ranges::find(kFillModes, spec.attrs.String("fill_mode"));
    if (mode == kFillModes.end())
      return InvalidArgument(
          "fill_mode must be CONSTANT, REFLECT, WRAP or NEAREST");
    return std::make_unique<Warp>(
        method == "BILINEAR", static_cast<FillMode>(mode - kFillModes.begin()));
  }

  Warp(bool blends, FillMode fill) : blends_(blends), fill_(fill) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Shape shape, WarpedShape(Operands(context)));
    const DType dtype = context.input(kImages).dtype();
    const DType working = blends_ ? DType::kFloat32 : dtype;
    ASSIGN_OR_RETURN(const Tensor images,
                     Converted(context, context.input(kImages), working));
    ASSIGN_OR_RETURN(Tensor fill, Converted(context,
                                            context.num_inputs() > kFillValue
                                                ? context.input(kFillValue)
                                                : Tensor::Scalar(0.F),
                                            dtype));
    ASSIGN_OR_RETURN(fill, Converted(context, fill, working));
    ASSIGN_OR_RETURN(Tensor warped, context.AllocateTemporary(working, shape));
    const Tensor& transforms = context.input(kTransforms);
    context.pool().ParallelFor(
        warped.num_elements() > 0 ? shape[0] * shape[1] : 0,
        static_cast<double>(shape[2] * (30 + 4 * shape[3])),
        [&](int64_t begin, int64_t end) {
          for (int64_t row = begin; row < end; ++row) {
            const int64_t image = row / shape[1];
            WarpRow({images, fill, image},
                    transforms.data<float>() +
                        image % transforms.dim(0) * kTransformSize,
                    row, warped);
          }
        });
    ASSIGN_OR_RETURN(warped, Converted(context, warped, dtype));
    context.SetOutput(0, std::move(warped));
    return absl::OkStatus();
  }

 private:
  struct Source {
    // The first channel of a pixel, and the bytes from one channel to the next.
    std::pair<const std::byte*, int64_t> At(float y, float x) const {
      const auto inside = [&](float position, int axis) {
        return position >= 0 &&
               position < static_cast<double>(images.dim(axis));
      };
      if (!inside(y, 1) || !inside(x, 2)) return {fill.bytes(), 0};
      const int64_t pixel =
          (image * images.dim(1) + static_cast<int64_t>(y)) * images.dim(2) +
          static_cast<int64_t>(x);
      return {images.bytes() + pixel * images.dim(3) * fill.num_bytes(),
              fill.num_bytes()};
    }

    const Tensor& images;
    const Tensor& fill;
    int64_t image;
  };

  // `row` counts through the batch.
  void WarpRow(const Source& source, const float* t, int64_t row,
               Tensor& warped) const {
    const int64_t channels = warped.dim(3);
    const int64_t size = source.fill.num_bytes();
    const auto v = static_cast<float>(row % warped.dim(1));
    for (int64_t column = 0; column < warped.dim(2); ++column) {
      const auto u = static_cast<float>(column);
      const float depth = t[6] * u + t[7] * v + 1;
      const float x = Folded(fill_, (t[0] * u + t[1] * v + t[2]) / depth,
                             source.images.dim(2));
      const float y = Folded(fill_, (t[3] * u + t[4] * v + t[5]) / depth,
                             source.images.dim(1));
      const int64_t first = (row * warped.dim(2) + column) * channels;
      if (blends_ && depth != 0) {
        Blend(source, y, x,
              warped.mutable_values<float>().subspan(first, channels));
        continue;
      }
      const auto [pixel, step] =
          source.At(depth == 0 ? -1 : std::round(y), std::round(x));
      for (int64_t c = 0; c < channels; ++c)
        std::copy_n(pixel + c * step, size,
                    warped.mutable_bytes() + (first + c) * size);
    }
  }

  static void Blend(const Source& source, float y, float x,
                    absl::Span<float> output) {
    const float top = std::floor(y);
    const float left = std::floor(x);
    const std::array corners = {source.At(top, left), source.At(top, left + 1),
                                source.At(top + 1, left),
                                source.At(top + 1, left + 1)};
    for (int64_t c = 0; c < std::ssize(output); ++c) {
      const auto value = [&](int corner) {
        return *reinterpret_cast<const float*>(corners[corner].first +
                                               c * corners[corner].second);
      };
      const auto along = [&](int corner) {
        return (left + 1 - x) * value(corner) + (x - left) * value(corner + 1);
      };
      output[c] = (top + 1 - y) * along(0) + (y - top) * along(2);
    }
  }

  const bool blends_;
  const FillMode fill_;
};

constexpr OpDefinition WarpOp(std::string_view name,
                              std::string_view signature) {
  return {
      .name = name,
      .signature = signature,
      .attrs =
          "dtype: type; interpolation: string; fill_mode: string = 'CONSTANT'",
      .shape = ShapeFrom<WarpedShape>,
      .cost = FlopsPerOutput<kFlopsEach>,
      .cpu = Warp::Create};
}

const OpRegistration kOps = {
    WarpOp("ImageProjectiveTransformV2",
           "(images: dtype, transforms: float32, output_shape: int32) -> "
           "(transformed_images: dtype)"),
    WarpOp("ImageProjectiveTransformV3",
           "(images: dtype, transforms: float32, output_shape: int32, "
           "fill_value: float32) -> (transformed_images: dtype)"),
};

}  // namespace
}  // namespace stepscope
