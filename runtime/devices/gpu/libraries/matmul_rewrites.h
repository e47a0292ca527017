// Rewrites a program's matmuls into those that cuBLASLt runs best: few, tall,
// on the tensor cores, and with operands that it can read where they lie.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_MATMUL_REWRITES_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_MATMUL_REWRITES_H_

#include "runtime/devices/gpu/program/compile_options.h"
#include "runtime/devices/gpu/program/program.h"

namespace stepscope {

GpuProgram RewriteMatMuls(const GpuProgram& program,
                          const CompileOptions& options);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_MATMUL_REWRITES_H_
