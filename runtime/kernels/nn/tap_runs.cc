#include "runtime/kernels/nn/tap_runs.h"

#include <algorithm>

namespace stepscope {
namespace {

// The runs of one row of the window on one row of the input. `start` holds the
// first pixel of both rows, and the first tap.
void VisitRow(const Geometry& geometry, const TapRun& start, VisitRun visit) {
  const Sweep& sweep = geometry.sweep;
  const int64_t step = start.step;
  for (int64_t tap = 0; tap < sweep.window[2]; ++tap) {
    // Output column c reads input column c * step + offset.
    const int64_t offset = tap * sweep.dilation[2] - sweep.pad_before[2];
    const int64_t first = std::max<int64_t>(0, (step - 1 - offset) / step);
    const int64_t end =
        std::min(geometry.output.size[2],
                 (geometry.input.size[2] - offset + step - 1) / step);
    if (first >= end) continue;
    visit({start.input + first * step + offset, start.output + first,
           end - first, step, start.tap + tap});
  }
}

}  // namespace

void ForEachRun(const Geometry& geometry, int64_t first_row, int64_t end_row,
                VisitRun visit) {
  const ImageDims& in = geometry.input;
  const ImageDims& out = geometry.output;
  const Sweep& sweep = geometry.sweep;
  const auto source = [&](int axis, int64_t position, int64_t tap) {
    return position * sweep.stride[axis] + tap * sweep.dilation[axis] -
           sweep.pad_before[axis];
  };
  for (int64_t row = first_row; row < end_row; ++row) {
    const int64_t image = row / out.rows();
    for (int64_t tap_z = 0; tap_z < sweep.window[0]; ++tap_z) {
      const int64_t z = source(0, row % out.rows() / out.size[1], tap_z);
      if (z < 0 || z >= in.size[0]) continue;
      for (int64_t tap_y = 0; tap_y < sweep.window[1]; ++tap_y) {
        const int64_t y = source(1, row % out.size[1], tap_y);
        if (y < 0 || y >= in.size[1]) continue;
        VisitRow(
            geometry,
            {.input = (image * in.rows() + z * in.size[1] + y) * in.size[2],
             .output = row * out.size[2],
             .step = sweep.stride[2],
             .tap = (tap_z * sweep.window[1] + tap_y) * sweep.window[2]},
            visit);
      }
    }
  }
}

void ForEachRun(const Geometry& geometry, Writes writes, IntraOpPool& pool,
                int64_t cycles_each, VisitRun visit) {
  const ImageDims& out = geometry.output;
  // The windows of different rows overlap, but those of different images don't.
  const int64_t rows = writes == Writes::kInput ? out.rows() : 1;
  pool.ParallelFor(out.batch * out.rows() / rows,
                   static_cast<double>(rows * out.size[2]) *
                       geometry.sweep.taps() * cycles_each,
                   [&](int64_t begin, int64_t end) {
                     ForEachRun(geometry, begin * rows, end * rows, visit);
                   });
}

}  // namespace stepscope
