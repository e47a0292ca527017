// What cuFFT is documented to do with a call, by the sums of the definition.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_REFERENCE_FFT_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_REFERENCE_FFT_H_

#include "runtime/devices/work/library_calls.h"

namespace stepscope {

// Where cuFFT's result is undefined, this one is NaN. It overwrites its input.
void ComputeFft(const FftCall& call, const CallOperands& operands);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_REFERENCE_FFT_H_
