// From GPUOptions to a session's GPU devices.

#ifndef STEPSCOPE_RUNTIME_SESSION_GPU_OPTIONS_H_
#define STEPSCOPE_RUNTIME_SESSION_GPU_OPTIONS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "proto/stepscope/options.pb.h"
#include "runtime/devices/gpu/gpu_settings.h"
#include "runtime/passes/pass_options.h"

namespace stepscope {

class InstalledGpus;
class OptionOutcomes;

struct SessionGpus {
  std::shared_ptr<InstalledGpus> installed;
  std::vector<GpuSettings> devices;
  // If `devices` is empty, this says why.
  std::string why_none;
  bool pins_host_memory = false;
  // Whether a node that asks for no device goes to a GPU whatever the costs.
  bool is_preferred = false;
  MixedPrecision mixed_precision = MixedPrecision::kOff;
  // See options.proto for the switches that turn these off.
  bool compiles = true;
  bool replays = true;
  bool splits_float32 = true;
};

// This opens no GPU. On a machine without a GPU, no field is checked.
absl::StatusOr<SessionGpus> ResolveGpus(const proto::Options& options,
                                        bool ignores_device_count,
                                        OptionOutcomes& outcomes);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_GPU_OPTIONS_H_
