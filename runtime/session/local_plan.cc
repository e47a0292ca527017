#include "runtime/session/local_plan.h"

#include <algorithm>

#include "proto/stepscope/plan.pb.h"
#include "runtime/executor/executor.h"
#include "runtime/executor/regions/region_kernel.h"
#include "runtime/ops/variable.h"
#include "runtime/passes/place/region_verdicts.h"
#include "runtime/session/partial_run.h"
#include "runtime/session/session.h"

namespace stepscope {
namespace {

// Returns what a new plan may rely on, if this one is stale. What has changed
// once is likely to change again.
std::optional<VariableUse> StillReliable(const PlanVariant& planned) {
  std::optional<VariableUse> use;
  if (planned.executor == nullptr) return use;
  for (const FoldedVariable& folded :
       planned.executor->plan().graph().folded_variables) {
    const auto* variable = static_cast<const Variable*>(folded.handle.object());
    if (!folded.shape.has_rank()) {
      if (variable->version() != folded.version) use = VariableUse::kShapes;
    } else if (const auto shape = variable->ReadShape();
               !shape.ok() || *shape != folded.shape) {
      return VariableUse::kNothing;
    }
  }
  return use;
}

bool HaveShapes(absl::Span<const Tensor> feeds,
                absl::Span<const Shape> shapes) {
  return std::ranges::equal(feeds, shapes, {}, &Tensor::shape);
}

}  // namespace

LocalPlan::LocalPlan(Session& session, StepSignature signature,
                     PlanVariant planned, PlanPlacing placing,
                     std::unique_ptr<const Graph> guest)
    : session_(session),
      signature_(std::move(signature)),
      guest_(std::move(guest)),
      placing_(std::move(placing)),
      general_(std::move(planned)) {
  const StepGraph& graph = general_.executor->plan().graph();
  for (const NodeId feed : graph.feeds) {
    feed_types_.push_back(graph.TypeOf({feed, 0}).dtype);
    has_open_feeds_ |= !graph.TypeOf({feed, 0}).shape.IsFullyKnown();
  }
  // Nodes that were placed again would move back.
  can_specialise_ = has_open_feeds_ && general_.whole == nullptr;
}

absl::StatusOr<std::vector<Tensor>> LocalPlan::Run(
    absl::Span<const Tensor> feeds, const StepOptions& options) const {
  absl::StatusOr<std::vector<Tensor>> fetches =
      session_.Run(*this, feeds, options);
  if (options.gpu != nullptr && placing_.verdicts != nullptr)
    options.gpu->notes.push_back(placing_.verdicts->Describe());
  return fetches;
}

absl::StatusOr<std::unique_ptr<PartialRun>> LocalPlan::StartPartialRun() const {
  return session_.StartPartialRun(*this, {signature_});
}

absl::StatusOr<std::unique_ptr<PartialRun>> LocalPlan::StartPartOf(
    const WholeStep& whole) const {
  return session_.StartPartialRun(*this, whole);
}

absl::StatusOr<PlanVariant> LocalPlan::Current(absl::Span<const Tensor> feeds,
                                               bool may_specialise,
                                               Replan replan) const {
  const std::lock_guard lock(mutex_);
  std::optional<VariableUse> reliable = StillReliable(general_);
  if (!reliable) reliable = StillReliable(special_);
  if (reliable) {
    variable_use_ = *reliable;
    general_ = special_ = {};
  }
  const auto special_fits = [&] {
    return special_.executor != nullptr && HaveShapes(feeds, special_shapes_);
  };
  const auto replan_for_shapes = [&](VariableUse variable_use,
                                     absl::Span<const Shape> feed_shapes) {
    const auto start = std::chrono::steady_clock::now();
    absl::StatusOr<PlanVariant> planned = replan(variable_use, feed_shapes);
    ++plans_for_shapes_;
    planning_for_shapes_ += std::chrono::steady_clock::now() - start;
    return planned;
  };
  if (!special_fits()) {
    const bool has_other_shapes = special_.executor != nullptr;
    if (has_other_shapes) ++steps_with_other_shapes_;
    if (general_.executor == nullptr) {
      ASSIGN_OR_RETURN(general_, has_other_shapes
                                     ? replan_for_shapes(variable_use_, {})
                                     : replan(variable_use_, {}));
    }
    // A special variant would compile the same GPU regions again.
    const bool has_programs =
        general_.regions != nullptr && general_.regions->has_programs;
    if (may_specialise && can_specialise_ && !has_programs)
      Specialise(feeds, replan_for_shapes);
    if (!special_fits()) return general_;
  }
  repeats_ = 0;
  return special_;
}

void LocalPlan::Describe(proto::Replanning& replanning) const {
  const std::lock_guard lock(mutex_);
  replanning.set_steps(steps_);
  replanning.set_steps_with_other_shapes(steps_with_other_shapes_);
  replanning.set_plans(plans_for_shapes_);
  replanning.set_planning_ms(
      std::chrono::duration<double, std::milli>(planning_for_shapes_).count());
}

void LocalPlan::Specialise(absl::Span<const Tensor> feeds,
                           Replan replan) const {
  if (!HaveShapes(feeds, last_shapes_)) {
    last_shapes_.clear();
    for (const Tensor& feed : feeds) last_shapes_.push_back(feed.shape());
    repeats_ = 0;
    return;
  }
  if (++repeats_ < repeats_needed_ ||
      !general_.executor->CheckFeeds(feeds).ok())
    return;
  repeats_needed_ *= 16;
  // If this fails, say for lack of memory, the general plan still serves.
  absl::StatusOr<PlanVariant> planned = replan(variable_use_, last_shapes_);
  if (!planned.ok()) return;
  if (special_shapes_.empty()) general_ = {};
  special_ = *std::move(planned);
  special_shapes_ = last_shapes_;
}

}  // namespace stepscope
