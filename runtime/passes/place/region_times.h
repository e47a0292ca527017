// Estimates how long each free region of a step takes on the CPU and on a GPU.
// The times include the copies and host waits that each choice causes.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_REGION_TIMES_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_REGION_TIMES_H_

#include <vector>

#include "runtime/devices/device.h"
#include "runtime/passes/place/free_regions.h"
#include "runtime/passes/place/region_verdicts.h"

namespace stepscope {

// How the step will be run.
struct StepConditions {
  int cpu_threads = 1;
  // Whether a GPU's nodes are fused and replayed, or else launched one by one.
  bool is_compiled = true;
  // Whether results stay on a GPU, and the step does not wait for them.
  bool leaves_results_on_gpu = false;
  // Typical feeds, on any device. This is empty if none have been seen yet.
  absl::Span<const Tensor> feeds;
};

// What to assume where the graph does not say.
struct Unknowns {
  // The product of a tensor's unknown dimensions.
  double size = 1;
  // The iterations of a loop.
  double trips = 1;
};

struct RegionTimes {
  std::vector<RegionTime> regions;
  // Whether anything had to be assumed.
  bool has_unknowns = false;
};

// `step` must be as stage 1 of the pipeline leaves it.
RegionTimes EstimateRegions(const StepGraph& step, const FreeRegions& regions,
                            absl::Span<const Device> devices,
                            const StepConditions& conditions,
                            const Unknowns& unknowns,
                            const StepResources& resources);

// Returns the value of the variable that `tensor` is a handle to, or else
// `tensor` itself.
Tensor ValueBehind(const Tensor& tensor);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_REGION_TIMES_H_
