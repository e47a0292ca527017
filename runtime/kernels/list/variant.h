// Objects that hold tensors, such as lists and stacks. A Variant is such an
// object that is a value, and has the arithmetic that gradients need.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LIST_VARIANT_H_
#define STEPSCOPE_RUNTIME_KERNELS_LIST_VARIANT_H_

#include <memory>
#include <string_view>

#include "runtime/ops/kernel.h"

namespace stepscope {

// An object that holds tensors, which may themselves hold containers. The
// destructors recurse, so the depth of nesting is limited to protect the stack.
class Container : public Object {
 public:
  static constexpr int kMaxDepth = 100;

  // Must be called for each tensor before the container holds it.
  absl::Status Admit(const Tensor& element);

  // Returns the tensors from which its ContainerAssembler makes it again.
  virtual absl::StatusOr<std::vector<Tensor>> Parts() const {
    return Unimplemented(kind(), " cannot be saved");
  }

  // Whether a resource is among its tensors, at any depth.
  bool holds_handles() const { return holds_handles_; }

 protected:
  explicit Container(int depth = 0) : depth_(depth) {}
  int depth() const { return depth_; }

 private:
  int depth_;
  bool holds_handles_ = false;
};

// Lets the containers of one kind be restored from a checkpoint. Declare one
// beside the class. The parts come from a file, and so must be checked.
struct ContainerAssembler {
  using Assemble = absl::StatusOr<Tensor> (*)(absl::Span<const Tensor> parts,
                                              const StepResources&);

  ContainerAssembler(std::string_view kind, Assemble assemble);

  // Returns null if there is none.
  static Assemble Find(std::string_view kind);
};

class Variant : public Container {
 public:
  static constexpr std::string_view kKind = "a tensor list or an optional";

  using OrError = absl::StatusOr<std::shared_ptr<Variant>>;

  virtual OrError Zeros(const StepResources& resources) const = 0;
  // `other` is a variant tensor of any kind.
  virtual OrError Plus(const Tensor& other,
                       const StepResources& resources) const = 0;

 protected:
  using Container::Container;
};

// Checks a value before it is stored in a resource. A resource that held its
// own handle, even inside a list, would never be freed.
absl::Status CheckHoldsNoHandle(const Tensor& value);

absl::Status SetOutputToVariant(KernelContext& context, int index,
                                std::shared_ptr<Variant> variant);

// The kernels of ZerosLike and AddN for variants.
absl::Status ZerosLikeVariant(KernelContext& context);
absl::Status AddVariants(KernelContext& context);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LIST_VARIANT_H_
