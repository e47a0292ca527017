#include "runtime/passes/place/place_regions.h"

#include <string>
#include <vector>

#include "runtime/devices/gpu/gpu.h"

namespace stepscope {
namespace {

// A call is clear only if it is the same for both of these.
constexpr Unknowns kSmall = {.size = 1, .trips = 1};
constexpr Unknowns kLarge = {.size = 65536, .trips = 256};

// The first device is always a CPU.
constexpr int kCpu = 0;

// Carries out the verdicts, in the graph and in its bodies.
struct Mover {
  const FreeRegions& regions;
  const RegionVerdicts& verdicts;
  // The reason of each verdict.
  std::vector<std::string> reasons;
  // Why GPUs could not be opened, each reason after a semicolon.
  std::string skipped;

  void Run(StepGraph& graph) const {
    for (StepNode& node : graph.nodes) {
      for (StepGraph& body : node.bodies) Run(body);
      if (node.placement.unrequested_group < 0) continue;
      const auto found = regions.region_of.find(&node);
      if (found == regions.region_of.end()) {
        node.placement.device = kCpu;
        node.placement.reason = "asked for no device, and no GPU node reads it";
        continue;
      }
      Placement& placement = node.placement;
      if (!verdicts.regions[found->second].is_on_gpu) placement.device = kCpu;
      placement.reason = absl::StrCat(
          placement.soft ? placement.reason : "asked for no device" + skipped,
          "; ", reasons[found->second]);
    }
    for (const StepNode& node : graph.nodes) {
      if (node.placement.device == kCpu) continue;
      for (const Endpoint input : node.inputs)
        Follow(graph.nodes[input.node], node);
    }
  }

  static void Follow(StepNode& source, const StepNode& reader) {
    if (source.kind != StepNode::Kind::kConstant ||
        source.placement.unrequested_group < 0)
      return;
    source.placement.device = reader.placement.device;
    source.placement.reason = "it is on the device of its readers";
  }
};

std::string DescribeSkipped(absl::Span<const Device> devices) {
  std::string skipped;
  for (const Device& device : devices) {
    if (device.gpu != nullptr && !device.gpu->why_skipped().empty())
      absl::StrAppend(&skipped, "; ", device.gpu->why_skipped());
  }
  return skipped;
}

}  // namespace

RegionVerdicts JudgeRegions(const StepGraph& step, const FreeRegions& regions,
                            absl::Span<const Device> devices,
                            const StepConditions& conditions,
                            const StepResources& resources) {
  if (regions.count == 0) return {};
  const auto estimate = [&](const Unknowns& unknowns) {
    return EstimateRegions(step, regions, devices, conditions, unknowns,
                           resources);
  };
  const RegionTimes smallest = estimate(kSmall);
  return RegionVerdicts::Judge(smallest.regions, smallest.has_unknowns
                                                     ? estimate(kLarge).regions
                                                     : smallest.regions);
}

void PlaceRegions(const FreeRegions& regions, const RegionVerdicts& verdicts,
                  absl::Span<const Device> devices, StepGraph& step) {
  Mover mover = {regions, verdicts, {}, DescribeSkipped(devices)};
  for (const RegionVerdict& verdict : verdicts.regions)
    mover.reasons.push_back(verdict.Reason());
  mover.Run(step);
}

}  // namespace stepscope
