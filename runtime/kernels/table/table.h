// A lookup table from scalar keys to scalar values.

#ifndef STEPSCOPE_RUNTIME_KERNELS_TABLE_TABLE_H_
#define STEPSCOPE_RUNTIME_KERNELS_TABLE_TABLE_H_

#include <cstdint>
#include <memory>
#include <shared_mutex>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "runtime/core/memory_charge.h"
#include "runtime/ops/kernel.h"

namespace stepscope {

// Thread-safe.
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

  bool is_filled() const;
  int64_t size() const;

  // Replaces the contents. Both tensors must have the same shape. If a key has
  // two different values, a mutable table takes the later value, and a fixed
  // table fails. As in TensorFlow, a fixed table that is already filled stays
  // unchanged, and the call fails unless `keys` has as many keys as the table.
  absl::Status Fill(const Tensor& keys, const Tensor& values,
                    const KernelContext& context);

  // These two are for a mutable table.
  absl::Status Insert(const Tensor& keys, const Tensor& values,
                      const KernelContext& context);
  absl::Status Remove(const Tensor& keys, const KernelContext& context);

  // The keys and their values, in no fixed order.
  absl::StatusOr<std::pair<Tensor, Tensor>> Export(
      const KernelContext& context) const;

  // `fallback` is the result for missing keys. It is either a scalar or has the
  // shape of `keys`.
  absl::StatusOr<Tensor> Find(const Tensor& keys, const Tensor& fallback,
                              const KernelContext& context) const;

 private:
  // Keys and values of any dtype are stored as their bytes.
  using Entries = absl::flat_hash_map<std::string, std::string>;

  Table(Mode mode, DType key_dtype, DType value_dtype)
      : mode_(mode), key_dtype_(key_dtype), value_dtype_(value_dtype) {}

  absl::Status CheckPairs(const Tensor& keys, const Tensor& values) const;
  absl::Status CheckMutable() const;
  // The caller must hold `mutex_`.
  absl::Status CheckReadable() const;

  const Mode mode_;
  const DType key_dtype_;
  const DType value_dtype_;
  mutable std::shared_mutex mutex_;
  Entries entries_;
  // Charges the map's slots and the strings' characters to the memory limit.
  MemoryCharge charge_;
  bool is_filled_ = false;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TABLE_TABLE_H_
