#include "runtime/devices/gpu/commands/plan_arena.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "absl/container/flat_hash_map.h"

namespace stepscope {
namespace {

// Commands are dealt into this many lanes, each of which runs in order. That
// bounds both the branches that overlap and the edges of a command.
constexpr int kLanes = 8;

// The arena may outgrow the live bytes by a quarter, or by this if it is more,
// before commands are made to wait for memory.
constexpr int64_t kLeastSlackBytes = int64_t{16} << 20;

// A set of commands that holds all that its members wait for. It is given by
// its last member in each lane.
struct Clock {
  Clock() { last.fill(-1); }

  void Join(const Clock& other) {
    for (int lane = 0; lane < kLanes; ++lane)
      last[lane] = std::max(last[lane], other.last[lane]);
  }

  bool Includes(const Clock& other) const {
    for (int lane = 0; lane < kLanes; ++lane) {
      if (last[lane] < other.last[lane]) return false;
    }
    return true;
  }

  std::array<int, kLanes> last;
};

// The free parts of an arena, each with the commands that used it.
class FreeBlocks {
 public:
  explicit FreeBlocks(int64_t budget) : budget_(budget) {}

  int64_t end() const { return end_; }

  // Returns an offset, and adds the memory's earlier users to `clock`.
  int64_t Take(int64_t bytes, Clock& clock) {
    int64_t offset = BestFit(bytes, &clock);
    if (offset + bytes > std::max(end_, budget_))
      offset = BestFit(bytes, nullptr);
    const int64_t end = offset + bytes;
    for (auto block = blocks_.lower_bound(offset);
         block != blocks_.end() && block->first < end;) {
      clock.Join(block->second.users);
      if (block->second.end > end) blocks_.emplace(end, block->second);
      block = blocks_.erase(block);
    }
    end_ = std::max(end_, end);
    return offset;
  }

  void GiveBack(int64_t offset, int64_t bytes, const Clock& users) {
    blocks_.emplace(offset, Block{offset + bytes, users});
    if (blocks_.size() > merge_above_) MergeNeighbours();
  }

 private:
  struct Block {
    int64_t end;
    Clock users;
  };

  // Finds the shortest run of blocks that is long enough, or else the run at
  // the arena's end. With a clock, it takes only blocks whose users are in it.
  int64_t BestFit(int64_t bytes, const Clock* clock) const {
    std::optional<int64_t> best;
    int64_t best_bytes = 0;
    int64_t begin = end_;
    int64_t end = end_;
    const auto close_run = [&] {
      if (end - begin < bytes || (best && best_bytes <= end - begin)) return;
      best = begin;
      best_bytes = end - begin;
    };
    for (const auto& [offset, block] : blocks_) {
      if (clock != nullptr && !clock->Includes(block.users)) continue;
      if (offset != end) {
        close_run();
        begin = offset;
      }
      end = block.end;
    }
    close_run();
    return best.value_or(end == end_ ? begin : end_);
  }

  // Merged blocks wait for each other's users, but keep the search short.
  void MergeNeighbours() {
    for (auto block = blocks_.begin(); block != blocks_.end(); ++block) {
      for (auto next = std::next(block);
           next != blocks_.end() && next->first == block->second.end;
           next = blocks_.erase(next)) {
        block->second.end = next->second.end;
        block->second.users.Join(next->second.users);
      }
    }
    merge_above_ = blocks_.size() + kSpareBlocks;
  }

  static constexpr size_t kSpareBlocks = 256;

  const int64_t budget_;
  int64_t end_ = 0;
  std::map<int64_t, Block> blocks_;
  size_t merge_above_ = kSpareBlocks;
};

// Deals commands into lanes, and finds the fewest edges that order them.
class Lanes {
 public:
  // Prefers a lane whose last command must come first anyway, then an empty
  // lane, and then the lane that has been idle longest.
  int Choose(const Clock& needed) const {
    int best = -1;
    for (int lane = 0; lane < kLanes; ++lane) {
      const int tail = tails_.last[lane];
      if (tail >= 0 && needed.last[lane] == tail &&
          (best < 0 || tail > tails_.last[best]))
        best = lane;
    }
    if (best >= 0) return best;
    return static_cast<int>(std::ranges::min_element(tails_.last) -
                            tails_.last.begin());
  }

