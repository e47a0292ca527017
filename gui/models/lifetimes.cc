#include "gui/models/lifetimes.h"

#include <algorithm>
#include <tuple>

namespace stepscope::gui {
namespace {

// A smaller share of the peak would be thinner than a pixel.
constexpr int64_t kThinnest = 500;
constexpr size_t kMaxBlocks = 2000;

}  // namespace

Lifetimes::Lifetimes(const AllocatorUse& use) {
  for (const MemoryBlock& block : use.blocks) {
    if (block.bytes > use.peak.bytes / kThinnest) blocks_.push_back(&block);
  }
  if (blocks_.size() > kMaxBlocks) {
    std::ranges::nth_element(
        blocks_, blocks_.begin() + kMaxBlocks, std::greater<>(),
        [](const MemoryBlock* block) {
          return static_cast<double>(block->bytes) *
                 static_cast<double>(block->end_ns - block->begin_ns);
        });
    blocks_.resize(kMaxBlocks);
    blocks_.shrink_to_fit();
  }
  std::ranges::sort(blocks_, {}, [](const MemoryBlock* block) {
    return std::tuple(block->begin_ns, -block->end_ns,
                      block->port == MemoryBlock::kPacked, block);
  });
}

std::vector<const MemoryBlock*> Lifetimes::At(int64_t time_ns) const {
  std::vector<const MemoryBlock*> alive;
  for (const MemoryBlock* block : blocks_) {
    if (block->begin_ns > time_ns) break;
    if (block->end_ns > time_ns) alive.push_back(block);
  }
  return alive;
}

}  // namespace stepscope::gui
