#include "runtime/kernels/list/variant.h"

#include <algorithm>
#include <map>
#include <utility>

namespace stepscope {
namespace {

auto& Assemblers() {
  static auto& all =
      *new std::map<std::string_view, ContainerAssembler::Assemble>;
  return all;
}

}  // namespace

ContainerAssembler::ContainerAssembler(std::string_view kind,
                                       Assemble assemble) {
  Assemblers()[kind] = assemble;
}

ContainerAssembler::Assemble ContainerAssembler::Find(std::string_view kind) {
  const auto found = Assemblers().find(kind);
  return found != Assemblers().end() ? found->second : nullptr;
}

absl::Status Container::Admit(const Tensor& element) {
  if (!HoldsObject(element.dtype())) return absl::OkStatus();
  holds_handles_ |= element.dtype() == DType::kResource;
  for (const ObjectElement& object : element.values<ObjectElement>()) {
    const auto* inner = dynamic_cast<const Container*>(object.get());
    if (inner == nullptr) continue;
    if (inner->depth_ >= kMaxDepth) {
      return Unimplemented(kind(), " cannot hold ", inner->kind(),
                           " here: lists and optionals nest at most ",
                           kMaxDepth, " deep, and nothing holds a stack");
    }
    if (depth_ <= inner->depth_) depth_ = inner->depth_ + 1;
    holds_handles_ |= inner->holds_handles_;
  }
  return absl::OkStatus();
}

absl::Status CheckHoldsNoHandle(const Tensor& value) {
  if (!HoldsObject(value.dtype())) return absl::OkStatus();
  const auto holds_handles = [](const ObjectElement& object) {
    const auto* container = dynamic_cast<const Container*>(object.get());
    return container != nullptr && container->holds_handles();
  };
  if (value.dtype() == DType::kVariant &&
      std::ranges::none_of(value.values<ObjectElement>(), holds_handles))
    return absl::OkStatus();
  return Unimplemented(
      "a variable, a queue or a tensor array cannot hold a resource handle, "
      "even inside a list");
}

absl::Status SetOutputToVariant(KernelContext& context, int index,
                                std::shared_ptr<Variant> variant) {
  ASSIGN_OR_RETURN(Tensor handle,
                   Tensor::OfObject(DType::kVariant, std::move(variant)));
  context.SetOutput(index, std::move(handle));
  return absl::OkStatus();
}

absl::Status ZerosLikeVariant(KernelContext& context) {
  ASSIGN_OR_RETURN(const Variant* like, ObjectOf<Variant>(context.input(0)));
  ASSIGN_OR_RETURN(std::shared_ptr<Variant> zeros,
                   like->Zeros(context.resources()));
  return SetOutputToVariant(context, 0, std::move(zeros));
}

absl::Status AddVariants(KernelContext& context) {
  Tensor sum = context.input(0);
  for (int i = 1; i < context.num_inputs(); ++i) {
    ASSIGN_OR_RETURN(const Variant* so_far, ObjectOf<Variant>(sum));
    ASSIGN_OR_RETURN(std::shared_ptr<Variant> next,
                     so_far->Plus(context.input(i), context.resources()));
    ASSIGN_OR_RETURN(sum, Tensor::OfObject(DType::kVariant, std::move(next)));
  }
  context.SetOutput(0, std::move(sum));
  return absl::OkStatus();
}

}  // namespace stepscope
