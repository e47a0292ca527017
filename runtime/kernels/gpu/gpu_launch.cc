#include "runtime/kernels/gpu/gpu_launch.h"

#include <algorithm>

#include "runtime/devices/gpu/jobs/strided_jobs.h"

namespace stepscope {
namespace {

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

absl::Status QueueJobs(GpuQueue& gpu,
                       absl::FunctionRef<void(JobLauncher&)> jobs) {
  QueueLauncher launcher(gpu);
  jobs(launcher);
  return launcher.status();
}

StridedArray ArrayOf(const Tensor& tensor, const Region& region) {
  Dims sizes;
  Dims strides;
  for (const Region::Axis& axis : region.axes) {
    sizes.push_back(axis.size);
    strides.push_back(axis.stride);
  }
  return {ArrayOf(tensor), Shape(sizes), strides, region.first};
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
  return QueueJobs(gpu, [&](JobLauncher& jobs) {
    if (source == nullptr) return LaunchZeros(jobs, ArrayOf(target, to));
    LaunchCopy(jobs, ArrayOf(*source, from), ArrayOf(target, to));
  });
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
