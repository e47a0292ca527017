// Turns the copies that a layout kernel asks for into View and Assemble values,
// so that Slice, Pad and the like are written once for every way of running.

#ifndef STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_COPY_RECORDER_H_
#define STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_COPY_RECORDER_H_

#include <map>
#include <vector>

#include "runtime/executor/regions/lower/symbolic_tensors.h"
#include "runtime/kernels/array/device_copier.h"

namespace stepscope {

// Serves one run of one kernel, which allocates its outputs from `tensors`. The
// kernel must write each whole, and never fill what it has already written.
class CopyRecorder final : public DeviceCopier {
 public:
  explicit CopyRecorder(SymbolicTensors& tensors) : tensors_(tensors) {}

  void Copy(const Tensor* source, const Region& from, Tensor& target,
            const Region& to) override;

  // Gives each tensor that was written its value, or returns the first error.
  absl::Status Finish();

 private:
  struct Target {
    Tensor tensor;
    // The scalar that the kernel first filled any part with.
    ValueId background = kNoValue;
    std::vector<gpu_op::Assemble::Piece> pieces;
    std::vector<ValueId> values;
  };

  absl::Status Record(const Tensor* source, const Region& from, Target& target,
                      const Region& to);
  ValueId ValueSoFar(const Target& target);

  SymbolicTensors& tensors_;
  std::map<const std::byte*, Target> targets_;
  absl::Status status_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_EXECUTOR_REGIONS_LOWER_COPY_RECORDER_H_
