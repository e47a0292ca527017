#include "runtime/ops/shared_weights.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// The most constants with the same hash that a new constant is compared with.
// This keeps planning linear.
constexpr int kMaxComparisons = 8;

size_t HashOfSamples(const Tensor& constant) {
  constexpr int64_t kSamples = 64;
  constexpr size_t kSampleBytes = 64;
  const std::string_view bytes(constant.data<char>(), constant.num_bytes());
  size_t hash = absl::HashOf(constant.dtype(), constant.shape().dims());
  for (int64_t i = 0; i < kSamples; ++i)
    hash = absl::HashOf(
        hash, bytes.substr(constant.num_bytes() / kSamples * i, kSampleBytes));
  return hash;
}

}  // namespace

SharedWeights::Shared SharedWeights::Intern(const Tensor& constant) {
  const size_t hash = HashOfSamples(constant);
  const std::lock_guard lock(mutex_);
  SweepLocked();
  auto [entry, end] = constants_.equal_range(hash);
  for (int compared = 0; entry != end && compared < kMaxComparisons; ++entry) {
    Shared known = entry->second.lock();
    if (known == nullptr) continue;
    if (AreIdentical(*known, constant)) return known;
    ++compared;
  }
  auto added = std::make_shared<const Tensor>(constant);
  constants_.emplace(hash, added);
  return added;
}

absl::StatusOr<SharedWeights::Shared> SharedWeights::Packed(
    const Tensor& constant, std::string form,
    absl::FunctionRef<absl::StatusOr<Tensor>()> pack) {
  const Key key(constant.bytes(), constant.dtype(), constant.num_elements(),
                std::move(form));
  std::unique_lock lock(mutex_);
  if (Shared known = packed_[key].lock()) return known;
  lock.unlock();
  ASSIGN_OR_RETURN(Tensor packed, pack());
  lock.lock();
  SweepLocked();
  std::weak_ptr<const Tensor>& entry = packed_[key];
  if (Shared known = entry.lock()) return known;
  // Holding the constant keeps its address, which is part of the key, from
  // being reused for other elements.
  const auto both =
      std::make_shared<std::pair<Tensor, Tensor>>(constant, std::move(packed));
  Shared added(both, &both->second);
  entry = added;
  return added;
}

absl::flat_hash_map<const void*, int64_t> SharedWeights::PackedBytes() {
  absl::flat_hash_map<const void*, int64_t> bytes;
  const std::lock_guard lock(mutex_);
  for (const auto& [key, entry] : packed_) {
    const void* constant = std::get<0>(key);
    if (const Shared packed = entry.lock();
        packed != nullptr && packed->bytes() != constant)
      bytes[constant] += packed->num_bytes();
  }
  return bytes;
}

void SharedWeights::SweepLocked() {
  if (constants_.size() + packed_.size() <= 2 * entries_after_sweep_) return;
  const auto is_gone = [](const auto& entry) { return entry.second.expired(); };
  std::erase_if(constants_, is_gone);
  absl::erase_if(packed_, is_gone);
  entries_after_sweep_ = constants_.size() + packed_.size();
}

}  // namespace stepscope
