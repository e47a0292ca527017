// Runs a model file from start to end: opens it, finds its inputs, and measures
// its steps. A caller that wants to keep a session, or to run under several
// settings, takes a Workload instead. Nothing here knows of gRPC or the
// history.

#ifndef STEPSCOPE_RUNTIME_RUNNER_RUNNER_H_
#define STEPSCOPE_RUNTIME_RUNNER_RUNNER_H_

#include <memory>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "runtime/runner/measure.h"
#include "runtime/runner/model_cache.h"
#include "runtime/runner/workload.h"

namespace stepscope {

// What to run.
struct RunSpec {
  ModelSource model;
  StepSpec step;
  // These come from ResolveSettings, with OptionsFrom::kModelRun.
  Settings settings;
  // Null for our own runtime.
  std::shared_ptr<const EngineFactory> external_engine;
  // As in Workload::Start.
  int64_t batch_size = 0;
};

// What a run takes from the process around it.
struct RunContext {
  ModelCache& models;
  SessionHost host;
  Cancellation& cancellation;
  RunProgressCallback on_progress;
};

// Opens the model, or finds it in the cache, and resolves the step.
absl::StatusOr<std::unique_ptr<Workload>> LoadWorkload(
    const RunSpec& spec, const RunContext& context, Progress& progress);

// Sees what the first step fetched, which `started.run.outputs()` describes. An
// error ends the run. The tensors must not be kept after the call.
using OnOutputs = absl::FunctionRef<absl::Status(const StartedRun& started)>;

// Runs the model in a new session, on the calling thread and that session's
// pools. The caller adds the run's id, creation time and machine. If the run is
// cancelled, the error is the reason for the cancellation.
absl::StatusOr<proto::Run> RunModel(const RunSpec& spec,
                                    const StepCounts& counts,
                                    const RunContext& context,
                                    OnOutputs on_outputs);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_RUNNER_H_
