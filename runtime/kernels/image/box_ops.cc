// Ops that draw boxes on images, or choose among boxes whose overlaps are
// given.

#include <cmath>
#include <numeric>

#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

Tensor DefaultColours(int64_t channels) {
  if (channels == 1) return Tensor::Vector<float>({1}).View(0, {1, 1});
  return Tensor::Vector<float>({1, 1, 0,  1, 0,  0, 1,  1,  1, 0, 0,  1, 0, 1,
                                0, 1, .5, 0, .5, 1, .5, .5, 0, 1, .5, 0, 0, 1,
                                0, 0, .5, 1, 0,  1, 1,  1,  1, 0, 1,  1})
      .View(0, {10, 4});
}

// An edge that lies outside the image is left out.
void DrawBox(const float* box, const float* colour, const Shape& shape,
             float* image) {
  std::array<int64_t, 4> edges = {};
  for (int i = 0; i < 4; ++i) {
    if (!std::isfinite(box[i])) return;
    edges[i] = static_cast<int64_t>(std::clamp(
        box[i] * static_cast<float>(shape[1 + i % 2] - 1), -1e15F, 1e15F));
  }
  const auto [top, left, bottom, right] = edges;
  if (top > bottom || left > right) return;
  const auto fill = [&](int64_t from_y, int64_t to_y, int64_t from_x,
                        int64_t to_x) {
    for (int64_t y = std::max<int64_t>(from_y, 0);
         y < std::min(to_y + 1, shape[1]); ++y) {
      for (int64_t x = std::max<int64_t>(from_x, 0);
           x < std::min(to_x + 1, shape[2]); ++x)
        std::copy_n(colour, shape[3], image + (y * shape[2] + x) * shape[3]);
    }
  };
  for (const int64_t y : {top, bottom}) fill(y, y, left, right);
  for (const int64_t x : {left, right}) fill(top, bottom, x, x);
}

absl::Status Draw(KernelContext& context) {
  const Tensor& images = context.input(0);
  const Tensor& boxes = context.input(1);
  if (!Types<float, Float16>::Contains(images.dtype()))
    return UnsupportedDType(images.dtype());
  RETURN_IF_ERROR(CheckRank(images, 4, "the images"));
  RETURN_IF_ERROR(
      CheckShape(boxes.shape(), {images.dim(0), kUnknownDim, 4}, "the boxes"));
  const int64_t channels = images.dim(3);
  if (channels != 1 && channels != 3 && channels != 4)
    return InvalidArgument("the images must have 1, 3 or 4 channels, not ",
                           channels);
  const Tensor colours =
      context.num_inputs() > 2 && context.input(2).num_elements() > 0
          ? context.input(2)
          : DefaultColours(channels);
  if (colours.rank() != 2 || colours.dim(1) < channels)
    return InvalidArgument(
        "each colour must be a row with a number for each channel");
  Composition op(context);
  const Tensor floats = op.Cast(images, DType::kFloat32);
  RETURN_IF_ERROR(op.status());
  ASSIGN_OR_RETURN(Tensor canvas,
                   context.AllocateTemporary(DType::kFloat32, images.shape()));
  std::ranges::copy(floats.values<float>(), canvas.mutable_data<float>());
  for (int64_t i = 0; 4 * i < boxes.num_elements() && canvas.num_elements() > 0;
       ++i)
    DrawBox(boxes.data<float>() + 4 * i,
            colours.data<float>() +
                i % boxes.dim(1) % colours.dim(0) * colours.dim(1),
            images.shape(),
            canvas.mutable_data<float>() +
                i / boxes.dim(1) * images.shape().Product(1, 4));
  return op.Return({op.Cast(canvas, images.dtype())});
}

absl::Status Suppress(KernelContext& context) {
  RETURN_IF_ERROR(CheckRank(context.input(1), 1, "the scores"));
  const auto scores = context.input(1).values<float>();
  const int64_t count = std::ssize(scores);
  RETURN_IF_ERROR(
      CheckShape(context.input(0).shape(), {count, count}, "the overlaps"));
  ASSIGN_OR_RETURN(const int32_t wanted,
                   ScalarOf<int32_t>(context.input(2), "max_output_size"));
  ASSIGN_OR_RETURN(const float max_overlap,
                   ScalarOf<float>(context.input(3), "overlap_threshold"));
  ASSIGN_OR_RETURN(const float min_score,
                   ScalarOf<float>(context.input(4), "score_threshold"));
  std::vector<int32_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](int32_t box) { return !(scores[box] > min_score); });
  std::ranges::stable_sort(order, std::greater(),
                           [&](int32_t box) { return scores[box]; });
  std::vector<int32_t> kept;
  for (const int32_t box : order) {
    const float* overlaps = context.input(0).data<float>() + box * count;
    if (std::ssize(kept) < wanted &&
        std::ranges::none_of(kept, [&](int32_t better) {
          return overlaps[better] > max_overlap;
        }))
      kept.push_back(box);
  }
  return SetOutputToVector(context, 0, std::move(kept));
}

const OpRegistration kOps = {
    PureOp("DrawBoundingBoxes", "(images: T, boxes: float32) -> (output: T)",
           "T: type = float32", FromFunction<Draw>, SameShapeAsInput),
    PureOp("DrawBoundingBoxesV2",
           "(images: T, boxes: float32, colors: float32) -> (output: T)",
           "T: type = float32", FromFunction<Draw>, SameShapeAsInput),
    PureOp("NonMaxSuppressionWithOverlaps",
           "(overlaps: float32, scores: float32, max_output_size: int32, "
           "overlap_threshold: float32, score_threshold: float32) -> "
           "(selected_indices: int32)",
           "", FromFunction<Suppress>),
};

}  // namespace
}  // namespace stepscope
