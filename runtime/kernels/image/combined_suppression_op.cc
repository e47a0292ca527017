// Non-maximum suppression for each image and class of a batch, of which the
// best boxes of each image are kept.

#include <algorithm>

#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

struct Detection {
  float score;
  int64_t category;
  const float* box;
};

absl::StatusOr<std::vector<Detection>> Detect(KernelContext& context,
                                              int64_t image) {
  const Tensor& boxes = context.input(0);
  const Tensor& scores = context.input(1);
  const int64_t count = scores.dim(1);
  const int64_t classes = scores.dim(2);
  const auto box_of = [&](int64_t i, int64_t category) {
    return boxes.data<float>() +
           ((image * count + i) * boxes.dim(2) + category % boxes.dim(2)) * 4;
  };
  ASSIGN_OR_RETURN(Tensor own_boxes,
                   context.AllocateTemporary(DType::kFloat32, {count, 4}));
  ASSIGN_OR_RETURN(Tensor own_scores,
                   context.AllocateTemporary(DType::kFloat32, {count}));
  std::vector<Detection> found;
  Composition op(context);
  for (int64_t category = 0; category < classes && count > 0; ++category) {
    for (int64_t i = 0; i < count; ++i) {
      std::copy_n(box_of(i, category), 4,
                  own_boxes.mutable_data<float>() + 4 * i);
      own_scores.mutable_data<float>()[i] =
          scores.data<float>()[(image * count + i) * classes + category];
    }
    const Tensor kept =
        op("NonMaxSuppressionV3", {own_boxes, own_scores, context.input(2),
                                   context.input(4), context.input(5)});
    RETURN_IF_ERROR(op.status());
    for (const int32_t i : kept.values<int32_t>())
      found.push_back(
          {own_scores.data<float>()[i], category, box_of(i, category)});
  }
  std::ranges::stable_sort(found, std::greater(), &Detection::score);
  return found;
}

absl::Status Suppress(KernelContext& context, const Attrs& attrs) {
  const Shape& boxes = context.input(0).shape();
  const Shape& scores = context.input(1).shape();
  if (scores.rank() != 3 || boxes.rank() != 4 ||
      boxes != Shape{scores[0], scores[1], boxes[2] == 1 ? 1 : scores[2], 4})
    return InvalidArgument(
        "the boxes ", boxes, " and scores ", scores,
        " must be [batch, boxes, 1 or classes, 4] and [batch, boxes, classes]");
  ASSIGN_OR_RETURN(
      const int32_t per_class,
      ScalarOf<int32_t>(context.input(2), "max_output_size_per_class"));
  ASSIGN_OR_RETURN(int64_t most,
                   ScalarOf<int32_t>(context.input(3), "max_total_size"));
  if (per_class <= 0 || most <= 0)
    return InvalidArgument("the output sizes must be positive");
  if (attrs.Bool("pad_per_class"))
    most = std::min(most, per_class * std::min(scores[2], most));
  std::array<float*, 3> outputs = {};
  for (int i = 0; i < 3; ++i) {
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(i, DType::kFloat32,
                                            i == 0 ? Shape{scores[0], most, 4}
                                                   : Shape{scores[0], most}));
    std::ranges::fill(output->mutable_values<float>(), 0);
    outputs[i] = output->mutable_data<float>();
  }
  ASSIGN_OR_RETURN(Tensor * counts,
                   context.AllocateOutput(3, DType::kInt32, {scores[0]}));
  const bool clips = attrs.Bool("clip_boxes");
  for (int64_t image = 0; image < scores[0]; ++image) {
    ASSIGN_OR_RETURN(const std::vector<Detection> found,
                     Detect(context, image));
    const int64_t count = counts->mutable_data<int32_t>()[image] =
        std::min(most, std::ssize(found));
    for (int64_t i = 0, out = image * most; i < count; ++i, ++out) {
      for (int edge = 0; edge < 4; ++edge)
        outputs[0][4 * out + edge] =
            clips ? std::clamp(found[i].box[edge], 0.F, 1.F)
                  : found[i].box[edge];
      outputs[1][out] = found[i].score;
      outputs[2][out] = static_cast<float>(found[i].category);
    }
  }
  return absl::OkStatus();
}

const OpRegistration kOps = {
    PureOp("CombinedNonMaxSuppression",
           "(boxes: float32, scores: float32, max_output_size_per_class: "
           "int32, max_total_size: int32, iou_threshold: float32, "
           "score_threshold: float32) -> (nmsed_boxes: float32, nmsed_scores: "
           "float32, nmsed_classes: float32, valid_detections: int32)",
           "pad_per_class: bool = false; clip_boxes: bool = true",
           WithAttrs<Suppress>)};

}  // namespace
}  // namespace stepscope
