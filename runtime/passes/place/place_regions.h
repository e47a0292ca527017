// Places by cost. Place puts every node that asks for no device on a GPU, as
// TensorFlow does. This pass then moves each free region (see free_regions.h)
// to the CPU, unless it is estimated to finish first on the GPU.

#ifndef STEPSCOPE_RUNTIME_PASSES_PLACE_PLACE_REGIONS_H_
#define STEPSCOPE_RUNTIME_PASSES_PLACE_PLACE_REGIONS_H_

#include "runtime/passes/place/region_times.h"
#include "runtime/passes/place/region_verdicts.h"

namespace stepscope {

// In both functions, `step` must be as stage 1 of the pipeline leaves it.
RegionVerdicts JudgeRegions(const StepGraph& step, const FreeRegions& regions,
                            absl::Span<const Device> devices,
                            const StepConditions& conditions,
                            const StepResources& resources);

// `verdicts` must have one verdict for each region.
void PlaceRegions(const FreeRegions& regions, const RegionVerdicts& verdicts,
                  absl::Span<const Device> devices, StepGraph& step);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_PLACE_PLACE_REGIONS_H_
