// The simulated accelerator's stand-in for CUPTI.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_TRACER_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_TRACER_H_

#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/devices/simulated/simulated_platform.h"

namespace stepscope {

std::unique_ptr<ActivityTracer> NewSimulatedTracer(SimulatedMachine& machine);

// The tag of a call on a stream, which goes with the call to the stream's
// thread.
class ActivityTag {
 public:
  struct Records {
    std::mutex mutex;
    std::vector<GpuActivity> list;
  };

  // Between a tracer's BeginTag and EndTag, this is the thread's tag.
  static ActivityTag& Current();

  ActivityTag() = default;
  ActivityTag(uint64_t tag, std::shared_ptr<Records> records)
      : tag_(tag), records_(std::move(records)) {}

  // Runs the task, and records it if the call was tagged.
  void Run(const char* name, uint64_t graph_node,
           absl::FunctionRef<void()> task,
           const std::array<int32_t, 6>& grid = {}) const;

 private:
  uint64_t tag_ = 0;
  std::shared_ptr<Records> records_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SIMULATED_TRACER_H_
