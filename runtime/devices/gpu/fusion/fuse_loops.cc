#include "runtime/devices/gpu/fusion/fuse_loops.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "runtime/devices/gpu/fusion/launch_graph.h"
#include "runtime/devices/gpu/fusion/loop_draft.h"

namespace stepscope {
namespace {

using Kind = FusedLoop::Kind;

// A kernel's parameters may take 4 KiB, which is 512 pointers.
constexpr size_t kMostArguments = 480;
// A loop tries to merge with this many earlier readers of the same value.
constexpr size_t kMostSiblingsTried = 8;
// One merge can make another possible, as when a row's maximum joins its sum.
constexpr int kRounds = 3;

class Fuser {
 public:
  Fuser(const GpuProgram& program, std::vector<Group> fixed)
      : program_(program),
        roles_(ChooseRoles(program, fixed)),
        writers_(program.size(), -1) {
    std::vector<Group*> ending_at(program.size());
    for (Group& group : fixed) ending_at[group.members.back()] = &group;
    for (ValueId id = 0; id < program.size(); ++id) {
      if (ending_at[id] != nullptr) {
        Add({.fixed = std::move(*ending_at[id])});
      } else if (roles_[id] == Role::kRoot) {
        Add({.draft = LoopDraft::OfRoot(program, id, roles_)});
      }
    }
    MarkUpdates();
  }

  std::vector<Group> Run() && {
    // A row kernel keeps whole rows in registers, so it gets the first choice.
    for (const bool with_columns : {false, true}) {
      for (int round = 0; round < kRounds; ++round) {
        MergeProducers(with_columns);
        MergeSiblings(with_columns);
      }
    }
    FindStoredRoots();
    std::vector<int> first;
    std::vector<int> middle;
    std::vector<int> last;
    for (const int launch : graph_.InOrder()) {
      const std::optional<LoopDraft>& draft = launches_[launch].draft;
      const bool can_share =
          draft && draft->loop.kind == Kind::kMap && !draft->has_windows;
      if (can_share && graph_.successors(launch).empty()) {
        last.push_back(launch);
      } else {
        const bool is_first = can_share && graph_.predecessors(launch).empty();
        (is_first ? first : middle).push_back(launch);
      }
    }
    std::vector<Group> groups;
    ShareLaunches(first, groups);
    for (const int launch : middle) {
      groups.push_back(launches_[launch].draft
                           ? GroupOf({launch})
                           : std::move(launches_[launch].fixed));
    }
    ShareLaunches(last, groups);
    return groups;
  }

 private:
  struct Launch {
    // This is empty for a fixed group.
    std::optional<LoopDraft> draft;
    Group fixed;
    // Whether the loop serves only to update parameters. Such loops keep to
    // themselves, so that they can run last and write in place.
    bool updates = false;
  };

  static std::vector<ValueId> InputsOf(const Launch& launch) {
    if (!launch.draft) return launch.fixed.inputs;
    std::vector<ValueId> inputs;
    for (const auto& [id, access] : launch.draft->reads) {
      if (!launch.draft->members.contains(id)) inputs.push_back(id);
    }
    return inputs;
  }

  void Add(Launch launch) {
    absl::btree_set<int> predecessors;
    for (const ValueId id : InputsOf(launch)) {
      if (writers_[id] >= 0) predecessors.insert(writers_[id]);
    }
    const int number = graph_.Add(predecessors);
    for (const ValueId id :
         launch.draft ? launch.draft->roots : launch.fixed.outputs)
      writers_[id] = number;
    launches_.push_back(std::move(launch));
  }

  void MarkUpdates() {
    std::vector<bool> is_update(launches_.size());
    for (const ProgramOutput& output : program_.outputs) {
      const int writer = writers_[SkipReshape(program_, output.value)];
      if (writer >= 0 && output.updated_parameter >= 0)
        is_update[writer] = true;
    }
    for (int i = static_cast<int>(launches_.size()) - 1; i >= 0; --i) {
      Launch& launch = launches_[i];
      if (!launch.draft || launch.draft->loop.kind != Kind::kMap ||
          launch.draft->has_windows)
        continue;
      const absl::btree_set<int>& readers = graph_.successors(i);
      launch.updates =
          std::ranges::all_of(
              readers, [&](int reader) { return launches_[reader].updates; }) &&
          (is_update[i] || !readers.empty());
    }
  }

