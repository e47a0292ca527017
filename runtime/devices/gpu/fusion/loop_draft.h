// A FusedLoop while it is being formed. It starts as one root with the values
// that are inlined into it, and grows by merging with other drafts.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_LOOP_DRAFT_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_LOOP_DRAFT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "runtime/devices/gpu/fusion/roots.h"

namespace stepscope {

struct LoopDraft {
  // Which element of a value a loop reads, from the narrowest to the widest.
  enum class Access {
    // Element i of the reader takes element i.
    kSamePosition,
    // Element i of the reader takes element i / n, as a row takes its mean.
    kOwnRow,
    kAnywhere,
  };

  static LoopDraft OfRoot(const GpuProgram& program, ValueId root,
                          absl::Span<const Role> roles);

  // Returns the one loop that computes both, if FusedLoop's rules allow it. The
  // caller checks that no other launch must come between the two.
  static std::optional<LoopDraft> Merged(const GpuProgram& program,
                                         const LoopDraft& a,
                                         const LoopDraft& b);

  int64_t num_elements() const { return loop.outer * loop.length * loop.inner; }

  // Its members and outputs are not filled in.
  FusedLoop loop;
  std::vector<ValueId> roots;
  absl::btree_set<ValueId> members;
  // The roots and loaded values that members read, including the draft's own.
  absl::btree_map<ValueId, Access> reads;
  bool has_windows = false;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_FUSION_LOOP_DRAFT_H_
