// A tensor that lives from step to step. Both styles of TensorFlow's variables
// are one of these.

#ifndef STEPSCOPE_RUNTIME_OPS_VARIABLE_H_
#define STEPSCOPE_RUNTIME_OPS_VARIABLE_H_

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "runtime/core/tensor.h"

namespace stepscope {

// Thread-safe. A write never changes elements that a reader holds, so a value
// that was read stays as it was.
class Variable final : public Object {
 public:
  static constexpr std::string_view kKind = "a variable";

  explicit Variable(std::string name) : name_(std::move(name)) {}

  std::string_view kind() const override { return kKind; }

  // Counts the writes.
  uint64_t version() const { return version_.load(std::memory_order_acquire); }

  bool IsInitialised() const;

  // FAILED_PRECONDITION before the first write. The first gives the value in
  // main memory, and the second wherever it is.
  absl::StatusOr<Tensor> Read(DType dtype,
                              const DeviceObserver* observer = nullptr) const;
  absl::StatusOr<Tensor> ReadInPlace(DType dtype) const;

  // Before the first write, the shape to keep is the declared one.
  absl::Status Write(Tensor value, bool must_keep_shape);

  // Takes the shape that an old-style variable's node gives. Sessions may share
  // a name, so the node that ran last decides.
  void Declare(const Shape& shape);

  // Lets `change` write to the values of distinct variables, with no other
  // access in between. A value is copied first only if a reader still holds it,
  // or if it is on another device than the allocator's.
  static absl::Status Modify(
      absl::Span<Variable* const> variables, DType dtype, Allocator& allocator,
      const DeviceObserver* observer,
      absl::FunctionRef<absl::Status(absl::Span<Tensor>)> change);

  // Makes it uninitialised.
  void Clear();

  // Whatever its dtype.
  absl::StatusOr<Shape> ReadShape() const;

 private:
  absl::Status CheckReadable(DType dtype) const;

  const std::string name_;
  mutable std::mutex mutex_;
  Tensor value_;
  Shape declared_ = Shape::UnknownRank();
  std::atomic<uint64_t> version_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_VARIABLE_H_
