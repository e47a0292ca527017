// Splits element-wise work whose parameters change along one axis.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_CHANNEL_RUNS_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_CHANNEL_RUNS_H_

#include <algorithm>
#include <cstdint>

#include "runtime/kernels/math/axis_view.h"

namespace stepscope {

// The whole tensor as a single channel.
inline AxisView OneChannel(const Shape& shape) {
  return {.inner = shape.num_elements()};
}

// Covers the elements with calls of `visit(channel, begin, end)`. The view's
// axis is that of the channels.
template <typename Visit>
void ForEachChannelRun(IntraOpPool& pool, const AxisView& view,
                       double cycles_each, const Visit& visit) {
  const int64_t count = view.outer * view.length * view.inner;
  if (count == 0) return;
  pool.ParallelFor(count, cycles_each, [&](int64_t begin, int64_t end) {
    int64_t channel = begin / view.inner % view.length;
    int64_t run_end = (begin / view.inner + 1) * view.inner;
    for (; begin < end; begin = run_end, run_end += view.inner) {
      visit(channel, begin, std::min(run_end, end));
      if (++channel == view.length) channel = 0;
    }
  });
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_CHANNEL_RUNS_H_
