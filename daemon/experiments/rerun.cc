#include "daemon/experiments/rerun.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "daemon/inspector/server_engine.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/profile/compare/comparison.h"
#include "runtime/profile/compare/rounds.h"

namespace stepscope {
namespace {

constexpr double kDefaultBudgetSeconds = 10;
constexpr int kTracedSteps = 10;

// Adds the input that `run` had to `step`. A value that the run did not keep
// must be among `given`.
absl::Status AddInput(const proto::Run& run,
                      const proto::InputDescription& input,
                      absl::Span<const GivenInput> given, Allocator& allocator,
                      StepSpec& step) {
  const proto::TensorSpec& tensor = input.tensor();
  if (!input.has_checksum() && input.source() == "default")
    return absl::OkStatus();
  GivenInput& added = step.inputs.emplace_back();
  const std::string_view short_name = absl::StripSuffix(tensor.name(), ":0");
  const auto found = std::ranges::find_if(given, [&](const GivenInput& each) {
    return each.value.has_value() &&
           (each.name == tensor.name() || each.name == short_name ||
            each.name == tensor.key());
  });
  if (input.has_value()) {
    ASSIGN_OR_RETURN(added.value, TensorFromProto(input.value(), allocator));
    added.file_name = input.source();
  } else if (!input.has_checksum() && input.source() == "random") {
    ASSIGN_OR_RETURN(added.random_shape, ShapeFromProto(tensor.shape()));
  } else if (found != given.end()) {
    added = *found;
  } else {
    return FailedPrecondition(
        "run ", run.summary().run_id(), " did not keep the value of '",
        short_name, "' from '", input.source(), "'; give it again with --feed ",
        short_name, "=FILE");
  }
  added.name = tensor.name();
  return absl::OkStatus();
}

// What to run in order to repeat `run` under `options`.
absl::StatusOr<RunSpec> SpecToRepeat(const proto::Run& run,
                                     const proto::Options& options,
                                     absl::Span<const GivenInput> given,
                                     Allocator& allocator) {
  RETURN_IF_ERROR(CheckRepeatable(run));
  const proto::ModelInfo& model = run.model();
  RunSpec spec = {.model = {model.path(),
                            {.tags = {model.tags().begin(), model.tags().end()},
                             .signature = model.signature(),
                             .checkpoint = model.checkpoint()}},
                  .step = {.init_nodes = {model.init_nodes().begin(),
                                          model.init_nodes().end()}}};
  ASSIGN_OR_RETURN(spec.settings,
                   ResolveSettings(options, OptionsFrom::kModelRun));
  if (run.summary().engine() != "stepscope")
    spec.external_engine = ServerEngineFactory(run.summary().engine());
  for (const proto::InputDescription& input : run.inputs())
    RETURN_IF_ERROR(AddInput(run, input, given, allocator, spec.step));
  // The callable's fetches and targets are left out, since the options add them
  // again. Its fetches come first among the outputs.
  const tensorflow::CallableOptions& callable = run.options().callable();
  for (int i = callable.fetch_size(); i < run.outputs_size(); ++i)
    spec.step.fetches.push_back(run.outputs(i).name());
  for (const std::string& target : run.targets()) {
    if (std::ranges::count(callable.target(), target) == 0)
      spec.step.targets.push_back(target);
  }
  return spec;
}

// Each member refers to those before it.
struct Repetition {
  const proto::Run& earlier;
  RunSpec spec;
  std::unique_ptr<Workload> workload;
  std::unique_ptr<TimedCandidate> candidate;
};

absl::Status WarmUp(const ExperimentContext& context, Repetition& repetition) {
  const proto::Run& run = repetition.earlier;
  ASSIGN_OR_RETURN(
      repetition.candidate,
      TimedCandidate::Open(*repetition.workload, repetition.spec.settings,
                           {.traced_steps = kTracedSteps}, context));
  for (const proto::InputDescription& then : run.inputs()) {
    for (const auto& now : repetition.candidate->run().inputs()) {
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

}  // namespace

absl::StatusOr<proto::RerunResult> Rerun(const proto::RerunRequest& request,
                                         absl::Span<const GivenInput> inputs,
                                         const proto::Run& first,
                                         const proto::Run& second,
                                         const ExperimentContext& context) {
  if (!(request.budget_seconds() >= 0))
    return InvalidArgument("the budget cannot be negative");
  const double budget_ms =
      1e3 * (request.budget_seconds() > 0 ? request.budget_seconds()
                                          : kDefaultBudgetSeconds);
  Allocator& allocator = *context.run.host.allocator;
  Repetition a{first};
  Repetition b{second};
  ASSIGN_OR_RETURN(a.spec,
                   SpecToRepeat(first, first.options(), inputs, allocator));
  ASSIGN_OR_RETURN(b.spec, SpecToRepeat(second,
                                        request.has_second_options()
                                            ? request.second_options()
                                            : second.options(),
                                        inputs, allocator));
  Progress progress(context.run.on_progress, 0);
  for (Repetition* each : {&a, &b}) {
    ASSIGN_OR_RETURN(each->workload,
                     LoadWorkload(each->spec, context.run, progress));
    RETURN_IF_ERROR(each->workload->CheckUnchangedSince(each->earlier));
  }
  progress.BeginPhase("Warming up");
  for (Repetition* each : {&a, &b}) RETURN_IF_ERROR(WarmUp(context, *each));

  progress.BeginPhase("Taking turns");
  Rounds rounds;
  if (request.has_limit()) rounds.set_limit(request.limit());
  for (const Stopwatch clock;
       rounds.NeedsMore(clock.milliseconds() < budget_ms);) {
    RETURN_IF_ERROR(rounds.Play([&] { return a.candidate->TakeTurn(); },
                                [&] { return b.candidate->TakeTurn(); }));
  }
  RETURN_IF_ERROR(context.run.cancellation.status());

  auto [first_rounds, second_rounds] = rounds.ToInterleavings();
  const int64_t first_id = first.summary().run_id();
  const int64_t second_id = second.summary().run_id();
  first_rounds.set_repeats_run(first_id);
  if (!request.has_second_options()) second_rounds.set_repeats_run(second_id);
  proto::RerunResult result;
  ASSIGN_OR_RETURN(*result.mutable_first(),
                   a.candidate->Store(absl::StrCat("run ", first_id, " again"),
                                      &first_rounds));
  ASSIGN_OR_RETURN(
      *result.mutable_second(),
      b.candidate->Store(
          absl::StrCat("run ", second_id,
                       request.has_second_options() ? " changed" : " again"),
          &second_rounds));
  return result;
}

}  // namespace stepscope
