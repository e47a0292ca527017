// Places a test's graph by cost, for a CPU and a GPU that need not exist.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_REGION_TESTING_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_REGION_TESTING_H_

#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "runtime/passes/pipeline.h"
#include "runtime/passes/place/place_regions.h"

namespace stepscope {

struct PlacedByCost {
  // This also finds the nodes of bodies, and returns null for an unknown name.
  static const StepNode* Find(const StepGraph& graph, std::string_view name) {
    for (const StepNode& node : graph.nodes) {
      if (node.name == name) return &node;
      for (const StepGraph& body : node.bodies) {
        if (const StepNode* found = Find(body, name)) return found;
      }
    }
    return nullptr;
  }

  Placement Of(std::string_view name) const {
    const StepNode* node = Find(step, name);
    EXPECT_NE(node, nullptr) << name;
    return node != nullptr ? node->placement : Placement();
  }
  bool IsOnGpu(std::string_view name) const { return Of(name).device == 1; }

  // The step as the pass left it.
  StepGraph step;
  RegionVerdicts verdicts;
};

inline PlacedByCost PlaceByCost(const Graph& graph,
                                const StepSignature& signature,
                                const StepConditions& conditions = {},
                                CloseCalls close_calls = CloseCalls::kOnCpu,
                                const PassOptions& options = {}) {
  std::vector<Device> devices =
      MakeCpuDevices(kLocalTask, 1, DefaultAllocator());
  devices.push_back({absl::StrCat(kLocalTask, "/device:GPU:0"), "GPU"});
  const auto pool = *IntraOpPool::Create(1);
  Cancellation cancellation;
  const StepResources resources = {DefaultAllocator(), *pool, cancellation};
  PlacedByCost placed;
  const auto place = [&](StepGraph& step) {
    const FreeRegions regions = FindFreeRegions(step);
    placed.verdicts =
        JudgeRegions(step, regions, devices, conditions, resources)
            .With(close_calls);
    PlaceRegions(regions, placed.verdicts, devices, step);
    placed.step = step;
    cancellation.Cancel(absl::CancelledError("the later passes are skipped"));
  };
  const absl::Status status = BuildStepGraph(graph, signature, devices, options,
                                             resources, {.place_again = place})
                                  .status();
  EXPECT_TRUE(absl::IsCancelled(status)) << status;
  return placed;
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_REGION_TESTING_H_
