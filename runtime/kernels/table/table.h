// A lookup table. Its keys are scalars or vectors of one shape, and so are its
// values.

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

  struct Options {
    Mode mode = Mode::kFixed;
    DType key_dtype = DType::kInvalid;
    DType value_dtype = DType::kInvalid;
    Shape value_shape;
    // Only TensorFlow's dense tables have these. They are the keys that mark an
    // empty and a deleted bucket, so no entry may have them. Such a table is
    // exported and imported as its buckets, of which there are at least
    // `buckets`.
    std::vector<Tensor> reserved_keys;
    int64_t buckets = 0;
    float max_load = 1;
  };

  static absl::StatusOr<std::shared_ptr<Object>> Create(Options options);

  std::string_view kind() const override { return kKind; }
  Mode mode() const { return options_.mode; }
  DType key_dtype() const { return options_.key_dtype; }
  DType value_dtype() const { return options_.value_dtype; }
  absl::Status CheckDTypes(DType key_dtype, DType value_dtype) const;

  bool is_filled() const;
  int64_t size() const;

  // Replaces the contents. Each key needs one value. If a key has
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

  // `fallback` is the result for missing keys. It is either one value, or has
  // one for each key.
  absl::StatusOr<Tensor> Find(const Tensor& keys, const Tensor& fallback,
                              const KernelContext& context) const;

 private:
  // Keys and values of any dtype are stored as their bytes.
  using Entries = absl::flat_hash_map<std::string, std::string>;

  explicit Table(Options options);

  // Returns the shape of the values of these keys.
  absl::StatusOr<Shape> ValuesShapeFor(const Tensor& keys) const;
  absl::Status CheckNotReserved(const Tensor& keys) const;
  // Returns the entries in the order of TensorFlow's buckets, with null for an
  // empty bucket. The caller must hold `mutex_`.
  std::vector<const Entries::value_type*> Buckets() const;
  absl::Status CheckPairs(const Tensor& keys, const Tensor& values) const;
  absl::Status CheckMutable() const;
  // The caller must hold `mutex_`.
  absl::Status CheckReadable() const;

  const Options options_;
  const Shape key_shape_;
  // The bytes of the reserved keys.
  std::vector<std::string> reserved_;
  mutable std::shared_mutex mutex_;
  Entries entries_;
  // Charges the map's slots and the strings' characters to the memory limit.
  MemoryCharge charge_;
  bool is_filled_ = false;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_TABLE_TABLE_H_
