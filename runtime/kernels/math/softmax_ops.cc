// Softmax and its logarithm, along the last axis.

#include "runtime/kernels/math/float_loops.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/kernels/math/softmax_of_doubles.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr double kFloatCyclesEach = 3;
constexpr double kDoubleCyclesEach = 25;

absl::Status CheckLogits(const Shape& shape) {
  if (shape.has_rank() && shape.rank() == 0)
    return InvalidArgument(
        "the logits must have at least 1 dimension, but are a scalar");
  return absl::OkStatus();
}

absl::Status SoftmaxShape(const ShapeContext& context) {
  RETURN_IF_ERROR(CheckLogits(context.inputs[0]));
  return SameShapeAsInput(context);
}

class SoftmaxKernel final : public Kernel {
 public:
  template <bool kLog>
  static KernelOrError Create(const KernelSpec& spec) {
    const DType dtype = spec.attrs.Type("T");
    if (dtype == DType::kFloat64)
      return std::make_unique<SoftmaxKernel>(SoftmaxOfDoubles<kLog>,
                                             kDoubleCyclesEach);
    if (dtype != DType::kFloat32) return UnsupportedDType(dtype);
    const FloatRowLoops& loops = BestFloatRowLoops();
    return std::make_unique<SoftmaxKernel>(
        kLog ? loops.log_softmax : loops.softmax, kFloatCyclesEach);
  }

  SoftmaxKernel(RowLoop loop, double cycles_each)
      : loop_(loop), cycles_each_(cycles_each) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    RETURN_IF_ERROR(CheckLogits(x.shape()));
    ASSIGN_OR_RETURN(Tensor * y, context.ReuseInputOrAllocateOutput(
                                     {0}, 0, x.dtype(), x.shape()));
    if (x.num_elements() == 0) return absl::OkStatus();
    const int64_t length = x.shape().back();
    context.pool().ParallelFor(
        x.num_elements() / length, cycles_each_ * static_cast<double>(length),
        [&](int64_t begin, int64_t end) {
          const int64_t offset = begin * length * DTypeSize(x.dtype());
          loop_(x.bytes() + offset, y->mutable_bytes() + offset, end - begin,
                length);
        });
    return absl::OkStatus();
  }

 private:
  const RowLoop loop_;
  const double cycles_each_;
};

// Each element is compared, shifted, exponentiated, added and normalised.
constexpr int kFlopsEach = 5;

const OpRegistration kOps = {
    {.name = "Softmax",
     .signature = "(logits: T) -> (softmax: T)",
     .attrs = "T: type",
     .shape = SoftmaxShape,
     .cost = FlopsPerOutput<kFlopsEach>,
     .cpu = WithHalves<SoftmaxKernel::Create<false>>},
    {.name = "LogSoftmax",
     .signature = "(logits: T) -> (logsoftmax: T)",
     .attrs = "T: type",
     .shape = SoftmaxShape,
     .cost = FlopsPerOutput<kFlopsEach>,
     .cpu = WithHalves<SoftmaxKernel::Create<true>>},
};

}  // namespace
}  // namespace stepscope
