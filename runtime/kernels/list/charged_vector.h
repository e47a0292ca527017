// A vector whose length the user decides. Its memory comes from an Allocator,
// so it counts against the limit, and growth fails with a status.

#ifndef STEPSCOPE_RUNTIME_KERNELS_LIST_CHARGED_VECTOR_H_
#define STEPSCOPE_RUNTIME_KERNELS_LIST_CHARGED_VECTOR_H_

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>

#include "runtime/core/allocator.h"
#include "runtime/core/status_macros.h"

namespace stepscope {

template <typename T>
class ChargedVector {
 public:
  // The ops return a length as an int32, so it cannot be larger.
  static constexpr int64_t kMaxSize = std::numeric_limits<int32_t>::max();

  explicit ChargedVector(Allocator& allocator) : allocator_(allocator) {}
  ChargedVector(const ChargedVector&) = delete;
  ChargedVector& operator=(const ChargedVector&) = delete;
  ~ChargedVector() { Release(); }

  int64_t size() const { return size_; }
  T& operator[](int64_t index) { return items_[index]; }
  const T& operator[](int64_t index) const { return items_[index]; }
  const T* begin() const { return items_; }
  const T* end() const { return items_ + size_; }

  // Appends default values until the vector has at least `size` elements. Each
  // new element takes amortised constant time.
  absl::Status GrowTo(int64_t size) {
    if (size <= size_) return absl::OkStatus();
    if (size > kMaxSize) {
      return InvalidArgument("there can be at most ", kMaxSize,
                             " elements, not ", size);
    }
    if (size > capacity_) {
      const int64_t capacity = std::max(size, 2 * capacity_);
      const absl::StatusOr<void*> block =
          allocator_.Allocate(capacity * sizeof(T));
      if (!block.ok()) {
        return WithContext(block.status(),
                           absl::StrCat("no room for ", size, " elements"));
      }
      T* items = static_cast<T*>(*block);
      std::uninitialized_move_n(items_, size_, items);
      Release();
      items_ = items;
      capacity_ = capacity;
    }
    std::uninitialized_value_construct(items_ + size_, items_ + size);
    size_ = size;
    return absl::OkStatus();
  }

 private:
  void Release() {
    std::destroy_n(items_, size_);
    if (items_ != nullptr) allocator_.Free(items_, capacity_ * sizeof(T));
  }

  Allocator& allocator_;
  T* items_ = nullptr;
  int64_t size_ = 0;
  int64_t capacity_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_LIST_CHARGED_VECTOR_H_
