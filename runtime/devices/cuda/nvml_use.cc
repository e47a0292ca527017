#include "runtime/devices/cuda/nvml_use.h"

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "runtime/devices/cuda/optional_library.h"

namespace stepscope {
namespace {

// NVML comes with the driver, and its header is no part of the toolkit that we
// need. These are its nvmlMemory_t and nvmlUtilization_t.
struct Memory {
  uint64_t total = 0;
  uint64_t free = 0;
  uint64_t used = 0;
};
struct Utilization {
  uint32_t gpu = 0;
  uint32_t memory = 0;
};

constexpr int kSuccess = 0;
constexpr int kLibraryNotFound = 12;

template <typename... Arguments>
int Call(const char* function, Arguments... arguments) {
  static const absl::NoDestructor<OptionalLibrary> nvml("libnvidia-ml.so.1");
  return nvml->Call<int(Arguments...)>(function, kLibraryNotFound,
                                       arguments...);
}

}  // namespace

absl::StatusOr<GpuUse> ReadGpuUse(const char* pci_bus_id) {
  static const int initialised = Call("nvmlInit_v2");
  int result = initialised;
  void* device = nullptr;
  Memory memory;
  if (result == kSuccess)
    result = Call("nvmlDeviceGetHandleByPciBusId_v2", pci_bus_id, &device);
  if (result == kSuccess)
    result = Call("nvmlDeviceGetMemoryInfo", device, &memory);
  if (result != kSuccess)
    return absl::UnavailableError(absl::StrCat("NVML gave error ", result));
  GpuUse use = {static_cast<int64_t>(memory.used),
                static_cast<int64_t>(memory.total)};
  // A GPU that is divided with MIG has no such figure.
  if (Utilization rates;
      Call("nvmlDeviceGetUtilizationRates", device, &rates) == kSuccess)
    use.busy_percent = static_cast<int>(rates.gpu);
  return use;
}

}  // namespace stepscope
