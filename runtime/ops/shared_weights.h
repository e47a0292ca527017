// Lets the plans of a session hold one copy of each large constant, and of each
// form in which a kernel packs it.

#ifndef STEPSCOPE_RUNTIME_OPS_SHARED_WEIGHTS_H_
#define STEPSCOPE_RUNTIME_OPS_SHARED_WEIGHTS_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "runtime/core/tensor.h"

namespace stepscope {

// Thread-safe. This object owns no tensor. Each tensor lives for as long as
// some plan holds its pointer, which may be longer than this object lives.
class SharedWeights {
 public:
  using Shared = std::shared_ptr<const Tensor>;

  // Returns a constant with the same bits that some plan already holds. If
  // there is none, returns `constant` and remembers it.
  Shared Intern(const Tensor& constant);

  // Returns the packed form of `constant`, and calls `pack` unless some plan
  // already holds that form. `form` must identify everything besides the
  // constant that the result depends on. If two threads pack at once, the first
  // result is kept.
  absl::StatusOr<Shared> Packed(
      const Tensor& constant, std::string form,
      absl::FunctionRef<absl::StatusOr<Tensor>()> pack);

  // Maps the address of a constant's elements to the size of its packed forms.
  absl::flat_hash_map<const void*, int64_t> PackedBytes();

 private:
  using Key = std::tuple<const void*, DType, int64_t, std::string>;

  // Drops the entries of freed tensors. To keep the cost low, it acts only once
  // the maps have doubled in size since the last sweep.
  void SweepLocked();

  std::mutex mutex_;
  // The key is a hash of a sample of the constant's bytes.
  std::multimap<size_t, std::weak_ptr<const Tensor>> constants_;
  absl::flat_hash_map<Key, std::weak_ptr<const Tensor>> packed_;
  size_t entries_after_sweep_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_SHARED_WEIGHTS_H_
