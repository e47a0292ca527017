#include "daemon/cluster/cluster_plan.h"

#include <functional>
#include <mutex>
#include <optional>
#include <utility>

#include "daemon/cluster/cluster_step.h"
#include "proto/stepscope/plan.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/session/partial_run.h"
#include "runtime/trace/import/run_metadata_import.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;

// Ties this task's partial run to the other tasks' parts, so that they all
// stop together.
class ClusterPartialRun final : public PartialRun {
 public:
  ClusterPartialRun(std::shared_ptr<const ClusterPlan> plan,
                    std::unique_ptr<ClusterStep> step,
                    std::unique_ptr<PartialRun> own)
      : plan_(std::move(plan)), step_(std::move(step)), own_(std::move(own)) {}

  absl::StatusOr<std::vector<Tensor>> Continue(
      const StepSignature& part, absl::Span<const Tensor> feeds,
      Cancellation& cancellation) override {
    const Cancellation::Subscription on_cancel(
        cancellation, std::bind_front(&ClusterStep::Abort, step_.get()));
    const std::lock_guard lock(mutex_);
    absl::StatusOr<std::vector<Tensor>> results =
        own_->Continue(part, feeds, step_->aborted());
    if (own_->is_over()) RETURN_IF_ERROR(step_->Finish(results.status()));
    return results;
  }

  bool is_over() const override { return own_->is_over(); }

 private:
  // Each of these three refers to those before it.
  const std::shared_ptr<const ClusterPlan> plan_;
  const std::unique_ptr<ClusterStep> step_;
  const std::unique_ptr<PartialRun> own_;
  std::mutex mutex_;
};

}  // namespace

// Other tasks answer in TensorFlow's messages, so the parts of the step are
// joined in those messages, and the whole is then imported.
absl::StatusOr<std::vector<Tensor>> ClusterPlan::RunIntoTrace(
    absl::Span<const Tensor> feeds, StepOptions options) const {
  tf::RunMetadata unasked;
  if (options.metadata == nullptr) options.metadata = &unasked;
  tf::RunMetadata& metadata = *options.metadata;
  tf::CostGraphDef costs;
  options.traced_costs = &costs;
  proto::Trace& trace = *std::exchange(options.trace, nullptr);
  const bool omits_step_stats = std::exchange(options.omits_step_stats, false);
  ASSIGN_OR_RETURN(std::vector<Tensor> fetched, Run(feeds, options));

  const auto start = std::chrono::steady_clock::now();
  tf::RunMetadata whole = metadata;
  *whole.mutable_cost_graph() = std::move(costs);
  ImportRunMetadata({&whole},
                    options.plan_report != nullptr
                        ? *options.plan_report
                        : proto::PlanReport::default_instance(),
                    trace);
  if (omits_step_stats) metadata.clear_step_stats();
  if (options.trace_import_time != nullptr)
    *options.trace_import_time = std::chrono::steady_clock::now() - start;
  return fetched;
}

absl::StatusOr<std::vector<Tensor>> ClusterPlan::Run(
    absl::Span<const Tensor> feeds, const StepOptions& options) const {
  if (options.trace != nullptr) return RunIntoTrace(feeds, options);
  const tf::RunOptions& asked = options.run_options != nullptr
                                    ? *options.run_options
                                    : tf::RunOptions::default_instance();
  tf::ExecutorOpts records;
  records.set_record_timeline(asked.trace_level() > tf::RunOptions::NO_TRACE);
  records.set_record_costs(options.traced_costs != nullptr ||
                           parts_.models_costs);
  records.set_record_partition_graphs(asked.output_partition_graphs());
  records.set_report_tensor_allocations_upon_oom(
      asked.report_tensor_allocations_upon_oom());

  ClusterStep step(*parts_.others, task_, records);
  const auto abort = std::bind_front(&ClusterStep::Abort, &step);
  const Cancellation::Subscription on_close(*parts_.closed, abort);
  std::optional<Cancellation::Subscription> on_cancel;
  if (options.cancellation != nullptr)
    on_cancel.emplace(*options.cancellation, abort);
  StepOptions own = options;
  own.cancellation = &step.aborted();
  own.rendezvous = &step.rendezvous();
  absl::StatusOr<std::vector<Tensor>> fetched = parts_.own->Run(feeds, own);
  RETURN_IF_ERROR(step.Finish(fetched.status()));
  step.AddRecords(options);
  return fetched;
}

absl::StatusOr<std::unique_ptr<PartialRun>> ClusterPlan::StartPartialRun()
    const {
  auto step =
      std::make_unique<ClusterStep>(*parts_.others, task_, tf::ExecutorOpts());
  ASSIGN_OR_RETURN(
      std::unique_ptr<PartialRun> own,
      parts_.own->StartPartOf(
          {parts_.signature, parts_.needed_feeds, &step->rendezvous()}));
  return std::make_unique<ClusterPartialRun>(shared_from_this(),
                                             std::move(step), std::move(own));
}

}  // namespace stepscope
