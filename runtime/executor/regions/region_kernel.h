// The kernel of a GPU region. It runs the region's body node by node until the
// inputs' shapes repeat. The body is then compiled, after the step, and later
// steps with those shapes launch the program.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_REGION_KERNEL_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_REGION_KERNEL_H_

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "runtime/ops/kernel.h"

namespace stepscope {

class Gpu;

// What the regions of one plan share.
struct PlanRegions {
  // See CompileOptions.
  bool replays = true;
  bool splits_float32 = true;
  // The steps that must bring the same shapes before the first compile.
  int steps_before_compiling = 2;
  // Sentences on the GPU nodes that are in no region.
  std::vector<std::string> notes;

  // Whether any of the regions has been compiled.
  std::atomic<bool> has_programs = false;
};

// The spec's one subplan is the Executor of the region's body.
std::unique_ptr<Kernel> MakeRegionKernel(std::shared_ptr<PlanRegions> regions,
                                         std::shared_ptr<Gpu> gpu,
                                         const KernelSpec& spec);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_REGION_KERNEL_H_
