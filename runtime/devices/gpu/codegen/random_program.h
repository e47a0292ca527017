// Makes random GpuPrograms for tests.
//
// Whatever is summed is a small whole number, and nothing depends on the sign
// of a zero. Any correct schedule of a program thus gives the same numbers.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_RANDOM_PROGRAM_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_RANDOM_PROGRAM_H_

#include <cstdint>

#include "runtime/devices/gpu/codegen/test_program.h"

namespace stepscope {

TestProgram RandomProgram(uint32_t seed);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_RANDOM_PROGRAM_H_
