#include "runtime/core/tensor.h"

#include <atomic>
#include <cstring>
#include <memory>
#include <new>

#include "absl/log/absl_check.h"
#include "runtime/core/status_macros.h"

namespace stepscope {

// The head of a block, with the elements right behind it, so that a tensor
// costs one allocation. On a device the block has only the elements.
struct alignas(kAlignment) Tensor::Buffer {
  std::atomic<int64_t> holders;
  Allocator* allocator;
  size_t block_bytes;
  int64_t num_strings;
  std::shared_ptr<Object> object;
  void* device_block;

  std::byte* elements() { return reinterpret_cast<std::byte*>(this + 1); }

  static void Hold(Buffer* buffer) {
    if (buffer != nullptr)
      buffer->holders.fetch_add(1, std::memory_order_relaxed);
  }

  static void Drop(Buffer* buffer) {
    if (buffer == nullptr ||
        buffer->holders.fetch_sub(1, std::memory_order_acq_rel) != 1)
      return;
    if (buffer->device_block != nullptr) {
      buffer->allocator->Free(buffer->device_block, buffer->block_bytes);
      delete buffer;
      return;
    }
    std::destroy_n(reinterpret_cast<std::string*>(buffer->elements()),
                   buffer->num_strings);
    buffer->object.reset();
    buffer->allocator->Free(buffer, buffer->block_bytes);
  }
};

absl::StatusOr<Tensor> Tensor::Create(DType dtype, const Shape& shape,
                                      Allocator& allocator) {
  const int element_bytes = DTypeSize(dtype);
  if (element_bytes == 0)
    return Unimplemented("tensors of type ", dtype, " are not supported");
  RETURN_IF_ERROR(shape.Validate());

  Tensor tensor;
  tensor.dtype_ = dtype;
  tensor.shape_ = shape;
  tensor.num_elements_ = shape.num_elements();
  if (tensor.num_elements_ == 0) return tensor;

  int64_t bytes = 0;
  if (__builtin_mul_overflow(tensor.num_elements_, element_bytes, &bytes)) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "a ", tensor.Describe(), " tensor has more than 2^63 bytes"));
  }
  const bool is_on_device = allocator.device() != nullptr;
  if (is_on_device && !IsPlainData(dtype))
    return InvalidArgument("a ", dtype, " tensor cannot be on a GPU");
  const size_t block_bytes = (is_on_device ? 0 : sizeof(Buffer)) + bytes;
  const absl::StatusOr<void*> block = allocator.Allocate(block_bytes);
  if (!block.ok()) {
    return WithContext(
        block.status(),
        absl::StrCat("no room for a ", tensor.Describe(), " tensor"));
  }
  if (is_on_device) {
    tensor.buffer_ = new Buffer{1, &allocator, block_bytes, 0, nullptr, *block};
    tensor.data_ = static_cast<std::byte*>(*block);
    return tensor;
  }
  const int64_t num_strings =
      dtype == DType::kString ? tensor.num_elements_ : 0;
  tensor.buffer_ = new (*block) Buffer{1, &allocator, block_bytes, num_strings};
  tensor.data_ = tensor.buffer_->elements();
  std::uninitialized_default_construct_n(tensor.mutable_data<std::string>(),
                                         num_strings);
  return tensor;
}

absl::StatusOr<Tensor> Tensor::OfObject(DType dtype,
                                        std::shared_ptr<Object> object) {
  ABSL_CHECK(HoldsObject(dtype));
  ASSIGN_OR_RETURN(Tensor tensor, Create(DType::kUint8, {}));
  tensor.dtype_ = dtype;
  tensor.buffer_->object = std::move(object);
  return tensor;
}

Tensor Tensor::CreateOrAbort(DType dtype, const Shape& shape,
                             size_t num_elements) {
  ABSL_CHECK_EQ(shape.num_elements(), static_cast<int64_t>(num_elements));
  absl::StatusOr<Tensor> tensor = Create(dtype, shape);
  ABSL_CHECK_OK(tensor.status());
  return *std::move(tensor);
}

Tensor::Tensor(const Tensor& other)
    : buffer_(other.buffer_),
      data_(other.data_),
      num_elements_(other.num_elements_),
      dtype_(other.dtype_),
      shape_(other.shape_) {
  Buffer::Hold(buffer_);
}

Tensor::Tensor(Tensor&& other) noexcept
    : buffer_(std::exchange(other.buffer_, nullptr)),
      data_(std::exchange(other.data_, nullptr)),
      num_elements_(std::exchange(other.num_elements_, 0)),
      dtype_(std::exchange(other.dtype_, DType::kInvalid)),
      shape_(std::move(other.shape_)) {}

