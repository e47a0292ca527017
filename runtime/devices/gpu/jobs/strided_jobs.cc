#include "runtime/devices/gpu/jobs/strided_jobs.h"

#include <algorithm>
#include <limits>
#include <vector>

#include "runtime/devices/gpu/program/program.h"

namespace stepscope {
namespace {

using Axes = absl::InlinedVector<CopyJob::Axis, 12>;

// In bytes, with an innermost axis of single bytes. Neighbours that walk on
// evenly are merged.
Axes MergedAxes(const StridedArray& from, const StridedArray& to,
                int64_t element_bytes) {
  Axes axes;
  const auto add = [&](CopyJob::Axis axis) {
    if (!axes.empty() && axes.back().to_stride == axis.size * axis.to_stride &&
        axes.back().from_stride == axis.size * axis.from_stride) {
      axis.size *= axes.back().size;
      axes.pop_back();
    }
    axes.push_back(axis);
  };
  for (int axis = 0; axis < to.shape.rank(); ++axis) {
    if (to.shape[axis] != 1)
      add({to.shape[axis], from.strides[axis] * element_bytes,
           to.strides[axis] * element_bytes});
  }
  add({element_bytes, 1, 1});
  return axes;
}

// A job for each position on the axes that one job cannot walk.
void LaunchCopies(JobLauncher& jobs, CopyJob job,
                  absl::Span<const CopyJob::Axis> axes) {
  if (axes.size() <= kMaxJobAxes) {
    job.rank = static_cast<int>(axes.size());
    std::ranges::copy(axes, job.axes.begin());
    job.count = 1;
    for (const CopyJob::Axis& axis : axes) job.count *= axis.size;
    return jobs.Launch(WorkOf(job));
  }
  for (int64_t i = 0; i < axes[0].size; ++i) {
    LaunchCopies(jobs, job, axes.subspan(1));
    job.from_first += axes[0].from_stride;
    job.to_first += axes[0].to_stride;
  }
}

// Merges the axes on which all inputs walk on evenly. False if too many are
// left.
template <typename Job>
bool SetWalk(const Shape& shape, absl::Span<const StridedArray> inputs,
             Job& job) {
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == 1) continue;
    bool merges = job.rank > 0;
    for (int i = 0; merges && i < job.num_inputs; ++i)
      merges = job.inputs[i].strides[job.rank - 1] ==
               inputs[i].strides[axis] * shape[axis];
    if (!merges && job.rank == kMaxJobAxes) return false;
    if (!merges) job.sizes[job.rank++] = 1;
    job.sizes[job.rank - 1] *= shape[axis];
    for (int i = 0; i < job.num_inputs; ++i)
      job.inputs[i].strides[job.rank - 1] = inputs[i].strides[axis];
  }
  return true;
}

template <typename Job>
void LaunchMapAs(JobLauncher& jobs, const Shape& shape,
                 absl::Span<const ScalarStep> steps,
                 absl::Span<const StridedArray> inputs, DeviceArray output) {
  Job job{.count = shape.num_elements(),
          .num_inputs = static_cast<int>(inputs.size()),
          .num_steps = static_cast<int>(steps.size()),
          .output = output};
  std::ranges::copy(steps, job.steps.begin());
  for (int i = 0; i < job.num_inputs; ++i)
    job.inputs[i].array = inputs[i].First();
  if (SetWalk(shape, inputs, job)) return jobs.Launch(WorkOf(job));
  std::vector<StridedArray> spread;
  for (const StridedArray& input : inputs)
    spread.push_back(StridedArray::Dense(Packed(jobs, input), shape));
  LaunchMapAs<Job>(jobs, shape, steps, spread, output);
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
void LaunchFoldAs(JobLauncher& jobs, Fold fold, DeviceArray input,
                  DeviceArray output) {
  constexpr int64_t kThreadsWanted = 1 << 16;
  constexpr int64_t kBlockSize = 256;
  constexpr int64_t kLeastForAThread = 32;
  const bool uses_blocks = fold.inner == 1 && fold.length >= kLeastForAThread;
  const int64_t block = uses_blocks ? kBlockSize : 1;
  const int64_t lines = fold.outer * fold.inner;
  const int64_t parts =
      std::max<int64_t>(1, std::min(kThreadsWanted / block / lines,
                                    fold.length / block / kLeastForAThread));
  const FoldJob<Value> job{
      .count = lines * parts,
      .length = (fold.length + parts - 1) / parts,
      .total = fold.length,
      .parts = parts,
      .inner = fold.inner,
      .join = {fold.join},
      .identity = IdentityOf<Value>(fold.join, input.dtype),
      .divisor = static_cast<Value>(parts > 1 ? 1 : fold.divisor),
      .input = input,
      .output = parts > 1
                    ? NewScratch(jobs, kDTypeOf<Value>, {lines * parts}).array
                    : output};
  jobs.Launch(uses_blocks ? WorkOf(BlockFoldJob<Value>{job}) : WorkOf(job));
  fold.length = parts;
  if (parts > 1) LaunchFoldAs<Value>(jobs, fold, job.output, output);
}

}  // namespace

