#include "runtime/kernels/gpu/gpu_call.h"

#include "absl/strings/str_join.h"
#include "runtime/kernels/array/operands.h"

namespace stepscope {
namespace {

class FunctionKernel final : public GpuKernel {
 public:
  FunctionKernel(const Op& op, const KernelSpec& spec,
                 absl::Status (*run)(const GpuCall&))
      : GpuKernel(op, spec), run_(run) {}

 private:
  absl::Status Run(const GpuCall& call) const override { return run_(call); }

  absl::Status (*run_)(const GpuCall&);
};

}  // namespace

absl::StatusOr<Shape> GpuCall::OutputShape(int port) const {
  absl::InlinedVector<Shape, 4> shapes;
  absl::InlinedVector<const Tensor*, 4> values;
  for (int i = 0; i < context.num_inputs(); ++i) {
    shapes.push_back(input(i).shape());
    values.push_back(input(i).device() == nullptr ? &input(i) : nullptr);
  }
  absl::InlinedVector<Shape, 2> outputs(context.num_outputs(),
                                        Shape::UnknownRank());
  RETURN_IF_ERROR(op.shape({attrs, shapes, values, absl::MakeSpan(outputs)}));
  if (!outputs[port].IsFullyKnown())
    return InvalidArgument("it cannot take inputs of the shapes ",
                           absl::StrJoin(shapes, ", "));
  RETURN_IF_ERROR(outputs[port].Validate());
  return std::move(outputs[port]);
}

absl::StatusOr<int> GpuCall::Axis(int index, int rank) const {
  RETURN_IF_ERROR(Operands(context).CheckScalar(index, "the axis"));
  ASSIGN_OR_RETURN(const Integers axis, Operands(context).Elements(index));
  return CanonicalAxis(axis[0], rank);
}

std::unique_ptr<Kernel> MakeGpuFunctionKernel(
    const Op& op, const KernelSpec& spec, absl::Status (*run)(const GpuCall&)) {
  return std::make_unique<FunctionKernel>(op, spec, run);
}

}  // namespace stepscope
