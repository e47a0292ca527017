// Turns the options that a user set into what the runtime does, and says what
// became of each field. Options are resolved once for a session or a run, and
// all later code reads the Settings.

#ifndef STEPSCOPE_RUNTIME_SESSION_SETTINGS_H_
#define STEPSCOPE_RUNTIME_SESSION_SETTINGS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/stepscope/options.pb.h"
#include "runtime/devices/device.h"
#include "runtime/graph/device_name.h"
#include "runtime/graph/step_signature.h"
#include "runtime/passes/pass_options.h"
#include "runtime/session/gpu_options.h"
#include "runtime/session/inter_op_pools.h"

namespace stepscope {

// Larger values are lowered to these limits, and reported as adjusted.
inline constexpr int kMaxThreadsPerPool = 1024;
inline constexpr int kMaxCpuDevices = 256;

// A config with more pools is refused.
inline constexpr int kMaxInterOpPools = 16;

struct Settings {
  // Lists the devices that the filters leave, CPUs first. CPU:0 always stays.
  // The GPUs in the list are only descriptions, and cannot run anything.
  std::vector<Device> MakeDevices(std::string_view task,
                                  Allocator& allocator) const;
  // Makes the same devices ready for planning. See Gpu::Create for
  // `shares_variables`.
  absl::StatusOr<std::vector<Device>> OpenDevices(std::string_view task,
                                                  Allocator& allocator,
                                                  bool shares_variables) const;

  // Returns a copy that runs one node at a time. When several nodes would fail,
  // the same node is then always the first.
  Settings Sequential() const;

  // This count includes the thread that runs the step.
  int intra_op_threads = 1;
  std::vector<PoolSize> inter_op_pools;
  // If false, kernels that already use every core run one after another.
  bool chose_inter_op_threads = false;
  bool allow_spinning = true;
  int cpu_devices = 1;
  SessionGpus gpus;
  std::vector<DeviceName> device_filters;
  bool log_placement = false;
  bool isolate_state = false;
  bool infer_shapes = false;
  bool refuses_partition_graphs = false;
  // For each of these, 0 switches the feature off.
  int64_t placement_period = 0;
  int64_t timeline_period = 0;
  int64_t timeout_ms = 0;
  int64_t cost_model_period = 0;
  int64_t cost_model_after = 0;
  PassOptions passes;
  // What a TensorFlow client calls its model, if it gave a name.
  std::optional<tensorflow::SessionMetadata> session_metadata;

  // These fields matter only to a session that spans tasks.
  bool sends_bfloat16 = false;
  bool delays_receives = false;
  std::string collective_leader;

  // These fields matter only to a run, whose steps are all alike. A TensorFlow
  // client sends its own with each step. `step` holds the feeds, fetches,
  // targets, connections and watches that the options ask for.
  StepSignature step;
  tensorflow::RunOptions run_options;
  // The user wrote NO_TRACE, which differs from leaving trace_level unset.
  bool forbids_tracing = false;

  // What the user set. It is kept only to be stored with a run, and to be sent
  // to other servers, which resolve it themselves.
  proto::Options options;
  // The outcome of every field that was set, RunOptions included.
  proto::OptionsReport report;
};

// Who sent the options. A few fields mean different things to each sender.
enum class OptionsFrom {
  kOurClient,
  // Our client, for the run of a model file. The file's device requests are
  // those of its author's machine. So a node whose request cannot be met goes
  // to any device, unless the user set allow_soft_placement to false.
  kModelRun,
  // A stock client. The device counts that it sends by default hide no GPU.
  kTensorFlowClient,
  // A stock client whose session spans tasks.
  kClusterClient,
};

// Whether the device counts are those that TensorFlow's Python sends, when it
// is given no config, from a machine without a GPU.
bool HasStockDeviceCounts(const tensorflow::ConfigProto& config);

// Fails only for options that no step could have, such as no CPU device.
absl::StatusOr<Settings> ResolveSettings(
    const proto::Options& options, OptionsFrom from = OptionsFrom::kOurClient);

// Resolves the options of a run from the history, whose machine had `cores`
// cores. That machine's GPUs are not known, so the result has none.
absl::StatusOr<Settings> ResolveStoredOptions(const proto::Options& options,
                                              int cores);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_SETTINGS_H_
