#include "runtime/core/intra_op_pool.h"

#include <algorithm>
#include <latch>
#include <thread>

#include "gtest/gtest.h"
#include "runtime/core/denormal_mode.h"
#include "runtime/core/helper_log.h"

namespace stepscope {
namespace {

TEST(IntraOpPool, UsesItsWholeWidthInTheCallersDenormalMode) {
  for (const bool spinning : {true, false}) {
    const auto pool = *IntraOpPool::Create(4, spinning);
    const DenormalMode mode(spinning);
    // Only four threads at once get past this.
    std::latch all_there(4);
    pool->RunShards(4, [&](int /*shard*/) {
      all_there.arrive_and_wait();
      EXPECT_EQ(DenormalMode::IsFlushing(), spinning);
    });
  }
}

TEST(IntraOpPool, KeepsCheapWorkOnTheCaller) {
  const auto pool = *IntraOpPool::Create(4);
  std::vector<std::pair<int64_t, int64_t>> ranges;
  pool->ParallelFor(100, 1, [&](int64_t begin, int64_t end) {
    ranges.emplace_back(begin, end);
  });
  EXPECT_EQ(ranges, (decltype(ranges){{0, 100}}));
}

TEST(IntraOpPool, CoversEachIndexOnceForConcurrentAndNestedCallers) {
  const auto pool = *IntraOpPool::Create(3);
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int count = 0; count < 200; ++count) {
        std::vector<int> visits(count);
        pool->ParallelFor(count, 1e6, [&](int64_t begin, int64_t end) {
          pool->RunShards(static_cast<int>(end - begin),
                          [&](int i) { ++visits[begin + i]; });
        });
        EXPECT_EQ(std::ranges::count(visits, 1), count);
      }
    });
  }
}

TEST(IntraOpPool, LogsTheWorkOfItsHelpersOnlyWhileALogLives) {
  const auto pool = *IntraOpPool::Create(2);
  const auto run_on_both = [&] {
    std::latch both(2);
    pool->RunShards(2, [&](int) { both.arrive_and_wait(); });
  };
  std::vector<HelperWork> work;
  {
    const HelperLog log(&work);
    run_on_both();
    const HelperLog paused(nullptr);
    run_on_both();
  }
  run_on_both();
  ASSERT_EQ(work.size(), 1);
  EXPECT_EQ(work[0].thread, 1);
  EXPECT_LE(work[0].start_nanos, work[0].end_nanos);
}

}  // namespace
}  // namespace stepscope
