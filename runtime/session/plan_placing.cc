#include "runtime/session/plan_placing.h"

#include <algorithm>
#include <bit>

#include "runtime/graph/device_name.h"
#include "runtime/ops/op_traits.h"
#include "runtime/passes/place/place_regions.h"
#include "runtime/session/resident_tensors.h"
#include "runtime/session/settings.h"

namespace stepscope {
namespace {

StepEffects EffectsOf(const StepNode& node) {
  if (node.op == nullptr || !node.op->stateful || !node.bodies.empty() ||
      node.Has(op_traits::kVariable | op_traits::kReadsVariable))
    return StepEffects::kNone;
  const bool is_streaming =
      node.Has(op_traits::kEnqueue | op_traits::kDequeue |
               op_traits::kTransfer | op_traits::kCollective) ||
      std::ranges::any_of(node.op->schema.inputs, [](const auto& argument) {
        return argument.name.ends_with("iterator");
      });
  return is_streaming ? StepEffects::kUsesUpInput : StepEffects::kChangesState;
}

StepEffects EffectsOf(const StepGraph& graph) {
  StepEffects effects = StepEffects::kNone;
  for (const StepNode& node : graph.nodes) {
    effects = std::max(effects, EffectsOf(node));
    for (const StepGraph& body : node.bodies)
      effects = std::max(effects, EffectsOf(body));
  }
  return effects;
}

}  // namespace

bool PlacesByCost(const Settings& settings) {
  return !settings.gpus.devices.empty() && !settings.gpus.is_preferred;
}

void PlanPlacing::Apply(const Context& context, StepGraph& step) {
  if (!PlacesByCost(context.settings)) return;
  const FreeRegions regions = FindFreeRegions(step);
  // The regions differ from before if a GPU could not be opened, or if the
  // graph has been extended with requests.
  if (verdicts == nullptr || std::ssize(verdicts->regions) != regions.count) {
    const StepConditions conditions = {
        .cpu_threads = context.settings.intra_op_threads,
        .is_compiled = context.may_compile && context.settings.gpus.compiles,
        .leaves_results_on_gpu = feed_devices.has_value(),
        .feeds = context.feeds};
    verdicts = std::make_shared<const RegionVerdicts>(
        JudgeRegions(step, regions, context.devices, conditions,
                     context.resources)
            .With(will_measure ? CloseCalls::kOnCpu : CloseCalls::kByEstimate));
    effects = EffectsOf(step);
  }
  PlaceRegions(regions, *verdicts, context.devices, step);
  if (regions.count == 0) verdicts = nullptr;
}

std::string PlacingKeyOf(const Settings& settings,
                         absl::Span<const Device> devices,
                         std::string_view device,
                         absl::Span<const Tensor> inputs) {
  if (settings.gpus.devices.empty()) return "";
  const bool goes_by_cost =
      PlacesByCost(settings) &&
      !DeviceName::Parse(device).value_or(DeviceName()).type;
  std::string key;
  for (const Tensor& input : inputs) {
    absl::StrAppend(&key, "@", DeviceHolding(input, devices));
    if (!goes_by_cost) continue;
    const Tensor value = ValueBehind(input);
    absl::StrAppend(&key, value.device() != nullptr ? "+" : "-",
                    std::bit_width(static_cast<uint64_t>(value.num_bytes())));
  }
  return key;
}

}  // namespace stepscope
