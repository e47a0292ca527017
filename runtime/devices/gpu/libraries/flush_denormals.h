// cuBLASLt and cuDNN compute with denormals, and a step takes them for zero.
// This rewrite flushes the denormals that would enter a contraction from
// outside the program, and those that would leave the program from one. A
// denormal may still pass from one library call straight to the next.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_FLUSH_DENORMALS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_FLUSH_DENORMALS_H_

#include "runtime/devices/gpu/program/program.h"

namespace stepscope {

GpuProgram FlushAroundLibraries(const GpuProgram& program);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_FLUSH_DENORMALS_H_
