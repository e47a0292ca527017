// The array behind a TensorArrayV3 handle. Each element is written at most
// once, and not after it was read. Thread-safe.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LIST_TENSOR_ARRAY_H_
#define STEPSCOPE_RUNTIME_KERNELS_LIST_TENSOR_ARRAY_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>

#include "runtime/kernels/list/charged_vector.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

class TensorArray final : public Object {
 public:
  static constexpr std::string_view kKind = "a tensor array";

  // As the op's attributes.
  struct Options {
    DType dtype;
    Shape element_shape;
    bool dynamic_size;
    bool clear_after_read;
    bool identical_element_shapes;
  };

  static absl::StatusOr<std::shared_ptr<TensorArray>> Create(
      const Options& options, int32_t size, Allocator& allocator);

  TensorArray(const Options& options, Allocator& allocator)
      : options_(options),
        element_shape_(options.element_shape),
        elements_(allocator) {}

  std::string_view kind() const override { return kKind; }
  DType dtype() const { return options_.dtype; }
  int32_t size() const;

  // Adds to what is known of every element's shape.
  absl::Status NarrowElementShape(const Shape& shape);

  // `value` has the array's dtype.
  absl::Status Write(int32_t index, Tensor value);

  // An element that was never written reads as zeros.
  absl::StatusOr<Tensor> Read(int32_t index, const StepResources& resources);

 private:
  struct Element {
    Tensor value;
    bool was_read = false;
  };

  const Options options_;
  mutable std::mutex mutex_;
  Shape element_shape_;
  ChargedVector<Element> elements_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LIST_TENSOR_ARRAY_H_
