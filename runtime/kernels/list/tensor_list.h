// The tensor list that functional loops use. A list is a value: an op that
// changes a list returns a new list. The new list reuses the old list's memory
// if nothing else refers to the old list.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LIST_TENSOR_LIST_H_
#define STEPSCOPE_RUNTIME_KERNELS_LIST_TENSOR_LIST_H_

#include <cstdint>
#include <string_view>
#include <utility>

#include "runtime/kernels/list/element_tree.h"
#include "runtime/kernels/list/variant.h"

namespace stepscope {

class TensorList final : public Variant {
 public:
  static constexpr std::string_view kKind = "a tensor list";

  TensorList(DType dtype, Shape element_shape, ElementTree elements,
             int depth = 0)
      : Variant(depth),
        dtype_(dtype),
        element_shape_(std::move(element_shape)),
        elements_(std::move(elements)) {}

  std::string_view kind() const override { return kKind; }
  OrError Zeros(const StepResources& resources) const override;
  OrError Plus(const Tensor& other,
               const StepResources& resources) const override;

  DType dtype() const { return dtype_; }
  // The shape that every element must fit. It may be partly or wholly unknown.
  const Shape& element_shape() const { return element_shape_; }
  int64_t size() const { return elements_.size(); }

  // An element that was never set has no value here, and the ops read it as
  // zeros.
  const Tensor& operator[](int64_t index) const { return elements_[index]; }

  // `element` has the list's dtype.
  absl::Status Set(int64_t index, Tensor element);
  absl::Status Push(Tensor element);
  absl::Status Resize(int64_t size);

  // Whether an element was ever set to a tensor on a GPU. No CPU kernel may be
  // given such a list.
  bool may_be_on_device() const { return may_be_on_device_; }
  absl::Status MoveToHost(Allocator& allocator, const DeviceObserver* observer);

  // Only Push enforces this limit. A negative value means no limit.
  int64_t max_size() const { return max_size_; }
  void set_max_size(int64_t max_size) { max_size_ = max_size; }

  // Returns the list's element shape, merged with the shape in an
  // `element_shape` input.
  absl::StatusOr<Shape> DeclaredShape(const Tensor& input) const;

 private:
  DType dtype_;
  Shape element_shape_;
  ElementTree elements_;
  int64_t max_size_ = -1;
  bool may_be_on_device_ = false;
};

// Reads the shape in an `element_shape` input. There, -1 is an unknown
// dimension, and a scalar -1 is an unknown rank.
absl::StatusOr<Shape> ParseElementShape(const Tensor& input);

// The list that is input 0.
absl::StatusOr<const TensorList*> InputList(const KernelContext& context,
                                            DType dtype);

// Both set output 0 to a list that the kernel may change. NewOutputList makes a
// list of unset elements, and ForwardInputList a list that is equal to input 0.
absl::StatusOr<TensorList*> NewOutputList(KernelContext& context, DType dtype,
                                          const Shape& element_shape,
                                          int64_t size);
absl::StatusOr<TensorList*> ForwardInputList(KernelContext& context);

// The kernel of an op that needs no attribute but `element_dtype`.
template <absl::Status (*kRun)(KernelContext&, DType)>
class WithElementType final : public Kernel {
 public:
  explicit WithElementType(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("element_dtype")) {}

  absl::Status Run(KernelContext& context) const override {
    return kRun(context, dtype_);
  }

 private:
  const DType dtype_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LIST_TENSOR_LIST_H_
