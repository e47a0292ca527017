// BiasAddGrad: the sum of the gradients of each channel.

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/math/folds.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/kernels/math/reduce.h"

namespace stepscope {
namespace {

class BiasGradientKernel final : public Kernel {
 public:
  explicit BiasGradientKernel(const KernelSpec& spec)
      : channels_first_(spec.attrs.String("data_format") == "NCHW") {}

  absl::StatusOr<Shape> OutputShape(const Operands& operands) const {
    const Shape& input = operands.shape(0);
    if (!input.has_rank()) return Shape::UnknownDims(1);
    if (input.rank() < 2) {
      return InvalidArgument(
          "the gradients must have at least 2 dimensions, but their shape is ",
          input);
    }
    return Shape{input[ChannelAxis(input)]};
  }

  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    ASSIGN_OR_RETURN(const Shape shape, OutputShape(Operands(context)));
    ASSIGN_OR_RETURN(
        const ReduceLoops loops,
        VisitDType(SumFold::kTypes, input.dtype(),
                   []<typename T>() -> absl::StatusOr<ReduceLoops> {
                     return ReduceLoopsOf<SumFold, T>();
                   }));
    const AxisSet others = ~AxisSet().set(ChannelAxis(input.shape()));
    ASSIGN_OR_RETURN(Tensor sums, Reduce(context, loops, input, others, shape));
    context.SetOutput(0, std::move(sums));
    return absl::OkStatus();
  }

 private:
  int ChannelAxis(const Shape& shape) const {
    return channels_first_ ? 1 : shape.rank() - 1;
  }

  const bool channels_first_;
};

const OpRegistration kOps = {
    {.name = "BiasAddGrad",
     .signature = "(out_backprop: T) -> (output: T)",
     .attrs = "T: type; data_format: {'NHWC', 'NCHW'} = 'NHWC'",
     .shape = ShapeFromKernel<BiasGradientKernel>,
     .cost = FlopsPerInput<1>,
     .cpu = WithHalves<Construct<BiasGradientKernel>>},
};

}  // namespace
}  // namespace stepscope
