#include "runtime/kernels/list/tensor_array.h"

#include <utility>

#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/list/variant.h"

namespace stepscope {
namespace {

absl::StatusOr<Tensor> OnHost(const Tensor& element,
                              const StepResources& resources) {
  return element.OnHost(resources.allocator, resources.device_observer);
}

}  // namespace

absl::StatusOr<std::shared_ptr<TensorArray>> TensorArray::Create(
    const Options& options, int32_t size, Allocator& allocator) {
  if (size < 0)
    return InvalidArgument("the size must not be negative, but it is ", size);
  auto array = std::make_shared<TensorArray>(options, allocator);
  RETURN_IF_ERROR(array->elements_.GrowTo(size));
  return array;
}

int32_t TensorArray::size() const {
  const std::scoped_lock lock(mutex_);
  return static_cast<int32_t>(elements_.size());
}

absl::Status TensorArray::NarrowElementShape(const Shape& shape) {
  const std::scoped_lock lock(mutex_);
  ASSIGN_OR_RETURN(element_shape_, MergeShapes(element_shape_, shape));
  return absl::OkStatus();
}

absl::Status TensorArray::Write(int32_t index, Tensor value,
                                const StepResources& resources) {
  RETURN_IF_ERROR(CheckHoldsNoHandle(value));
  const std::scoped_lock lock(mutex_);
  if (options_.dynamic_size && gradients_.empty())
    RETURN_IF_ERROR(elements_.GrowTo(int64_t{index} + 1));
  if (is_closed_) return InvalidArgument("the tensor array is closed");
  RETURN_IF_ERROR(CheckIndex(index, elements_.size()));
  RETURN_IF_ERROR(CheckElementShape(element_shape_, value.shape()));
  Element& element = elements_[index];
  if (options_.order > 0 && !element.was_read && element.value.has_value()) {
    ASSIGN_OR_RETURN(const Tensor sum, OnHost(element.value, resources));
    ASSIGN_OR_RETURN(value, OnHost(value, resources));
    ASSIGN_OR_RETURN(value, AddElements(sum, value, resources));
  } else if (element.was_read || element.value.has_value()) {
    return InvalidArgument("element ", index, " cannot be written once it was ",
                           element.was_read ? "read" : "written");
  }
  if (options_.identical_element_shapes) element_shape_ = value.shape();
  element.shape = value.shape();
  element.value = std::move(value);
  return absl::OkStatus();
}

absl::StatusOr<Tensor> TensorArray::Gradient(const std::string& source,
                                             const Shape& outer,
                                             Allocator& allocator) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = gradients_.find(source); found != gradients_.end())
    return found->second;
  // Destroying a chain of gradients recurses, so its length is limited.
  if (options_.order >= kMaxOrder)
    return Unimplemented("gradients of a tensor array nest at most ", kMaxOrder,
                         " deep");
  const auto within = [&](const Shape& inner) {
    if (!inner.has_rank() || outer.rank() + inner.rank() > kMaxRank)
      return Shape::UnknownRank();
    Shape whole = outer;
    whole.Append(inner.dims());
    return whole;
  };
  const Options options = {.dtype = options_.dtype,
                           .element_shape = within(element_shape_),
                           .clear_after_read = true,
                           .order = options_.order + 1};
  ASSIGN_OR_RETURN(
      std::shared_ptr<TensorArray> gradient,
      Create(options, static_cast<int32_t>(elements_.size()), allocator));
  for (int64_t i = 0; i < elements_.size(); ++i)
    gradient->elements_[i].shape = within(elements_[i].shape);
  ASSIGN_OR_RETURN(const Tensor handle,
                   Tensor::OfObject(DType::kResource, std::move(gradient)));
  return gradients_[source] = handle;
}

void TensorArray::Close() {
  const std::scoped_lock lock(mutex_);
  is_closed_ = true;
  for (int64_t i = 0; i < elements_.size(); ++i) elements_[i].value.Reset();
}

absl::StatusOr<Tensor> TensorArray::Read(int32_t index,
                                         const StepResources& resources) {
  const std::scoped_lock lock(mutex_);
  if (is_closed_) return InvalidArgument("the tensor array is closed");
  RETURN_IF_ERROR(CheckIndex(index, elements_.size()));
  Element& element = elements_[index];
  if (std::exchange(element.was_read, true) && options_.clear_after_read) {
    return InvalidArgument("element ", index,
                           " was cleared when it was first read; set "
                           "clear_after_read to false to read it again");
  }
  if (!element.value.has_value())
    return ZeroElement(
        options_.dtype,
        element.shape.has_rank() ? element.shape : element_shape_, resources);
  Tensor value = options_.clear_after_read ? std::exchange(element.value, {})
                                           : element.value;
  // A node on a GPU may have written what a node on the CPU reads.
  if (resources.device_copier == nullptr && value.device() != nullptr)
    return OnHost(value, resources);
  return value;
}

}  // namespace stepscope
