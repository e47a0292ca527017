// Fourier transforms on cuFFT. The library is loaded at its first use, so the
// plug-in works without it.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_CUFFT_ROUTINE_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_CUFFT_ROUTINE_H_

#include "runtime/devices/cuda/cuda_routine.h"

namespace stepscope {

// The current device is the stream's. UNIMPLEMENTED means that cuFFT is missing
// or refuses the call.
RoutineOrError PrepareFft(const FftCall& call, int64_t workspace_limit);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_CUFFT_ROUTINE_H_
