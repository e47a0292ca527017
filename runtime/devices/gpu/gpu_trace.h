// When the kernels and copies of one traced step ran on their GPUs, and for
// which nodes. The times come from the platform's tracer, or else from a pair
// of events around each call.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_TRACE_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_TRACE_H_

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/devices/accelerator.h"
#include "runtime/devices/gpu/device_observer.h"
#include "runtime/devices/gpu/gpu_span.h"

namespace stepscope {

// What a tracer should record of one replay of a CUDA graph.
struct ExpectedReplay {
  // For each of the graph's nodes: its CapturedWork::ActivityIds, and its span
  // without the times.
  std::vector<std::vector<uint64_t>> ids;
  std::vector<GpuSpan> spans;
  // A trace sets this if its records do not match the ids one for one. It then
  // shows the replay as a single span of the observer's node.
  std::atomic<bool> has_mismatched = false;
};

// Thread-safe.
class GpuTrace {
 public:
  explicit GpuTrace(GpuPlatform& platform);

  // Without a tracer, the kernels of a replay cannot be told apart.
  bool has_tracer() const { return tracer_ != nullptr; }

  // Calls `queue`, which puts one kernel or copy on the stream, and adds that
  // to the observer's trace if there is one.
  static absl::Status Observe(const DeviceObserver* observer, Stream& stream,
                              std::optional<CopyKind> copy, const char* name,
                              int64_t bytes,
                              absl::FunctionRef<absl::Status()> queue);

  // These two do the same for a compiled program's launch, whose span lacks the
  // times, and for its replay, which needs a tracer.
  absl::Status AddLaunch(GpuSpan span, Stream& stream,
                         absl::FunctionRef<absl::Status()> queue);
  absl::Status AddReplay(const void* node, Stream& stream,
                         std::shared_ptr<ExpectedReplay> expected,
                         absl::FunctionRef<absl::Status()> queue);

  // After the step's last call. By start time.
  absl::StatusOr<std::vector<GpuSpan>> Finish();

 private:
  struct Call {
    GpuSpan span;
    Stream* stream = nullptr;
    // Null if there is a tracer.
    std::shared_ptr<StreamEvent> begin;
    std::shared_ptr<StreamEvent> end;
    // Null unless the call is a replay.
    std::shared_ptr<ExpectedReplay> replay;
  };

  absl::Status Add(Call call, absl::FunctionRef<absl::Status()> queue);

  std::unique_ptr<ActivityTracer> tracer_;
  std::mutex mutex_;
  // A call's tag is its index.
  std::vector<Call> calls_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_TRACE_H_
