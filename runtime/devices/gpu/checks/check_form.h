// Runs a generated kernel or a library plan against the simple kernels, on the
// GPU and with the real shapes. The first run has finite data, so that no NaN
// can hide a wrong number. The second adds NaN and infinities, and is timed.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_CHECK_FORM_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_CHECK_FORM_H_

#include <memory>

#include "absl/status/statusor.h"
#include "runtime/devices/gpu/commands/scheduled_program.h"

namespace stepscope {

class Gpu;

// A cached outcome holds only for the same version. Raise it whenever a change
// to the checks may change an outcome.
inline constexpr int kCheckVersion = 1;

enum class CheckOutcome {
  kPassed,
  kDisagreed,
  // It lost to the simple kernels by more than the noise of a measurement.
  kSlower,
  // The simple kernels gave too few finite numbers to compare.
  kInconclusive,
  // The GPU met an error that only a new process can recover from.
  kCrashed,
};

// An error means that the check could not be completed, which may be otherwise
// next time. A check takes at most half of the session's free memory, and fails
// with RESOURCE_EXHAUSTED if that is too little.
absl::StatusOr<CheckOutcome> CheckForm(
    Gpu& gpu, const GpuProgram& program, const Group& group,
    const std::shared_ptr<const FastForm>& form);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CHECKS_CHECK_FORM_H_
