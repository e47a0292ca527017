#include "runtime/devices/gpu/best_fit_pool.h"

#include <algorithm>

#include "absl/log/absl_log.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

constexpr size_t kFirstRegionBytes = size_t{2} << 20;
// Doubling stops here, so that a growing pool takes little more than it needs.
constexpr size_t kLargestStepBytes = size_t{512} << 20;

}  // namespace

BestFitPool::~BestFitPool() {
  for (const auto& [address, bytes] : regions_) {
    const absl::Status status =
        source_->GiveBack(reinterpret_cast<void*>(address));
    ABSL_LOG_IF(WARNING, !status.ok()) << status.message();
  }
}

absl::StatusOr<void*> BestFitPool::Take(size_t bytes) {
  bytes = Rounded(bytes);
  if (free_.empty() || free_.rbegin()->first < bytes) {
    absl::Status status = AddRegion(bytes);
    if (absl::IsResourceExhausted(status) && growth_ == Growth::kOnDemand) {
      RETURN_IF_ERROR(ReleaseUnusedRegions());
      status = AddRegion(bytes);
    }
    RETURN_IF_ERROR(status);
  }
  const auto [size, address] =
      free_.extract(free_.lower_bound({bytes, 0})).value();
  Chunk& chunk = chunks_.at(address);
  chunk = {bytes, chunk.region, false};
  if (size > bytes) AddFreeChunk(address + bytes, size - bytes, chunk.region);
  return reinterpret_cast<void*>(address);
}

absl::Status BestFitPool::GiveBack(void* block) {
  const auto own = chunks_.find(reinterpret_cast<uintptr_t>(block));
  uintptr_t address = own->first;
  size_t bytes = own->second.bytes;
  const uintptr_t region = own->second.region;
  const auto absorb = [&](auto other) {
    if (!other->second.is_free || other->second.region != region) return;
    address = std::min(address, other->first);
    bytes += other->second.bytes;
    free_.erase({other->second.bytes, other->first});
    chunks_.erase(other);
  };
  if (std::next(own) != chunks_.end()) absorb(std::next(own));
  if (own != chunks_.begin()) absorb(std::prev(own));
  chunks_.erase(own);
  AddFreeChunk(address, bytes, region);
  return absl::OkStatus();
}

absl::Status BestFitPool::ReleaseUnusedRegions() {
  for (auto next = regions_.begin(); next != regions_.end();) {
    const auto [address, bytes] = *next++;
    if (free_.erase({bytes, address}) == 0) continue;
    chunks_.erase(address);
    regions_.erase(address);
    reserved_ -= bytes;
    RETURN_IF_ERROR(source_->GiveBack(reinterpret_cast<void*>(address)));
  }
  return absl::OkStatus();
}

std::string BestFitPool::DescribeFreeSpace() const {
  size_t total = 0;
  for (const auto& [bytes, address] : free_) total += bytes;
  return absl::StrCat(reserved_, " bytes are reserved, of which ", total,
                      " are free in ", free_.size(),
                      free_.size() == 1 ? " piece" : " pieces", " of at most ",
                      free_.empty() ? 0 : free_.rbegin()->first);
}

absl::Status BestFitPool::AddRegion(size_t at_least) {
  const size_t room = (limit_ - reserved_) / kGranule * kGranule;
  if (at_least > room)
    return absl::ResourceExhaustedError("no free piece is large enough");
  const size_t step =
      std::clamp(reserved_, kFirstRegionBytes, kLargestStepBytes);
  size_t bytes =
      growth_ == Growth::kAllAtOnce ? room : std::clamp(step, at_least, room);
  absl::StatusOr<void*> region = source_->Take(bytes);
  // Other programs may hold a part of what the limit allows.
  while (absl::IsResourceExhausted(region.status()) && bytes > at_least) {
    bytes = std::max(at_least, bytes / kGranule * 3 / 4 * kGranule);
    region = source_->Take(bytes);
  }
  RETURN_IF_ERROR(region.status());
  const auto address = reinterpret_cast<uintptr_t>(*region);
  regions_[address] = bytes;
  reserved_ += bytes;
  AddFreeChunk(address, bytes, address);
  return absl::OkStatus();
}

void BestFitPool::AddFreeChunk(uintptr_t address, size_t bytes,
                               uintptr_t region) {
  chunks_[address] = {bytes, region, true};
  free_.emplace(bytes, address);
}

}  // namespace stepscope
