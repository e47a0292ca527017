// What a session asks of one GPU device.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_SETTINGS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_SETTINGS_H_

#include <cstdint>

#include "runtime/devices/gpu/event_poller.h"

namespace stepscope {

// The precision in which float32 convolutions and matmuls compute.
enum class MatMulPrecision { kFloat32, kTf32 };

struct GpuSettings {
  // The N of GPU:N.
  int index = 0;
  int ordinal = 0;
  // A physical GPU may be split into `parts` virtual devices, of which this
  // device is number `part`.
  int part = 0;
  int parts = 1;

  // With 0, the limit is the device's share of the free memory, less
  // `reserve_bytes`.
  int64_t limit_bytes = 0;
  int64_t reserve_bytes = 0;
  bool grows = true;
  bool uses_ordered_pool = false;
  bool uses_unified_memory = false;
  int64_t deferred_bytes = 0;
  EventPoller::Delays polling;
  MatMulPrecision precision = MatMulPrecision::kFloat32;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_SETTINGS_H_
