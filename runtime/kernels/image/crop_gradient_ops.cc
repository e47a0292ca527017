// The gradients of CropAndResize.

#include <cmath>

#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// Where a row or a column of a crop lies in the image.
struct Place {
  Place(float from, float to, int64_t index, int64_t crop_size,
        int64_t image_size) {
    const auto last = static_cast<float>(image_size - 1);
    const auto steps = static_cast<float>(crop_size - 1);
    const float at = crop_size > 1
                         ? from * last + static_cast<float>(index) *
                                             ((to - from) * last / steps)
                         : 0.5F * (from + to) * last;
    is_inside = at >= 0 && at <= last;
    if (!is_inside) return;
    pixels = {std::llround(std::floor(at)), std::llround(std::ceil(at))};
    weights = {1 - (at - std::floor(at)), at - std::floor(at)};
    const float share =
        crop_size > 1 ? static_cast<float>(index) / steps : 0.5F;
    slopes = {last * (1 - share), last * share};
  }

  void RoundToNearest() {
    weights = weights[1] < 0.5F ? std::array{1.F, 0.F} : std::array{0.F, 1.F};
  }

  bool is_inside;
  // The two neighbours, and what each contributes.
  std::array<int64_t, 2> pixels = {};
  std::array<float, 2> weights = {};
  // How the place moves with the box's two edges.
  std::array<float, 2> slopes = {};
};

struct Sample {
  int64_t box;
  Place y, x;
  const float* gradient;
  // The first channel of each of the four neighbours.
  std::array<int64_t, 4> corners;
};

absl::Status ForEachSample(const Tensor& gradient, const Tensor& boxes,
                           const Tensor& owners, const Shape& images,
                           absl::FunctionRef<void(Sample)> visit) {
  if (images.rank() != 4 || images[1] <= 0 || images[2] <= 0)
    return InvalidArgument(
        "the images must have four axes and some pixels, not the shape ",
        images);
  RETURN_IF_ERROR(CheckShape(gradient.shape(),
                             {kUnknownDim, kUnknownDim, kUnknownDim, images[3]},
                             "the gradient"));
  RETURN_IF_ERROR(CheckShape(boxes.shape(), {gradient.dim(0), 4}, "the boxes"));
  RETURN_IF_ERROR(CheckShape(owners.shape(), {gradient.dim(0)}, "box_ind"));
  for (int64_t pixel = 0; pixel * images[3] < gradient.num_elements();
       ++pixel) {
    const int64_t box = pixel / gradient.dim(2) / gradient.dim(1);
    const int64_t image = owners.data<int32_t>()[box];
    if (image < 0 || image >= images[0])
      return absl::OutOfRangeError(
          "box_ind names an image that the batch lacks");
    const float* edges = boxes.data<float>() + 4 * box;
    Sample sample = {
        box,
        {edges[0], edges[2], pixel / gradient.dim(2) % gradient.dim(1),
         gradient.dim(1), images[1]},
        {edges[1], edges[3], pixel % gradient.dim(2), gradient.dim(2),
         images[2]},
        gradient.data<float>() + pixel * images[3]};
    for (int i = 0; i < 4; ++i)
      sample.corners[i] =
          ((image * images[1] + sample.y.pixels[i / 2]) * images[2] +
           sample.x.pixels[i % 2]) *
          images[3];
    if (sample.y.is_inside && sample.x.is_inside) visit(sample);
  }
  return absl::OkStatus();
}

absl::Status OfImages(KernelContext& context, const Attrs& attrs) {
  if (!kFloatTypes.Contains(attrs.Type("T")))
    return UnsupportedDType(attrs.Type("T"));
  ASSIGN_OR_RETURN(const Dims dims, ToIntegers(context.input(3)));
  if (dims.size() != 4 || std::ranges::min(dims) < 0)
    return InvalidArgument("image_size must be four sizes");
  ASSIGN_OR_RETURN(Tensor sums,
                   context.AllocateTemporary(DType::kFloat64, Shape(dims)));
  std::ranges::fill(sums.mutable_values<double>(), 0);
  const bool is_nearest = attrs.String("method") == "nearest";
  RETURN_IF_ERROR(
      ForEachSample(context.input(0), context.input(1), context.input(2),
                    sums.shape(), [&](Sample sample) {
                      if (is_nearest) {
                        sample.y.RoundToNearest();
                        sample.x.RoundToNearest();
                      }
                      for (int i = 0; i < 4; ++i) {
                        for (int64_t c = 0; c < dims[3]; ++c)
                          sums.mutable_data<double>()[sample.corners[i] + c] +=
                              sample.y.weights[i / 2] * sample.gradient[c] *
                              sample.x.weights[i % 2];
                      }
                    }));
  Composition op(context);
  return op.Return({op.Cast(sums, attrs.Type("T"))});
}

absl::Status OfBoxes(KernelContext& context) {
  if (!kRealTypes.Contains(context.input(1).dtype()))
    return UnsupportedDType(context.input(1).dtype());
  Composition op(context);
  const Tensor images = op.Cast(context.input(1), DType::kFloat64);
  RETURN_IF_ERROR(op.status());
  ASSIGN_OR_RETURN(Tensor sums, context.AllocateTemporary(
                                    DType::kFloat64, context.input(2).shape()));
  std::ranges::fill(sums.mutable_values<double>(), 0);
  RETURN_IF_ERROR(ForEachSample(
      context.input(0), context.input(2), context.input(3), images.shape(),
      [&](const Sample& sample) {
        double* box = sums.mutable_data<double>() + 4 * sample.box;
        for (int64_t c = 0; c < images.dim(3); ++c) {
          const auto at = [&](int corner) {
            return images.data<double>()[sample.corners[corner] + c];
          };
          const double down = sample.x.weights[0] * (at(2) - at(0)) +
                              sample.x.weights[1] * (at(3) - at(1));
          const double across = sample.y.weights[0] * (at(1) - at(0)) +
                                sample.y.weights[1] * (at(3) - at(2));
          for (int64_t edge = 0; edge < 2; ++edge) {
            box[2 * edge] += sample.gradient[c] * down * sample.y.slopes[edge];
            box[2 * edge + 1] +=
                sample.gradient[c] * across * sample.x.slopes[edge];
          }
        }
      }));
  return op.Return({op.Cast(sums, DType::kFloat32)});
}

const OpRegistration kOps = {
    PureOp("CropAndResizeGradImage",
           "(grads: float32, boxes: float32, box_ind: int32, image_size: "
           "int32) -> (output: T)",
           "T: type; method: {'bilinear', 'nearest'} = 'bilinear'",
           WithAttrs<OfImages>),
    PureOp("CropAndResizeGradBoxes",
           "(grads: float32, image: T, boxes: float32, box_ind: int32) -> "
           "(output: float32)",
           "T: type; method: {'bilinear'} = 'bilinear'", FromFunction<OfBoxes>),
};

}  // namespace
}  // namespace stepscope
