// The GPU that the thread's current kernel runs on, and the simplest things
// that a kernel does there. Every function here only queues work.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_SCOPE_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_SCOPE_H_

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/devices/work/work.h"
#include "runtime/kernels/array/device_copier.h"

namespace stepscope {

class GpuScope final : public DeviceCopier {
 public:
  explicit GpuScope(Gpu& gpu) : gpu_(gpu) {}

  static Gpu& CurrentGpu() { return static_cast<GpuScope&>(Current()).gpu_; }

  void Copy(const Tensor* source, const Region& from, Tensor& target,
            const Region& to) override;

  // The first error of Copy.
  const absl::Status& status() const { return status_; }

 private:
  Gpu& gpu_;
  absl::Status status_;
};

inline DeviceArray ArrayOf(const Tensor& tensor) {
  return {tensor.bytes(), tensor.dtype()};
}

inline absl::StatusOr<Tensor> NewOnGpu(DType dtype, const Shape& shape) {
  return Tensor::Create(dtype, shape, GpuScope::CurrentGpu().allocator());
}

template <typename Job>
absl::Status Launch(const Job& job) {
  using Group = std::conditional_t<
      TeamJob<Job>, TeamJobs,
      std::conditional_t<std::is_constructible_v<ElementJobs, Job>, ElementJobs,
                         TrainingJobs>>;
  if (job.count == 0) return absl::OkStatus();
  return GpuScope::CurrentGpu().Launch({Job::kName, Group(job)});
}

// A null source is all zeros. The regions have the same sizes.
absl::Status CopyOnGpu(const Tensor* source, const Region& from,
                       const Tensor& target, const Region& to);

// The region's elements in order, in a shape that they fill, and aligned for a
// library. Shares them if they are so already.
absl::StatusOr<Tensor> Packed(const Tensor& source, const Region& region,
                              const Shape& shape);
inline absl::StatusOr<Tensor> Aligned(const Tensor& tensor) {
  return Packed(tensor, {0, {{tensor.num_elements(), 1}}}, tensor.shape());
}

absl::StatusOr<Tensor> ZerosOnGpu(DType dtype, const Shape& shape);

// The widest unit, of at most 16 bytes, that divides all of these counts of
// bytes and addresses.
int WidestUnit(std::initializer_list<int64_t> bytes,
               std::initializer_list<const void*> addresses);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_SCOPE_H_
