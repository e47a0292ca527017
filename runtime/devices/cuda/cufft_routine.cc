#include "runtime/devices/cuda/cufft_routine.h"

#if __has_include(<cufft.h>)

#include <cufft.h>

#include <mutex>
#include <optional>

#include "absl/strings/str_cat.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/cuda/optional_library.h"

namespace stepscope {
namespace {

const OptionalLibrary& Cufft() {
  static const OptionalLibrary library(
      absl::StrCat("libcufft.so.", CUFFT_VER_MAJOR));
  return library;
}

// Every failure is a refusal, after which the node runs on the CPU.
absl::Status FromCufft(cufftResult result, std::string_view call) {
  if (result == CUFFT_SUCCESS) return absl::OkStatus();
  if (!Cufft().is_loaded()) return Unimplemented("cuFFT is not installed");
  return Unimplemented(call, " failed with error ", static_cast<int>(result));
}

#define CALL_CUFFT(function, ...)                                            \
  FromCufft(Cufft().Call<decltype(function)>(#function, CUFFT_NOT_SUPPORTED, \
                                             __VA_ARGS__),                   \
            #function)

class Fft final : public CudaRoutine {
 public:
  explicit Fft(const FftCall& call) : call_(call) {}

  // Any thread may destroy a routine, and on one that has chosen no GPU the
  // call could open GPU 0.
  ~Fft() override {
    if (plan_ && cudaSetDevice(ordinal_) == cudaSuccess)
      CALL_CUFFT(cufftDestroy, *plan_).IgnoreError();
  }

  const char* name() const override { return "cufftExec"; }

  // Nodes share a plan, which cuFFT does not promise to run twice at once.
  bool has_hidden_state() const override { return true; }

  absl::Status Plan() {
    if (cudaGetDevice(&ordinal_) != cudaSuccess)
      return absl::InternalError("cudaGetDevice failed");
    cufftHandle plan = 0;
    RETURN_IF_ERROR(CALL_CUFFT(cufftCreate, &plan));
    plan_ = plan;
    // The workspace must count against the session's memory limit.
    RETURN_IF_ERROR(CALL_CUFFT(cufftSetAutoAllocation, plan, 0));
    // NOLINTNEXTLINE(google-runtime-int): cuFFT's own type.
    long long sizes[] = {call_.sizes[0], call_.sizes[1], call_.sizes[2]};
    const cufftType type = call_.kind == Kind::kFromReal ? CUFFT_R2C
                           : call_.kind == Kind::kToReal ? CUFFT_C2R
                                                         : CUFFT_C2C;
    // Null layouts mean dense signals, and the strides are then ignored.
    return CALL_CUFFT(cufftMakePlanMany64, plan, call_.rank,
                      sizes + 3 - call_.rank, nullptr, 1, 0, nullptr, 1, 0,
                      type, call_.batch, &workspace_bytes_);
  }

  absl::Status Queue(const CallOperands& operands, void* workspace,
                     cudaStream_t stream) const override {
    // The stream and the workspace are state of the plan.
    const std::lock_guard lock(mutex_);
    RETURN_IF_ERROR(CALL_CUFFT(cufftSetStream, *plan_, stream));
    if (workspace_bytes_ > 0)
      RETURN_IF_ERROR(CALL_CUFFT(cufftSetWorkArea, *plan_, workspace));
    void* input = const_cast<void*>(operands[FftCall::kInput]);
    void* output = const_cast<void*>(operands[FftCall::kOutput]);
    if (call_.kind == Kind::kFromReal)
      return CALL_CUFFT(cufftExecR2C, *plan_, static_cast<cufftReal*>(input),
                        static_cast<cufftComplex*>(output));
    if (call_.kind == Kind::kToReal)
      return CALL_CUFFT(cufftExecC2R, *plan_, static_cast<cufftComplex*>(input),
                        static_cast<cufftReal*>(output));
    return CALL_CUFFT(
        cufftExecC2C, *plan_, static_cast<cufftComplex*>(input),
        static_cast<cufftComplex*>(output),
        call_.kind == Kind::kForward ? CUFFT_FORWARD : CUFFT_INVERSE);
  }

 private:
  using Kind = FftCall::Kind;

  const FftCall call_;
  int ordinal_ = 0;
  std::optional<cufftHandle> plan_;
  mutable std::mutex mutex_;
};

}  // namespace

RoutineOrError PrepareFft(const FftCall& call, int64_t workspace_limit) {
  auto routine = std::make_shared<Fft>(call);
  RETURN_IF_ERROR(routine->Plan());
  if (routine->workspace_bytes() > workspace_limit)
    return Unimplemented("cuFFT needs a workspace of ",
                         routine->workspace_bytes(),
                         " bytes, more than the memory limit leaves");
  return routine;
}

}  // namespace stepscope

#else

namespace stepscope {

RoutineOrError PrepareFft(const FftCall& /*call*/,
                          int64_t /*workspace_limit*/) {
  return absl::UnimplementedError("the plug-in was built without cuFFT");
}

}  // namespace stepscope

#endif
