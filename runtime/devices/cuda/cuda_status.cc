#include "runtime/devices/cuda/cuda_status.h"

#include "absl/base/no_destructor.h"
#include "runtime/devices/lasting_fault.h"

namespace stepscope {
namespace {

LastingFault& TheFault() {
  static absl::NoDestructor<LastingFault> fault;
  return *fault;
}

// These are the errors after which driver_types.h says that the process must be
// relaunched, and the hardware's uncorrectable ones.
bool IsSticky(cudaError_t error) {
  switch (static_cast<int>(error)) {
    case cudaErrorAssert:
    case cudaErrorECCUncorrectable:
    case cudaErrorExternalDevice:
    case cudaErrorHardwareStackError:
    case cudaErrorIllegalAddress:
    case cudaErrorIllegalInstruction:
    case cudaErrorInvalidAddressSpace:
    case cudaErrorInvalidPc:
    case cudaErrorLaunchFailure:
    case cudaErrorLaunchTimeout:
    case cudaErrorMisalignedAddress:
    case cudaErrorMpsClientTerminated:
    case cudaErrorNvlinkUncorrectable:
    // A driver may give these two to a toolkit that has no name for them.
    case 226:  // cudaErrorContained
    case 721:  // cudaErrorTensorMemoryLeak
      return true;
    default:
      return false;
  }
}

}  // namespace

absl::Status FromUnopenedGpu(cudaError_t error, std::string_view call) {
  if (error == cudaSuccess) return absl::OkStatus();
  // The runtime keeps the error too, and would give it to the next launch.
  static_cast<void>(cudaGetLastError());
  return {error == cudaErrorMemoryAllocation
              ? absl::StatusCode::kResourceExhausted
              : absl::StatusCode::kInternal,
          absl::StrCat(call, " failed: ", cudaGetErrorString(error))};
}

absl::Status FromCuda(cudaError_t error, std::string_view call) {
  const absl::Status status = FromUnopenedGpu(error, call);
  return IsSticky(error) ? TheFault().Note(status.message()) : status;
}

absl::Status CudaFault() { return TheFault().status(); }

}  // namespace stepscope
