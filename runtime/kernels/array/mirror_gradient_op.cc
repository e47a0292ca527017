// MirrorPadGrad: adds each element of a mirrored border to the element that it
// was copied from.

#include <algorithm>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/math/axis_view.h"
#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/halves.h"

namespace stepscope {
namespace {

constexpr double kCyclesEach = 1;

struct Border {
  int64_t before;
  int64_t after;
  // REFLECT leaves the edge itself out of the mirror image.
  int64_t skipped;
};

// Fills the rows [begin, end) of `y`, counted over all the matrices. `view`
// describes `x`.
using FoldLoop = void (*)(const Tensor& x, const AxisView& view,
                          const Border& border, Tensor& y, int64_t begin,
                          int64_t end);

template <typename T>
void FoldBorder(const Tensor& x, const AxisView& view, const Border& border,
                Tensor& y, int64_t begin, int64_t end) {
  const int64_t length = view.length - border.before - border.after;
  for (int64_t row = begin; row < end; ++row) {
    const T* matrix = x.data<T>() + row / length * view.length * view.inner;
    const int64_t place = row % length;
    T* sums = y.mutable_data<T>() + row * view.inner;
    std::copy_n(matrix + (border.before + place) * view.inner, view.inner,
                sums);
    const auto add = [&](int64_t image) {
      for (int64_t i = 0; i < view.inner; ++i)
        sums[i] = Plus(sums[i], matrix[image * view.inner + i]);
    };
    // How far into each side of the border this row's image lies.
    const int64_t early = place - border.skipped;
    const int64_t late = length - 1 - place - border.skipped;
    if (early >= 0 && early < border.before) add(border.before - 1 - early);
    if (late >= 0 && late < border.after) add(border.before + length + late);
  }
}

class MirrorGradientKernel final : public Kernel {
 public:
  explicit MirrorGradientKernel(const KernelSpec& spec)
      : skipped_(spec.attrs.String("mode") == "REFLECT" ? 1 : 0) {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    Shape shape = operands.shape(0);
    ASSIGN_OR_RETURN(const Integers paddings,
                     operands.Margins(1, RankOrUnknown(shape), "the paddings"));
    if (!paddings.known()) return ShapeOfRank(RankOrUnknown(shape));
    if (!shape.has_rank()) return ShapeOfRank(paddings.size() / 2);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == kUnknownDim) continue;
      const Border border = BorderOf(paddings, axis);
      ASSIGN_OR_RETURN(const int64_t both,
                       AddDims(border.before, border.after));
      if (both > shape[axis] || std::max(border.before, border.after) >
                                    shape[axis] - both - skipped_) {
        return InvalidArgument("axis ", axis, " of the shape ",
                               operands.shape(0),
                               " is too short to have been mirrored by ",
                               border.before, " and ", border.after);
      }
      shape[axis] -= both;
    }
    return shape;
  }

  absl::Status Run(KernelContext& context) const override {
    const Operands operands(context);
    Tensor x = context.input(0);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(operands));
    ASSIGN_OR_RETURN(const Integers paddings, operands.Elements(1));
    ASSIGN_OR_RETURN(const FoldLoop loop,
                     VisitDType(kWideNumbers, x.dtype(),
                                []<typename T>() -> absl::StatusOr<FoldLoop> {
                                  return FoldLoop{FoldBorder<T>};
                                }));
    if (shape.num_elements() == 0)
      return context.AllocateOutput(0, x.dtype(), shape).status();
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (x.dim(axis) == shape[axis]) continue;
      const AxisView view = AxisView::Of(x.shape(), axis);
      const Border border = BorderOf(paddings, axis);
      Shape folded = x.shape();
      folded[axis] = shape[axis];
      ASSIGN_OR_RETURN(Tensor y, context.AllocateTemporary(x.dtype(), folded));
      context.pool().ParallelFor(view.outer * shape[axis],
                                 kCyclesEach * static_cast<double>(view.inner),
                                 [&](int64_t begin, int64_t end) {
                                   loop(x, view, border, y, begin, end);
                                 });
      x = std::move(y);
    }
    context.SetOutput(0, std::move(x));
    return absl::OkStatus();
  }

 private:
  Border BorderOf(const Integers& paddings, int64_t axis) const {
    return {paddings[2 * axis], paddings[2 * axis + 1], skipped_};
  }

  const int64_t skipped_;
};

Cost MirrorGradientCost(const CostContext& context) {
  return {context.inputs[0].shape.num_elements() -
              context.outputs[0].shape.num_elements(),
          context.TotalBytes()};
}

const OpRegistration kOps = {
    {.name = "MirrorPadGrad",
     .signature = "(input: T, paddings: Tpaddings) -> (output: T)",
     .attrs =
         "T: type; Tpaddings: type = int32; mode: {'REFLECT', 'SYMMETRIC'}",
     .shape = ShapeFromKernel<MirrorGradientKernel>,
     .cost = MirrorGradientCost,
     .cpu = WithHalves<Construct<MirrorGradientKernel>>},
};

}  // namespace
}  // namespace stepscope
