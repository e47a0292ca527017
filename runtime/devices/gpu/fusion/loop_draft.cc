#include "runtime/devices/gpu/fusion/loop_draft.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace stepscope {
namespace {

using Access = LoopDraft::Access;
using Kind = FusedLoop::Kind;

// Beyond these, a kernel takes long to compile and runs out of registers.
constexpr size_t kMostMembers = 400;
constexpr size_t kMostReads = 64;
constexpr int kMostReductions = 8;

// One block reduces a row, so a few long rows would leave most of a GPU idle.
constexpr int64_t kFewRows = 128;
constexpr int64_t kLongRow = 16'384;

Access AccessOf(const GpuProgram& program, const GpuValue& reader) {
  if (reader.Is<gpu_op::Map, gpu_op::Convert, gpu_op::RoundToTf32,
                gpu_op::Store>())
    return Access::kSamePosition;
  const auto* view = reader.As<gpu_op::View>();
  if (view == nullptr) return Access::kAnywhere;
  StridedValue rows = {.shape = reader.shape, .strides = view->strides};
  for (int axis = rows.shape.rank() - 1; axis >= 0 && rows.strides[axis] == 0;
       --axis)
    rows.shape[axis] = 1;
  if (!rows.IsContiguous() ||
      rows.shape.num_elements() != program[reader.operands[0]].num_elements())
    return Access::kAnywhere;
  return rows.shape == reader.shape ? Access::kSamePosition : Access::kOwnRow;
}

FusedLoop LoopOf(const GpuValue& root) {
  if (const auto* reduce = root.As<gpu_op::Reduce>()) {
    const bool has_rows = reduce->inner == 1 && (reduce->outer >= kFewRows ||
                                                 reduce->length <= kLongRow);
    return {has_rows ? Kind::kRows : Kind::kColumns, reduce->outer,
            reduce->length, reduce->inner};
  }
  const auto* convolution = root.As<gpu_op::Convolution>();
  const bool is_filter_gradient =
      convolution != nullptr &&
      convolution->result == gpu_op::Convolution::Result::kW;
  return {is_filter_gradient ? Kind::kDepthwiseFilterGradient : Kind::kMap,
          root.num_elements()};
}

// Whether the loop of `host` can also walk the elements of `guest`.
bool Fits(const LoopDraft& guest, const LoopDraft& host) {
  const FusedLoop& loop = host.loop;
  if (loop.kind == Kind::kDepthwiseFilterGradient) return false;
  if (guest.loop.kind != Kind::kMap)
    return std::tie(guest.loop.kind, guest.loop.outer, guest.loop.length,
                    guest.loop.inner) ==
           std::tie(loop.kind, loop.outer, loop.length, loop.inner);
  // A thread of a windowed loop takes a tile of pixels, which a reduction's
  // threads cannot do.
  if (guest.has_windows && (loop.kind != Kind::kMap || host.has_windows))
    return false;
  return guest.num_elements() == host.num_elements() ||
         guest.num_elements() == loop.outer * loop.inner;
}

// Whether each thread of the loop has the elements of `producer`'s roots that
// `reader` takes.
bool CanPassInRegisters(const LoopDraft& producer, const LoopDraft& reader,
                        Kind kind) {
  const Access widest =
      kind == Kind::kRows ? Access::kOwnRow : Access::kSamePosition;
  return std::ranges::all_of(producer.roots, [&](ValueId root) {
    const auto read = reader.reads.find(root);
    return read == reader.reads.end() || read->second <= widest;
  });
}

void Widen(absl::btree_map<ValueId, Access>& accesses, ValueId id,
           Access access) {
  Access& known = accesses.try_emplace(id, access).first->second;
  known = std::max(known, access);
}

}  // namespace

LoopDraft LoopDraft::OfRoot(const GpuProgram& program, ValueId root,
                            absl::Span<const Role> roles) {
  LoopDraft draft = {.loop = LoopOf(program[root]),
                     .roots = {root},
                     .has_windows = IsWindowed(program[root])};
  // Taking the last value first, each is seen after all of its readers.
  absl::btree_map<ValueId, Access> waiting = {{root, Access::kSamePosition}};
  while (!waiting.empty()) {
    const auto [id, access] = *waiting.rbegin();
    waiting.erase(id);
    draft.members.insert(id);
    const GpuValue& member = program[id];
    const Access onward = member.Is<gpu_op::Reduce>()
                              ? Access::kSamePosition
                              : std::max(access, AccessOf(program, member));
    for (const ValueId operand : member.operands)
      Widen(roles[operand] == Role::kInlined ? waiting : draft.reads, operand,
            onward);
  }
  return draft;
}

std::optional<LoopDraft> LoopDraft::Merged(const GpuProgram& program,
                                           const LoopDraft& a,
                                           const LoopDraft& b) {
  const bool a_hosts = a.loop.kind != Kind::kMap;
  const LoopDraft& host = a_hosts ? a : b;
  const LoopDraft& guest = a_hosts ? b : a;
  if (!Fits(guest, host) || !CanPassInRegisters(a, b, host.loop.kind) ||
      !CanPassInRegisters(b, a, host.loop.kind))
    return std::nullopt;
  LoopDraft merged = host;
  merged.has_windows |= guest.has_windows;
  merged.roots.insert(merged.roots.end(), guest.roots.begin(),
                      guest.roots.end());
  merged.members.insert(guest.members.begin(), guest.members.end());
  for (const auto& [id, access] : guest.reads) Widen(merged.reads, id, access);
  const auto reductions = std::ranges::count_if(merged.roots, [&](ValueId id) {
    return program[id].Is<gpu_op::Reduce>();
  });
  if (merged.members.size() > kMostMembers ||
      merged.reads.size() > kMostReads || merged.roots.size() > kMostReads ||
      reductions > kMostReductions)
    return std::nullopt;
  return merged;
}

}  // namespace stepscope
