// Prints the frame of a kernel that reduces [outer, length, inner] along its
// middle axis. The caller says what the terms are, and what becomes of the
// results.
//
// A block takes a tile of neighbouring columns. Long columns are split among
// several blocks, which leave their parts in scratch memory. The last of them
// to finish joins the parts in a fixed order, so that one launch is enough and
// the results do not depend on timing.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_COLUMN_WALK_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_COLUMN_WALK_H_

#include <functional>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/devices/gpu/codegen/kernel_body.h"
#include "runtime/devices/gpu/codegen/reduction.h"

namespace stepscope {

// Elements of one thread, in one or a few neighbouring rows.
struct ColumnChunk {
  // Positions in [outer, length, inner]. Position i is in the thread's column
  // i modulo its number of columns.
  std::vector<Index> positions;
  // Unless this holds, the elements must be neither joined nor written.
  Condition is_own;
};

struct ColumnWalk {
  int64_t outer = 1;
  int64_t length = 1;
  int64_t inner = 1;
  // The most columns of a thread, and the most chunks that it takes at a time.
  int width = 4;
  int batch = 4;
  // Each column has one result for each of these.
  std::vector<Reduction> reductions;
  // Joins the chunks' terms to accumulators[reduction][column].
  std::function<void(absl::Span<const ColumnChunk> chunks,
                     absl::Span<const Elements> accumulators)>
      accumulate;
  // Gets the results of one position in [outer, inner], in one thread.
  std::function<void(const Index& column, const Elements& results)> finish;
};

// `code` is the writer that the walk's functions print to. It is used up.
absl::StatusOr<KernelBody> PrintColumnWalk(std::string_view name,
                                           const ColumnWalk& walk,
                                           CodeWriter& code);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_COLUMN_WALK_H_
