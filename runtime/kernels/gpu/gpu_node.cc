#include "runtime/kernels/gpu/gpu_node.h"

#include <numeric>
#include <utility>

#include "absl/container/fixed_array.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/kernels/gpu/gpu_scope.h"
#include "runtime/kernels/list/tensor_list.h"

namespace stepscope {
namespace {

constexpr size_t kUsualSlots = 8;

class GpuNode final : public Kernel {
 public:
  absl::Status Init(std::shared_ptr<Gpu> gpu, const Op& op,
                    const GpuChoice& choice, const KernelSpec& spec) {
    gpu_ = std::move(gpu);
    const GpuKernelDefinition* definition = choice.kernel;
    const bool has_own =
        definition != nullptr && definition->factory != nullptr;
    ASSIGN_OR_RETURN(kernel_,
                     has_own ? definition->factory(op, spec) : op.cpu(spec));
    if (definition != nullptr && choice.only_integers) {
      ASSIGN_OR_RETURN(on_host_, op.cpu(spec));
    }
    allocates_on_device_ =
        definition != nullptr && definition->allocates_on_device;
    const int count = static_cast<int>(spec.constant_inputs.size());
    inputs_.resize(count);
    slot_numbers_.resize(count);
    std::iota(slot_numbers_.begin(), slot_numbers_.end(), 0);
    for (int i = 0; definition != nullptr && i < count; ++i) {
      inputs_[i].place = definition->PlaceOf(i, count);
      if (inputs_[i].place != InputPlace::kDevice ||
          spec.constant_inputs[i] == nullptr)
        continue;
      ASSIGN_OR_RETURN(inputs_[i].resident,
                       gpu_->Resident(*spec.constant_inputs[i]));
    }
    return absl::OkStatus();
  }

  absl::Status Run(KernelContext& context) const override {
    const int count = context.num_inputs();
    bool all_on_host = on_host_ != nullptr;
    for (int i = 0; all_on_host && i < count; ++i)
      all_on_host = context.input(i).device() == nullptr;
    if (all_on_host) return on_host_->Run(context);

    absl::FixedArray<Slot, kUsualSlots> slots(count + context.num_outputs());
    absl::FixedArray<bool, kUsualSlots> is_borrowed(count, false);
    for (int i = 0; i < count; ++i) {
      const bool is_last_use = context.IsLastUseOfInput(i);
      ASSIGN_OR_RETURN(slots[i].tensor,
                       Placed(inputs_[i], context.input(i), context));
      slots[i].readers = 1;
      is_borrowed[i] =
          is_last_use && slots[i].tensor.bytes() == context.input(i).bytes();
    }
    // So that the kernel is their only holder, and may overwrite them.
    for (int i = 0; i < count; ++i) {
      if (is_borrowed[i]) const_cast<Tensor&>(context.input(i)).Reset();
    }
    const StepResources& own = context.resources();
    const StepResources on_device{gpu_->allocator(), own.pool,
                                  own.cancellation};
    KernelContext inner(allocates_on_device_ ? on_device : own, slots.data(),
                        slot_numbers_, count, context.num_outputs());
    const GpuScope scope(*gpu_);
    absl::Status status = kernel_->Run(inner);
    status.Update(scope.status());
    // A trace reads the inputs' shapes afterwards.
    for (int i = 0; i < count; ++i) {
      if (is_borrowed[i])
        const_cast<Tensor&>(context.input(i)) = std::move(slots[i].tensor);
    }
    for (int port = 0; port < context.num_outputs(); ++port)
      context.SetOutput(port, std::move(slots[count + port].tensor));
    return status;
  }

 private:
  struct Input {
    InputPlace place = InputPlace::kHost;
    // Of a constant. Its dtype and shape may be another reader's.
    std::shared_ptr<const Tensor> resident;
  };

  absl::StatusOr<Tensor> Placed(const Input& input, const Tensor& given,
                                const KernelContext& context) const {
    if (input.resident != nullptr)
      return input.resident->Reinterpreted(given.dtype(), given.shape());
    if (input.place == InputPlace::kDevice) return gpu_->OnDevice(given);
    if (input.place == InputPlace::kHost)
      return ValueOnHost(given, context.resources().allocator);
    if (GpuStreams* streams = GpuStreams::Of(given))
      RETURN_IF_ERROR(streams->AwaitArrival(given.bytes()));
    return given;
  }

  // First, since the rest holds its memory.
  std::shared_ptr<Gpu> gpu_;
  std::unique_ptr<Kernel> kernel_;
  // Of a node that sees only integers.
  std::unique_ptr<Kernel> on_host_;
  bool allocates_on_device_ = false;
  std::vector<Input> inputs_;
  std::vector<int32_t> slot_numbers_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> MakeGpuNode(std::shared_ptr<Gpu> gpu,
                                                    const Op& op,
                                                    const GpuChoice& choice,
                                                    const KernelSpec& spec) {
  auto node = std::make_unique<GpuNode>();
  RETURN_IF_ERROR(node->Init(std::move(gpu), op, choice, spec));
  return node;
}

absl::StatusOr<Tensor> ValueOnHost(const Tensor& tensor, Allocator& allocator) {
  const auto* list = dynamic_cast<const TensorList*>(tensor.object());
  if (list == nullptr || !list->may_be_on_device())
    return tensor.OnHost(allocator);
  const auto copy = std::make_shared<TensorList>(*list);
  RETURN_IF_ERROR(copy->MoveToHost(allocator));
  return Tensor::OfObject(DType::kVariant, copy);
}

}  // namespace stepscope
