// Jobs that slide a window over images or volumes.

#ifndef STEPSCOPE_RUNTIME_DEVICES_WORK_WINDOW_JOBS_H_
#define STEPSCOPE_RUNTIME_DEVICES_WORK_WINDOW_JOBS_H_

#include <array>
#include <cfloat>

#include "runtime/devices/work/device_array.h"
#include "runtime/devices/work/scalar_ops.h"

namespace stepscope {

// Max pooling, with an index for each element of the output. It treats NaN and
// ties as the CPU's kernels do, which cuDNN does not promise.
struct WindowMaxJob {
  static constexpr const char* kName = "window_max";

  struct Axis {
    int64_t input_size = 1;
    int64_t output_size = 1;
    int64_t window = 1;
    int64_t stride = 1;
    int64_t pad_before = 0;
  };

  STEPSCOPE_PORTABLE void operator()(int64_t index) const {
    std::array<int64_t, 3> begin = {};
    std::array<int64_t, 3> end = {};
    int64_t image = index / inner;
    for (int i = 2; i >= 0; --i) {
      const Axis& axis = axes[i];
      const int64_t start =
          image % axis.output_size * axis.stride - axis.pad_before;
      begin[i] = Larger<int64_t>(start, 0);
      end[i] = Smaller(start + axis.window, axis.input_size);
      image /= axis.output_size;
    }
    const int64_t channel = index % inner;
    float highest = -FLT_MAX;
    int64_t winner = -1;
    for (int64_t z = begin[0]; z < end[0]; ++z) {
      for (int64_t y = begin[1]; y < end[1]; ++y) {
        const int64_t row =
            (image * axes[0].input_size + z) * axes[1].input_size + y;
        for (int64_t x = begin[2]; x < end[2]; ++x) {
          const int64_t place =
              (row * axes[2].input_size + x) * inner + channel;
          const float value = input.Load(place);
          if (value > highest || (gives_places && winner < 0)) {
            highest = value;
            winner = place;
          }
        }
      }
    }
    if (gives_places) {
      output.Store(index, winner);
    } else {
      output.Store(index, Flushed(highest));
    }
  }

  int64_t count = 0;
  // The tensors are [images, depth, height, width, inner].
  std::array<Axis, 3> axes = {};
  int64_t inner = 1;
  // For a gradient, the output is where each maximum is in the input. A NaN
  // then wins if it comes first in its window, and otherwise it never does.
  bool gives_places = false;
  DeviceArray input;
  DeviceArray output;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_WORK_WINDOW_JOBS_H_
