// Prints a kernel of one or more kMap loops.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_MAP_KERNEL_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_MAP_KERNEL_H_

#include "absl/status/statusor.h"
#include "runtime/devices/gpu/codegen/kernel_body.h"
#include "runtime/devices/gpu/codegen/value_printer.h"

namespace stepscope {

// Each loop runs in blocks of its own. Loops that differ only in their sizes
// and buffers share their text.
absl::StatusOr<KernelBody> PrintMaps(const GpuProgram& program,
                                     absl::Span<const FusedLoop> loops,
                                     const BufferNames& buffers);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_MAP_KERNEL_H_
