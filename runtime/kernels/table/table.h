// A lookup table from scalar keys to scalar values.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TABLE_TABLE_H_
#define STEPSCOPE_RUNTIME_KERNELS_TABLE_TABLE_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <string_view>

#include "runtime/ops/kernel.h"

namespace stepscope {

// Thread-safe. The contents are replaced as a whole, so a lookup holds the lock
// only to take its share of them.
class Table final : public Object {
 public:
  static constexpr std::string_view kKind = "a lookup table";

  enum class Mode {
    // Filled once, and unusable before that.
    kFixed,
    // Starts empty, and may be filled again.
    kMutable
  };

  static absl::StatusOr<std::shared_ptr<Object>> Create(Mode mode,
                                                        DType key_dtype,
                                                        DType value_dtype);

  std::string_view kind() const override { return kKind; }
  Mode mode() const { return mode_; }
  DType key_dtype() const { return key_dtype_; }
  DType value_dtype() const { return value_dtype_; }
  absl::Status CheckDTypes(DType key_dtype, DType value_dtype) const;

  bool is_filled() const { return entries() != nullptr; }
  int64_t size() const;

  // The tensors have one shape, and the table keeps a share of them. Of two
  // values for a key a mutable table takes the later, and a fixed one fails.
  // As in TensorFlow, a fixed table that is filled already stays as it is, and
  // fails unless it has as many keys as it is offered.
  absl::Status Fill(const Tensor& keys, const Tensor& values,
                    const KernelContext& context);

  // `fallback` is for missing keys: a scalar, or of the keys' shape.
  absl::StatusOr<Tensor> Find(const Tensor& keys, const Tensor& fallback,
                              const KernelContext& context) const;

 private:
  struct Entries;

  Table(Mode mode, DType key_dtype, DType value_dtype)
      : mode_(mode), key_dtype_(key_dtype), value_dtype_(value_dtype) {}

  std::shared_ptr<const Entries> entries() const;

  const Mode mode_;
  const DType key_dtype_;
  const DType value_dtype_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Entries> entries_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TABLE_TABLE_H_
