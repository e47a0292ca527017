// A library call that can be queued on a CUDA stream.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_ROUTINE_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_ROUTINE_H_

#include <cuda_runtime_api.h>

#include <memory>

#include "absl/status/statusor.h"
#include "runtime/devices/work/library_calls.h"

namespace stepscope {

class CudaRoutine : public Routine {
 public:
  int64_t workspace_bytes() const final {
    return static_cast<int64_t>(workspace_bytes_);
  }

  // Whether the library may keep state on the GPU outside the workspace. In a
  // graph, such routines run one after another.
  virtual bool has_hidden_state() const { return false; }

  // The current device is the stream's.
  virtual absl::Status Queue(const CallOperands& operands, void* workspace,
                             cudaStream_t stream) const = 0;

 protected:
  size_t workspace_bytes_ = 0;
};

// The factors alpha and beta with which a library's result replaces what was in
// its output. They are doubles for float64 tensors, and floats for all others.
struct BlendFactors {
  explicit BlendFactors(DType dtype) {
    static constexpr double kDoubles[] = {1, 0};
    static constexpr float kFloats[] = {1, 0};
    const bool is_float64 = dtype == DType::kFloat64;
    one = is_float64 ? static_cast<const void*>(&kDoubles[0]) : &kFloats[0];
    zero = is_float64 ? static_cast<const void*>(&kDoubles[1]) : &kFloats[1];
  }

  const void* one;
  const void* zero;
};

using RoutineOrError = absl::StatusOr<std::shared_ptr<const Routine>>;

// Owns a handle or a descriptor of a C library. Destroying one fails only if it
// is invalid, or if the GPU has failed, which the next step reports.
template <typename Handle, auto kDestroy>
class Owned {
 public:
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    if (handle_ != nullptr) static_cast<void>(kDestroy(handle_));
  }

  // For the function that creates it.
  Handle* out() { return &handle_; }
  // The handle is then never destroyed.
  void Abandon() { handle_ = nullptr; }
  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for the handle.
  operator Handle() const { return handle_; }

 private:
  Handle handle_ = nullptr;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_CUDA_ROUTINE_H_
