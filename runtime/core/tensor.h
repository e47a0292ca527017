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
  // Holds nothing; its dtype is kInvalid.
  Tensor() = default;

  // Plain elements are left uninitialised, strings are empty and objects null.
  // Checks the shape and the dtype, so both may come straight from the user.
  static absl::StatusOr<Tensor> Create(
      DType dtype, const Shape& shape,
      Allocator& allocator = DefaultAllocator());

  // A scalar resource or variant.
  static absl::StatusOr<Tensor> OfObject(DType dtype,
                                         std::shared_ptr<Object> object);

  // For small values of our own: aborts unless `values` fills `shape`.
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

  // Lets go of the elements, and holds nothing.
  void Reset();

  bool has_value() const { return dtype_ != DType::kInvalid; }
  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  int64_t dim(int axis) const { return shape_[axis]; }
  int64_t num_elements() const { return num_elements_; }
  // Leaves out the characters of strings.
  int64_t num_bytes() const { return num_elements_ * DTypeSize(dtype_); }

  // Null if the tensor is empty. Aligned to its element type, and to kAlignment
  // unless it is a View.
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

  // The elements from `first` on, in a valid shape that they fill. Shares them.
  Tensor View(int64_t first, Shape shape) const;
  Tensor Reshaped(Shape shape) const { return View(0, std::move(shape)); }

  // The same bytes as another plain dtype, in a shape of the same byte size.
  Tensor Reinterpreted(DType dtype, Shape shape) const;

  // The same elements in new memory, which may be another device's.
  absl::StatusOr<Tensor> Copy(Allocator& allocator,
                              const DeviceObserver* observer = nullptr) const;

  // Whether no other tensor shares the elements, or a scalar's object, so that
  // they may be written.
  bool IsSoleOwner() const;

  // Null unless it is a scalar resource or variant.
  Object* object() const;

  // The characters of strings come from the heap. These two count them against
  // the allocator's limit until the elements go. Both are thread-safe, and do
  // nothing for other dtypes.
  //
  // Asks for room before that many characters are written. If there is none,
  // the writer must leave them out, and CountText reports it.
  [[nodiscard]] bool AdmitText(double bytes);
  // Counts what is there, once the strings are written. The executor does this
  // for every feed, constant and output.
  absl::Status CountText() const;

  // Where the elements live. Null if there are none.
  Allocator* allocator() const;
  // Null if the host may read them.
  DeviceMemory* device() const;

  // Returns this tensor, or a copy in main memory if it is on a device. A
  // kernel
  // passes its step's observer, here and to Copy.
  absl::StatusOr<Tensor> OnHost(Allocator& allocator = DefaultAllocator(),
                                const DeviceObserver* observer = nullptr) const;

  // "float32[1,3]".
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

// What copies of these strings take from the heap.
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

// The element of an int32 or int64 tensor that has exactly one. `what` names it
// in the error, as in "the axis".
absl::StatusOr<int64_t> ToInteger(const Tensor& tensor, std::string_view what);

// Whether dtype, shape and every bit agree.
bool AreIdentical(const Tensor& a, const Tensor& b);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_CORE_TENSOR_H_
