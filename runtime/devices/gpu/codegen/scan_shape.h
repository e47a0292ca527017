// Says whether a Scan can run as one kernel, and how its work is divided. One
// block runs all iterations for one example, whose state stays in shared
// memory.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_SCAN_SHAPE_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_SCAN_SHAPE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "runtime/devices/gpu/program/program.h"

namespace stepscope {

// One of the body's matmuls, which multiplies an example's row by weights. Each
// thread sums a tile of the weights: one part of their rows, in one group of
// columns.
struct ScanMatMul {
  // A thread loads this many neighbours at once, so a tile's sides are
  // multiples of it.
  static constexpr int64_t kQuad = 4;

  // The tiles may reach beyond the weights.
  int64_t padded_depth() const { return parts * tile_rows; }
  int64_t padded_columns() const { return groups * tile_columns; }

  ValueId id = kNoValue;
  int64_t parts = 1;
  int64_t groups = 1;
  int64_t tile_rows = 0;
  int64_t tile_columns = 0;
  // A tile's first rows stay in registers for the whole loop.
  int64_t kept_rows = 0;
};

struct ScanShape {
  // The first axis of every carried value and of every output of the body.
  int64_t examples = 0;
  int threads = 0;
  // In the body's order.
  std::vector<ScanMatMul> matmuls;
  // The indices of the sequences that are loaded one iteration ahead, so that
  // no iteration waits for the GPU's memory.
  std::vector<int> prefetched;
};

// Returns nothing if an example's state depends on another example's, if the
// body does more than element-wise work and matmuls, or if it is too large.
std::optional<ScanShape> ShapeOfScan(const gpu_op::Scan& scan);

// `scan` may be any value.
bool CanGenerateScan(const GpuProgram& program, ValueId scan);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_SCAN_SHAPE_H_
