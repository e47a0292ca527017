// An accelerator for tests, behind the same seam as CUDA. The host faults if it
// touches its memory, new blocks hold NaN, and each stream is a thread that
// starts late. So a missing wait gives a wrong result, or a race that
// ThreadSanitizer reports.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_PLATFORM_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_PLATFORM_H_

#include <atomic>
#include <memory>

#include "runtime/devices/accelerator.h"

namespace stepscope {

struct SimulatedMachine {
  int cards = 1;
  int64_t bytes_per_card = int64_t{4} << 30;
  bool has_tracer = false;

  // What the platform has been asked for so far.
  std::atomic<int64_t> launches = 0;
  std::atomic<int64_t> replays = 0;
  std::atomic<int64_t> uploads = 0;
  std::atomic<int64_t> downloads = 0;
  std::atomic<int64_t> peer_copies = 0;
  std::atomic<int64_t> prepared_calls = 0;
  // The times that the host blocked on a stream.
  std::atomic<int64_t> waits = 0;
  // Now, over all cards.
  std::atomic<int64_t> device_bytes = 0;
  std::atomic<int64_t> unified_bytes = 0;

  // While set, every launch is refused.
  std::atomic<bool> refuses_launches = false;
};

std::shared_ptr<GpuPlatform> NewSimulatedPlatform(
    const std::shared_ptr<SimulatedMachine>& machine);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_PLATFORM_H_
