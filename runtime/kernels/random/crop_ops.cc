// Chooses a random crop of an image that covers enough of one of its objects.

#include <algorithm>
#include <cmath>
#include <optional>

#include "runtime/kernels/random/draws.h"
#include "runtime/kernels/random/source.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

struct Rectangle {
  int64_t top = 0;
  int64_t left = 0;
  int64_t bottom = 0;
  int64_t right = 0;

  float area() const {
    return static_cast<float>(std::max<int64_t>(bottom - top, 0) *
                              std::max<int64_t>(right - left, 0));
  }
  Rectangle Within(const Rectangle& other) const {
    return {std::max(top, other.top), std::max(left, other.left),
            std::min(bottom, other.bottom), std::min(right, other.right)};
  }
};

// The roundings are TensorFlow's, on which the draws depend.
std::optional<Rectangle> DrawCrop(Philox& random, const Rectangle& image,
                                  float aspect,
                                  const std::vector<float>& shares) {
  const float least = shares[0] * static_cast<float>(image.right) *
                      static_cast<float>(image.bottom);
  const float most = shares[1] * static_cast<float>(image.right) *
                     static_cast<float>(image.bottom);
  const auto rounded = [](float value) {
    return std::lrint(std::min(value, 0x1p31F));
  };
  const auto width_of = [&](int64_t height) {
    return rounded(static_cast<float>(height) * aspect);
  };
  int64_t tallest = rounded(std::sqrt(most / aspect));
  if (width_of(tallest) > image.right) {
    tallest = static_cast<int64_t>(
        (static_cast<double>(image.right) + 0.5 - 1e-7F) / aspect);
    if (width_of(tallest) > image.right) --tallest;
  }
  tallest = std::min(tallest, image.bottom);
  int64_t height = std::min(rounded(std::sqrt(least / aspect)), tallest);
  if (height < tallest)
    height += DrawBelow<uint32_t>(random, tallest - height + 1);
  const auto area = [&] {
    return static_cast<float>(height * width_of(height));
  };
  if (area() < least) ++height;
  if (area() > most) --height;
  const int64_t width = width_of(height);
  if (area() < least || area() > most || width > image.right ||
      height > image.bottom || width <= 0 || height <= 0)
    return std::nullopt;
  const int64_t top = height < image.bottom
                          ? DrawBelow<uint32_t>(random, image.bottom - height)
                          : 0;
  const int64_t left = width < image.right
                           ? DrawBelow<uint32_t>(random, image.right - width)
                           : 0;
  return Rectangle{top, left, top + height, left + width};
}

absl::StatusOr<std::vector<Rectangle>> ObjectsIn(const Tensor& boxes,
                                                 const Rectangle& image,
                                                 bool may_have_none) {
  if (boxes.rank() != 3 || boxes.dim(2) != 4 ||
      std::ranges::any_of(boxes.values<float>(),
                          [](float edge) { return !(edge >= 0) || edge > 1; }))
    return InvalidArgument(
        "the boxes must be [batch, boxes, 4], with edges between 0 and 1");
  if (boxes.num_elements() == 0 && !may_have_none)
    return InvalidArgument(
        "there is no box; set use_image_if_no_bounding_boxes");
  std::vector<Rectangle> objects;
  for (int64_t i = 0; i < boxes.num_elements(); i += 4) {
    const auto edge = [&](int side) {
      return static_cast<int64_t>(
          boxes.data<float>()[i + side] *
          static_cast<float>(side % 2 == 0 ? image.bottom : image.right));
    };
    objects.push_back({edge(0), edge(1), edge(2), edge(3)});
  }
  if (objects.empty()) objects.push_back(image);
  return objects;
}

