#include "runtime/core/tensor.h"

#include <atomic>
#include <cstring>
#include <memory>
#include <new>

#include "absl/log/absl_check.h"
#include "runtime/core/host_allocator.h"
#include "runtime/core/status_macros.h"

namespace stepscope {

// The header of a block. The elements follow it directly, so that a tensor
// costs one allocation. On a device the block has only the elements.
struct alignas(kAlignment) Tensor::Buffer {
  std::atomic<int64_t> holders;
  Allocator* allocator;
  size_t block_bytes;
  void* device_block = nullptr;
  // Set only for strings and objects, whose elements must be destroyed.
  int64_t num_elements = 0;
  DType dtype = DType::kInvalid;
  std::atomic<bool> is_text_counted = false;
  // The characters that the allocator was charged for, and those that it had no
  // room for.
  std::atomic<int64_t> text_bytes = 0;
  std::atomic<int64_t> refused_bytes = 0;

  template <typename T = std::byte>
  T* elements() {
    return reinterpret_cast<T*>(this + 1);
  }

  absl::Status ChargeText(int64_t bytes) {
    auto* host = dynamic_cast<HostAllocator*>(allocator);
    if (bytes == 0 || host == nullptr) return absl::OkStatus();
    RETURN_IF_ERROR(host->Charge(bytes));
    text_bytes += bytes;
    return absl::OkStatus();
  }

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
    if (buffer->dtype == DType::kString) {
      std::destroy_n(buffer->elements<std::string>(), buffer->num_elements);
      buffer->ChargeText(-buffer->text_bytes).IgnoreError();
    } else {
      std::destroy_n(buffer->elements<ObjectElement>(), buffer->num_elements);
    }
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
    tensor.buffer_ = new Buffer{1, &allocator, block_bytes, *block};
    tensor.data_ = static_cast<std::byte*>(*block);
    return tensor;
  }
  static_assert(sizeof(Buffer) == kAlignment);
  tensor.buffer_ = new (*block) Buffer{1, &allocator, block_bytes};
  tensor.data_ = tensor.buffer_->elements();
  if (IsPlainData(dtype)) return tensor;
  tensor.buffer_->num_elements = tensor.num_elements_;
  tensor.buffer_->dtype = dtype;
  if (dtype == DType::kString) {
    std::ranges::uninitialized_value_construct(
        tensor.mutable_values<std::string>());
  } else {
    std::ranges::uninitialized_value_construct(
        tensor.mutable_values<ObjectElement>());
  }
  return tensor;
}

absl::StatusOr<Tensor> Tensor::OfObject(DType dtype,
                                        std::shared_ptr<Object> object) {
  ABSL_CHECK(HoldsObject(dtype));
  ASSIGN_OR_RETURN(Tensor tensor, Create(dtype, {}));
  *tensor.mutable_data<ObjectElement>() = std::move(object);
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

absl::StatusOr<Tensor> Tensor::Copy(Allocator& allocator,
                                    const DeviceObserver* observer) const {
  ASSIGN_OR_RETURN(Tensor copy, Create(dtype_, shape_, allocator));
  if (DeviceMemory* memory =
          copy.device() != nullptr ? copy.device() : device()) {
    RETURN_IF_ERROR(memory->Copy(*this, copy, observer));
  } else if (dtype_ == DType::kString) {
    if (copy.ReserveText(static_cast<double>(TextBytes(values<std::string>()))))
      std::ranges::copy(values<std::string>(),
                        copy.mutable_data<std::string>());
    RETURN_IF_ERROR(copy.CountText());
  } else if (HoldsObject(dtype_)) {
    std::ranges::copy(values<ObjectElement>(),
                      copy.mutable_data<ObjectElement>());
  } else {
    std::copy_n(data_, num_bytes(), copy.data_);
  }
  return copy;
}

bool Tensor::IsSoleOwner() const {
  if (buffer_ == nullptr) return true;
  if (buffer_->holders.load(std::memory_order_acquire) != 1) return false;
  if (object() == nullptr) return true;
  // Layout ops copy the pointer, so another tensor may hold the object too.
  // Destroying this temporary copy orders our writes after the reads of any
  // tensor that held the object earlier.
  return ObjectElement(*data<ObjectElement>()).use_count() == 2;
}

Object* Tensor::object() const {
  return HoldsObject(dtype_) && rank() == 0 ? data<ObjectElement>()->get()
                                            : nullptr;
}

bool Tensor::ReserveText(double bytes) {
  if (dtype_ != DType::kString || buffer_ == nullptr) return true;
  buffer_->is_text_counted = false;
  const auto wanted = static_cast<int64_t>(std::min(bytes, 0x1p62));
  if (buffer_->refused_bytes > 0) return false;
  if (buffer_->ChargeText(wanted).ok()) return true;
  buffer_->refused_bytes = wanted;
  return false;
}

absl::Status Tensor::CountText() const {
  if (dtype_ != DType::kString || buffer_ == nullptr ||
      buffer_->is_text_counted.exchange(true))
    return absl::OkStatus();
  absl::Status status;
  if (const int64_t refused = buffer_->refused_bytes.exchange(0); refused > 0) {
    const Allocator& allocator = *buffer_->allocator;
    status =
        OutOfMemory(refused, allocator.bytes_in_use(), allocator.bytes_limit());
  } else {
    status = buffer_->ChargeText(
        TextBytes({buffer_->elements<std::string>(),
                   static_cast<size_t>(buffer_->num_elements)}) -
        buffer_->text_bytes);
  }
  if (status.ok()) return status;
  buffer_->is_text_counted = false;
  return WithContext(status, absl::StrCat("no room for the text of a ",
                                          Describe(), " tensor"));
}

Allocator* Tensor::allocator() const {
  return buffer_ != nullptr ? buffer_->allocator : nullptr;
}

DeviceMemory* Tensor::device() const {
  return buffer_ != nullptr ? buffer_->allocator->device() : nullptr;
}

absl::StatusOr<Tensor> Tensor::OnHost(Allocator& allocator,
                                      const DeviceObserver* observer) const {
  return device() == nullptr ? *this : Copy(allocator, observer);
}

std::string Tensor::Describe() const { return absl::StrCat(dtype_, shape_); }

int64_t TextBytes(absl::Span<const std::string> strings) {
  // A short string is inside its element. A long one ends in a NUL, and malloc
  // adds a header and rounds up.
  constexpr size_t kOverhead = 24;
  const size_t inside = std::string().capacity();
  size_t total = 0;
  for (const std::string& text : strings)
    total += text.size() > inside ? text.size() + kOverhead : 0;
  return static_cast<int64_t>(total);
}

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
  if (HoldsObject(a.dtype()))
    return a.values<ObjectElement>() == b.values<ObjectElement>();
  if (a.dtype() == DType::kString)
    return a.values<std::string>() == b.values<std::string>();
  return a.bytes() == b.bytes() ||
         std::memcmp(a.bytes(), b.bytes(), a.num_bytes()) == 0;
}

}  // namespace stepscope
