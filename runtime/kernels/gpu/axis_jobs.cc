#include "runtime/kernels/gpu/axis_jobs.h"

#include <limits>

namespace stepscope {
namespace {

// For a job that has a block for each line along the axis.
template <typename Job>
JobList AlongAxis(Job job, const TensorType& x, int axis, DType result) {
  job.length = x.shape[axis];
  job.count = x.shape.num_elements() / job.length;
  job.inner = x.shape.Product(axis + 1, x.shape.rank());
  return [job, dtype = x.dtype, result](JobLauncher& launcher, Addresses at) {
    Job bound = job;
    bound.input = {at[0], dtype};
    bound.output = {at[1], result};
    launcher.Launch(WorkOf(bound));
    return absl::OkStatus();
  };
}

}  // namespace

JobList ScanJobs(ScalarOp join, const Attrs& attrs, const TensorType& x,
                 int axis) {
  return AlongAxis(ScanJob{.join = {join},
                           .exclusive = attrs.Bool("exclusive"),
                           .reverse = attrs.Bool("reverse")},
                   x, axis, x.dtype);
}

JobList ArgExtremeJobs(int sign, const TensorType& x, int axis,
                       DType place_type) {
  return AlongAxis(ArgExtremeJob{.sign = static_cast<float>(sign)}, x, axis,
                   place_type);
}

absl::StatusOr<JobList> TopKJobs(const TensorType& x, int64_t k,
                                 DType place_type) {
  const int64_t count = x.shape.num_elements();
  if (count > std::numeric_limits<int>::max())
    return Unimplemented("a GPU sorts at most 2^31 elements");
  const int length = static_cast<int>(x.shape.back());
  const int rows = static_cast<int>(count / length);
  return [=, dtype = x.dtype](JobLauncher& launcher,
                              Addresses at) -> absl::Status {
    const DeviceArray input = {at[0], dtype};
    const void* keys = launcher.Scratch(count * int64_t{sizeof(uint64_t)});
    const void* sorted = launcher.Scratch(count * int64_t{sizeof(uint64_t)});
    const DeviceArray offsets = {
        launcher.Scratch((rows + int64_t{1}) * int64_t{sizeof(int32_t)}),
        DType::kInt32};
    launcher.Launch(WorkOf(SequenceJob{
        .count = rows + int64_t{1}, .step = length, .output = offsets}));
    launcher.Launch(WorkOf(RankKeysJob{count, length, input, keys}));
    RETURN_IF_ERROR(
        launcher.Call(SortCall{rows, length}, {keys, sorted, offsets.address}));
    launcher.Launch(WorkOf(TakeTopJob{rows * k,
                                      length,
                                      k,
                                      sorted,
                                      input,
                                      {at[1], dtype},
                                      {at[2], place_type}}));
    return absl::OkStatus();
  };
}

}  // namespace stepscope
