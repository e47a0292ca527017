// A dense, row-major array. Copies share the elements, which must not be
// written once another holder may read them.

#ifndef STEPSCOPE_RUNTIME_CORE_TENSOR_H_
#define STEPSCOPE_RUNTIME_CORE_TENSOR_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/core/allocator.h"
#include "runtime/core/dtype.h"
#include "runtime/core/object.h"
#include "runtime/core/shape.h"

namespace stepscope {

class Tensor {
 public:
  // Makes a tensor without a value, whose dtype is kInvalid.
  Tensor() = default;

  // Plain elements are left uninitialised, strings are empty and objects null.
  // Checks the shape and the dtype, so both may come straight from the user.
  static absl::StatusOr<Tensor> Create(
      DType dtype, const Shape& shape,
      Allocator& allocator = DefaultAllocator());

  // Makes a scalar resource or variant tensor that holds `object`.
  static absl::StatusOr<Tensor> OfObject(DType dtype,
                                         std::shared_ptr<Object> object);

  // Makes a small tensor from trusted values. Aborts unless `values` has
  // exactly the elements of `shape`, so never pass it the user's input.
  template <typename T>
  static Tensor Of(const Shape& shape, const std::vector<T>& values) {
    Tensor tensor = CreateOrAbort(kDTypeOf<T>, shape, values.size());
    std::copy(values.begin(), values.end(), tensor.mutable_data<T>());
    return tensor;
  }
  template <typename T>
  static Tensor Scalar(T value) {
    return Of<T>({}, {std::move(value)});
  }
  template <typename T>
  static Tensor Vector(const std::vector<T>& values) {
    return Of<T>({static_cast<int64_t>(values.size())}, values);
  }

  Tensor(const Tensor& other);
  Tensor(Tensor&& other) noexcept;
  Tensor& operator=(const Tensor& other);
  Tensor& operator=(Tensor&& other) noexcept;
  ~Tensor();

  // Releases the elements, and leaves the tensor without a value.
  void Reset();

  bool has_value() const { return dtype_ != DType::kInvalid; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  int64_t dim(int axis) const { return shape_[axis]; }
  int64_t num_elements() const { return num_elements_; }
  // Returns the size of the elements, without the characters of strings.
  int64_t num_bytes() const { return num_elements_ * DTypeSize(dtype_); }

  // Returns null if the tensor is empty. The pointer is aligned for the element
  // type, and also to kAlignment unless the tensor came from View().
  const std::byte* bytes() const { return data_; }
  std::byte* mutable_bytes() { return data_; }

  // T must be the element type.
  template <typename T>
  const T* data() const {
    return reinterpret_cast<const T*>(data_);
  }
  template <typename T>
  T* mutable_data() {
    return reinterpret_cast<T*>(data_);
  }
  template <typename T>
  absl::Span<const T> values() const {
    return absl::MakeConstSpan(data<T>(), num_elements_);
  }
  template <typename T>
  absl::Span<T> mutable_values() {
    return absl::MakeSpan(mutable_data<T>(), num_elements_);
  }

  // Returns a tensor that shares this tensor's elements, from index `first` on.
  // `shape` must be valid, and must not need more elements than remain.
  Tensor View(int64_t first, Shape shape) const;
  Tensor Reshaped(Shape shape) const { return View(0, std::move(shape)); }

  // Returns a tensor that shares these bytes but has a different plain dtype.
  // `shape` must give the same size in bytes.
  Tensor Reinterpreted(DType dtype, Shape shape) const;

  // Copies the elements into new memory, which may be on a different device.
  absl::StatusOr<Tensor> Copy(Allocator& allocator,
                              const DeviceObserver* observer = nullptr) const;

  // Whether the elements may be written, because no other tensor shares them.
  // For a scalar resource or variant, the object must be unshared too.
  bool IsSoleOwner() const;

  // Returns the object of a scalar resource or variant, and otherwise null.
  Object* object() const;

  // The characters of strings come from the heap. ReserveText and CountText
  // charge them to the allocator's limit until the elements are freed. Both are
  // thread-safe, and do nothing for other dtypes.
  //
  // ReserveText asks for room before `bytes` characters are written. If it
  // returns false, the caller must not write them, and CountText will return
  // the error.
  [[nodiscard]] bool ReserveText(double bytes);
  // Charges the actual size of the strings, once they are written. The executor
  // does this for every feed, constant and output.
  absl::Status CountText() const;

  // Returns the allocator that owns the elements, or null if there are no
  // elements.
  Allocator* allocator() const;
  // Returns the device that holds the elements, or null if the host may read
  // them.
  DeviceMemory* device() const;

  // Returns this tensor, or a copy in main memory if it is on a device. A
  // kernel passes its step's observer, here and to Copy.
  absl::StatusOr<Tensor> OnHost(Allocator& allocator = DefaultAllocator(),
                                const DeviceObserver* observer = nullptr) const;

  // Returns the dtype and shape, as in "float32[1,3]".
  std::string Describe() const;

 private:
  struct Buffer;

  static Tensor CreateOrAbort(DType dtype, const Shape& shape,
                              size_t num_elements);

  Buffer* buffer_ = nullptr;
  std::byte* data_ = nullptr;
  int64_t num_elements_ = 0;
  DType dtype_ = DType::kInvalid;
  Shape shape_;
};

// Returns the heap memory that copies of these strings would take, in bytes.
int64_t TextBytes(absl::Span<const std::string> strings);

absl::Status WrongKindOfObject(const Tensor& tensor, std::string_view wanted);

// The object of a resource or a variant tensor, which must be a T. Valid for as
// long as the tensor is.
template <typename T>
absl::StatusOr<T*> ObjectOf(const Tensor& tensor) {
  if (T* object = dynamic_cast<T*>(tensor.object())) return object;
  return WrongKindOfObject(tensor, T::kKind);
}

// The elements of an int32 or int64 tensor, such as axes or sizes.
absl::StatusOr<Dims> ToIntegers(const Tensor& tensor);

// Returns the value of an int32 or int64 tensor with exactly one element.
// `what` names the tensor in the error, as in "the axis".
absl::StatusOr<int64_t> ToInteger(const Tensor& tensor, std::string_view what);

// Whether dtype, shape and every bit agree.
bool AreIdentical(const Tensor& a, const Tensor& b);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_TENSOR_H_
