// What the simulator needs to compile kernels while it runs. The build writes
// the definitions, so that a test finds them however it is started.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_TOOLCHAIN_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_TOOLCHAIN_H_

namespace stepscope {

// The absolute path of the pinned Clang.
extern const char* const kHostCompiler;

// The texts of shim_grid.h, shim_builtins.h and shim_main.h.
extern const char* const kShimText;

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_HOST_TOOLCHAIN_H_
