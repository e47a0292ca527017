// From what the user set to what the runtime does, with an account of each
// field.

#ifndef STEPSCOPE_RUNTIME_SESSION_SETTINGS_H_
#define STEPSCOPE_RUNTIME_SESSION_SETTINGS_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "proto/stepscope/options.pb.h"
#include "runtime/passes/pass_options.h"

namespace stepscope {

// Larger values are lowered to these, and reported as adjusted.
inline constexpr int kMaxThreadsPerPool = 1024;
inline constexpr int kMaxCpuDevices = 256;

struct Settings {
  // Both count the thread that calls Session::Run.
  int intra_op_threads = 1;
  int inter_op_threads = 1;
  bool allow_spinning = true;
  int cpu_devices = 1;
  bool log_placement = false;
  bool isolate_state = false;
  // 0 for none.
  int64_t timeout_ms = 0;
  int64_t cost_model_period = 0;
  int64_t cost_model_after = 0;
  PassOptions passes;

  // A verdict on every field that was set, RunOptions included.
  proto::OptionsReport report;
};

// Fails only for options that no session could have, such as no CPU device.
absl::StatusOr<Settings> ResolveSettings(const proto::Options& options);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_SETTINGS_H_
