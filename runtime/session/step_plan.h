// A step that has been planned, and can be run any number of times. Its caller
// need not know whether the step runs in this process alone (LocalPlan) or on
// the tasks of a cluster (ClusterPlan, in daemon/cluster).

#ifndef STEPSCOPE_RUNTIME_SESSION_STEP_PLAN_H_
#define STEPSCOPE_RUNTIME_SESSION_STEP_PLAN_H_

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/core/cancellation.h"
#include "runtime/core/tensor.h"
#include "runtime/graph/step_signature.h"

namespace tensorflow {
class CostGraphDef;
class RunMetadata;
class RunOptions;
}  // namespace tensorflow

namespace stepscope {

class Rendezvous;

namespace proto {
class PlanReport;
class Trace;
class WatchReport;
}  // namespace proto

// What one step asked of its GPUs. GpuStep in proto/stepscope/run.proto
// explains the figures.
struct GpuStepReport {
  bool uses_gpu = false;
  int64_t launches = 0;
  int64_t host_waits = 0;
  int64_t bytes_moved = 0;
  int64_t bytes_moved_outside_contractions = 0;
  bool replayed = false;
  // The first sentence says how much of the step replayed. The others say what
  // ran a slower way, and why.
  std::vector<std::string> notes;
};

// What a caller may add to one step. Every field is optional.
struct StepOptions {
  const tensorflow::RunOptions* run_options = nullptr;
  Cancellation* cancellation = nullptr;
  // Gets step_stats and partition_graphs as run_options asks, and cost_graph on
  // the steps that graph_options.build_cost_model selects.
  tensorflow::RunMetadata* metadata = nullptr;
  // Leaves step_stats out of `metadata`, for a caller that reads `trace`.
  bool omits_step_stats = false;
  // A step that is traced is appended to `trace`, and fills in the other two,
  // whatever build_cost_model says.
  proto::Trace* trace = nullptr;
  tensorflow::CostGraphDef* traced_costs = nullptr;
  proto::PlanReport* plan_report = nullptr;
  // A cluster's plan imports its tasks' traces after the step. It stores the
  // time that this took here, for the caller to leave out of the step's time.
  std::chrono::nanoseconds* trace_import_time = nullptr;
  // Filled in if the plan uses a GPU. A plan that was placed by cost adds notes
  // on that, even if it runs on the CPU alone.
  GpuStepReport* gpu = nullptr;
  // Filled in if the signature has watches, which come from there and not from
  // run_options (see debug_options.h).
  proto::WatchReport* watched = nullptr;
  // Without a rendezvous, transfers and collectives reach only the session's
  // own devices.
  Rendezvous* rendezvous = nullptr;
};

// One step that several calls feed and fetch from, a part at a time. It is
// thread-safe: calls take turns. Destroying it stops the step.
class PartialRun {
 public:
  virtual ~PartialRun() = default;

  // Each declared feed and fetch can be used once, and a fetch only after its
  // feeds have come. A call that breaks those rules changes nothing. The last
  // call also waits for the targets.
  virtual absl::StatusOr<std::vector<Tensor>> Continue(
      const StepSignature& part, absl::Span<const Tensor> feeds,
      Cancellation& cancellation) = 0;

  // Whether every feed and fetch has been used, or the step has failed.
  virtual bool is_over() const = 0;
};

// Thread-safe. A plan and its partial runs must not outlive the session that
// made the plan.
class StepPlan {
 public:
  virtual ~StepPlan() = default;

  // Runs one step on the calling thread and the session's pools. `feeds` and
  // the result are in the signature's order. Feeds are checked against the
  // graph's dtypes and its placeholders' shapes, and are never changed.
  virtual absl::StatusOr<std::vector<Tensor>> Run(
      absl::Span<const Tensor> feeds,
      const StepOptions& options = {}) const = 0;

  // Starts a step whose feeds are still to come. The plan's signature must have
  // `is_partial` set.
  virtual absl::StatusOr<std::unique_ptr<PartialRun>> StartPartialRun()
      const = 0;

  // The dtype that a feed must have, or kInvalid if any dtype will do.
  virtual DType FeedType(int index) const = 0;

  // A plan that cannot tell whether the CPU or a GPU is faster times its
  // untraced steps on each, and takes its time about it. This asks it to choose
  // in as few steps as it can, and returns whether it needs any more. A step
  // that uses up a queue or an iterator is never needed.
  virtual bool HastenChoice() const { return false; }
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_STEP_PLAN_H_
