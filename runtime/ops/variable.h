// A tensor that lives from step to step. This class serves for both
// TensorFlow's ref variables and its resource variables.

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

  // Both fail with FAILED_PRECONDITION before the first write. Read returns the
  // value in main memory. ReadInPlace returns it on whichever device holds it.
  absl::StatusOr<Tensor> Read(DType dtype,
                              const DeviceObserver* observer = nullptr) const;
  absl::StatusOr<Tensor> ReadInPlace(DType dtype) const;

  // With `must_keep_shape`, `value` must have the variable's current shape or,
  // before the first write, fit the shape that was given to Declare.
  absl::Status Write(Tensor value, bool must_keep_shape);

  // Records the shape that an old-style variable's node declares. Nodes of
  // several sessions may name the same variable, and the last call before the
  // first write decides.
  void Declare(const Shape& shape);

  // Locks the variables, which must be distinct, and lets `change` write to
  // their values in place. A value is copied first only if a reader still holds
  // it, or if it is not on `allocator`'s device.
  static absl::Status Modify(
      absl::Span<Variable* const> variables, DType dtype, Allocator& allocator,
      const DeviceObserver* observer,
      absl::FunctionRef<absl::Status(absl::Span<Tensor>)> change);

  // How a compiled program uses a variable.
  struct Use {
    Variable* variable = nullptr;
    DType dtype = DType::kInvalid;
    bool writes = true;
    // If this is set, the value must have this shape, and is given at an
    // address that is aligned to kAlignment.
    const Shape* shape = nullptr;
  };

  // Like Modify, but a variable that is only read keeps its version, and is not
  // copied for its other readers. ABORTED means that a variable has another
  // shape, and that no value has changed.
  static absl::Status Bind(
      absl::Span<const Use> uses, Allocator& allocator,
      const DeviceObserver* observer,
      absl::FunctionRef<absl::Status(absl::Span<Tensor>)> use_values);

  // Makes the variable uninitialised again.
  void Clear();

  // Returns the shape of the value. Unlike Read, it needs no dtype.
  absl::StatusOr<Shape> ReadShape() const;

  // Returns the value on whichever device holds it, or a tensor without a value
  // before the first write.
  Tensor Peek() const;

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
