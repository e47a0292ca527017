#include "runtime/devices/gpu/commands/elide_copies.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/container/flat_hash_map.h"

namespace stepscope {
namespace {

bool Names(absl::Span<const Place> places, BufferId buffer) {
  return std::ranges::count(places, buffer, &Place::buffer) > 0;
}

// Commands keep their indices in the list while their order changes.
class CopyElider {
 public:
  CopyElider(CommandList& list, std::vector<Buffer>& buffers)
      : list_(list),
        buffers_(buffers),
        order_(list.size()),
        position_(list.size()),
        is_elided_(list.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    position_ = order_;
    for (const int index : order_) {
      list[index].ForEachUse([&](Place place, bool /*is_written*/) {
        std::vector<int>& users = users_[place.buffer];
        if (users.empty() || users.back() != index) users.push_back(index);
      });
    }
  }

  void TryToElide(int copy, const absl::flat_hash_set<BufferId>& movable) {
    const Command& command = list_[copy];
    const BufferId source = command.reads[0].buffer;
    const BufferId target = command.writes[0].buffer;
    if (buffers_[source].bytes != command.copied_bytes ||
        buffers_[target].bytes != command.copied_bytes)
      return;
    if (source != target) {
      if (!movable.contains(source) || !MakeRoom(copy, source, target)) return;
      Merge(source, target);
    }
    is_elided_[copy] = true;
    std::erase(users_[target], copy);
  }

  CommandList Finish() {
    CommandList kept;
    for (const int index : order_) {
      if (!is_elided_[index]) kept.push_back(std::move(list_[index]));
    }
    return kept;
  }

 private:
  std::vector<int> UsersInOrder(BufferId buffer) {
    std::vector<int> users = users_[buffer];
    std::ranges::sort(users, {}, [&](int user) { return position_[user]; });
    return users;
  }

  // Orders the commands so that the two buffers can be one. The target's old
  // contents must be dead before the source is written, and the source must be
  // dead before the target is written again.
  bool MakeRoom(int copy, BufferId source, BufferId target) {
    const std::vector<int> sources = UsersInOrder(source);
    std::vector<int> targets = UsersInOrder(target);
    const auto later_sources = std::ranges::find(sources, copy) + 1;
    const auto copy_in_targets = std::ranges::find(targets, copy);
    if (sources[0] == copy ||
        std::any_of(later_sources, sources.end(), [&](int user) {
          return Names(list_[user].writes, source);
        }))
      return false;
    std::vector<int> old_users(targets.begin(), copy_in_targets);
    if (std::erase(old_users, sources[0]) > 0 &&
        !WritesInPlace(list_[sources[0]], target, source))
      return false;
    const auto next_writer = std::find_if(
        copy_in_targets + 1, targets.end(),
        [&](int user) { return Names(list_[user].writes, target); });
    return Postpone(sources[0], old_users) &&
           (next_writer == targets.end() ||
            Postpone(*next_writer, {later_sources, sources.end()}));
  }

  static bool WritesInPlace(const Command& command, BufferId read,
                            BufferId written) {
    if (command.allows_in_place == nullptr || Names(command.writes, read))
      return false;
    const auto write = std::ranges::find(command.writes, Place{written});
    if (write == command.writes.end()) return false;
    for (int i = 0; i < std::ssize(command.reads); ++i) {
      if (command.reads[i].buffer == read &&
          (command.reads[i].offset != 0 ||
           !command.allows_in_place(
               i, static_cast<int>(write - command.writes.begin()))))
        return false;
    }
    return true;
  }

  // Moves the writer, and all that must follow it, behind the commands in
  // `earlier`. It fails if one of those must itself follow the writer.
  bool Postpone(int writer, const std::vector<int>& earlier) {
    const int first = position_[writer];
    int last = -1;
    for (const int index : earlier) last = std::max(last, position_[index]);
    if (last < first) return true;
    absl::flat_hash_set<int> moved;
    // Says whether a moved command writes the buffer, or only reads it.
    absl::flat_hash_map<BufferId, bool> used;
    for (int at = first; at <= last; ++at) {
      const int index = order_[at];
      if (is_elided_[index]) continue;
      bool follows = index == writer;
      list_[index].ForEachUse([&](Place place, bool is_written) {
        const auto use = used.find(place.buffer);
        follows |= use != used.end() && (is_written || use->second);
      });
      if (!follows) continue;
      moved.insert(index);
      list_[index].ForEachUse([&](Place place, bool is_written) {
        used[place.buffer] |= is_written;
      });
    }
    if (std::ranges::any_of(earlier,
                            [&](int index) { return moved.contains(index); }))
      return false;
    std::stable_partition(order_.begin() + first, order_.begin() + last + 1,
                          [&](int index) { return !moved.contains(index); });
    for (int at = first; at <= last; ++at) position_[order_[at]] = at;
    return true;
  }

  void Merge(BufferId source, BufferId target) {
    buffers_[source].inside = {target};
    for (const int user : std::exchange(users_[source], {})) {
      Command& command = list_[user];
      if (!Names(command.reads, target) && !Names(command.writes, target))
        users_[target].push_back(user);
      for (auto* places : {&command.reads, &command.writes}) {
        for (Place& place : *places) {
          if (place.buffer == source) place.buffer = target;
        }
      }
    }
  }

  CommandList& list_;
  std::vector<Buffer>& buffers_;
  // The commands in their present order, and each one's position in that.
  std::vector<int> order_;
  std::vector<int> position_;
  std::vector<bool> is_elided_;
  absl::flat_hash_map<BufferId, std::vector<int>> users_;
};

}  // namespace

void ElideCopies(CommandList& list, std::vector<Buffer>& buffers,
                 const absl::flat_hash_set<BufferId>& movable) {
  CopyElider elider(list, buffers);
  // From the back, a chain of copies moves each buffer only once.
  for (int index = static_cast<int>(list.size()) - 1; index >= 0; --index) {
    if (list[index].kind == Command::Kind::kCopy)
      elider.TryToElide(index, movable);
  }
  list = elider.Finish();
}

}  // namespace stepscope
