// Works out, for traces, which nodes each kernel of a compiled program stands
// for, and how much arithmetic that is.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_DESCRIBE_WORK_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_DESCRIBE_WORK_H_

#include "runtime/devices/gpu/commands/compiled_program.h"
#include "runtime/executor/tracing/compiled_work.h"

namespace stepscope {

// `program` is what was compiled. Its arithmetic is counted as it was lowered,
// so a contraction that is split in TF32 parts counts once. The body of a While
// counts as one iteration, and all branches of an If count.
CompiledWork DescribeWork(const GpuProgram& program,
                          const ProgramReport& report);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_DESCRIBE_WORK_H_
