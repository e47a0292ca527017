// Jobs that move elements.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_LAYOUT_JOBS_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_LAYOUT_JOBS_H_

#include <array>

#include "runtime/devices/work/device_array.h"

namespace stepscope {

// Moves units of 1, 2, 4, 8 or 16 bytes, to which both addresses are aligned.
struct UnitMover {
  struct alignas(16) Wide {
    uint64_t low;
    uint64_t high;
  };

  // A negative `from` writes zeros.
  STEPSCOPE_PORTABLE void Move(int64_t from, int64_t to) const {
    switch (unit_bytes) {
      case 1:
        return MoveAs<uint8_t>(from, to);
      case 2:
        return MoveAs<uint16_t>(from, to);
      case 4:
        return MoveAs<uint32_t>(from, to);
      case 8:
        return MoveAs<uint64_t>(from, to);
      default:
        return MoveAs<Wide>(from, to);
    }
  }

  template <typename Unit>
  STEPSCOPE_PORTABLE void MoveAs(int64_t from, int64_t to) const {
    Resolve<Unit>(target)[to] = from < 0 ? Unit() : Resolve<Unit>(source)[from];
  }

  const void* source = nullptr;
  const void* target = nullptr;
  int unit_bytes = 1;
};

// A strided copy; without a source, a fill with zeros. It counts in units.
struct CopyJob {
  static constexpr const char* kName = "copy";

  struct Axis {
    int64_t size;
    int64_t from_stride;
    int64_t to_stride;
  };

  STEPSCOPE_PORTABLE void operator()(int64_t index) const {
    int64_t from = from_first;
    int64_t to = to_first;
    for (int axis = rank - 1; axis >= 0; --axis) {
      const int64_t outer = axis > 0 ? index / axes[axis].size : 0;
      const int64_t position = index - outer * axes[axis].size;
      from += position * axes[axis].from_stride;
      to += position * axes[axis].to_stride;
      index = outer;
    }
    mover.Move(mover.source != nullptr ? from : -1, to);
  }

  int64_t count = 0;
  UnitMover mover;
  int64_t from_first = 0;
  int64_t to_first = 0;
  int rank = 0;
  std::array<Axis, kMaxJobAxes> axes = {};
};

// Tuples of `depth` indices, each of which picks a row.
struct RowPicker {
  // -1 if an index is out of range.
  STEPSCOPE_PORTABLE int64_t Row(int64_t tuple) const {
    int64_t row = 0;
    for (int axis = 0; axis < depth; ++axis) {
      const auto index = indices.Load<int64_t>(tuple * depth + axis);
      if (index < 0 || index >= sizes[axis]) return -1;
      row = row * sizes[axis] + index;
    }
    return row;
  }

  DeviceArray indices;
  int depth = 1;
  std::array<int64_t, kMaxJobAxes> sizes = {};
};

// target[b, o, t, :] = source[b, o, row of tuple [b, t], :], or zeros.
struct GatherJob {
  static constexpr const char* kName = "gather";

  STEPSCOPE_PORTABLE void operator()(int64_t index) const {
    const int64_t line = index / width;
    const int64_t matrix = line / tuples;
    const int64_t row = picker.Row(matrix / outer * tuples + line % tuples);
    mover.Move(row < 0 ? -1 : (matrix * rows + row) * width + index % width,
               index);
  }

  int64_t count = 0;
  UnitMover mover;
  RowPicker picker;
  int64_t outer = 1;
  int64_t rows = 0;
  int64_t tuples = 0;
  int64_t width = 1;
};

// target[row of tuple t, :] gets updates[t, :], in float32. Tuples that are out
// of range are skipped, and repeated ones are applied in any order.
struct ScatterJob {
  static constexpr const char* kName = "scatter";

  enum class Mode { kUpdate, kAdd, kSubtract };

  STEPSCOPE_PORTABLE void operator()(int64_t index) const {
    const int64_t row = picker.Row(index / width);
    if (row < 0) return;
    float* element = Resolve<float>(target) + row * width + index % width;
    const float update = updates.Load(index * update_stride);
    if (mode == Mode::kUpdate) {
      *element = update;
      return;
    }
#ifdef __CUDA_ARCH__
    atomicAdd(element, mode == Mode::kAdd ? update : -update);
#else
    *element += mode == Mode::kAdd ? update : -update;
#endif
  }

  int64_t count = 0;
  Mode mode = Mode::kAdd;
  RowPicker picker;
  int64_t width = 1;
  DeviceArray updates;
  // 0 for a scalar.
  int64_t update_stride = 1;
  const void* target = nullptr;
};

// The output is [outer, depth, inner], and the indices [outer, inner].
struct OneHotJob {
  static constexpr const char* kName = "one_hot";

  STEPSCOPE_PORTABLE void operator()(int64_t i) const {
    const int64_t line = i / inner;
    const bool is_on =
        indices.Load<int64_t>(line / depth * inner + i % inner) == line % depth;
    (is_on ? on : off).Move(0, i);
  }

  int64_t count = 0;
  int64_t depth = 1;
  int64_t inner = 1;
  DeviceArray indices;
  UnitMover on;
  UnitMover off;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_LAYOUT_JOBS_H_