  void JoinTail(int lane, Clock& clock) const {
    if (tails_.last[lane] >= 0) clock.Join(clocks_[tails_.last[lane]]);
  }

  // Adds the next command, which `clock` then includes, and returns its edges.
  std::vector<int> Append(int lane, Clock& clock) {
    std::vector<int> after;
    for (int own = 0; own < kLanes; ++own) {
      const int command = clock.last[own];
      const auto implies = [&](int other) {
        return other > command && clocks_[other].last[own] == command;
      };
      if (command >= 0 && std::ranges::none_of(clock.last, implies))
        after.push_back(command);
    }
    clock.last[lane] = tails_.last[lane] = static_cast<int>(clocks_.size());
    clocks_.push_back(clock);
    return after;
  }

 private:
  Clock tails_;
  std::vector<Clock> clocks_;
};

// For each command, the buffers that it is the first and the last to use.
struct Lifetimes {
  std::vector<std::vector<BufferId>> born;
  std::vector<std::vector<BufferId>> dying;
};

Lifetimes FindLifetimes(const CommandList& list,
                        absl::flat_hash_set<BufferId> passing,
                        absl::flat_hash_set<BufferId> unborn) {
  unborn.insert(passing.begin(), passing.end());
  Lifetimes lifetimes;
  lifetimes.born.resize(list.size());
  lifetimes.dying.resize(list.size());
  for (size_t i = 0; i < list.size(); ++i) {
    list[i].ForEachUse([&](Place place, bool /*is_written*/) {
      if (unborn.erase(place.buffer) > 0)
        lifetimes.born[i].push_back(place.buffer);
    });
    const size_t back = list.size() - 1 - i;
    list[back].ForEachUse([&](Place place, bool /*is_written*/) {
      if (passing.erase(place.buffer) > 0)
        lifetimes.dying[back].push_back(place.buffer);
    });
  }
  return lifetimes;
}

int64_t PeakBytes(const Lifetimes& lifetimes,
                  absl::Span<const Buffer> buffers) {
  int64_t live = 0;
  int64_t peak = 0;
  for (size_t i = 0; i < lifetimes.born.size(); ++i) {
    for (const BufferId id : lifetimes.born[i])
      live += AlignedSize(buffers[id].bytes);
    peak = std::max(peak, live);
    for (const BufferId id : lifetimes.dying[i])
      live -= AlignedSize(buffers[id].bytes);
  }
  return peak;
}

}  // namespace

void PlanArena(CommandList& list, std::vector<Buffer>& buffers, BufferId arena,
               const absl::flat_hash_set<BufferId>& passing,
               const absl::flat_hash_set<BufferId>& lasting) {
  const Lifetimes lifetimes = FindLifetimes(list, passing, lasting);
  const int64_t peak = PeakBytes(lifetimes, buffers);
  FreeBlocks free(peak + std::max(peak / 4, kLeastSlackBytes));
  struct Uses {
    Clock writers;
    Clock all;
  };
  absl::flat_hash_map<BufferId, Uses> uses;
  Lanes lanes;
  for (size_t i = 0; i < list.size(); ++i) {
    Command& command = list[i];
    Clock clock;
    command.ForEachUse([&](Place place, bool is_written) {
      const Uses& earlier = uses[place.buffer];
      clock.Join(is_written ? earlier.all : earlier.writers);
    });
    const int lane = lanes.Choose(clock);
    lanes.JoinTail(lane, clock);
    for (const BufferId id : lifetimes.born[i])
      buffers[id].inside = {arena,
                            free.Take(AlignedSize(buffers[id].bytes), clock)};
    command.after = lanes.Append(lane, clock);
    command.ForEachUse([&](Place place, bool is_written) {
      Uses& own = uses[place.buffer];
      own.all.Join(clock);
      if (is_written) own.writers = clock;
    });
    for (const BufferId id : lifetimes.dying[i])
      free.GiveBack(buffers[id].inside.offset, AlignedSize(buffers[id].bytes),
                    uses[id].all);
  }
  buffers[arena].bytes = free.end();
}

}  // namespace stepscope