absl::Status Sample(KernelContext& context, const Attrs& attrs,
                    const RandomSource& source) {
  const std::vector<float>& aspects = attrs.Floats("aspect_ratio_range");
  const std::vector<float>& shares = attrs.Floats("area_range");
  const auto is_range = [](const std::vector<float>& range, float most) {
    return range.size() == 2 && std::ranges::all_of(range, [&](float x) {
             return x > 0 && x <= most;
           });
  };
  ASSIGN_OR_RETURN(const float covered,
                   context.num_inputs() > 2
                       ? ScalarOf<float>(context.input(2), "min_object_covered")
                       : attrs.Float("min_object_covered"));
  const int64_t attempts = attrs.Int("max_attempts");
  if (!is_range(aspects, 1e9F) || !is_range(shares, 1) || attempts <= 0 ||
      !(covered >= 0))
    return InvalidArgument(
        "the ranges must be two positive numbers, the areas at most 1, "
        "max_attempts positive and min_object_covered 0 or more");
  const DType dtype = context.input(0).dtype();
  if (!kIntegerTypes.Contains(dtype)) return UnsupportedDType(dtype);
  Composition op(context);
  const Tensor size = op.Cast(context.input(0), DType::kInt64);
  RETURN_IF_ERROR(op.status());
  if (size.shape() != Shape{3} ||
      std::ranges::any_of(size.values<int64_t>().first(2), [](int64_t side) {
        return side <= 0 || side > INT32_MAX;
      }))
    return InvalidArgument(
        "image_size must be a positive height and width, and the channels");
  const Rectangle image = {0, 0, size.data<int64_t>()[0],
                           size.data<int64_t>()[1]};
  ASSIGN_OR_RETURN(const std::vector<Rectangle> objects,
                   ObjectsIn(context.input(1), image,
                             attrs.Bool("use_image_if_no_bounding_boxes")));
  ASSIGN_OR_RETURN(Philox random, source.Reserve(context, attempts));
  Rectangle crop = image;
  for (int64_t attempt = 0; attempt < attempts; ++attempt) {
    RETURN_IF_ERROR(context.resources().cancellation.status());
    const float aspect =
        DrawUnit<float>(random) * (aspects[1] - aspects[0]) + aspects[0];
    const std::optional<Rectangle> drawn =
        DrawCrop(random, image, aspect, shares);
    if (!drawn || std::ranges::none_of(objects, [&](const Rectangle& object) {
          return object.area() >= 1 &&
                 drawn->Within(object).area() / object.area() >= covered;
        }))
      continue;
    crop = *drawn;
    break;
  }
  const auto share = [](int64_t part, int64_t whole) {
    return static_cast<float>(part) / static_cast<float>(whole);
  };
  return op.Return(
      {op.Cast(op.Integers({crop.top, crop.left, 0}), dtype),
       op.Cast(
           op.Integers({crop.bottom - crop.top, crop.right - crop.left, -1}),
           dtype),
       Tensor::Of<float>({1, 1, 4}, {share(crop.top, image.bottom),
                                     share(crop.left, image.right),
                                     share(crop.bottom, image.bottom),
                                     share(crop.right, image.right)})});
}

template <Seeding kSeeding>
absl::StatusOr<std::unique_ptr<Kernel>> Sampler(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const RandomSource source,
                   RandomSource::Create(spec, kSeeding, 3));
  return MakeClosureKernel(
      [source, attrs = spec.attrs](KernelContext& context) {
        return Sample(context, attrs, source);
      });
}

const OpRegistration kOps = {
    StatefulOp("SampleDistortedBoundingBox",
               "(image_size: T, bounding_boxes: float32) -> (begin: T, size: "
               "T, bboxes: float32)",
               "T: type; seed: int = 0; seed2: int = 0; min_object_covered: "
               "float = 0.1; aspect_ratio_range: list(float) = [0.75, 1.33]; "
               "area_range: list(float) = [0.05, 1.0]; max_attempts: int = "
               "100; use_image_if_no_bounding_boxes: bool = false",
               Sampler<Seeding::kAttributes>),
    StatefulOp(
        "SampleDistortedBoundingBoxV2",
        "(image_size: T, bounding_boxes: float32, min_object_covered: float32) "
        "-> (begin: T, size: T, bboxes: float32)",
        "T: type; seed: int = 0; seed2: int = 0; aspect_ratio_range: "
        "list(float) = [0.75, 1.33]; area_range: list(float) = [0.05, 1.0]; "
        "max_attempts: int = 100; use_image_if_no_bounding_boxes: bool = false",
        Sampler<Seeding::kAttributes>),
    PureOp("StatelessSampleDistortedBoundingBox",
           "(image_size: T, bounding_boxes: float32, min_object_covered: "
           "float32, seed: Tseed) -> (begin: T, size: T, bboxes: float32)",
           "T: type; Tseed: type; aspect_ratio_range: list(float) = [0.75, "
           "1.33]; area_range: list(float) = [0.05, 1.0]; max_attempts: int = "
           "100; use_image_if_no_bounding_boxes: bool = false",
           Sampler<Seeding::kSeed>),
};

}  // namespace
}  // namespace stepscope
