// What traces and reports say of the launch that computes some values.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_GROUP_FACTS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_GROUP_FACTS_H_

#include "runtime/devices/gpu/gpu_span.h"
#include "runtime/devices/gpu/program/program.h"

namespace stepscope {

// The products that each element of a MatMul or a Convolution sums, the
// elements that a Reduce or a Pool joins, and 1 for any other value.
int64_t TermsOf(const GpuProgram& program, ValueId id);

// The arithmetic operations that make the value, or all iterations of a Scan.
int64_t FlopsOf(const GpuProgram& program, ValueId id);

// Sets the member nodes and the FLOPs.
KernelFacts FactsOf(const GpuProgram& program,
                    absl::Span<const ValueId> members, const void* node,
                    int64_t bytes_moved);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_COMMANDS_GROUP_FACTS_H_
