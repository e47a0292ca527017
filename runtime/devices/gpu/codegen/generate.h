// Prints a GeneratedGroup as the text of one CUDA kernel.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_GENERATE_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_GENERATE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "runtime/devices/gpu/program/schedule.h"
#include "runtime/devices/work/kernel_source.h"

namespace stepscope {

// The kernel's arguments are the group's inputs, then its outputs, then its
// scratch memory and its counters if it has any. An output may be the very
// buffer of an input for which ReadsInPlace holds.
struct GeneratedKernel {
  // The text has no value's id, so equal groups give equal text.
  KernelSource source;
  // This memory need not be initialised, and may be reused after the launch.
  int64_t scratch_bytes = 0;
  // This memory is the kernel's own. It must be zero before the first launch,
  // and each launch leaves it so.
  int64_t counter_bytes = 0;
};

// UNIMPLEMENTED means that the group must run on the simple kernels.
absl::StatusOr<GeneratedKernel> GenerateKernel(const GpuProgram& program,
                                               const Group& group);

// Whether the kernel reads each element of `input` only in the thread that
// writes the same element of `output`, and before that write.
bool ReadsInPlace(const GpuProgram& program, const Group& group, ValueId input,
                  ValueId output);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_GENERATE_H_
