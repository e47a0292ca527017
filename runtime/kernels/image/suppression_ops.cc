// Non-maximum suppression: goes through the boxes from the best score down, and
// keeps each box that does not overlap a kept box too much. The soft form
// lowers the score of an overlapping box instead.

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/math/conversion.h"

namespace stepscope {
namespace {

enum Input {
  kBoxes,
  kScores,
  kMaxOutputSize,
  kIouThreshold,
  kScoreThreshold,
  kSigma
};

struct Box {
  float top, left, bottom, right;

  // From any two opposite corners.
  static Box Of(const float* edges) {
    return {std::min(edges[0], edges[2]), std::min(edges[1], edges[3]),
            std::max(edges[0], edges[2]), std::max(edges[1], edges[3])};
  }

  float area() const { return (bottom - top) * (right - left); }
};

// The intersection over union.
float Overlap(const Box& a, const Box& b) {
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  if (height <= 0 || width <= 0) return 0;
  const float shared = height * width;
  return shared / (a.area() + b.area() - shared);
}

struct Candidate {
  float score;
  int32_t index;
  // How many of the kept boxes this candidate's score already accounts for.
  int32_t seen;

  // Whether this candidate ranks below `other`.
  bool operator<(const Candidate& other) const {
    return score == other.score ? index > other.index : score < other.score;
  }
};

struct Rule {
  float max_overlap;
  float min_score;
  // Zero for hard suppression.
  float sigma;

  // The score once the boxes in `kept` are accounted for.
  float Lowered(float score, const Box& box, absl::Span<const Box> kept) const {
    for (auto better = kept.rbegin();
         better != kept.rend() && score > min_score; ++better) {
      const float overlap = Overlap(box, *better);
      if (sigma > 0) {
        score *= std::exp(-0.5F / sigma * overlap * overlap);
      } else if (overlap > max_overlap) {
        return min_score;
      }
    }
    return score;
  }
};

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
  for (int input = kIouThreshold; input < operands.size(); ++input)
    RETURN_IF_ERROR(operands.CheckScalar(input, "each threshold"));
  return Shape{kUnknownDim};
}

// The third output, or the second of two, counts the valid entries.
absl::Status SelectionShapes(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Shape shape, SelectionShape(Operands(context)));
  std::ranges::fill(context.outputs, shape);
  if (context.outputs.size() > 1) context.outputs.back() = {};
  return absl::OkStatus();
}

absl::StatusOr<Tensor> FloatInput(const KernelContext& context, Input index) {
  const Tensor& input = context.input(index);
  if (!Types<float, Float16>::Contains(input.dtype()))
    return UnsupportedDType(input.dtype());
  return Converted(context, input, DType::kFloat32);
}

absl::StatusOr<float> Threshold(const KernelContext& context, Input index,
                                float otherwise) {
  if (index >= context.num_inputs()) return otherwise;
  ASSIGN_OR_RETURN(const Tensor value, FloatInput(context, index));
  return *value.data<float>();
}

// Sets the first elements of `indices` and `final_scores`, and counts them.
absl::StatusOr<int32_t> Select(const KernelContext& context, const Rule& rule,
                               Tensor& indices, Tensor& final_scores) {
  ASSIGN_OR_RETURN(const Tensor boxes, FloatInput(context, kBoxes));
  ASSIGN_OR_RETURN(const Tensor scores, FloatInput(context, kScores));
  const int64_t limit = std::min(indices.num_elements(), scores.num_elements());
  ASSIGN_OR_RETURN(
      Tensor candidates,
      context.AllocateTemporary(DType::kInt32, {scores.num_elements(), 3}));
  ASSIGN_OR_RETURN(Tensor selected_boxes,
                   context.AllocateTemporary(DType::kFloat32, {limit, 4}));

  // A heap, since few of the candidates are usually needed. NaN stays out.
  auto* const heap = candidates.mutable_data<Candidate>();
  Candidate* heap_end = heap;
  for (int32_t i = 0; i < scores.num_elements(); ++i) {
    if (const float score = scores.data<float>()[i]; score > rule.min_score)
      *heap_end++ = {score, i, 0};
  }
  std::make_heap(heap, heap_end);

  auto* const kept = selected_boxes.mutable_data<Box>();
  int32_t count = 0;
  while (count < limit && heap_end != heap) {
    // The work can be quadratic in the size of the input.
    RETURN_IF_ERROR(context.resources().cancellation.status());
    std::pop_heap(heap, heap_end--);
    const Candidate best = *heap_end;
    const Box box = Box::Of(boxes.data<float>() + int64_t{4} * best.index);
    const float score = rule.Lowered(
        best.score, box, absl::MakeConstSpan(kept + best.seen, kept + count));
    if (score == best.score) {
      kept[count] = box;
      final_scores.mutable_data<float>()[count] = score;
      indices.mutable_data<int32_t>()[count++] = best.index;
    } else if (score > rule.min_score) {
      *heap_end++ = {score, best.index, count};
      std::push_heap(heap, heap_end);
    }
  }
  return count;
}

