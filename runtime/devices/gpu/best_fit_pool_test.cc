#include "runtime/devices/gpu/best_fit_pool.h"

#include <random>

#include "gtest/gtest.h"

namespace stepscope {
namespace {

constexpr size_t kUnit = BestFitPool::kGranule;

// Its regions are adjacent, and no memory is behind them.
class Addresses final : public BlockSource {
 public:
  explicit Addresses(int& held) : held_(held) {}

  absl::StatusOr<void*> Take(size_t bytes) override {
    ++held_;
    return reinterpret_cast<void*>(std::exchange(next_, next_ + bytes));
  }
  absl::Status GiveBack(void* /*block*/) override {
    --held_;
    return absl::OkStatus();
  }

 private:
  int& held_;
  uintptr_t next_ = kUnit;
};

TEST(BestFitPool, TakesTheSmallestPieceAndMergesNeighbours) {
  int held = 0;
  BestFitPool pool(std::make_unique<Addresses>(held), 8 * kUnit,
                   BestFitPool::Growth::kAllAtOnce);
  std::vector<void*> blocks;
  for (const size_t units : {3, 1, 2, 2})
    blocks.push_back(pool.Take(units * kUnit).value());
  ASSERT_TRUE(pool.GiveBack(blocks[0]).ok() && pool.GiveBack(blocks[2]).ok());
  EXPECT_TRUE(absl::IsResourceExhausted(pool.Take(4 * kUnit).status()));
  EXPECT_EQ(pool.DescribeFreeSpace(),
            "2048 bytes are reserved, of which 1280 are free in 2 pieces of at "
            "most 768");
  EXPECT_EQ(pool.Take(kUnit + 1).value(), blocks[2]);
  ASSERT_TRUE(pool.GiveBack(blocks[2]).ok() && pool.GiveBack(blocks[1]).ok());
  EXPECT_EQ(pool.Take(6 * kUnit).value(), blocks[0]);
}

TEST(BestFitPool, BlocksNeverOverlapAndAllComesBack) {
  constexpr size_t kLimit = 64 << 20;
  int held = 0;
  BestFitPool pool(std::make_unique<Addresses>(held), kLimit,
                   BestFitPool::Growth::kOnDemand);
  std::mt19937 random(1);
  std::map<char*, size_t> live;
  for (int round = 0; round < 20'000; ++round) {
    const size_t bytes = 1 + (random() % (8 << 20) >> random() % 16);
    const absl::StatusOr<void*> block = pool.Take(bytes);
    ASSERT_LE(pool.reserved_bytes(), kLimit);
    if (block.ok()) {
      const auto [own, is_new] =
          live.emplace(static_cast<char*>(*block), bytes);
      ASSERT_TRUE(is_new);
      ASSERT_TRUE(std::next(own) == live.end() ||
                  own->first + bytes <= std::next(own)->first);
      ASSERT_TRUE(own == live.begin() ||
                  std::prev(own)->first + std::prev(own)->second <= own->first);
    }
    for (int count = block.ok() ? random() % 2 : 5; count > 0 && !live.empty();
         --count)
      ASSERT_TRUE(pool.GiveBack(live.extract(std::next(live.begin(),
                                                       random() % live.size()))
                                    .key())
                      .ok());
  }
  for (const auto& [block, bytes] : live)
    ASSERT_TRUE(pool.GiveBack(block).ok());
  // Small regions make way for one of the whole limit.
  EXPECT_TRUE(pool.Take(kLimit).ok());
  EXPECT_EQ(held, 1);
}

}  // namespace
}  // namespace stepscope
