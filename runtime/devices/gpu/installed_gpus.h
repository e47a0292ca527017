// The GPUs of this process, and what its sessions share of them.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_INSTALLED_GPUS_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_INSTALLED_GPUS_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "runtime/devices/accelerator.h"

namespace stepscope {

class GpuStreams;
class PoolAllocator;

// Thread-safe.
class InstalledGpus {
 public:
  // What all sessions share of one GPU device.
  struct Shared {
    std::shared_ptr<GpuStreams> streams;
    // For the variables that outlive a session.
    std::shared_ptr<PoolAllocator> variables;
    std::shared_ptr<PoolAllocator> pinned;
    std::string cache_folder;
  };

  // The result has no GPU until Install is called.
  static std::shared_ptr<InstalledGpus> Get();
  // An error in place of the platform is the reason why there is no GPU. Open
  // sessions keep the GPUs that they have. Generated kernels and the results of
  // their checks are kept in `cache_folder`, unless that is empty.
  static void Install(absl::StatusOr<std::shared_ptr<GpuPlatform>> platform,
                      std::string cache_folder = "");

  explicit InstalledGpus(absl::StatusOr<std::shared_ptr<GpuPlatform>> platform,
                         std::string cache_folder = "");

  // The list includes unusable GPUs.
  absl::Span<const GpuInfo> physical_gpus() const;
  // Empty if there is a GPU that is not known to be unusable.
  std::string_view why_none() const { return why_none_; }

  // A clause for each GPU that is unusable, or that could not be opened when
  // that was last tried.
  std::vector<std::string> DescribeSkipped();

  // OK until an error after which this process can use no GPU.
  absl::Status lasting_fault() const;

  absl::StatusOr<GpuUse> Use(int ordinal) const;

  // Does not open the GPU. `part` numbers its virtual devices.
  absl::StatusOr<Shared> Share(int ordinal, int part);

 private:
  const absl::StatusOr<std::shared_ptr<GpuPlatform>> platform_;
  const std::string cache_folder_;
  std::string why_none_;
  std::mutex mutex_;
  std::map<int, std::shared_ptr<PoolAllocator>> pinned_;
  std::map<std::pair<int, int>, Shared> devices_;
};

// Returns "physical GPU 1 (NAME) is skipped: WHY".
std::string DescribeSkippedGpu(int ordinal, const GpuInfo& info,
                               std::string_view why);

// The plug-in stays loaded. An error says why there is no GPU.
absl::StatusOr<std::shared_ptr<GpuPlatform>> LoadGpuPlugin(
    const std::string& path);

// Loads the CUDA plug-in that was built or installed with this program.
absl::StatusOr<std::shared_ptr<GpuPlatform>> LoadOwnGpuPlugin();

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_INSTALLED_GPUS_H_
