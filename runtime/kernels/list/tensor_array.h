// The array behind a TensorArrayV3 handle. Each element is written at most
// once, and not after it was read; only a gradient's array adds up its writes.
// Thread-safe.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LIST_TENSOR_ARRAY_H_
#define STEPSCOPE_RUNTIME_KERNELS_LIST_TENSOR_ARRAY_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "runtime/kernels/list/charged_vector.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

class TensorArray final : public Object {
 public:
  static constexpr std::string_view kKind = "a tensor array";

  // These fields are the attributes of TensorArrayV3.
  struct Options {
    DType dtype;
    Shape element_shape;
    bool dynamic_size;
    bool clear_after_read;
    bool identical_element_shapes;
    // 1 for the gradient of a user's array, 2 for that of a gradient, and so
    // on.
    int order = 0;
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
  absl::Status Write(int32_t index, Tensor value,
                     const StepResources& resources);

  // Returns the handle of the array that collects the gradients for `source`.
  // Its elements have the further leading dimensions `outer`.
  absl::StatusOr<Tensor> Gradient(const std::string& source, const Shape& outer,
                                  Allocator& allocator);

  // Lets go of the elements, which can no longer be read or written.
  void Close();

  // An element that was never written reads as zeros.
  absl::StatusOr<Tensor> Read(int32_t index, const StepResources& resources);

 private:
  static constexpr int kMaxOrder = 100;

  struct Element {
    Tensor value;
    // The shape is kept after the value is cleared, because the gradient needs
    // zeros of this shape.
    Shape shape = Shape::UnknownRank();
    bool was_read = false;
  };

  const Options options_;
  mutable std::mutex mutex_;
  Shape element_shape_;
  ChargedVector<Element> elements_;
  std::map<std::string, Tensor> gradients_;
  bool is_closed_ = false;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LIST_TENSOR_ARRAY_H_
