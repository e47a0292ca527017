// Prints the kernels that reduce columns; see column_walk.h.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_COLUMN_KERNELS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_COLUMN_KERNELS_H_

#include "absl/status/statusor.h"
#include "runtime/devices/gpu/codegen/kernel_body.h"
#include "runtime/devices/gpu/codegen/value_printer.h"

namespace stepscope {

// Whether a loop keeps the rules of kColumns, as some kRows loops do too.
bool CanWalkColumns(const GpuProgram& program, const FusedLoop& loop);

absl::StatusOr<KernelBody> PrintColumns(const GpuProgram& program,
                                        const FusedLoop& loop,
                                        const BufferNames& buffers);

// The loop's sizes are not used.
absl::StatusOr<KernelBody> PrintDepthwiseFilterGradient(
    const GpuProgram& program, const FusedLoop& loop,
    const BufferNames& buffers);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_COLUMN_KERNELS_H_
