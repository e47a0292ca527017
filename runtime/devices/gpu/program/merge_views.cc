#include "runtime/devices/gpu/program/merge_views.h"

namespace stepscope {
namespace {

// A run of the inner view's axes that one stride walks.
struct Run {
  int64_t size;
  int64_t stride;
  // The distance between its neighbours among the inner view's own positions.
  int64_t place;
  // The least and the greatest coordinate that the outer view reaches.
  int64_t low = 0;
  int64_t high = 0;
};

// The innermost run comes first.
absl::InlinedVector<Run, 6> RunsOf(const Shape& shape, const Dims& strides) {
  absl::InlinedVector<Run, 6> runs;
  int64_t place = 1;
  for (int axis = shape.rank() - 1; axis >= 0; place *= shape[axis--]) {
    if (shape[axis] == 1) continue;
    if (!runs.empty() &&
        strides[axis] == runs.back().stride * runs.back().size) {
      runs.back().size *= shape[axis];
    } else {
      runs.push_back({shape[axis], strides[axis], place});
    }
  }
  return runs;
}

}  // namespace

// The offset and each stride of the outer view are written as coordinates along
// the runs. If no sum of those coordinates leaves its run, nothing carries over
// to the next run, and so the element's place is linear in them.
std::optional<gpu_op::View> MergeViews(const Shape& outer_shape,
                                       const gpu_op::View& outer,
                                       const Shape& inner_shape,
                                       const gpu_op::View& inner) {
  absl::InlinedVector<Run, 6> runs = RunsOf(inner_shape, inner.strides);
  gpu_op::View merged = {inner.offset, Dims(outer_shape.rank(), 0)};
  for (Run& run : runs) {
    run.low = run.high = outer.offset / run.place % run.size;
    merged.offset += run.low * run.stride;
  }
  for (int axis = 0; axis < outer_shape.rank(); ++axis) {
    if (outer_shape[axis] == 1) continue;
    const int64_t stride = outer.strides[axis];
    for (Run& run : runs) {
      const int64_t step = stride / run.place % run.size;
      (step < 0 ? run.low : run.high) += step * (outer_shape[axis] - 1);
      if (run.low < 0 || run.high >= run.size) return std::nullopt;
      merged.strides[axis] += step * run.stride;
    }
  }
  return merged;
}

}  // namespace stepscope
