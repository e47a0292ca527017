#include "runtime/kernels/gpu/gpu_math.h"

#include <vector>

namespace stepscope {
namespace {

// For each axis of `shape`, how a walk over it moves through the tensor.
absl::StatusOr<Region> BroadcastRegion(const Shape& own, const Shape& shape) {
  const Region whole = Region::Whole(own);
  const int added = shape.rank() - own.rank();
  bool fits = added >= 0;
  Region region;
  for (int axis = 0; fits && axis < shape.rank(); ++axis) {
    const bool repeats = axis < added || own[axis - added] == 1;
    fits = repeats || own[axis - added] == shape[axis];
    region.axes.push_back(
        {shape[axis], repeats ? 0 : whole.axes[axis - added].stride});
  }
  if (fits) return region;
  return InvalidArgument("the shape ", own, " cannot be broadcast to ", shape);
}

// One pass for each run of adjacent axes, from the last.
absl::Status FoldAxes(GpuQueue& gpu, ScalarOp join, const Tensor& x,
                      AxisSet axes, int64_t divisor, const Tensor& output) {
  const auto fold = [&](const Fold& how, const Tensor& from, const Tensor& to) {
    return QueueJobs(gpu, [&](JobLauncher& jobs) {
      LaunchFold(jobs, how, ArrayOf(from), ArrayOf(to));
    });
  };
  if (x.num_elements() == 0)
    return fold({join, output.num_elements(), 0, 1, divisor}, x, output);
  const DType sum_type = x.dtype() == DType::kFloat64         ? DType::kFloat64
                         : kGpuFloatTypes.Contains(x.dtype()) ? DType::kFloat32
                                                              : DType::kInt64;
  Tensor rest = x;
  Shape shape = x.shape();
  for (int end = shape.rank();
       end > 0 && shape.num_elements() > output.num_elements(); --end) {
    if (!axes[end - 1]) continue;
    int begin = end;
    while (begin > 0 && (axes[begin - 1] || shape[begin - 1] == 1)) --begin;
    const int64_t length = shape.Product(begin, end);
    for (int axis = begin; axis < end; ++axis) shape[axis] = 1;
    if (length == 1) continue;
    const bool is_last = shape.num_elements() == output.num_elements();
    Tensor folded = output;
    if (!is_last) {
      ASSIGN_OR_RETURN(folded, NewOnGpu(gpu, sum_type, shape));
    }
    RETURN_IF_ERROR(
        fold({join, shape.Product(0, begin), length,
              shape.Product(end, shape.rank()), is_last ? divisor : 1},
             rest, folded));
    rest = folded;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status MapInto(GpuQueue& gpu, const Tensor& output,
                     absl::Span<const ScalarStep> steps,
                     absl::Span<const Tensor> inputs) {
  absl::InlinedVector<StridedArray, 3> arrays;
  for (const Tensor& input : inputs) {
    ASSIGN_OR_RETURN(const Region region,
                     BroadcastRegion(input.shape(), output.shape()));
    arrays.push_back(ArrayOf(input, region));
  }
  if (output.num_elements() == 0) return absl::OkStatus();
  return QueueJobs(gpu, [&](JobLauncher& jobs) {
    LaunchMap(jobs, output.shape(), steps, arrays, ArrayOf(output));
  });
}

absl::StatusOr<Tensor> Map(GpuQueue& gpu, const ScalarProgram& program,
                           absl::Span<const Tensor> inputs) {
  Shape shape;
  for (const Tensor& input : inputs) {
    ASSIGN_OR_RETURN(shape, BroadcastShapes(shape, input.shape()));
  }
  ASSIGN_OR_RETURN(Tensor output, NewOnGpu(gpu, inputs[0].dtype(), shape));
  RETURN_IF_ERROR(MapInto(gpu, output, program, inputs));
  return output;
}

absl::StatusOr<Tensor> Map(GpuQueue& gpu, ScalarOp op,
                           absl::Span<const Tensor> inputs) {
  return Map(gpu, {static_cast<int>(inputs.size()), 1, {{{op}}}}, inputs);
}

bool MayPassDenormals(absl::Span<const ScalarStep> steps, int num_inputs) {
  // Whether `condition` is value > 0, which no denormal is.
  const auto is_positive = [&](int value, int condition) {
    if (condition < num_inputs) return false;
    const ScalarStep& test = steps[condition - num_inputs];
    return test.op == ScalarOp::kLess && test.operands[0] == kImmediate &&
           test.attribute < 0 && test.constant == 0 &&
           test.operands[1] == value;
  };
  std::vector<bool> may_pass(num_inputs, true);
  for (const ScalarStep& step : steps) {
    const auto [x, y, z] = step.operands;
    const auto passes = [&](int value) {
      return value != kImmediate && may_pass[value];
    };
    may_pass.push_back(step.op == ScalarOp::kSelect
                           ? (passes(y) && !is_positive(y, x)) || passes(z)
                           : KeepsDenormals(step.op) && passes(x));
  }
  return may_pass.back();
}

absl::StatusOr<Tensor> CastOnGpu(GpuQueue& gpu, const Tensor& tensor,
                                 DType dtype) {
  if (tensor.dtype() == dtype) return tensor;
  ASSIGN_OR_RETURN(Tensor output, NewOnGpu(gpu, dtype, tensor.shape()));
  RETURN_IF_ERROR(MapInto(gpu, output, {{ScalarOp::kIdentity}}, {tensor}));
  return output;
}

absl::StatusOr<Tensor> Spread(GpuQueue& gpu, const Tensor& tensor,
                              const Shape& shape) {
  if (tensor.shape() == shape) return tensor;
  ASSIGN_OR_RETURN(Tensor spread, NewOnGpu(gpu, tensor.dtype(), shape));
  RETURN_IF_ERROR(MapInto(gpu, spread, {{ScalarOp::kIdentity}}, {tensor}));
  return spread;
}

absl::StatusOr<Tensor> FilledOnGpu(GpuQueue& gpu, DType dtype,
                                   const Shape& shape, float value) {
  ASSIGN_OR_RETURN(Tensor output, NewOnGpu(gpu, dtype, shape));
  RETURN_IF_ERROR(MapInto(gpu, output,
                          {{.operands = {kImmediate}, .constant = value}}, {}));
  return output;
}

absl::StatusOr<Tensor> FoldOnGpu(GpuQueue& gpu, ScalarOp join, const Tensor& x,
                                 const AxisSet& axes, DType dtype,
                                 const Shape& shape, int64_t divisor) {
  RETURN_IF_ERROR(shape.Validate());
  if (shape.num_elements() == x.num_elements() && divisor == 1)
    return CastOnGpu(gpu, x.Reshaped(shape), dtype);
  ASSIGN_OR_RETURN(Tensor output, NewOnGpu(gpu, dtype, shape));
  if (output.num_elements() == 0) return output;
  RETURN_IF_ERROR(FoldAxes(gpu, join, x, axes, divisor, output));
  return output;
}

AxisSet AxesBesides(int axis, int rank) {
  AxisSet axes;
  for (int other = 0; other < rank; ++other) axes[other] = other != axis;
  return axes;
}

}  // namespace stepscope
