#include "daemon/experiments/rerun.h"

#include <algorithm>

#include "absl/strings/strip.h"
#include "daemon/inspector/server_engine.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/profile/compare/comparison.h"
#include "runtime/profile/compare/rounds.h"
#include "runtime/runner/compare_outputs.h"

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
struct Side {
  // Null unless the side repeats a run.
  const proto::Run* earlier = nullptr;
  RunSpec spec;
  std::unique_ptr<Workload> workload;
  std::unique_ptr<TimedCandidate> candidate;
};

absl::Status CheckSameInputs(const proto::Run& earlier, const proto::Run& run) {
  for (const proto::InputDescription& then : earlier.inputs()) {
    for (const proto::InputDescription& now : run.inputs()) {
      if (then.has_checksum() && then.tensor().name() == now.tensor().name() &&
          then.checksum() != now.checksum()) {
        return FailedPrecondition("the value for '", then.tensor().name(),
                                  "' is not the one that run ",
                                  earlier.summary().run_id(), " had from '",
                                  then.source(), "'");
      }
    }
  }
  return absl::OkStatus();
}

absl::Status WarmUp(const ExperimentContext& context, Side& side) {
  ASSIGN_OR_RETURN(side.candidate,
                   TimedCandidate::Open(*side.workload, side.spec.settings,
                                        {.batch_size = side.spec.batch_size,
                                         .traced_steps = kTracedSteps},
                                        context));
  return side.earlier != nullptr
             ? CheckSameInputs(*side.earlier, side.candidate->run())
             : absl::OkStatus();
}

bool HaveSameInputs(const Side& a, const Side& b) {
  return std::ranges::is_permutation(
      a.candidate->feeds(), b.candidate->feeds(),
      [](const Tensor& one, const Tensor& other) {
        return one.dtype() == other.dtype() && one.shape() == other.shape() &&
               CompareOutput(one, other, 0).fault.empty();
      });
}

proto::OutputAgreement CompareSides(const ExperimentContext& context,
                                    const Side& a, const Side& b) {
  const FetchedOutputs first = {a.candidate->run(), a.candidate->outputs()};
  proto::OutputAgreement agreement =
      CompareOutputs(first, {b.candidate->run(), b.candidate->outputs()});
  if (agreement.verdict() != proto::OutputAgreement::DIFFER) return agreement;
  proto::OutputAgreement doubt;
  if (!HaveSameInputs(a, b)) {
    doubt.set_reason(
        "the runs had different inputs; give both the same with --feed");
    return doubt;
  }
  Progress silent;
  const absl::StatusOr<StartedRun> again = a.workload->Start(
      a.spec.settings, *context.run.host.allocator, a.spec.batch_size, silent);
  if (!again.ok() ||
      CompareOutputs(first, {again->run, again->outputs}).verdict() ==
          proto::OutputAgreement::AGREE)
    return agreement;
  doubt.set_reason("they also differ between two runs of the first model");
  return doubt;
}

// Returns each side's rounds.
absl::StatusOr<std::pair<proto::Interleaving, proto::Interleaving>> TakeTurns(
    const proto::RerunRequest& request, const ExperimentContext& context,
    Side& a, Side& b) {
  if (!(request.budget_seconds() >= 0))
    return InvalidArgument("the budget cannot be negative");
  const double budget_ms =
      1e3 * (request.budget_seconds() > 0 ? request.budget_seconds()
                                          : kDefaultBudgetSeconds);
  Progress progress(context.run.on_progress, 0);
  for (Side* side : {&a, &b}) {
    ASSIGN_OR_RETURN(side->workload,
                     LoadWorkload(side->spec, context.run, progress));
    if (side->earlier != nullptr)
      RETURN_IF_ERROR(side->workload->CheckUnchangedSince(*side->earlier));
  }
  progress.BeginPhase("Warming up");
  for (Side* side : {&a, &b}) RETURN_IF_ERROR(WarmUp(context, *side));
  const proto::OutputAgreement outputs = CompareSides(context, a, b);

  progress.BeginPhase("Taking turns");
  Rounds rounds;
  if (request.has_limit()) rounds.set_limit(request.limit());
  for (const Stopwatch clock;
       rounds.NeedsMore(clock.milliseconds() < budget_ms);) {
    RETURN_IF_ERROR(rounds.Play([&] { return a.candidate->TakeTurn(); },
                                [&] { return b.candidate->TakeTurn(); }));
  }
  RETURN_IF_ERROR(context.run.cancellation.status());
  auto [first, second] = rounds.ToInterleavings();
  *first.mutable_outputs() = *second.mutable_outputs() = outputs;
  return std::pair(std::move(first), std::move(second));
}

}  // namespace

absl::StatusOr<proto::RerunResult> Rerun(const proto::RerunRequest& request,
                                         absl::Span<const GivenInput> inputs,
                                         const proto::Run& first,
                                         const proto::Run& second,
                                         const ExperimentContext& context) {
  Allocator& allocator = *context.run.host.allocator;
  Side a{&first};
  Side b{&second};
  ASSIGN_OR_RETURN(a.spec,
                   SpecToRepeat(first, first.options(), inputs, allocator));
  ASSIGN_OR_RETURN(b.spec, SpecToRepeat(second,
                                        request.has_second_options()
                                            ? request.second_options()
                                            : second.options(),
                                        inputs, allocator));
  ASSIGN_OR_RETURN(auto rounds, TakeTurns(request, context, a, b));
  const int64_t first_id = first.summary().run_id();
  const int64_t second_id = second.summary().run_id();
  rounds.first.set_repeats_run(first_id);
  if (!request.has_second_options()) rounds.second.set_repeats_run(second_id);
  proto::RerunResult result;
  ASSIGN_OR_RETURN(*result.mutable_first(),
                   a.candidate->Store(absl::StrCat("run ", first_id, " again"),
                                      &rounds.first));
  ASSIGN_OR_RETURN(
      *result.mutable_second(),
      b.candidate->Store(
          absl::StrCat("run ", second_id,
                       request.has_second_options() ? " changed" : " again"),
          &rounds.second));
  return result;
}

absl::StatusOr<proto::RerunResult> RaceModels(
    const proto::RerunRequest& request, RunSpec first, RunSpec second,
    const ExperimentContext& context) {
  Side a{.spec = std::move(first)};
  Side b{.spec = std::move(second)};
  ASSIGN_OR_RETURN(const auto rounds, TakeTurns(request, context, a, b));
  proto::RerunResult result;
  ASSIGN_OR_RETURN(*result.mutable_first(),
                   a.candidate->Store("", &rounds.first));
  ASSIGN_OR_RETURN(*result.mutable_second(),
                   b.candidate->Store("", &rounds.second));
  return result;
}

}  // namespace stepscope
