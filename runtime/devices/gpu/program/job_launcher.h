// Takes the simple jobs and library calls that one value of a program needs.
// Nothing runs during these calls: the work is kept, and launched in each step.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_JOB_LAUNCHER_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_JOB_LAUNCHER_H_

#include <cstdint>

#include "absl/status/status.h"
#include "runtime/devices/work/work.h"

namespace stepscope {

class JobLauncher {
 public:
  virtual ~JobLauncher() = default;

  virtual void Launch(Work work) = 0;

  // UNIMPLEMENTED means that the library refuses the call.
  virtual absl::Status Call(const LibraryCall& call,
                            const CallOperands& operands) = 0;

  // Returns memory that is aligned for a library, and lasts until the value's
  // last job has run.
  virtual const void* Scratch(int64_t bytes) = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_JOB_LAUNCHER_H_
