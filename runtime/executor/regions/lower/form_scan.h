// Makes one gpu_op::Scan of a loop whose iterations all do the same steps.
// Whatever does not depend on the carried values moves before the loop, so the
// input matmuls of a recurrent layer become one matmul over the sequence.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_FORM_SCAN_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_FORM_SCAN_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/devices/gpu/program/builder.h"

namespace stepscope {

struct Recurrence {
  // Where one parameter of the iteration comes from.
  struct Source {
    enum class Kind { kCarried, kSequence, kInvariant };

    Kind kind = Kind::kInvariant;
    // A value of the outer program: the first of the carried values, the
    // sequence with its extra axis, or the invariant.
    ValueId value = kNoValue;
    // A carried value is a run of this output of the iteration before.
    int output = 0;
    int64_t offset = 0;
  };

  // Which iterations' values of one output are read after the loop.
  enum class Need { kNone, kLast, kAll };

  const GpuProgram& iteration;
  int64_t steps = 0;
  std::vector<Source> sources;
  std::vector<Need> needs;
  // The loop's node; see GpuValue::node.
  const void* node = nullptr;
  // A Scan that no kernel can be generated for runs on the simple kernels, so
  // it is only for a loop that is too long to be unrolled and fused.
  bool may_unroll = true;
};

// Returns a value for each output that is needed. It has the elements of all
// iterations, one after another, or just those of the last if no more are
// needed. Returns nothing if the loop is better unrolled.
std::optional<std::vector<ValueId>> FormScan(const Recurrence& loop,
                                             ProgramBuilder& builder);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_FORM_SCAN_H_
