// An opened model with the step that a user asks of it. Any number of runs can
// be started from a workload, under any settings, and all get the same inputs.

#ifndef STEPSCOPE_RUNTIME_RUNNER_WORKLOAD_H_
#define STEPSCOPE_RUNTIME_RUNNER_WORKLOAD_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/runner/opened_model.h"
#include "runtime/runner/own_pipelines.h"
#include "runtime/runner/progress.h"
#include "runtime/runner/requested_step.h"
#include "runtime/runner/started_run.h"
#include "runtime/runner/step_inputs.h"
#include "runtime/runner/stored_state.h"

namespace stepscope {

// Not thread-safe. It must outlive its runs, and the tensors that they fetch.
class Workload {
 public:
  // `from_options` is Settings::step. The model's ops may touch the files of
  // `host`, and read the model's own. `cancellation` ends planning and steps,
  // and must outlive the result. `external` is null for our own runtime; any
  // other engine needs a model that was opened with `keep_graph_def`.
  static absl::StatusOr<std::unique_ptr<Workload>> Create(
      std::shared_ptr<const OpenedModel> model, StepSpec spec,
      const StepSignature& from_options, SessionHost host,
      Cancellation& cancellation,
      std::shared_ptr<const EngineFactory> external = nullptr);

  const proto::ModelInfo& info() const { return info_; }
  // Whether our own runtime is the engine.
  bool is_ours() const { return external_ == nullptr; }

  // FAILED_PRECONDITION unless the model's files are as they were in that run.
  absl::Status CheckUnchangedSince(const proto::Run& earlier) const;

  // What the engine does with each field that the user set.
  proto::OptionsReport Check(const Settings& settings) const;

  // Opens a new session, restores the model's state, and runs the first step.
  // The session's tensors come from `allocator`. Unless `batch_size` is 0, the
  // inputs' rows are repeated or cut to make a batch of that size.
  absl::StatusOr<StartedRun> Start(const Settings& settings,
                                   Allocator& allocator, int64_t batch_size,
                                   Progress& progress);

  // Adds what depends on the steps that were measured, such as the summary. It
  // may be called again after more steps.
  void Complete(proto::Run& run) const;

 private:
  Workload(std::shared_ptr<const OpenedModel> model, StepSpec spec,
           SessionHost host, Cancellation& cancellation,
           std::shared_ptr<const EngineFactory> external);

  absl::StatusOr<std::unique_ptr<Engine>> OpenEngine(Graph graph,
                                                     const Settings& settings,
                                                     Allocator& allocator);
  // Opens a session in which steps can be tried, to no lasting effect.
  absl::StatusOr<std::unique_ptr<Engine>> OpenScratchEngine(
      const Settings& settings);
  absl::Status Resolve(Pipelines pipelines);
  // Decides whether the model's own pipelines run. If they cannot, their
  // outputs are fed from then on.
  absl::Status ChoosePipelines(const Settings& settings, int64_t batch_size,
                               Progress& progress);
  absl::StatusOr<InputValues> MakeInputs(const StartedRun& started,
                                         Progress& progress);
  absl::Status Feed(int64_t batch_size, StartedRun& started) const;
  absl::Status RunFirstStep(double planning_ms, bool is_watched,
                            StartedRun& started) const;

  const std::shared_ptr<const OpenedModel> opened_;
  const Model& model_ = opened_->model();
  const TypedGraph& typed_ = opened_->typed();
  const StepSpec spec_;
  const SessionHost host_;
  Cancellation& cancellation_;
  const std::shared_ptr<const EngineFactory> external_;
  proto::ModelInfo info_;
  const std::vector<std::string> named_files_;
  RequestedStep step_;
  StoredState state_;
  StepSignature from_options_;
  OwnPipelines pipelines_;
  // Says what became of the pipelines. It is empty until they have been tried.
  std::string pipeline_note_;
  // The first run makes the inputs after it has planned, so that an op which we
  // lack is reported before any fault of an input.
  std::optional<InputValues> inputs_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_RUNNER_WORKLOAD_H_
