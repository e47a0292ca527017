#include "runtime/kernels/gpu/gpu_node.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/fixed_array.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/kernels/gpu/denormals.h"
#include "runtime/kernels/gpu/gpu_launch.h"
#include "runtime/kernels/gpu/substitutes.h"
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
    const int count = static_cast<int>(spec.constant_inputs.size());
    inputs_.resize(count);
    std::vector<const Tensor*> constants(spec.constant_inputs.begin(),
                                         spec.constant_inputs.end());
    if (definition != nullptr && definition->calls_library)
      RETURN_IF_ERROR(PlanFlushing(choice, spec.attrs, constants));
    KernelSpec own_spec = spec;
    own_spec.constant_inputs = constants;
    const bool has_own =
        definition != nullptr && definition->factory != nullptr;
    ASSIGN_OR_RETURN(
        kernel_, has_own ? definition->factory(op, own_spec) : op.cpu(spec));
    if (has_own && !op.stateful)
      substitutes_ = std::make_unique<Substitutes>(op, *definition, spec);
    if (definition != nullptr && choice.only_integers) {
      ASSIGN_OR_RETURN(on_host_, op.cpu(spec));
    }
    allocates_on_device_ =
        definition != nullptr && definition->allocates_on_device;
    slot_numbers_.resize(count);
    std::iota(slot_numbers_.begin(), slot_numbers_.end(), 0);
    for (int i = 0; definition != nullptr && i < count; ++i) {
      inputs_[i].place = definition->inputs.Of(i, count);
      if (inputs_[i].place != InputPlace::kDevice || constants[i] == nullptr)
        continue;
      ASSIGN_OR_RETURN(inputs_[i].resident,
                       GpuQueue(*gpu_, nullptr).Resident(*constants[i]));
    }
    return absl::OkStatus();
  }

  absl::Status Run(KernelContext& context) const override {
    const int count = context.num_inputs();
    bool all_on_host = on_host_ != nullptr;
    for (int i = 0; all_on_host && i < count; ++i)
      all_on_host = context.input(i).device() == nullptr;
    if (all_on_host) return on_host_->Run(context);

    const StepResources& own = context.resources();
    GpuQueue gpu(*gpu_, own.device_observer);
    absl::FixedArray<Slot, kUsualSlots> slots(count + context.num_outputs());
    absl::FixedArray<bool, kUsualSlots> is_borrowed(count, false);
    for (int i = 0; i < count; ++i) {
      // A tensor that is placed already stays the kernel's to overwrite, if
      // this is its last use.
      Tensor given = context.TakeInput(i);
      const bool is_taken = !context.input(i).has_value();
      ASSIGN_OR_RETURN(slots[i].tensor, Placed(gpu, inputs_[i], given, own));
      slots[i].readers = 1;
      is_borrowed[i] = is_taken && slots[i].tensor.bytes() == given.bytes();
      if (is_taken && !is_borrowed[i]) context.ReturnInput(i, std::move(given));
    }
    GpuCopier copier(gpu);
    const StepResources lent{
        allocates_on_device_ ? gpu.allocator() : own.allocator,
        own.pool,
        own.cancellation,
        own.scope,
        own.iterator_state,
        own.device_observer,
        &gpu,
        &copier};
    KernelContext inner(lent, slots.data(), slot_numbers_, count,
                        context.num_outputs());
    absl::Status status = Compute(gpu, inner, absl::MakeSpan(slots), own);
    status.Update(copier.status());
    for (int i = 0; i < count; ++i) {
      if (is_borrowed[i]) context.ReturnInput(i, std::move(slots[i].tensor));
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
    // What a library reads in place of a constant that has denormals.
    Tensor flushed_constant;
    bool needs_flushing = false;
  };

  // Points `constants` at flushed copies of those that have denormals.
  absl::Status PlanFlushing(const GpuChoice& choice, const Attrs& attrs,
                            std::vector<const Tensor*>& constants) {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (constants[i] == nullptr || constants[i]->device() != nullptr) {
        inputs_[i].needs_flushing = (choice.flushed_inputs >> i & 1) == 0;
        continue;
      }
      ASSIGN_OR_RETURN(Tensor flushed, FlushedOnHost(*constants[i]));
      if (flushed.bytes() != constants[i]->bytes())
        constants[i] = &(inputs_[i].flushed_constant = std::move(flushed));
    }
    if (choice.kernel->flushes == nullptr || !choice.kernel->flushes(attrs))
      outputs_to_flush_ = ~choice.tolerant_outputs;
    return absl::OkStatus();
  }

  // `slots` has the context's inputs, and then its outputs.
  absl::Status Compute(GpuQueue& gpu, KernelContext& context,
                       absl::Span<Slot> slots,
                       const StepResources& host) const {
    const absl::Span<Slot> inputs = slots.first(inputs_.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs_[i].needs_flushing) continue;
      ASSIGN_OR_RETURN(inputs[i].tensor, FlushedOnGpu(gpu, inputs[i].tensor));
    }
    absl::Status status = kernel_->Run(context);
    if (absl::IsUnimplemented(status) && substitutes_ != nullptr)
      status = substitutes_->Run(status, context, host);
    if (!status.ok() || outputs_to_flush_ == 0) return status;
    for (int port = 0; port < context.num_outputs(); ++port) {
      const Tensor& output = slots[inputs.size() + port].tensor;
      // An input that is passed on is flushed already, and others may read it.
      const bool is_input = std::ranges::any_of(inputs, [&](const Slot& input) {
        return input.tensor.bytes() == output.bytes();
      });
      if ((outputs_to_flush_ >> port & 1) != 0 && !is_input)
        RETURN_IF_ERROR(FlushInPlaceOnGpu(gpu, output));
    }
    return absl::OkStatus();
  }

  static absl::StatusOr<Tensor> Placed(GpuQueue& gpu, const Input& input,
                                       const Tensor& given,
                                       const StepResources& host) {
    if (input.resident != nullptr)
      return input.resident->Reinterpreted(given.dtype(), given.shape());
    if (input.flushed_constant.has_value()) return input.flushed_constant;
    if (input.place == InputPlace::kDevice) return gpu.OnDevice(given);
    if (input.place == InputPlace::kHost) return ValueOnHost(given, host);
    if (GpuStreams* streams = GpuStreams::Of(given))
      RETURN_IF_ERROR(streams->AwaitArrival(given.bytes()));
    return given;
  }

  // First, since the rest holds its memory.
  std::shared_ptr<Gpu> gpu_;
  std::unique_ptr<Kernel> kernel_;
  // Of a node that sees only integers.
  std::unique_ptr<Kernel> on_host_;
  // Null if the kernel is the CPU's, or has state.
  std::unique_ptr<Substitutes> substitutes_;
  bool allocates_on_device_ = false;
  // This has a bit for each port.
  uint32_t outputs_to_flush_ = 0;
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

absl::StatusOr<Tensor> ValueOnHost(const Tensor& tensor,
                                   const StepResources& host) {
  const auto* list = dynamic_cast<const TensorList*>(tensor.object());
  if (list == nullptr || !list->may_be_on_device())
    return tensor.OnHost(host.allocator, host.device_observer);
  const auto copy = std::make_shared<TensorList>(*list);
  RETURN_IF_ERROR(copy->MoveToHost(host.allocator, host.device_observer));
  return Tensor::OfObject(DType::kVariant, copy);
}

}  // namespace stepscope