  void TryToMerge(int a, int b, bool with_columns) {
    a = graph_.Find(a);
    b = graph_.Find(b);
    Launch& kept = launches_[a];
    Launch& other = launches_[b];
    if (a == b || !kept.draft || !other.draft || kept.updates != other.updates)
      return;
    if (!with_columns && (kept.draft->loop.kind == Kind::kColumns ||
                          other.draft->loop.kind == Kind::kColumns))
      return;
    std::optional<LoopDraft> merged =
        LoopDraft::Merged(program_, *kept.draft, *other.draft);
    if (!merged || !graph_.TryToMerge(a, b)) return;
    kept.draft = std::move(merged);
    other.draft.reset();
  }

  void MergeProducers(bool with_columns) {
    for (const int launch : graph_.InOrder()) {
      if (!launches_[launch].draft) continue;
      std::vector<ValueId> inputs = InputsOf(launches_[launch]);
      // The latest producer is the least likely to have a launch in between.
      std::ranges::reverse(inputs);
      for (const ValueId id : inputs) {
        if (writers_[id] >= 0) TryToMerge(writers_[id], launch, with_columns);
      }
    }
  }

  void MergeSiblings(bool with_columns) {
    std::vector<std::vector<int>> readers(program_.size());
    for (const int launch : graph_.InOrder()) {
      if (!launches_[launch].draft) continue;
      const int64_t size = launches_[launch].draft->num_elements();
      for (const ValueId id : InputsOf(launches_[launch])) {
        if (program_[id].num_elements() != size) continue;
        std::vector<int>& earlier = readers[id];
        for (const int sibling : earlier)
          TryToMerge(sibling, launch, with_columns);
        if (earlier.size() == kMostSiblingsTried)
          earlier.erase(earlier.begin());
        earlier.push_back(launch);
      }
    }
  }

  void FindStoredRoots() {
    is_stored_.resize(program_.size());
    for (const ProgramOutput& output : program_.outputs)
      is_stored_[SkipReshape(program_, output.value)] = true;
    for (const int launch : graph_.InOrder()) {
      for (const ValueId id : InputsOf(launches_[launch]))
        is_stored_[id] = true;
    }
  }

  Group GroupOf(const std::vector<int>& launches) const {
    GeneratedGroup generated;
    std::vector<ValueId> members;
    std::vector<ValueId> outputs;
    for (const int launch : launches) {
      const LoopDraft& draft = launches_[launch].draft.value();
      FusedLoop& loop = generated.loops.emplace_back(draft.loop);
      loop.members.assign(draft.members.begin(), draft.members.end());
      for (const ValueId id : draft.members) {
        if (roles_[id] == Role::kRoot && is_stored_[id])
          loop.outputs.push_back(id);
      }
      members.insert(members.end(), loop.members.begin(), loop.members.end());
      outputs.insert(outputs.end(), loop.outputs.begin(), loop.outputs.end());
    }
    Group group = MakeGroup(program_, std::move(members), std::move(outputs));
    group.how = std::move(generated);
    return group;
  }

  // The launches are independent map loops.
  void ShareLaunches(const std::vector<int>& launches,
                     std::vector<Group>& groups) const {
    std::vector<int> shared;
    size_t arguments = 0;
    for (const int launch : launches) {
      const LoopDraft& draft = launches_[launch].draft.value();
      const size_t more = draft.reads.size() + draft.roots.size();
      if (!shared.empty() && arguments + more > kMostArguments) {
        groups.push_back(GroupOf(std::exchange(shared, {})));
        arguments = 0;
      }
      shared.push_back(launch);
      arguments += more;
    }
    if (!shared.empty()) groups.push_back(GroupOf(shared));
  }

  const GpuProgram& program_;
  const std::vector<Role> roles_;
  // For each value, the launch that first computed it, or -1.
  std::vector<int> writers_;
  std::vector<Launch> launches_;
  LaunchGraph graph_;
  std::vector<bool> is_stored_;
};

}  // namespace

std::vector<Group> FuseLoops(const GpuProgram& program,
                             std::vector<Group> fixed) {
  return Fuser(program, std::move(fixed)).Run();
}

}  // namespace stepscope
