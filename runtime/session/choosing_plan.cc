#include "runtime/session/choosing_plan.h"

#include <chrono>
#include <utility>

#include "proto/stepscope/plan.pb.h"
#include "proto/tensorflow/config.pb.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// A placement serves feeds that are up to this many times larger or smaller.
constexpr int kSizeRange = 2;
constexpr int kBackoff = 4;

bool IsTraced(const StepOptions& options) {
  return options.run_options != nullptr &&
         options.run_options->trace_level() > tensorflow::RunOptions::NO_TRACE;
}

bool HasCloseCall(const LocalPlan& plan) {
  const auto& verdicts = plan.placing().verdicts;
  return verdicts != nullptr && verdicts->has_close_call();
}

// Whether the device may be to blame, rather than the feeds or the client.
bool IsDeviceFailure(const absl::Status& status) {
  return absl::IsResourceExhausted(status) || absl::IsInternal(status) ||
         absl::IsUnimplemented(status) || absl::IsUnavailable(status);
}

}  // namespace

absl::StatusOr<std::shared_ptr<const StepPlan>> ChoosingPlan::Create(
    Make make) {
  ASSIGN_OR_RETURN(Placed first, make({.will_measure = true}, {}));
  if (!HasCloseCall(*first)) return first;
  return std::shared_ptr<const StepPlan>(
      new ChoosingPlan(std::move(first), std::move(make)));
}

ChoosingPlan::ChoosingPlan(Placed first, Make make)
    : make_(std::move(make)), current_(std::move(first)) {
  StartTrial();
}

absl::StatusOr<std::vector<Tensor>> ChoosingPlan::Run(
    absl::Span<const Tensor> feeds, const StepOptions& options) const {
  std::unique_lock lock(mutex_);
  if (current_->has_open_feeds()) FollowFeeds(feeds);
  const Placed plan = current_;
  const bool needs_words =
      options.plan_report != nullptr || options.gpu != nullptr;
  const bool is_watched = IsMeasuring() || (trial_ && needs_words);
  const bool is_typical = strays_ == 0 && !IsTraced(options);
  lock.unlock();
  if (!is_watched) return plan->Run(feeds, options);

  const auto start = std::chrono::steady_clock::now();
  absl::StatusOr<std::vector<Tensor>> fetches = plan->Run(feeds, options);
  const std::chrono::duration<double, std::micro> time =
      std::chrono::steady_clock::now() - start;
  lock.lock();
  // Another thread's step may have moved the trial on.
  const bool counts = plan == current_ && IsMeasuring();
  if (fetches.ok()) {
    if (plan == current_ && trial_) AddOutcome(options);
    if (counts && is_typical) {
      trial_->Record(time.count());
      FollowTrial();
    }
    return fetches;
  }
  if (!counts || !trial_->wants_gpu() || !IsDeviceFailure(fetches.status()))
    return fetches;
  trial_->GiveUpOnGpu(fetches.status().message());
  FollowTrial();
  lock.unlock();
  // The failed step may have done a part of its work.
  if (plan->placing().effects != StepEffects::kNone) return fetches;
  return Run(feeds, options);
}

absl::StatusOr<std::unique_ptr<PartialRun>> ChoosingPlan::StartPartialRun()
    const {
  const std::lock_guard lock(mutex_);
  return current_->StartPartialRun();
}

DType ChoosingPlan::FeedType(int index) const {
  const std::lock_guard lock(mutex_);
  return current_->FeedType(index);
}

bool ChoosingPlan::HastenChoice() const {
  const std::lock_guard lock(mutex_);
  if (!IsMeasuring()) return false;
  const PlanPlacing& placing = current_->placing();
  if (placing.effects != StepEffects::kUsesUpInput) {
    trial_->Hasten();
    return true;
  }
  const RegionVerdicts& verdicts = *placing.verdicts;
  trial_->GiveUpMeasuring(
      !verdicts.With(CloseCalls::kByEstimate)
           .UsesSameDevices(verdicts.With(CloseCalls::kOnCpu)));
  FollowTrial();
  return false;
}

void ChoosingPlan::FollowFeeds(absl::Span<const Tensor> feeds) const {
  int64_t bytes = 0;
  for (const Tensor& feed : feeds) bytes += feed.num_bytes();
  if (placed_bytes_ && bytes <= kSizeRange * *placed_bytes_ &&
      *placed_bytes_ <= kSizeRange * bytes) {
    strays_ = 0;
    return;
  }
  if (++strays_ < strays_needed_) return;
  strays_ = 0;
  strays_needed_ *= kBackoff;
  placed_bytes_ = bytes;
  // If this fails, say for lack of memory, the present plan still serves.
  absl::StatusOr<Placed> placed = make_({.will_measure = true}, feeds);
  if (!placed.ok()) return;
  SwitchTo(*std::move(placed));
  StartTrial();
}

void ChoosingPlan::StartTrial() const {
  on_cpu_ = nullptr;
  trial_.reset();
  if (HasCloseCall(*current_))
    trial_.emplace(current_->placing().verdicts->LeastGpuMicros());
}

void ChoosingPlan::FollowTrial() const {
  if (trial_->wants_gpu() && on_cpu_ == nullptr) {
    PlanPlacing placing = current_->placing();
    placing.verdicts =
        std::make_shared<const RegionVerdicts>(placing.verdicts->With(
            trial_->is_over() ? CloseCalls::kByEstimate : CloseCalls::kOnGpu));
    absl::StatusOr<Placed> on_gpu = make_(placing, {});
    if (!on_gpu.ok()) return trial_->GiveUpOnGpu(on_gpu.status().message());
    // The step is judged afresh if its GPU could not be opened.
    if ((*on_gpu)->placing().verdicts != placing.verdicts)
      return trial_->GiveUpOnGpu("it could not be opened");
    on_cpu_ = current_;
    SwitchTo(*std::move(on_gpu));
  }
  if (!trial_->is_over()) return;
  Placed on_cpu = std::exchange(on_cpu_, nullptr);
  if (on_cpu != nullptr && !trial_->wants_gpu()) SwitchTo(std::move(on_cpu));
}

void ChoosingPlan::SwitchTo(Placed plan) const {
  plan->CountStepsAfter(*current_);
  current_ = std::move(plan);
}

void ChoosingPlan::AddOutcome(const StepOptions& options) const {
  const std::string& outcome = trial_->outcome();
  if (options.gpu != nullptr) {
    options.gpu->notes.push_back(absl::StrCat(
        "The estimates alone could not choose between the CPU and the GPU; ",
        outcome, "."));
  }
  if (options.plan_report == nullptr) return;
  for (proto::PlannedNode& node : *options.plan_report->mutable_nodes()) {
    if (node.placement_reason().ends_with(kCloseCallWords))
      absl::StrAppend(node.mutable_placement_reason(), "; ", outcome);
  }
}

}  // namespace stepscope
