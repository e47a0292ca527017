#include "daemon/experiments/rerun.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "daemon/runner/measure.h"
#include "runtime/core/status_macros.h"
#include "runtime/profile/compare/comparison.h"
#include "runtime/profile/compare/rounds.h"

namespace stepscope {
namespace {

constexpr double kDefaultBudgetSeconds = 10;
constexpr int kTracedSteps = 10;

absl::Status AddFeed(const proto::RerunRequest& rerun, const proto::Run& run,
                     const proto::InputDescription& input,
                     proto::RunModelRequest& request) {
  const proto::TensorSpec& tensor = input.tensor();
  if (!input.has_checksum() && input.source() == "default")
    return absl::OkStatus();
  proto::Feed& feed = *request.add_feeds();
  const std::string_view short_name = absl::StripSuffix(tensor.name(), ":0");
  const auto given =
      std::ranges::find_if(rerun.feeds(), [&](const proto::Feed& each) {
        return each.has_value() &&
               (each.name() == tensor.name() || each.name() == short_name ||
                each.name() == tensor.key());
      });
  if (input.has_value()) {
    *feed.mutable_value() = input.value();
    feed.set_file_name(input.source());
  } else if (!input.has_checksum() && input.source() == "random") {
    *feed.mutable_random_shape() = tensor.shape();
  } else if (given != rerun.feeds().end()) {
    feed = *given;
  } else {
    return FailedPrecondition(
        "run ", run.summary().run_id(), " did not keep the value of '",
        short_name, "' from '", input.source(), "'; give it again with --feed ",
        short_name, "=FILE");
  }
  feed.set_name(tensor.name());
  return absl::OkStatus();
}

absl::StatusOr<proto::RunModelRequest> RequestFor(
    const proto::RerunRequest& rerun, const proto::Run& run) {
  RETURN_IF_ERROR(CheckRepeatable(run));
  proto::RunModelRequest request;
  proto::ModelSpec& spec = *request.mutable_model();
  spec.set_path(run.model().path());
  *spec.mutable_tags() = run.model().tags();
  spec.set_signature(run.model().signature());
  spec.set_checkpoint(run.model().checkpoint());
  *spec.mutable_init_nodes() = run.model().init_nodes();
  *request.mutable_options() = run.options();
  if (run.summary().engine() != "stepscope")
    request.set_engine(run.summary().engine());
  for (const proto::InputDescription& input : run.inputs())
    RETURN_IF_ERROR(AddFeed(rerun, run, input, request));
  // Those of the callable come first, and the options add them again.
  const tensorflow::CallableOptions& callable = run.options().callable();
  for (int i = callable.fetch_size(); i < run.outputs_size(); ++i)
    request.add_fetches(run.outputs(i).name());
  for (const std::string& target : run.targets()) {
    if (std::ranges::count(callable.target(), target) == 0)
      request.add_targets(target);
  }
  return request;
}

// In the order in which they must be made.
struct Repetition {
  proto::RunModelRequest request;
  std::unique_ptr<Workload> workload;
  std::unique_ptr<TimedSession> session;
};

absl::Status Open(const proto::Run& run, const Laboratory& lab,
                  Progress& progress, Repetition& repetition) {
  ASSIGN_OR_RETURN(
      repetition.workload,
      Workload::Load(repetition.request, lab.host, lab.cancellation, progress));
  RETURN_IF_ERROR(repetition.workload->CheckUnchangedSince(run));
  progress.BeginPhase("Warming up");
  ASSIGN_OR_RETURN(
      repetition.session,
      TimedSession::Open(*repetition.workload, repetition.request.options(),
                         {.traced_steps = kTracedSteps}, lab));
  for (const proto::InputDescription& then : run.inputs()) {
    for (const auto& now : repetition.session->run().inputs()) {
      if (then.has_checksum() && then.tensor().name() == now.tensor().name() &&
          then.checksum() != now.checksum()) {
        return FailedPrecondition("the value for '", then.tensor().name(),
                                  "' is not the one that run ",
                                  run.summary().run_id(), " had from '",
                                  then.source(), "'");
      }
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<proto::RerunResult> Execute(const proto::RerunRequest& request,
                                           const proto::Run& first,
                                           const proto::Run& second,
                                           const Laboratory& lab) {
  if (!(request.budget_seconds() >= 0))
    return InvalidArgument("the budget cannot be negative");
  const double budget_ms =
      1e3 * (request.budget_seconds() > 0 ? request.budget_seconds()
                                          : kDefaultBudgetSeconds);
  Repetition a;
  Repetition b;
  ASSIGN_OR_RETURN(a.request, RequestFor(request, first));
  ASSIGN_OR_RETURN(b.request, RequestFor(request, second));
  if (request.has_second_options())
    *b.request.mutable_options() = request.second_options();
  Progress progress(lab.on_progress, 0);
  RETURN_IF_ERROR(Open(first, lab, progress, a));
  RETURN_IF_ERROR(Open(second, lab, progress, b));

  progress.BeginPhase("Taking turns");
  Rounds rounds;
  if (request.has_limit()) rounds.set_limit(request.limit());
  for (const Stopwatch clock;
       rounds.NeedsMore(clock.milliseconds() < budget_ms);) {
    RETURN_IF_ERROR(rounds.Play([&] { return a.session->TakeTurn(); },
                                [&] { return b.session->TakeTurn(); }));
  }
  RETURN_IF_ERROR(lab.cancellation.status());

  auto [first_rounds, second_rounds] = rounds.ToInterleavings();
  const int64_t first_id = first.summary().run_id();
  const int64_t second_id = second.summary().run_id();
  first_rounds.set_repeats_run(first_id);
  if (!request.has_second_options()) second_rounds.set_repeats_run(second_id);
  proto::RerunResult result;
  ASSIGN_OR_RETURN(*result.mutable_first(),
                   a.session->Store(absl::StrCat("run ", first_id, " again"),
                                    &first_rounds));
  ASSIGN_OR_RETURN(
      *result.mutable_second(),
      b.session->Store(
          absl::StrCat("run ", second_id,
                       request.has_second_options() ? " changed" : " again"),
          &second_rounds));
  return result;
}

}  // namespace

absl::StatusOr<proto::RerunResult> Rerun(const proto::RerunRequest& request,
                                         const proto::Run& first,
                                         const proto::Run& second,
                                         const Laboratory& lab) {
  absl::StatusOr<proto::RerunResult> result =
      Execute(request, first, second, lab);
  // A cancelled session says only that it was closed.
  if (!result.ok()) RETURN_IF_ERROR(lab.cancellation.status());
  return result;
}

}  // namespace stepscope
