// Non-maximum suppression: goes through boxes from the best score down, and
// keeps each that does not overlap a kept one too much.

#include <algorithm>
#include <limits>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/math/conversion.h"

namespace stepscope {
namespace {

enum Input { kBoxes, kScores, kMaxOutputSize, kIouThreshold, kScoreThreshold };

struct Box {
  float top, left, bottom, right;

  // From any two opposite corners.
  static Box Of(const float* edges) {
    return {std::min(edges[0], edges[2]), std::min(edges[1], edges[3]),
            std::max(edges[0], edges[2]), std::max(edges[1], edges[3])};
  }

  float area() const { return (bottom - top) * (right - left); }
};

// Whether the intersection over union is above the threshold, which is not
// negative.
bool Overlap(const Box& a, const Box& b, float threshold) {
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  if (height <= 0 || width <= 0) return false;
  const float shared = height * width;
  return shared / (a.area() + b.area() - shared) > threshold;
}

absl::StatusOr<Shape> SelectionShape(const Operands& operands) {
  ASSIGN_OR_RETURN(const Shape boxes,
                   WithRank(operands.shape(kBoxes), 2, "the boxes"));
  ASSIGN_OR_RETURN(const Shape scores,
                   WithRank(operands.shape(kScores), 1, "the scores"));
  if (!DimsAgree(boxes[1], 4))
    return InvalidArgument("the boxes must have 4 columns, not ", boxes[1]);
  if (!DimsAgree(boxes[0], scores[0])) {
    return InvalidArgument("there are ", boxes[0], " boxes but ", scores[0],
                           " scores");
  }
  if (boxes[0] > std::numeric_limits<int32_t>::max())
    return InvalidArgument(boxes[0], " boxes are too many for int32 indices");
  RETURN_IF_ERROR(operands.CheckScalar(kMaxOutputSize, "max_output_size"));
  RETURN_IF_ERROR(operands.CheckScalar(kIouThreshold, "iou_threshold"));
  if (operands.size() > kScoreThreshold)
    RETURN_IF_ERROR(operands.CheckScalar(kScoreThreshold, "score_threshold"));
  return Shape{kUnknownDim};
}

absl::StatusOr<Tensor> FloatInput(const KernelContext& context, Input index) {
  const Tensor& input = context.input(index);
  if (!Types<float, Float16>::Contains(input.dtype()))
    return UnsupportedDType(input.dtype());
  return Converted(context, input, DType::kFloat32);
}

absl::StatusOr<float> Threshold(const KernelContext& context, Input index) {
  if (index >= context.num_inputs())
    return std::numeric_limits<float>::lowest();
  ASSIGN_OR_RETURN(const Tensor value, FloatInput(context, index));
  return *value.data<float>();
}

absl::Status NonMaxSuppression(KernelContext& context) {
  RETURN_IF_ERROR(SelectionShape(Operands(context)).status());
  ASSIGN_OR_RETURN(const Tensor boxes, FloatInput(context, kBoxes));
  ASSIGN_OR_RETURN(const Tensor scores, FloatInput(context, kScores));
  ASSIGN_OR_RETURN(const float max_overlap, Threshold(context, kIouThreshold));
  ASSIGN_OR_RETURN(const float min_score, Threshold(context, kScoreThreshold));
  if (!(max_overlap >= 0) || max_overlap > 1)
    return InvalidArgument("iou_threshold must be in [0, 1], not ",
                           max_overlap);
  const int64_t wanted = *context.input(kMaxOutputSize).data<int32_t>();
  if (wanted < 0)
    return InvalidArgument("max_output_size must not be negative: ", wanted);

  const int64_t count = scores.num_elements();
  const int64_t limit = std::min(wanted, count);
  ASSIGN_OR_RETURN(Tensor candidates,
                   context.AllocateTemporary(DType::kInt32, {count}));
  ASSIGN_OR_RETURN(Tensor selected,
                   context.AllocateTemporary(DType::kInt32, {limit}));
  ASSIGN_OR_RETURN(Tensor selected_boxes,
                   context.AllocateTemporary(DType::kFloat32, {limit, 4}));

  // A heap, since few of the candidates are usually needed. NaN stays out.
  const auto* score = scores.data<float>();
  auto* const heap = candidates.mutable_data<int32_t>();
  int32_t* heap_end = heap;
  for (int32_t i = 0; i < count; ++i) {
    if (score[i] > min_score) *heap_end++ = i;
  }
  const auto is_worse = [score](int32_t a, int32_t b) {
    return score[a] == score[b] ? a > b : score[a] < score[b];
  };
  std::make_heap(heap, heap_end, is_worse);

  auto* const kept = selected_boxes.mutable_data<Box>();
  int64_t num_kept = 0;
  while (num_kept < limit && heap_end != heap) {
    // The work can be quadratic in the size of the input.
    RETURN_IF_ERROR(context.resources().cancellation.status());
    std::pop_heap(heap, heap_end--, is_worse);
    const Box box = Box::Of(boxes.data<float>() + int64_t{4} * *heap_end);
    if (std::none_of(kept, kept + num_kept, [&](const Box& better) {
          return Overlap(box, better, max_overlap);
        })) {
      kept[num_kept] = box;
      selected.mutable_data<int32_t>()[num_kept++] = *heap_end;
    }
  }
  context.SetOutput(0, selected.View(0, {num_kept}));
  return absl::OkStatus();
}

// At the least, each kept box was compared with those before it.
Cost SuppressionCost(const CostContext& context) {
  constexpr int64_t kFlopsPerPair = 12;
  const int64_t kept = context.outputs[0].shape.num_elements();
  return {context.inputs[kScores].shape.num_elements() +
              kept * (kept - 1) / 2 * kFlopsPerPair,
          context.TotalBytes()};
}

constexpr OpDefinition SuppressionOp(std::string_view name,
                                     std::string_view signature) {
  return {.name = name,
          .signature = signature,
          .attrs = "T: type = float32; T_threshold: type = float32",
          .shape = ShapeFrom<SelectionShape>,
          .cost = SuppressionCost,
          .cpu = FromFunction<NonMaxSuppression>};
}

const OpRegistration kOps = {
    SuppressionOp("NonMaxSuppressionV2",
                  "(boxes: T, scores: T, max_output_size: int32, "
                  "iou_threshold: T_threshold) -> (selected_indices: int32)"),
    SuppressionOp("NonMaxSuppressionV3",
                  "(boxes: T, scores: T, max_output_size: int32, "
                  "iou_threshold: T_threshold, score_threshold: T_threshold) "
                  "-> (selected_indices: int32)"),
};

}  // namespace
}  // namespace stepscope
