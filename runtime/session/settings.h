// From what the user set to what the runtime does, with an account of each
// field.

#ifndef STEPSCOPE_RUNTIME_SESSION_SETTINGS_H_
#define STEPSCOPE_RUNTIME_SESSION_SETTINGS_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/stepscope/options.pb.h"
#include "runtime/devices/device.h"
#include "runtime/graph/device_name.h"
#include "runtime/passes/pass_options.h"
#include "runtime/session/gpu_options.h"
#include "runtime/session/inter_op_pools.h"

namespace stepscope {

// Larger values are lowered to these, and reported as adjusted.
inline constexpr int kMaxThreadsPerPool = 1024;
inline constexpr int kMaxCpuDevices = 256;

// More are refused.
inline constexpr int kMaxInterOpPools = 16;

struct Settings {
  // The devices that the filters leave, CPUs first. The first always stays. No
  // GPU among them can be used.
  std::vector<Device> MakeDevices(std::string_view task,
                                  Allocator& allocator) const;
  // The same, ready for planning. See Gpu::Create for `shares_variables`.
  absl::StatusOr<std::vector<Device>> OpenDevices(std::string_view task,
                                                  Allocator& allocator,
                                                  bool shares_variables) const;

  // Counts the thread that calls Session::Run.
  int intra_op_threads = 1;
  std::vector<PoolSize> inter_op_pools;
  bool allow_spinning = true;
  int cpu_devices = 1;
  SessionGpus gpus;
  std::vector<DeviceName> device_filters;
  bool log_placement = false;
  bool isolate_state = false;
  bool infer_shapes = false;
  bool refuses_partition_graphs = false;
  // Each is 0 for none.
  int64_t placement_period = 0;
  int64_t timeline_period = 0;
  int64_t timeout_ms = 0;
  int64_t cost_model_period = 0;
  int64_t cost_model_after = 0;
  PassOptions passes;

  // An outcome on every field that was set, RunOptions included.
  proto::OptionsReport report;
};

// The last is a TensorFlow client whose session spans tasks.
enum class OptionsFrom { kOurClient, kTensorFlowClient, kClusterClient };

// Whether these are what TensorFlow's Python sends from a machine without a GPU
// when it is given no config.
bool HasStockDeviceCounts(const tensorflow::ConfigProto& config);

// Fails only for options that no step could have, such as no CPU device.
absl::StatusOr<Settings> ResolveSettings(
    const proto::Options& options, OptionsFrom from = OptionsFrom::kOurClient);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_SETTINGS_H_
