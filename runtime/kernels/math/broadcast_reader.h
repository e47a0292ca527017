// Reads blocks of a tensor that is broadcast, for a fused kernel.

#ifndef STEPSCOPE_RUNTIME_KERNELS_MATH_BROADCAST_READER_H_
#define STEPSCOPE_RUNTIME_KERNELS_MATH_BROADCAST_READER_H_

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "runtime/core/shape.h"

namespace stepscope {

// Reads a tensor as if it had been broadcast to a larger shape.
template <typename Word>
class BroadcastReader {
 public:
  BroadcastReader(const Word* data, const Shape& own, const Shape& full)
      : data_(data) {
    int64_t stride = 1;
    for (int back = 1; back <= full.rank(); ++back) {
      const int64_t size = full[full.rank() - back];
      if (size == 1) continue;
      const bool varies = back <= own.rank() && own[own.rank() - back] != 1;
      if (!axes_.empty() && (axes_.back().stride != 0) == varies) {
        axes_.back().size *= size;
      } else {
        axes_.push_back({size, varies ? stride : 0});
      }
      if (varies) stride *= size;
    }
    period_ = full.num_elements() /
              (axes_.back().stride == 0 ? axes_.back().size : 1);
  }

  void Read(int64_t first, int64_t count, Word* to) const {
    Dims index(axes_.size());
    int64_t offset = 0;
    for (size_t axis = 0; axis < axes_.size(); first /= axes_[axis++].size) {
      index[axis] = first % axes_[axis].size;
      offset += index[axis] * axes_[axis].stride;
    }
    int64_t done = 0;
    for (const int64_t end = std::min(count, period_); done < end;) {
      const int64_t run = std::min(end - done, axes_[0].size - index[0]);
      if (axes_[0].stride == 0) {
        std::fill_n(to + done, run, data_[offset]);
      } else {
        std::copy_n(data_ + offset, run, to + done);
      }
      done += run;
      offset -= std::exchange(index[0], 0) * axes_[0].stride;
      for (size_t axis = 1; axis < axes_.size(); ++axis) {
        offset += axes_[axis].stride;
        if (++index[axis] < axes_[axis].size) break;
        offset -= std::exchange(index[axis], 0) * axes_[axis].stride;
      }
    }
    for (; done < count; done *= 2)
      std::copy_n(to, std::min(done, count - done), to + done);
  }

 private:
  struct Axis {
    int64_t size;
    // 0 where the tensor repeats.
    int64_t stride;
  };

  const Word* data_;
  // Innermost first. Neighbours that are alike are merged.
  absl::InlinedVector<Axis, 4> axes_;
  // After this many elements they all repeat.
  int64_t period_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_MATH_BROADCAST_READER_H_
