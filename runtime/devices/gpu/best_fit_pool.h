// Cuts blocks out of a few large regions: the smallest free chunk that fits,
// and free neighbours are merged. It never touches the memory itself.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_BEST_FIT_POOL_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_BEST_FIT_POOL_H_

#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>

#include "runtime/devices/accelerator.h"

namespace stepscope {

// Not thread-safe.
class BestFitPool final : public BlockSource {
 public:
  static constexpr size_t kGranule = 256;

  static size_t Rounded(size_t bytes) {
    return (bytes + kGranule - 1) / kGranule * kGranule;
  }

  enum class Growth {
    // The first block reserves the whole limit.
    kAllAtOnce,
    // Regions double in size. Unused ones go back when there is no room.
    kOnDemand,
  };

  BestFitPool(std::unique_ptr<BlockSource> regions, size_t limit, Growth growth)
      : source_(std::move(regions)), limit_(limit), growth_(growth) {}
  ~BestFitPool() override;

  absl::StatusOr<void*> Take(size_t bytes) override;
  absl::Status GiveBack(void* block) override;

  absl::Status ReleaseUnusedRegions();

  size_t reserved_bytes() const { return reserved_; }
  // Says what is reserved and how its free part is split up, for an error
  // message.
  std::string DescribeFreeSpace() const;

 private:
  struct Chunk {
    size_t bytes;
    uintptr_t region;
    bool is_free;
  };

  absl::Status AddRegion(size_t at_least);
  void AddFreeChunk(uintptr_t address, size_t bytes, uintptr_t region);

  const std::unique_ptr<BlockSource> source_;
  const size_t limit_;
  const Growth growth_;
  size_t reserved_ = 0;
  // Both maps give a size for each address.
  std::map<uintptr_t, size_t> regions_;
  std::map<uintptr_t, Chunk> chunks_;
  // The free chunks, ordered by size and then by address.
  std::set<std::pair<size_t, uintptr_t>> free_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_BEST_FIT_POOL_H_
