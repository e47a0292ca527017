// The plan of a step whose placement the graph alone cannot decide. It places
// the step again once it has seen the feeds, and whenever their size has
// changed for good. If a call is still close, it times both placements; see
// placement_trial.h. Each step runs once, on one of the two.

#ifndef STEPSCOPE_RUNTIME_SESSION_CHOOSING_PLAN_H_
#define STEPSCOPE_RUNTIME_SESSION_CHOOSING_PLAN_H_

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/passes/place/region_verdicts.h"
#include "runtime/session/local_plan.h"
#include "runtime/session/placement_trial.h"

namespace stepscope {

class ChoosingPlan final : public StepPlan {
 public:
  using Placed = std::shared_ptr<const LocalPlan>;
  // Plans the step. The feeds are empty if none have been seen.
  using Make = std::function<absl::StatusOr<Placed>(
      PlanPlacing, absl::Span<const Tensor> feeds)>;

  // Returns the plan that `make` gives, unless that has a close call.
  static absl::StatusOr<std::shared_ptr<const StepPlan>> Create(Make make);

  absl::StatusOr<std::vector<Tensor>> Run(
      absl::Span<const Tensor> feeds,
      const StepOptions& options = {}) const override;
  absl::StatusOr<std::unique_ptr<PartialRun>> StartPartialRun() const override;
  DType FeedType(int index) const override;
  bool HastenChoice() const override;

 private:
  ChoosingPlan(Placed first, Make make);

  // All of these need the mutex.
  bool IsMeasuring() const { return trial_ && !trial_->is_over(); }
  void FollowFeeds(absl::Span<const Tensor> feeds) const;
  void StartTrial() const;
  void FollowTrial() const;
  void SwitchTo(Placed plan) const;
  void AddOutcome(const StepOptions& options) const;

  const Make make_;

  mutable std::mutex mutex_;
  mutable Placed current_;
  // While the GPU is on trial, this is the plan to go back to.
  mutable Placed on_cpu_;
  // Empty if the estimates were clear for these feeds.
  mutable std::optional<PlacementTrial> trial_;
  // The size of the feeds for which the step was placed.
  mutable std::optional<int64_t> placed_bytes_;
  // The steps in a row whose feeds had another size. Each new placement raises
  // the number needed, so sizes that keep changing cause little planning.
  mutable int64_t strays_ = 0;
  mutable int64_t strays_needed_ = 1;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_CHOOSING_PLAN_H_
