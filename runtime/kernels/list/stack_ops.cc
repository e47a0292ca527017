// The stacks on which an old-style loop leaves values for its gradient. A stack
// is changed in place through its handle, and lives as long as that does.

#include <memory>
#include <mutex>
#include <utility>

#include "runtime/kernels/list/charged_vector.h"
#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/list/variant.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// Thread-safe. A stack counts as nested to the limit, so that no container can
// hold it. A stack that came to hold itself would never be freed.
class Stack final : public Container {
 public:
  static constexpr std::string_view kKind = "a stack";

  // A negative `max_size` is no limit.
  Stack(DType dtype, int32_t max_size, Allocator& allocator)
      : Container(kMaxDepth),
        dtype_(dtype),
        max_size_(max_size),
        elements_(allocator) {}

  std::string_view kind() const override { return kKind; }

  absl::Status Push(const Tensor& element) {
    const std::scoped_lock lock(mutex_);
    RETURN_IF_ERROR(CheckUsable(element.dtype()));
    if (size_ == max_size_)
      return InvalidArgument("the stack is full: max_size is ", max_size_);
    RETURN_IF_ERROR(Admit(element));
    RETURN_IF_ERROR(elements_.GrowTo(size_ + 1));
    elements_[size_++] = element;
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Pop(DType dtype) {
    const std::scoped_lock lock(mutex_);
    RETURN_IF_ERROR(CheckUsable(dtype));
    if (size_ == 0) return InvalidArgument("the stack is empty");
    return std::exchange(elements_[--size_], {});
  }

  void Close() {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
    while (size_ > 0) elements_[--size_].Reset();
  }

 private:
  absl::Status CheckUsable(DType dtype) const {
    if (is_closed_) return InvalidArgument("the stack is closed");
    return CheckElementType(dtype_, dtype);
  }

  const DType dtype_;
  const int32_t max_size_;
  std::mutex mutex_;
  // The elements from `size_` on have no value.
  ChargedVector<Tensor> elements_;
  int64_t size_ = 0;
  bool is_closed_ = false;
};

class CreateKernel final : public Kernel {
 public:
  explicit CreateKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("elem_type")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(
        const int32_t max_size,
        context.num_inputs() > 0 ? ScalarInput(context, 0, "max_size") : -1);
    ASSIGN_OR_RETURN(
        Tensor handle,
        Tensor::OfObject(DType::kResource,
                         std::make_shared<Stack>(
                             dtype_, max_size, context.resources().allocator)));
    context.SetOutput(0, std::move(handle));
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
};

absl::Status Push(KernelContext& context) {
  ASSIGN_OR_RETURN(Stack * stack, ObjectOf<Stack>(context.input(0)));
  context.SetOutput(0, context.input(1));
  return stack->Push(context.input(1));
}

absl::Status PushShape(const ShapeContext& context) {
  context.outputs[0] = context.inputs[1];
  return absl::OkStatus();
}

class PopKernel final : public Kernel {
 public:
  explicit PopKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("elem_type")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(Stack * stack, ObjectOf<Stack>(context.input(0)));
    ASSIGN_OR_RETURN(Tensor element, stack->Pop(dtype_));
    context.SetOutput(0, std::move(element));
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
};

absl::Status Close(KernelContext& context) {
  ASSIGN_OR_RETURN(Stack * stack, ObjectOf<Stack>(context.input(0)));
  stack->Close();
  return absl::OkStatus();
}

constexpr OpDefinition StackOp(std::string_view name,
                               std::string_view signature,
                               std::string_view attrs, ShapeFunction shape,
                               KernelFactory cpu) {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = shape,
          .cost = NoCost,
          .cpu = cpu,
          .stateful = true,
          .generic_over_objects = true};
}

const OpRegistration kOps = {
    StackOp("StackV2", "(max_size: int32) -> (handle: resource)",
            "elem_type: type; stack_name: string = ''", ScalarShape,
            Construct<CreateKernel>),
    StackOp("StackPushV2", "(handle: resource, elem: T) -> (output: T)",
            "T: type; swap_memory: bool = false", PushShape,
            FromFunction<Push>),
    StackOp("StackPopV2", "(handle: resource) -> (elem: elem_type)",
            "elem_type: type", UnknownShape, Construct<PopKernel>),
    StackOp("StackCloseV2", "(handle: resource) -> ()", "", UnknownShape,
            FromFunction<Close>),
    // An old-style op calls its handle a reference to a string.
    StackOp("Stack", "() -> (handle: Ref(string))",
            "elem_type: type; stack_name: string = ''", UnknownShape,
            Construct<CreateKernel>),
    StackOp("StackPush", "(handle: Ref(string), elem: T) -> (output: T)",
            "T: type; swap_memory: bool = false", PushShape,
            FromFunction<Push>),
    StackOp("StackPop", "(handle: Ref(string)) -> (elem: elem_type)",
            "elem_type: type", UnknownShape, Construct<PopKernel>),
    StackOp("StackClose", "(handle: Ref(string)) -> ()", "", UnknownShape,
            FromFunction<Close>),
};

}  // namespace
}  // namespace stepscope
