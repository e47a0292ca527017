// One GPU device of one session: its settings, memory and cached library
// routines. Work is queued on it through a GpuQueue.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "runtime/core/tensor.h"
#include "runtime/devices/device.h"
#include "runtime/devices/gpu/gpu_settings.h"
#include "runtime/devices/gpu/installed_gpus.h"
#include "runtime/ops/shared_weights.h"

namespace stepscope {

// Thread-safe. The session's memory goes back to the driver once this and the
// tensors in it are gone.
class Gpu {
 public:
  // Does not open the GPU. With `shares_variables`, variables are kept in the
  // daemon's pool and not the session's, so that they outlive the session.
  static absl::StatusOr<std::shared_ptr<Gpu>> Create(
      InstalledGpus& gpus, const GpuSettings& settings, bool shares_variables);
  ~Gpu();

  // Must succeed before anything is allocated or queued. Until then the
  // session's limit is an estimate that takes the GPU to be empty.
  absl::Status Open();
  bool is_open() const;
  // Returns why the GPU could not be opened, or an empty string. This session
  // then leaves the GPU alone, and the next session tries it again.
  std::string why_skipped() const;

  const GpuSettings& settings() const { return settings_; }
  GpuStreams& streams() const { return *shared_.streams; }
  Allocator& pinned_allocator() const;
  Allocator& session_allocator() const;
  Allocator& variable_allocator() const;
  EventPoller& poller() const { return *poller_; }
  // The GPU's copies of constants.
  SharedWeights& residents() { return residents_; }

  // See InstalledGpus::Install.
  const std::string& cache_folder() const { return shared_.cache_folder; }

  // Gives the driver the memory that the session has grown by and does not use.
  void ReleaseUnusedMemory();

  // The most bytes that a library's algorithm may ask for. This is a power of
  // two, so that it seldom changes with the free memory.
  int64_t workspace_limit() const;

  // Chooses the algorithm once for each distinct call. UNIMPLEMENTED means that
  // the library refuses the call, which is remembered too.
  absl::StatusOr<std::shared_ptr<const Routine>> RoutineFor(
      const LibraryCall& call);
  // Notes a refusal that came only when the routine was launched.
  void RememberRefusal(const LibraryCall& call, const absl::Status& refusal);

 private:
  Gpu(const GpuSettings& settings, InstalledGpus::Shared shared,
      std::shared_ptr<PoolAllocator> memory, bool shares_variables);

  const GpuSettings settings_;
  const InstalledGpus::Shared shared_;
  const std::shared_ptr<PoolAllocator> memory_;
  const bool shares_variables_;
  std::unique_ptr<EventPoller> poller_;

  mutable std::mutex opening_mutex_;
  bool is_open_ = false;
  std::string why_skipped_;

  std::mutex mutex_;
  std::map<LibraryCall, absl::StatusOr<std::shared_ptr<const Routine>>>
      routines_;
  SharedWeights residents_;
};

// Returns null if the session that has these devices has not used a GPU.
const Gpu* FirstOpenGpu(absl::Span<const Device> devices);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_GPU_H_
