// What cuBLASLt, cuDNN, cuFFT and CUB are documented to do with a call's
// arguments, in plain loops that know nothing of TensorFlow's ops. It refuses
// what they do.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_REFERENCE_CALLS_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_REFERENCE_CALLS_H_

#include <functional>
#include <memory>
#include <utility>

#include "absl/status/statusor.h"
#include "runtime/devices/work/library_calls.h"

namespace stepscope {

class ReferenceRoutine final : public Routine {
 public:
  static absl::StatusOr<std::shared_ptr<const Routine>> Create(
      const LibraryCall& call);

  explicit ReferenceRoutine(std::function<void(const CallOperands&)> compute)
      : compute_(std::move(compute)) {}

  const char* name() const override { return "library_call"; }
  // It scribbles on this, as a library may.
  int64_t workspace_bytes() const override { return 512; }

  void Run(const CallOperands& operands, const void* workspace) const;

 private:
  const std::function<void(const CallOperands&)> compute_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_REFERENCE_CALLS_H_
