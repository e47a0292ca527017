#include "runtime/ops/kernel.h"

#include "absl/synchronization/notification.h"

namespace stepscope {
namespace {

class FunctionKernel final : public Kernel {
 public:
  explicit FunctionKernel(absl::Status (*run)(KernelContext&)) : run_(run) {}
  absl::Status Run(KernelContext& context) const override {
    return run_(context);
  }

 private:
  absl::Status (*run_)(KernelContext&);
};

}  // namespace

absl::StatusOr<Tensor*> KernelContext::AllocateOutput(int index, DType dtype,
                                                      const Shape& shape) {
  Tensor& output = outputs_[index].tensor;
  ASSIGN_OR_RETURN(output, Tensor::Create(dtype, shape, resources_.allocator));
  return &output;
}

absl::StatusOr<Tensor*> KernelContext::ReuseInputOrAllocateOutput(
    std::initializer_list<int> candidates, int index, DType dtype,
    const Shape& shape) {
  for (const int candidate : candidates) {
    const Tensor& tensor = input(candidate);
    if (tensor.dtype() == dtype && IsPlainData(dtype) &&
        tensor.num_elements() > 0 &&
        tensor.num_elements() == shape.num_elements() &&
        IsLastUseOfInput(candidate)) {
      return &(outputs_[index].tensor = tensor.Reshaped(shape));
    }
  }
  return AllocateOutput(index, dtype, shape);
}

bool KernelContext::IsLastUseOfInput(int index) const {
  const Slot& slot = slots_[input_slots_[index]];
  // The order matters: another reader may take a share and then finish.
  return slot.readers.load(std::memory_order_acquire) == 1 &&
         slot.tensor.IsSoleOwner();
}

Tensor KernelContext::TakeInput(int index) {
  Tensor& tensor = slots_[input_slots_[index]].tensor;
  return IsLastUseOfInput(index) ? std::exchange(tensor, {}) : Tensor(tensor);
}

bool KernelContext::ReleaseInput(int index) {
  Slot& slot = slots_[input_slots_[index]];
  if (slot.readers.load(std::memory_order_acquire) != 1) return false;
  slot.tensor.Reset();
  return true;
}

absl::Status AsyncKernel::Run(KernelContext& context) const {
  absl::Status result;
  absl::Notification finished;
  Watch watch;
  Start(context, watch, [&](absl::Status status) {
    result = std::move(status);
    finished.Notify();
  });
  finished.WaitForNotification();
  return result;
}

std::unique_ptr<Kernel> MakeClosureKernel(
    std::function<absl::Status(KernelContext&)> run) {
  struct ClosureKernel final : Kernel {
    absl::Status Run(KernelContext& context) const override {
      return run(context);
    }
    std::function<absl::Status(KernelContext&)> run;
  };
  auto kernel = std::make_unique<ClosureKernel>();
  kernel->run = std::move(run);
  return kernel;
}

std::unique_ptr<Kernel> MakeValueKernel(Tensor value) {
  return MakeClosureKernel([value = std::move(value)](KernelContext& context) {
    context.SetOutput(0, value);
    return absl::OkStatus();
  });
}

std::unique_ptr<Kernel> MakeFunctionKernel(
    absl::Status (*run)(KernelContext&)) {
  return std::make_unique<FunctionKernel>(run);
}

}  // namespace stepscope
