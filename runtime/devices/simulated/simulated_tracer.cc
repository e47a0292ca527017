#include "runtime/devices/simulated/simulated_tracer.h"

#include <algorithm>

#include "runtime/devices/simulated/late_queue.h"

namespace stepscope {
namespace {

using RecordFault = SimulatedMachine::RecordFault;

class Tracer final : public ActivityTracer {
 public:
  explicit Tracer(SimulatedMachine& machine) : machine_(machine) {
    ++machine_.active_tracers;
  }
  ~Tracer() override { --machine_.active_tracers; }

  absl::Status BeginTag(uint64_t tag) override {
    ActivityTag::Current() = {tag, records_};
    return absl::OkStatus();
  }

  absl::Status EndTag() override {
    ActivityTag::Current() = {};
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<GpuActivity>> Collect() override {
    const std::lock_guard lock(records_->mutex);
    std::vector<GpuActivity> list = records_->list;
    if (machine_.record_fault == RecordFault::kOneMissing) {
      const auto first = std::ranges::find_if(list, &GpuActivity::graph_node);
      if (first != list.end()) list.erase(first);
    } else if (machine_.record_fault == RecordFault::kForeignIds) {
      for (GpuActivity& activity : list) activity.graph_node <<= 32;
    }
    return list;
  }

 private:
  SimulatedMachine& machine_;
  const std::shared_ptr<ActivityTag::Records> records_ =
      std::make_shared<ActivityTag::Records>();
};

}  // namespace

std::unique_ptr<ActivityTracer> NewSimulatedTracer(SimulatedMachine& machine) {
  return std::make_unique<Tracer>(machine);
}

ActivityTag& ActivityTag::Current() {
  thread_local ActivityTag tag;
  return tag;
}

void ActivityTag::Run(const char* name, uint64_t graph_node,
                      absl::FunctionRef<void()> task,
                      const std::array<int32_t, 6>& grid) const {
  if (records_ == nullptr) return task();
  const int64_t start = LateQueue::Now();
  task();
  const std::lock_guard lock(records_->mutex);
  records_->list.push_back(
      {tag_, name, start, LateQueue::Now(), graph_node, grid});
}

}  // namespace stepscope
