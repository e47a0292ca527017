// Resizing images, and its gradients.

#include "runtime/kernels/gpu/lowering/symbolic.h"
#include "runtime/kernels/gpu/resize_tables.h"

namespace stepscope {
namespace {

Symbolic Table(RuleContext& node, const Tensor& table) {
  return {node.builder(), node.builder().Constant(table)};
}

template <Resizing kMethod>
absl::Status Resize(RuleContext& node) {
  ASSIGN_OR_RETURN(const Shape shape, OutputShapeOf(node));
  ASSIGN_OR_RETURN(Symbolic images, InputOf(node, 0));
  if (images.dtype() == DType::kBool) return UnsupportedDType(images.dtype());
  // Blending with a weight of 0 would turn infinities into NaN.
  if (shape == images.shape()) return SetResult(node, images);
  for (const int axis : {2, 1}) {
    ASSIGN_OR_RETURN(const ResizeTaps taps,
                     ResizeTaps::Of(kMethod, node.attrs(), images.shape()[axis],
                                    shape[axis]));
    const Symbolic low = images.Gathered(Table(node, taps.low), axis);
    images =
        kMethod == Resizing::kNearest
            ? low
            : ApplySteps(kBlend,
                         {low, images.Gathered(Table(node, taps.high), axis),
                          Table(node, taps.weights).AsColumn(4 - axis)},
                         DType::kFloat32);
  }
  return SetResult(node, images);
}

template <Resizing kMethod>
absl::Status ResizeGradient(RuleContext& node) {
  ASSIGN_OR_RETURN(const Shape shape, OutputShapeOf(node));
  ASSIGN_OR_RETURN(Symbolic sums, WideInputOf(node, 0));
  for (const int axis : {1, 2}) {
    Shape summed = sums.shape();
    ASSIGN_OR_RETURN(
        const ResizeTerms terms,
        ResizeTerms::Of(kMethod, node.attrs(), shape[axis], summed[axis]));
    summed[axis] = shape[axis];
    Symbolic picked = sums.Gathered(Table(node, terms.pixels), axis);
    picked = picked * Table(node, terms.weights).AsColumn(5 - axis);
    sums = picked.Reduced(ScalarOp::kAdd, {axis + 1}).Reshaped(summed);
  }
  return SetResult(node, sums);
}

const RuleRegistration kRules = {
    {"ResizeBilinear", Resize<Resizing::kBilinear>},
    {"ResizeNearestNeighbor", Resize<Resizing::kNearest>},
    {"ResizeBilinearGrad", ResizeGradient<Resizing::kBilinear>},
    {"ResizeNearestNeighborGrad", ResizeGradient<Resizing::kNearest>},
};

}  // namespace
}  // namespace stepscope
