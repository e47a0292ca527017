#include "runtime/devices/gpu/commands/plan_arena.h"

#include <bitset>
#include <random>

#include "gmock/gmock.h"

namespace stepscope {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr BufferId kArena = 0;
constexpr int kMostCommands = 400;

// A list in which command i writes the buffer i + 1.
struct Planned {
  void Add(int64_t bytes, const std::vector<BufferId>& reads) {
    Command& command = list.emplace_back();
    for (const BufferId id : reads) command.reads.push_back({id});
    command.writes.push_back({static_cast<BufferId>(buffers.size())});
    buffers.push_back({.bytes = bytes});
  }

  void Plan() {
    absl::flat_hash_set<BufferId> passing;
    for (BufferId id = 1; id < std::ssize(buffers); ++id) {
      if (!lasting.contains(id)) passing.insert(id);
    }
    PlanArena(list, buffers, kArena, passing, lasting);
  }

  bool Overlap(BufferId a, BufferId b) const {
    const auto ends_before = [&](BufferId first, BufferId second) {
      return buffers[first].inside.offset + buffers[first].bytes <=
             buffers[second].inside.offset;
    };
    return !ends_before(a, b) && !ends_before(b, a);
  }

  // Whether the two commands use the same memory, and one of them writes it.
  bool Conflict(int a, int b) const {
    bool conflict = false;
    list[a].ForEachUse([&](Place one, bool writes_one) {
      list[b].ForEachUse([&](Place other, bool writes_other) {
        conflict |=
            (writes_one || writes_other) && Overlap(one.buffer, other.buffer);
      });
    });
    return conflict;
  }

  CommandList list;
  std::vector<Buffer> buffers = {{}};
  absl::flat_hash_set<BufferId> lasting;
};

Planned RandomList(int seed) {
  std::mt19937 random(seed);
  const auto below = [&](int64_t end) {
    return static_cast<int>(random() % end);
  };
  Planned planned;
  const int count = 1 + below(seed % 10 == 0 ? kMostCommands : 40);
  for (int i = 0; i < count; ++i) {
    std::vector<BufferId> reads(i == 0 ? 0 : below(4));
    // Most commands read a recent result.
    for (BufferId& id : reads) id = i - below(1 + below(i));
    planned.Add(1 + below(int64_t{1} << below(26)), reads);
    // Some commands also update what they read.
    if (!reads.empty() && below(5) == 0)
      planned.list.back().writes.push_back({reads[0]});
    if (below(10) == 0) planned.lasting.insert(i + 1);
  }
  planned.Plan();
  return planned;
}

TEST(PlanArenaTest, EdgesOrderEveryPairOfCommandsThatShareMemory) {
  for (int seed = 0; seed < 100; ++seed) {
    const Planned planned = RandomList(seed);
    std::vector<std::bitset<kMostCommands>> ancestors(planned.list.size());
    for (int i = 0; i < std::ssize(planned.list); ++i) {
      for (const int earlier : planned.list[i].after) {
        ASSERT_LT(earlier, i) << "seed " << seed;
        (ancestors[i] |= ancestors[earlier]).set(earlier);
      }
      for (int earlier = 0; earlier < i; ++earlier) {
        ASSERT_TRUE(ancestors[i][earlier] || !planned.Conflict(earlier, i))
            << "seed " << seed << ", commands " << earlier << " and " << i;
      }
    }
  }
}

TEST(PlanArenaTest, NoBufferIsOverwrittenWhileItIsNeeded) {
  for (int seed = 0; seed < 100; ++seed) {
    const Planned planned = RandomList(seed);
    const int count = static_cast<int>(planned.list.size());
    std::vector<int> last_use(count + 1);
    for (int i = 0; i < count; ++i) {
      planned.list[i].ForEachUse([&](Place place, bool /*is_written*/) {
        last_use[place.buffer] = i;
      });
    }
    for (const BufferId id : planned.lasting) last_use[id] = count - 1;
    for (BufferId id = 1; id <= count; ++id) {
      const Buffer& buffer = planned.buffers[id];
      ASSERT_EQ(buffer.inside.offset % kBufferAlignment, 0);
      ASSERT_LE(buffer.inside.offset + buffer.bytes,
                planned.buffers[kArena].bytes);
      for (BufferId later = id + 1; later <= last_use[id] + 1; ++later)
        ASSERT_FALSE(planned.Overlap(id, later)) << "seed " << seed;
    }
  }
}

TEST(PlanArenaTest, AChainTakesTurnsInTwoBlocks) {
  Planned planned;
  planned.Add(1024, {});
  for (BufferId id = 1; id < 20; ++id) planned.Add(1024, {id});
  planned.Plan();
  EXPECT_EQ(planned.buffers[kArena].bytes, 2048);
}

TEST(PlanArenaTest, BranchesDoNotWaitForEachOther) {
  Planned planned;
  planned.Add(1024, {});
  planned.Add(1024, {1});
  planned.Add(1024, {});
  planned.Add(1024, {3});
  planned.Add(1024, {2, 4});
  planned.Plan();
  EXPECT_THAT(planned.list[2].after, IsEmpty());
  EXPECT_THAT(planned.list[3].after, ElementsAre(2));
  EXPECT_THAT(planned.list[4].after, ElementsAre(1, 3));
}

}  // namespace
}  // namespace stepscope
