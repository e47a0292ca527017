// One stream of a platform, for tests of a plug-in that need no runtime.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_BARE_GPU_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_BARE_GPU_H_

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/log/absl_check.h"
#include "runtime/devices/accelerator.h"
#include "runtime/devices/work/kernel_source.h"
#include "runtime/devices/work/work.h"

namespace stepscope {

// Any failure that it does not return ends the test.
class BareGpu {
 public:
  explicit BareGpu(std::shared_ptr<GpuPlatform> platform)
      : platform_(std::move(platform)),
        stream_(platform_->NewStream(0).value()) {}
  ~BareGpu() {
    Finish().IgnoreError();
    for (const auto& [kind, block] : blocks_)
      ABSL_CHECK_OK(platform_->NewSource(0, kind)->GiveBack(block));
  }

  GpuPlatform& platform() const { return *platform_; }
  Stream& stream() const { return *stream_; }

  absl::Status Finish() {
    return stream_->Mark(/*timed=*/false).value()->WaitUntilReached();
  }

  template <typename T>
  T* Upload(const std::vector<T>& values) {
    T* pinned = Take<T>(MemoryKind::kPinned, values.size());
    T* device = Take<T>(MemoryKind::kDevice, values.size());
    std::ranges::copy(values, pinned);
    ABSL_CHECK_OK(stream_->Copy(CopyKind::kHostToDevice, device, pinned,
                                values.size() * sizeof(T), 0));
    return device;
  }

  template <typename T>
  std::vector<T> Download(const T* device, size_t count) {
    T* pinned = Take<T>(MemoryKind::kPinned, count);
    ABSL_CHECK_OK(stream_->Copy(CopyKind::kDeviceToHost, pinned, device,
                                count * sizeof(T), 0));
    ABSL_CHECK_OK(Finish());
    return {pinned, pinned + count};
  }

  absl::StatusOr<std::string> Compile(const KernelSource& source) {
    return platform_->Compile(0, {&source})[0];
  }

  Work Bind(const KernelSource& source, std::vector<const void*> arguments) {
    return {"generated",
            KernelRun{stream_->Load(source, Compile(source).value()).value(),
                      std::move(arguments)}};
  }

  absl::Status Run(const KernelSource& source,
                   std::vector<const void*> arguments) {
    const Work work = Bind(source, std::move(arguments));
    const absl::Status status = stream_->Launch(work);
    return status.ok() ? Finish() : status;
  }

 private:
  template <typename T>
  T* Take(MemoryKind kind, size_t count) {
    void* block =
        platform_->NewSource(0, kind)->Take(count * sizeof(T)).value();
    blocks_.emplace_back(kind, block);
    return static_cast<T*>(block);
  }

  const std::shared_ptr<GpuPlatform> platform_;
  const std::unique_ptr<Stream> stream_;
  std::vector<std::pair<MemoryKind, void*>> blocks_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_BARE_GPU_H_
