// LinSpace: evenly spaced values, with both ends.

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/halves.h"

namespace stepscope {
namespace {

absl::StatusOr<Shape> LinSpaceShape(const Operands& operands) {
  RETURN_IF_ERROR(operands.CheckScalar(0, "start"));
  RETURN_IF_ERROR(operands.CheckScalar(1, "stop"));
  RETURN_IF_ERROR(operands.CheckScalar(2, "num"));
  ASSIGN_OR_RETURN(const std::optional<int64_t> count,
                   operands.Single(2, "num"));
  if (count && *count < 1)
    return InvalidArgument("num must be positive, but is ", *count);
  return Shape{count.value_or(kUnknownDim)};
}

absl::Status LinSpace(KernelContext& context) {
  const DType dtype = context.input(0).dtype();
  ASSIGN_OR_RETURN(const Shape shape, LinSpaceShape(Operands(context)));
  ASSIGN_OR_RETURN(Tensor * output, context.AllocateOutput(0, dtype, shape));
  return VisitDType(kWideFloats, dtype, [&]<typename T>() {
    const T start = *context.input(0).data<T>();
    const T stop = *context.input(1).data<T>();
    const int64_t last = shape[0] - 1;
    const T step = (stop - start) / static_cast<T>(last);
    T* values = output->mutable_data<T>();
    for (int64_t i = 1; i < last; ++i)
      values[i] = start + step * static_cast<T>(i);
    // A lone value is the start.
    values[last] = stop;
    values[0] = start;
    return absl::OkStatus();
  });
}

const OpRegistration kOps = {
    {.name = "LinSpace",
     .signature = "(start: T, stop: T, num: Tidx) -> (output: T)",
     .attrs = "T: type; Tidx: type = int32",
     .shape = ShapeFrom<LinSpaceShape>,
     .cost = FlopsPerOutput<2>,
     .cpu = WithHalves<FromFunction<LinSpace>>},
};

}  // namespace
}  // namespace stepscope
