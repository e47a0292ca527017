// The plan of a step that runs in this process. It holds up to two variants,
// one for feeds of any shape and one for the shapes that keep coming, and has
// the session make them again when they no longer fit.

#ifndef STEPSCOPE_RUNTIME_SESSION_LOCAL_PLAN_H_
#define STEPSCOPE_RUNTIME_SESSION_LOCAL_PLAN_H_

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/graph/graph.h"
#include "runtime/passes/variable_use.h"
#include "runtime/session/plan_placing.h"
#include "runtime/session/step_plan.h"

namespace stepscope {

class Executor;
class Gpu;
class Session;
class VariableMoves;
struct PlanRegions;
struct StepGraph;
struct WholeStep;

namespace proto {
class Replanning;
}

// What one pass through the pipeline made of a step.
struct PlanVariant {
  std::shared_ptr<const Executor> executor;
  // The graph before it was partitioned. It is kept only if placement_period
  // may place its nodes again.
  std::shared_ptr<const StepGraph> whole;
  std::vector<std::shared_ptr<Gpu>> gpus;
  // Null if the step uses no GPU.
  std::shared_ptr<PlanRegions> regions;
  bool needs_rendezvous = false;
  // Null if no variable of the step is free to move.
  std::shared_ptr<VariableMoves> variable_moves;
};

class LocalPlan final : public StepPlan {
 public:
  // Session::Prepare makes plans. `guest` is null for the session's own graph.
  LocalPlan(Session& session, StepSignature signature, PlanVariant planned,
            PlanPlacing placing = {},
            std::unique_ptr<const Graph> guest = nullptr);

  absl::StatusOr<std::vector<Tensor>> Run(
      absl::Span<const Tensor> feeds,
      const StepOptions& options = {}) const override;
  absl::StatusOr<std::unique_ptr<PartialRun>> StartPartialRun() const override;
  DType FeedType(int index) const override { return feed_types_[index]; }

  // Starts this task's part of a partial run that spans tasks.
  absl::StatusOr<std::unique_ptr<PartialRun>> StartPartOf(
      const WholeStep& whole) const;

  // Whether the graph leaves the shape of any feed open.
  bool has_open_feeds() const { return has_open_feeds_; }
  const PlanPlacing& placing() const { return placing_; }

  // Numbers the next steps as if they followed those of `earlier`.
  void CountStepsAfter(const LocalPlan& earlier) const {
    steps_ = earlier.steps_.load();
  }

 private:
  friend class Session;

  using Replan = absl::FunctionRef<absl::StatusOr<PlanVariant>(
      VariableUse variable_use, absl::Span<const Shape> feed_shapes)>;

  const Graph* guest() const { return guest_.get(); }
  const StepSignature& signature() const { return signature_; }

  // Returns the variant for these feeds. It plans again if a folded variable
  // has been written since or, with `may_specialise`, if the shapes repeat.
  absl::StatusOr<PlanVariant> Current(absl::Span<const Tensor> feeds,
                                      bool may_specialise, Replan replan) const;
  void Specialise(absl::Span<const Tensor> feeds, Replan replan) const;

  void Replace(PlanVariant planned) const {
    const std::lock_guard lock(mutex_);
    general_ = std::move(planned);
  }

  // Returns the number of the step that is starting, from 1.
  int64_t CountStep() const {
    return steps_.fetch_add(1, std::memory_order_relaxed) + 1;
  }

  void Describe(proto::Replanning& replanning) const;

  Session& session_;
  const StepSignature signature_;
  const std::unique_ptr<const Graph> guest_;
  const PlanPlacing placing_;
  std::vector<DType> feed_types_;
  bool has_open_feeds_ = false;
  bool can_specialise_ = false;

  mutable std::mutex mutex_;
  // A variant has no executor until it is needed. The two may pack the weights
  // differently, so to save memory the general variant is dropped when the
  // first special variant is made.
  mutable PlanVariant general_;
  mutable PlanVariant special_;
  mutable std::vector<Shape> special_shapes_;
  mutable std::vector<Shape> last_shapes_;
  mutable int64_t repeats_ = 0;
  // Grows with each special variant, so that shapes which keep changing cause
  // little planning.
  mutable int64_t repeats_needed_ = 1;
  mutable VariableUse variable_use_ = VariableUse::kValues;
  // proto::Replanning explains these counts.
  mutable int64_t steps_with_other_shapes_ = 0;
  mutable int64_t plans_for_shapes_ = 0;
  mutable std::chrono::nanoseconds planning_for_shapes_{0};
  mutable std::atomic<int64_t> steps_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_LOCAL_PLAN_H_