class Suppression final : public Kernel {
 public:
  explicit Suppression(const KernelSpec& spec)
      : max_overlap_(spec.attrs.Find("iou_threshold") != nullptr
                         ? spec.attrs.Float("iou_threshold")
                         : 0),
        pads_(spec.attrs.Find("pad_to_max_output_size") != nullptr &&
              spec.attrs.Bool("pad_to_max_output_size")) {}

  absl::Status Run(KernelContext& context) const override {
    RETURN_IF_ERROR(SelectionShape(Operands(context)).status());
    Rule rule{};
    ASSIGN_OR_RETURN(rule.max_overlap,
                     Threshold(context, kIouThreshold, max_overlap_));
    ASSIGN_OR_RETURN(rule.min_score,
                     Threshold(context, kScoreThreshold,
                               std::numeric_limits<float>::lowest()));
    ASSIGN_OR_RETURN(rule.sigma, Threshold(context, kSigma, 0));
    if (!(rule.max_overlap >= 0) || rule.max_overlap > 1)
      return InvalidArgument("iou_threshold must be in [0, 1], not ",
                             rule.max_overlap);
    if (!(rule.sigma >= 0))
      return InvalidArgument("soft_nms_sigma must not be negative: ",
                             rule.sigma);
    const int64_t wanted = *context.input(kMaxOutputSize).data<int32_t>();
    if (wanted < 0)
      return InvalidArgument("max_output_size must not be negative: ", wanted);

    const Shape room = {
        pads_ ? wanted
              : std::min(wanted, context.input(kScores).num_elements())};
    ASSIGN_OR_RETURN(Tensor indices,
                     context.AllocateTemporary(DType::kInt32, room));
    ASSIGN_OR_RETURN(Tensor scores,
                     context.AllocateTemporary(DType::kFloat32, room));
    std::ranges::fill(indices.mutable_values<int32_t>(), 0);
    std::ranges::fill(scores.mutable_values<float>(), 0);
    ASSIGN_OR_RETURN(const int32_t count,
                     Select(context, rule, indices, scores));
    const Shape shape = pads_ ? room : Shape{count};
    context.SetOutput(0, indices.View(0, shape));
    if (context.num_outputs() > 2) {
      ASSIGN_OR_RETURN(scores, Converted(context, scores.View(0, shape),
                                         context.input(kScores).dtype()));
      context.SetOutput(1, std::move(scores));
    }
    if (context.num_outputs() > 1)
      context.SetOutput(context.num_outputs() - 1, Tensor::Scalar(count));
    return absl::OkStatus();
  }

 private:
  const float max_overlap_;
  const bool pads_;
};

// At the least, each kept box was compared with those before it.
Cost SuppressionCost(const CostContext& context) {
  constexpr int64_t kFlopsPerPair = 12;
  const int64_t kept = context.outputs[0].shape.num_elements();
  return {context.inputs[kScores].shape.num_elements() +
              kept * (kept - 1) / 2 * kFlopsPerPair,
          context.TotalBytes()};
}

constexpr OpDefinition SuppressionOp(
    std::string_view name, std::string_view signature,
    std::string_view attrs = "T: type = float32; T_threshold: type = float32") {
  return {name,
          signature,
          attrs,
          SelectionShapes,
          SuppressionCost,
          Construct<Suppression>};
}

const OpRegistration kOps = {
    SuppressionOp("NonMaxSuppression",
                  "(boxes: float32, scores: float32, max_output_size: int32) "
                  "-> (selected_indices: int32)",
                  "iou_threshold: float = 0.5"),
    SuppressionOp("NonMaxSuppressionV2",
                  "(boxes: T, scores: T, max_output_size: int32, "
                  "iou_threshold: T_threshold) -> (selected_indices: int32)"),
    SuppressionOp("NonMaxSuppressionV3",
                  "(boxes: T, scores: T, max_output_size: int32, "
                  "iou_threshold: T_threshold, score_threshold: T_threshold) "
                  "-> (selected_indices: int32)"),
    SuppressionOp("NonMaxSuppressionV4",
                  "(boxes: T, scores: T, max_output_size: int32, "
                  "iou_threshold: T_threshold, score_threshold: T_threshold) "
                  "-> (selected_indices: int32, valid_outputs: int32)",
                  "T: type = float32; T_threshold: type = float32; "
                  "pad_to_max_output_size: bool = false"),
    SuppressionOp(
        "NonMaxSuppressionV5",
        "(boxes: T, scores: T, max_output_size: int32, iou_threshold: T, "
        "score_threshold: T, soft_nms_sigma: T) -> (selected_indices: int32, "
        "selected_scores: T, valid_outputs: int32)",
        "T: type = float32; pad_to_max_output_size: bool = false"),
};

}  // namespace
}  // namespace stepscope
