// Lets a GPU kernel be a plain function:
//
//   absl::Status Softmax(const GpuCall& call) { ... }
//   const GpuKernelRegistration kKernels = {{"Softmax", {kDevice},
//   OnGpu<Softmax>}};

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_CALL_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_CALL_H_

#include <memory>

#include "runtime/kernels/gpu/gpu_math.h"
#include "runtime/ops/gpu_registry.h"

namespace stepscope {

struct GpuCall {
  const Tensor& input(int index) const { return context.input(index); }

  // Checks the inputs with the op's shape function, which sees the values of
  // those that are on the host.
  absl::StatusOr<Shape> OutputShape(int port = 0) const;

  absl::Status SetOutput(int port, absl::StatusOr<Tensor> tensor) const {
    if (!tensor.ok()) return tensor.status();
    context.SetOutput(port, *std::move(tensor));
    return absl::OkStatus();
  }

  // The axis that an input on the host names, counted from the front.
  absl::StatusOr<int> Axis(int index, int rank) const;

  const Op& op;
  const Attrs& attrs;
  KernelContext& context;
  GpuQueue& gpu;
};

// For kernels that keep something from step to step.
class GpuKernel : public Kernel {
 public:
  GpuKernel(const Op& op, const KernelSpec& spec)
      : op_(op), attrs_(spec.attrs) {}

  absl::Status Run(KernelContext& context) const final {
    return Run(GpuCall{op_, attrs_, context, *context.resources().gpu});
  }

 private:
  virtual absl::Status Run(const GpuCall& call) const = 0;

  const Op& op_;
  const Attrs attrs_;
};

template <typename KernelClass>
absl::StatusOr<std::unique_ptr<Kernel>> ConstructOnGpu(const Op& op,
                                                       const KernelSpec& spec) {
  return std::make_unique<KernelClass>(op, spec);
}

std::unique_ptr<Kernel> MakeGpuFunctionKernel(
    const Op& op, const KernelSpec& spec, absl::Status (*run)(const GpuCall&));

template <absl::Status (*kRun)(const GpuCall&)>
absl::StatusOr<std::unique_ptr<Kernel>> OnGpu(const Op& op,
                                              const KernelSpec& spec) {
  return MakeGpuFunctionKernel(op, spec, kRun);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_GPU_CALL_H_
