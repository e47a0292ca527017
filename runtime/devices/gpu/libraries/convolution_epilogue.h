// Finds the work after a convolution that cuDNN can do on its sums: an add, a
// multiply or a divide for each channel, a residual add, and a ReLU or another
// clamp. The steps keep the program's order.
//
// Only float32 has an epilogue. In 16 bits the program rounds the sums, and
// again after each node, where cuDNN would round only once.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_CONVOLUTION_EPILOGUE_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_CONVOLUTION_EPILOGUE_H_

#include <vector>

#include "runtime/devices/gpu/program/schedule.h"
#include "runtime/devices/work/library_plans.h"

namespace stepscope {

struct FoundStep {
  EpilogueStep step;
  LibraryGroup::Operand operand;
  // The values that the step stands for. The last is its result.
  std::vector<ValueId> members;
};

// Returns the longest epilogue that has no Map with `is_taken`. Nothing else
// reads the values inside it. `readers` come from ReadersAndOutputs.
std::vector<FoundStep> FindEpilogue(
    const GpuProgram& program, absl::Span<const std::vector<ValueId>> readers,
    const std::vector<bool>& is_taken, ValueId convolution);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_CONVOLUTION_EPILOGUE_H_
