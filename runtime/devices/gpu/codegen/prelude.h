// The types and device functions that generated kernels call.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_PRELUDE_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_PRELUDE_H_

#include <string>

namespace stepscope {

// Puts the definitions that the kernel needs before it. The others are left
// out, since NVRTC would spend time on them.
std::string WithPrelude(std::string kernel);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_PRELUDE_H_
