#include "runtime/kernels/gpu/scatter_jobs.h"

#include <algorithm>

namespace stepscope {

absl::StatusOr<RowPicker> PickerOf(DeviceArray indices, const Shape& shape,
                                   int axis, int64_t depth) {
  if (!kGpuIntegerTypes.Contains(indices.dtype))
    return UnsupportedDType(indices.dtype);
  if (axis + depth > shape.rank())
    return InvalidArgument("the shape ", shape,
                           " has too few axes for indices of ", depth);
  if (depth > kMaxJobAxes)
    return Unimplemented("a GPU indexes at most ", kMaxJobAxes,
                         " axes; pin the node to the CPU");
  RowPicker picker{indices, static_cast<int>(depth)};
  std::ranges::copy(shape.dims().subspan(axis, depth), picker.sizes.begin());
  return picker;
}

absl::StatusOr<JobList> ScatterJobs(ScatterJob::Mode mode, ScatterForm form,
                                    const Shape& target,
                                    const TensorType& indices,
                                    const TensorType& updates) {
  Shape rows = indices.shape;
  int64_t depth = 1;
  if (form == ScatterForm::kTuples && rows.rank() >= 2) {
    depth = rows.back();
    rows.Erase(rows.rank() - 1);
  }
  ASSIGN_OR_RETURN(const RowPicker picker,
                   PickerOf({.dtype = indices.dtype}, target, 0, depth));
  rows.Append(target.dims().subspan(depth));
  const bool repeats =
      form == ScatterForm::kRowsOrScalar && updates.shape.rank() == 0;
  if (!repeats && updates.shape != rows)
    return InvalidArgument("the updates must have the shape ", rows, ", not ",
                           updates.shape);
  RETURN_IF_ERROR(rows.Validate());
  const ScatterJob job = {.count = rows.num_elements(),
                          .mode = mode,
                          .picker = picker,
                          .width = target.Product(picker.depth, target.rank()),
                          .updates = {.dtype = updates.dtype},
                          .update_stride = repeats ? 0 : 1};
  return [job](JobLauncher& launcher, Addresses at) {
    ScatterJob bound = job;
    bound.picker.indices.address = at[1];
    bound.updates.address = at[2];
    bound.target = at[3];
    if (job.count > 0) launcher.Launch(WorkOf(bound));
    return absl::OkStatus();
  };
}

}  // namespace stepscope
