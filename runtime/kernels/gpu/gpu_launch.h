// The operations that every GPU kernel is built from: allocating, launching a
// job and copying regions.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_LAUNCH_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_LAUNCH_H_

#include "absl/functional/function_ref.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/gpu_queue.h"
#include "runtime/devices/gpu/jobs/strided_jobs.h"
#include "runtime/devices/work/work.h"
#include "runtime/kernels/array/device_copier.h"
#include "runtime/kernels/gpu/job_list.h"
#include "runtime/ops/op.h"

namespace stepscope {

// Copies on a GPU for the layout kernels that both devices share.
class GpuCopier final : public DeviceCopier {
 public:
  explicit GpuCopier(GpuQueue& gpu) : gpu_(gpu) {}

  void Copy(const Tensor* source, const Region& from, Tensor& target,
            const Region& to) override;

  // The first error of Copy.
  const absl::Status& status() const { return status_; }

 private:
  GpuQueue& gpu_;
  absl::Status status_;
};

inline DeviceArray ArrayOf(const Tensor& tensor) {
  return {tensor.bytes(), tensor.dtype()};
}

StridedArray ArrayOf(const Tensor& tensor, const Region& region);

inline TensorType TypeOf(const Tensor& tensor) {
  return {tensor.dtype(), tensor.shape()};
}

inline absl::StatusOr<Tensor> NewOnGpu(GpuQueue& gpu, DType dtype,
                                       const Shape& shape) {
  return Tensor::Create(dtype, shape, gpu.allocator());
}

template <typename Job>
absl::Status Launch(GpuQueue& gpu, const Job& job) {
  return job.count == 0 ? absl::OkStatus() : gpu.Launch(WorkOf(job));
}

// Queues what `jobs` launches, up to the first error.
absl::Status QueueJobs(GpuQueue& gpu,
                       absl::FunctionRef<void(JobLauncher&)> jobs);

// `tensors` are the list's operands and then its results.
absl::Status RunJobs(GpuQueue& gpu, const JobList& jobs,
                     absl::Span<const Tensor> tensors);

// A null source is all zeros. The regions have the same sizes.
absl::Status CopyOnGpu(GpuQueue& gpu, const Tensor* source, const Region& from,
                       const Tensor& target, const Region& to);

// The region's elements in order, in a shape that they fill, and aligned for a
// library. Shares them if they are so already.
absl::StatusOr<Tensor> Packed(GpuQueue& gpu, const Tensor& source,
                              const Region& region, const Shape& shape);
inline absl::StatusOr<Tensor> Aligned(GpuQueue& gpu, const Tensor& tensor) {
  return Packed(gpu, tensor, {0, {{tensor.num_elements(), 1}}}, tensor.shape());
}

absl::StatusOr<Tensor> ZerosOnGpu(GpuQueue& gpu, DType dtype,
                                  const Shape& shape);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_LAUNCH_H_