Tensor& Tensor::operator=(const Tensor& other) {
  if (this != &other) *this = Tensor(other);
  return *this;
}

Tensor& Tensor::operator=(Tensor&& other) noexcept {
  if (this == &other) return *this;
  Buffer::Drop(std::exchange(buffer_, std::exchange(other.buffer_, nullptr)));
  data_ = std::exchange(other.data_, nullptr);
  num_elements_ = std::exchange(other.num_elements_, 0);
  dtype_ = std::exchange(other.dtype_, DType::kInvalid);
  shape_ = std::move(other.shape_);
  return *this;
}

Tensor::~Tensor() { Buffer::Drop(buffer_); }

void Tensor::Reset() {
  Buffer::Drop(std::exchange(buffer_, nullptr));
  data_ = nullptr;
  num_elements_ = 0;
  dtype_ = DType::kInvalid;
}

Tensor Tensor::View(int64_t first, Shape shape) const {
  Tensor view;
  view.dtype_ = dtype_;
  view.num_elements_ = shape.num_elements();
  view.shape_ = std::move(shape);
  ABSL_CHECK_GE(view.num_elements_, 0);
  if (view.num_elements_ > 0) {
    ABSL_CHECK(first >= 0 && view.num_elements_ <= num_elements_ - first);
    view.buffer_ = buffer_;
    view.data_ = data_ + first * DTypeSize(dtype_);
    Buffer::Hold(buffer_);
  }
  return view;
}

Tensor Tensor::Reinterpreted(DType dtype, Shape shape) const {
  Tensor result = *this;
  result.dtype_ = dtype;
  result.num_elements_ = shape.num_elements();
  result.shape_ = std::move(shape);
  ABSL_CHECK(IsPlainData(dtype_) && IsPlainData(dtype) &&
             result.num_bytes() == num_bytes());
  return result;
}

absl::StatusOr<Tensor> Tensor::Copy(Allocator& allocator) const {
  ASSIGN_OR_RETURN(Tensor copy, Create(dtype_, shape_, allocator));
  if (DeviceMemory* memory =
          copy.device() != nullptr ? copy.device() : device()) {
    RETURN_IF_ERROR(memory->Copy(*this, copy));
  } else if (dtype_ == DType::kString) {
    std::ranges::copy(values<std::string>(), copy.mutable_data<std::string>());
  } else {
    std::copy_n(data_, num_bytes(), copy.data_);
  }
  return copy;
}

bool Tensor::IsSoleOwner() const {
  return buffer_ == nullptr ||
         buffer_->holders.load(std::memory_order_acquire) == 1;
}

Object* Tensor::object() const {
  return buffer_ != nullptr ? buffer_->object.get() : nullptr;
}

Allocator* Tensor::allocator() const {
  return buffer_ != nullptr ? buffer_->allocator : nullptr;
}

DeviceMemory* Tensor::device() const {
  return buffer_ != nullptr ? buffer_->allocator->device() : nullptr;
}

absl::StatusOr<Tensor> Tensor::OnHost(Allocator& allocator) const {
  return device() == nullptr ? *this : Copy(allocator);
}

std::string Tensor::Describe() const { return absl::StrCat(dtype_, shape_); }

absl::Status WrongKindOfObject(const Tensor& tensor, std::string_view wanted) {
  const Object* object = tensor.object();
  return InvalidArgument(
      "it needs ", wanted, ", but was given ",
      object != nullptr ? std::string(object->kind()) : tensor.Describe());
}

absl::StatusOr<Dims> ToIntegers(const Tensor& tensor) {
  return VisitDType(
      kIndexTypes, tensor.dtype(), [&]<typename T>() -> absl::StatusOr<Dims> {
        return Dims(tensor.values<T>().begin(), tensor.values<T>().end());
      });
}

absl::StatusOr<int64_t> ToInteger(const Tensor& tensor, std::string_view what) {
  if (tensor.num_elements() != 1) {
    return InvalidArgument(what, " must be a single number, but its shape is ",
                           tensor.shape());
  }
  ASSIGN_OR_RETURN(const Dims values, ToIntegers(tensor));
  return values[0];
}

bool AreIdentical(const Tensor& a, const Tensor& b) {
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) return false;
  if (HoldsObject(a.dtype())) return a.object() == b.object();
  if (a.dtype() == DType::kString)
    return a.values<std::string>() == b.values<std::string>();
  return a.bytes() == b.bytes() ||
         std::memcmp(a.bytes(), b.bytes(), a.num_bytes()) == 0;
}

}  // namespace stepscope