DeviceArray StridedArray::First() const {
  return {static_cast<const std::byte*>(array.address) +
              offset * DTypeSize(array.dtype),
          array.dtype};
}

bool StridedArray::IsContiguous() const {
  return StridedValue{.shape = shape, .strides = strides}.IsContiguous();
}

StridedArray StridedArray::Transposed(absl::Span<const int64_t> order) const {
  StridedArray result = {.array = array, .offset = offset};
  for (const int64_t axis : order) {
    result.shape.Append(shape[static_cast<int>(axis)]);
    result.strides.push_back(strides[axis]);
  }
  return result;
}

int WidestUnit(std::initializer_list<int64_t> bytes,
               std::initializer_list<const void*> addresses) {
  uint64_t bits = sizeof(UnitMover::Wide);
  for (const int64_t count : bytes) bits |= static_cast<uint64_t>(count);
  for (const void* address : addresses)
    bits |= reinterpret_cast<uintptr_t>(address);
  return static_cast<int>(bits & -bits);
}

StridedArray NewScratch(JobLauncher& jobs, DType dtype, const Shape& shape) {
  return StridedArray::Dense(
      {jobs.Scratch(shape.num_elements() * DTypeSize(dtype)), dtype}, shape);
}

void LaunchCopy(JobLauncher& jobs, const StridedArray& from,
                const StridedArray& to) {
  const int64_t element_bytes = DTypeSize(to.array.dtype);
  Axes axes = MergedAxes(from, to, element_bytes);
  const CopyJob::Axis run = axes.back();
  axes.pop_back();
  int unit = WidestUnit(
      {run.size, from.offset * element_bytes, to.offset * element_bytes},
      {from.array.address, to.array.address});
  for (const CopyJob::Axis& axis : axes)
    unit = WidestUnit({unit, axis.from_stride, axis.to_stride}, {});
  for (CopyJob::Axis& axis : axes)
    axis = {axis.size, axis.from_stride / unit, axis.to_stride / unit};
  if (run.size > unit) axes.push_back({run.size / unit, 1, 1});
  LaunchCopies(jobs,
               {.mover = {from.array.address, to.array.address, unit},
                .from_first = from.offset * element_bytes / unit,
                .to_first = to.offset * element_bytes / unit},
               axes);
}

void LaunchZeros(JobLauncher& jobs, const StridedArray& to) {
  StridedArray nothing = to;
  nothing.array.address = nullptr;
  LaunchCopy(jobs, nothing, to);
}

DeviceArray Packed(JobLauncher& jobs, const StridedArray& array) {
  if (array.IsContiguous() &&
      WidestUnit({}, {array.First().address}) == kOperandAlignment)
    return array.First();
  const StridedArray packed = NewScratch(jobs, array.array.dtype, array.shape);
  LaunchCopy(jobs, array, packed);
  return packed.array;
}

void LaunchMap(JobLauncher& jobs, const Shape& shape,
               absl::Span<const ScalarStep> steps,
               absl::Span<const StridedArray> inputs, DeviceArray output) {
  bool has_double = output.dtype == DType::kFloat64;
  bool has_only_integers = !inputs.empty();
  for (const StridedArray& input : inputs) {
    has_double |= input.array.dtype == DType::kFloat64;
    has_only_integers &= kGpuIntegerTypes.Contains(input.array.dtype) ||
                         input.array.dtype == DType::kUint64;
  }
  const bool is_short = inputs.size() <= ShortMapJob::kMaxInputs &&
                        steps.size() <= ShortMapJob::kMaxSteps;
  const auto launch = has_double          ? LaunchMapAs<DoubleMapJob>
                      : has_only_integers ? LaunchMapAs<IntegerMapJob>
                      : !is_short         ? LaunchMapAs<FusedMapJob>
                      : steps.size() > 1  ? LaunchMapAs<ShortMapJob>
                                          : LaunchMapAs<FloatMapJob>;
  launch(jobs, shape, steps, inputs, output);
}

void LaunchConvert(JobLauncher& jobs, const StridedArray& from,
                   DeviceArray to) {
  LaunchMap(jobs, from.shape, {{ScalarOp::kIdentity}}, {from}, to);
}

void LaunchFold(JobLauncher& jobs, const Fold& fold, DeviceArray input,
                DeviceArray output) {
  const auto launch = input.dtype == DType::kFloat64 ? LaunchFoldAs<double>
                      : kGpuFloatTypes.Contains(input.dtype)
                          ? LaunchFoldAs<float>
                          : LaunchFoldAs<int64_t>;
  launch(jobs, fold, input, output);
}

}  // namespace stepscope
