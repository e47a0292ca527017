#include "runtime/kernels/gpu/gpu_launch.h"

#include <algorithm>

#include "runtime/devices/gpu/jobs/strided_jobs.h"

namespace stepscope {
namespace {

using Axes = absl::InlinedVector<CopyJob::Axis, 12>;

// In bytes, with an innermost axis of single bytes. Neighbours that walk on
// evenly are merged.
Axes MergedAxes(const Region& from, const Region& to, int64_t element_bytes,
                bool reads) {
  Axes axes;
  const auto add = [&](CopyJob::Axis axis) {
    if (!axes.empty() && axes.back().to_stride == axis.size * axis.to_stride &&
        (!reads || axes.back().from_stride == axis.size * axis.from_stride)) {
      axis.size *= axes.back().size;
      axes.pop_back();
    }
    axes.push_back(axis);
  };
  for (size_t i = 0; i < to.axes.size(); ++i) {
    if (to.axes[i].size != 1)
      add({to.axes[i].size, reads ? from.axes[i].stride * element_bytes : 0,
           to.axes[i].stride * element_bytes});
  }
  add({element_bytes, 1, 1});
  return axes;
}

// A job for each position on the axes that one job cannot walk.
absl::Status LaunchCopies(GpuQueue& gpu, CopyJob job,
                          absl::Span<const CopyJob::Axis> axes) {
  if (axes.size() <= kMaxJobAxes) {
    job.rank = static_cast<int>(axes.size());
    std::ranges::copy(axes, job.axes.begin());
    job.count = 1;
    for (const CopyJob::Axis& axis : axes) job.count *= axis.size;
    return Launch(gpu, job);
  }
  for (int64_t i = 0; i < axes[0].size; ++i) {
    RETURN_IF_ERROR(LaunchCopies(gpu, job, axes.subspan(1)));
    job.from_first += axes[0].from_stride;
    job.to_first += axes[0].to_stride;
  }
  return absl::OkStatus();
}

// Queues work as it comes, and drops all of it after the first failure.
class QueueLauncher final : public JobLauncher {
 public:
  explicit QueueLauncher(GpuQueue& gpu) : gpu_(gpu) {}

  void Launch(Work work) override {
    if (status_.ok()) status_ = gpu_.Launch(work);
  }

  absl::Status Call(const LibraryCall& call,
                    const CallOperands& operands) override {
    return status_.ok() ? gpu_.Call(call, operands) : status_;
  }

  const void* Scratch(int64_t bytes) override {
    absl::StatusOr<Tensor> memory = NewOnGpu(gpu_, DType::kUint8, {bytes});
    status_.Update(memory.status());
    return memory.ok() ? scratch_.emplace_back(*std::move(memory)).bytes()
                       : nullptr;
  }

  const absl::Status& status() const { return status_; }

 private:
  GpuQueue& gpu_;
  std::vector<Tensor> scratch_;
  absl::Status status_;
};

}  // namespace

absl::Status RunJobs(GpuQueue& gpu, const JobList& jobs,
                     absl::Span<const Tensor> tensors) {
  absl::InlinedVector<const void*, 4> addresses;
  for (const Tensor& tensor : tensors) addresses.push_back(tensor.bytes());
  QueueLauncher launcher(gpu);
  RETURN_IF_ERROR(jobs(launcher, addresses));
  return launcher.status();
}

void GpuCopier::Copy(const Tensor* source, const Region& from, Tensor& target,
                     const Region& to) {
  if (source == nullptr)
    return status_.Update(CopyOnGpu(gpu_, nullptr, from, target, to));
  const absl::StatusOr<Tensor> here = gpu_.OnDevice(*source);
  status_.Update(here.ok() ? CopyOnGpu(gpu_, &*here, from, target, to)
                           : here.status());
}

absl::Status CopyOnGpu(GpuQueue& gpu, const Tensor* source, const Region& from,
                       const Tensor& target, const Region& to) {
  if (std::ranges::count(to.axes, 0, &Region::Axis::size) > 0)
    return absl::OkStatus();
  const int64_t element_bytes = DTypeSize(target.dtype());
  const void* origin = source != nullptr ? source->bytes() : nullptr;
  Axes axes = MergedAxes(from, to, element_bytes, source != nullptr);
  const CopyJob::Axis run = axes.back();
  axes.pop_back();
  int unit = WidestUnit(
      {run.size, from.first * element_bytes, to.first * element_bytes},
      {origin, target.bytes()});
  for (const CopyJob::Axis& axis : axes)
    unit = WidestUnit({unit, axis.from_stride, axis.to_stride}, {});
  for (CopyJob::Axis& axis : axes)
    axis = {axis.size, axis.from_stride / unit, axis.to_stride / unit};
  if (run.size > unit) axes.push_back({run.size / unit, 1, 1});
  return LaunchCopies(gpu,
                      {.mover = {origin, target.bytes(), unit},
                       .from_first = from.first * element_bytes / unit,
                       .to_first = to.first * element_bytes / unit},
                      axes);
}

absl::StatusOr<Tensor> Packed(GpuQueue& gpu, const Tensor& source,
                              const Region& region, const Shape& shape) {
  if (shape.num_elements() == 0 || region.IsContiguous()) {
    Tensor view = source.View(region.first, shape);
    if (WidestUnit({}, {view.bytes()}) == kOperandAlignment) return view;
  }
  ASSIGN_OR_RETURN(Tensor packed, NewOnGpu(gpu, source.dtype(), shape));
  RETURN_IF_ERROR(CopyOnGpu(gpu, &source, region, packed, region.Packed()));
  return packed;
}

absl::StatusOr<Tensor> ZerosOnGpu(GpuQueue& gpu, DType dtype,
                                  const Shape& shape) {
  ASSIGN_OR_RETURN(Tensor zeros, NewOnGpu(gpu, dtype, shape));
  const Region all{0, {{zeros.num_elements(), 1}}};
  RETURN_IF_ERROR(CopyOnGpu(gpu, nullptr, all, zeros, all));
  return zeros;
}

}  // namespace stepscope
