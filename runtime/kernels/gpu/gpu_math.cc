#include "runtime/kernels/gpu/gpu_math.h"

#include <algorithm>
#include <limits>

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

// Merges the axes on which all inputs walk on evenly. False if too many are
// left.
template <typename Job>
bool SetWalk(const Shape& shape, absl::Span<const Region> regions, Job& job) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    bool merges = job.rank > 0;
    for (int i = 0; merges && i < job.num_inputs; ++i)
      merges = job.inputs[i].strides[job.rank - 1] ==
               regions[i].axes[axis].stride * shape[axis];
    if (!merges && job.rank == kMaxJobAxes) return false;
    if (!merges) job.sizes[job.rank++] = 1;
    job.sizes[job.rank - 1] *= shape[axis];
    for (int i = 0; i < job.num_inputs; ++i)
      job.inputs[i].strides[job.rank - 1] = regions[i].axes[axis].stride;
  }
  return true;
}

template <typename Job>
absl::Status LaunchMap(GpuQueue& gpu, const Tensor& output,
                       absl::Span<const ScalarStep> steps,
                       absl::Span<const Tensor> inputs) {
  Job job{.count = output.num_elements(),
          .num_inputs = static_cast<int>(inputs.size()),
          .num_steps = static_cast<int>(steps.size()),
          .output = ArrayOf(output)};
  std::ranges::copy(steps, job.steps.begin());
  absl::InlinedVector<Region, 3> regions;
  for (int i = 0; i < job.num_inputs; ++i) {
    job.inputs[i].array = ArrayOf(inputs[i]);
    ASSIGN_OR_RETURN(regions.emplace_back(),
                     BroadcastRegion(inputs[i].shape(), output.shape()));
  }
  if (job.count == 0 || SetWalk(output.shape(), regions, job))
    return Launch(gpu, job);
  std::vector<Tensor> spread(inputs.size());
  for (int i = 0; i < job.num_inputs; ++i) {
    ASSIGN_OR_RETURN(spread[i],
                     Packed(gpu, inputs[i], regions[i], output.shape()));
  }
  return LaunchMap<Job>(gpu, output, steps, spread);
}

template <typename Value>
Value IdentityOf(ScalarOp join, DType dtype) {
  if (join == ScalarOp::kAdd || join == ScalarOp::kMul)
    return join == ScalarOp::kMul;
  if constexpr (std::is_floating_point_v<Value>) {
    return join == ScalarOp::kMaximum ? -INFINITY : INFINITY;
  } else {
    return *VisitDType(
        kGpuIntegerTypes, dtype, [&]<typename T>() -> absl::StatusOr<Value> {
          return join == ScalarOp::kMaximum ? std::numeric_limits<T>::lowest()
                                            : std::numeric_limits<T>::max();
        });
  }
}

// A long axis of a narrow tensor is cut into parts, to give the GPU threads
// enough, and the parts' results are folded in turn.
template <typename Value>
absl::Status FoldAxis(GpuQueue& gpu, FoldJob<Value> job, const Tensor& x,
                      int64_t length, const Tensor& output) {
  constexpr int64_t kThreadsWanted = 1 << 16;
  constexpr int64_t kBlockSize = 256;
  constexpr int64_t kLeastForAThread = 32;
  const bool uses_blocks = job.inner == 1 && length >= kLeastForAThread;
  const int64_t block = uses_blocks ? kBlockSize : 1;
  const int64_t lines = output.num_elements();
  FoldJob<Value> own = job;
  own.parts = std::max<int64_t>(1, std::min(kThreadsWanted / block / lines,
                                            length / block / kLeastForAThread));
  own.total = length;
  own.length = (length + own.parts - 1) / own.parts;
  own.count = lines * own.parts;
  own.input = ArrayOf(x);
  Tensor results = output;
  if (own.parts > 1) {
    own.divisor = 1;
    ASSIGN_OR_RETURN(results, NewOnGpu(gpu, kDTypeOf<Value>, {own.count}));
  }
  own.output = ArrayOf(results);
  RETURN_IF_ERROR(uses_blocks ? Launch(gpu, BlockFoldJob<Value>{own})
                              : Launch(gpu, own));
  return own.parts > 1 ? FoldAxis(gpu, job, results, own.parts, output)
                       : absl::OkStatus();
}

// One pass for each run of adjacent axes, from the last.
template <typename Value>
absl::Status FoldAxes(GpuQueue& gpu, ScalarOp join, const Tensor& x,
                      AxisSet axes, int64_t divisor, const Tensor& output) {
  FoldJob<Value> job{.join = {join},
                     .identity = IdentityOf<Value>(join, x.dtype())};
  const FoldJob<Value> last{.join = job.join,
                            .identity = job.identity,
                            .divisor = static_cast<Value>(divisor)};
  if (x.num_elements() == 0) return FoldAxis(gpu, last, x, 0, output);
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
    Tensor folded = output;
    if (shape.num_elements() == output.num_elements()) {
      job = last;
    } else {
      ASSIGN_OR_RETURN(folded, NewOnGpu(gpu, kDTypeOf<Value>, shape));
    }
    job.inner = shape.Product(end, shape.rank());
    RETURN_IF_ERROR(FoldAxis(gpu, job, rest, length, folded));
    rest = folded;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status MapInto(GpuQueue& gpu, const Tensor& output,
                     absl::Span<const ScalarStep> steps,
                     absl::Span<const Tensor> inputs) {
  const auto is_integer = [](const Tensor& input) {
    return kGpuIntegerTypes.Contains(input.dtype());
  };
  if (output.dtype() == DType::kFloat64 ||
      std::ranges::count(inputs, DType::kFloat64, &Tensor::dtype) > 0)
    return LaunchMap<DoubleMapJob>(gpu, output, steps, inputs);
  if (!inputs.empty() && std::ranges::all_of(inputs, is_integer))
    return LaunchMap<IntegerMapJob>(gpu, output, steps, inputs);
  if (inputs.size() > ShortMapJob::kMaxInputs ||
      steps.size() > ShortMapJob::kMaxSteps)
    return LaunchMap<FusedMapJob>(gpu, output, steps, inputs);
  return steps.size() > 1 ? LaunchMap<ShortMapJob>(gpu, output, steps, inputs)
                          : LaunchMap<FloatMapJob>(gpu, output, steps, inputs);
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
  const auto fold = x.dtype() == DType::kFloat64         ? FoldAxes<double>
                    : kGpuFloatTypes.Contains(x.dtype()) ? FoldAxes<float>
                                                         : FoldAxes<int64_t>;
  RETURN_IF_ERROR(fold(gpu, join, x, axes, divisor, output));
  return output;
}

AxisSet AxesBesides(int axis, int rank) {
  AxisSet axes;
  for (int other = 0; other < rank; ++other) axes[other] = other != axis;
  return axes;
}

}  // namespace stepscope
