// cuDNN's convolutions and their epilogues, in plain loops.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_CONVOLUTION_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_CONVOLUTION_H_

#include "runtime/devices/work/library_plans.h"

namespace stepscope {

// The plan's sizes fit together. With `loses_nan`, a clamp turns NaN into its
// lower bound.
void ConvolveOnHost(const ConvolutionPlan& plan, const CallOperands& at,
                    bool loses_nan = false);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_CONVOLUTION_H_
