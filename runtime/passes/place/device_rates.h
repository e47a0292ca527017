// How long work takes on a CPU and on a GPU, by a few measured rates. They are
// right only to within a small factor, so close calls are left to measurement.
// All times are in microseconds.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_DEVICE_RATES_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_DEVICE_RATES_H_

#include "runtime/passes/place/tensor_guess.h"

namespace stepscope {

// A short kernel takes this long in a CUDA graph, and this long if the host
// launches it by itself. In a loop that is one kernel, only a barrier remains.
inline constexpr double kReplayedLaunchMicros = 2.5;
inline constexpr double kSingleLaunchMicros = 7;
inline constexpr double kBarrierMicros = 1;

// The host waits for the GPU to catch up, and then gives it work again.
inline constexpr double kHostWaitMicros = 15;

struct NodeWork {
  bool is_none() const { return flops == 0 && bytes == 0; }

  double flops = 0;
  double bytes = 0;
  bool is_contraction = false;
  // The length of the result's last axis. Both devices multiply in tiles, which
  // a narrow result leaves mostly empty.
  double width = 1;
  // Whether the node runs inside the kernel that computes its input.
  bool is_fused = false;
};

// Counts `unknown_size` for all of the shape's unknown dimensions together.
double CountElements(const Shape& shape, double unknown_size);

// Asks the op's cost function, unless a shape is unknown.
NodeWork WorkOf(const StepGraph& graph, const StepNode& node,
                absl::Span<const TensorGuess* const> inputs,
                const NodeGuess& guess, double unknown_size);

double CpuMicros(const NodeWork& work, int threads);
double GpuMicros(const NodeWork& work, double launch_micros);

// A copy between main memory and a GPU, in either direction.
double CopyMicros(double bytes);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_DEVICE_RATES_H_
