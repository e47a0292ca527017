#include "runtime/kernels/gpu/transfers.h"

#include <utility>

#include "runtime/devices/gpu/gpu_queue.h"
#include "runtime/kernels/gpu/gpu_node.h"

namespace stepscope {
namespace {

class Upload final : public Kernel {
 public:
  explicit Upload(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(Tensor here,
                     GpuQueue(*gpu_, context.resources().device_observer)
                         .Prefetch(context.input(0)));
    context.SetOutput(0, std::move(here));
    return absl::OkStatus();
  }

 private:
  const std::shared_ptr<Gpu> gpu_;
};

// A copy ends soon whatever happens, so it does not watch for cancellation.
class Download final : public AsyncKernel {
 public:
  explicit Download(std::shared_ptr<Gpu> gpu) : gpu_(std::move(gpu)) {}

  void Start(KernelContext& context, Watch& /*watch*/,
             Done done) const override {
    const auto finish = [&context,
                         done = std::move(done)](absl::StatusOr<Tensor> value) {
      if (value.ok()) context.SetOutput(0, std::move(*value));
      done(value.status());
    };
    const Tensor& input = context.input(0);
    GpuQueue gpu(*gpu_, context.resources().device_observer);
    if (input.device() == nullptr)
      return finish(ValueOnHost(input, context.resources()));
    if (const absl::Status status = gpu.Download(input, finish); !status.ok())
      finish(status);
  }

 private:
  const std::shared_ptr<Gpu> gpu_;
};

}  // namespace

std::unique_ptr<Kernel> MakeUploadKernel(std::shared_ptr<Gpu> gpu) {
  return std::make_unique<Upload>(std::move(gpu));
}

std::unique_ptr<Kernel> MakeDownloadKernel(std::shared_ptr<Gpu> gpu) {
  return std::make_unique<Download>(std::move(gpu));
}

}  // namespace stepscope
