#include "runtime/session/open_gpus.h"

#include <algorithm>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/gpu.h"

namespace stepscope {
namespace {

void MarkDevices(const StepGraph& step, std::vector<bool>& is_used) {
  for (const StepNode& node : step.nodes) {
    is_used[node.placement.device] = true;
    for (const StepGraph& body : node.bodies) MarkDevices(body, is_used);
  }
}

}  // namespace

std::vector<std::shared_ptr<Gpu>> GpusOf(const StepGraph& step,
                                         absl::Span<const Device> devices) {
  std::vector<bool> is_used(devices.size());
  MarkDevices(step, is_used);
  std::vector<std::shared_ptr<Gpu>> gpus;
  for (size_t i = 0; i < devices.size(); ++i) {
    if (is_used[i] && devices[i].gpu != nullptr) gpus.push_back(devices[i].gpu);
  }
  return gpus;
}

absl::Status OpenGpusOf(const StepGraph& step,
                        absl::Span<const Device> devices) {
  for (const StepNode& node : step.nodes) {
    const Device& device = devices[node.placement.device];
    if (device.gpu != nullptr)
      RETURN_IF_ERROR(WithContext(device.gpu->Open(), device.name));
    for (const StepGraph& body : node.bodies)
      RETURN_IF_ERROR(OpenGpusOf(body, devices));
  }
  return absl::OkStatus();
}

int CountSkippedGpus(absl::Span<const Device> devices) {
  return static_cast<int>(
      std::ranges::count_if(devices, [](const Device& device) {
        return device.gpu != nullptr && !device.gpu->why_skipped().empty();
      }));
}

}  // namespace stepscope
