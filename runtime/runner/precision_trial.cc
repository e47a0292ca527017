#include "runtime/runner/precision_trial.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "runtime/core/status_macros.h"
#include "runtime/options/option_paths.h"
#include "runtime/runner/compare_outputs.h"

namespace stepscope {
namespace {

// Less work than this is over before a GPU's tensor cores matter.
constexpr int64_t kLeastFlops = 10'000'000;

bool HasLargeContractions(const proto::Run& run) {
  return std::ranges::any_of(run.plan().nodes(), [](const auto& node) {
    return node.epilogue_role() == proto::EPILOGUE_ROLE_HOST &&
           absl::StrContains(node.device(), "GPU:") &&
           node.flops() >= kLeastFlops;
  });
}

bool Honours(const Settings& settings, std::string_view field) {
  return std::ranges::any_of(settings.report.verdicts(), [&](const auto& each) {
    return each.field() == field &&
           each.status() == proto::OptionOutcome::HONOURED;
  });
}

absl::StatusOr<Settings> With(const Settings& settings, std::string_view field,
                              std::string_view value) {
  proto::Options options = settings.options;
  RETURN_IF_ERROR(SetOption(options, field, value));
  return ResolveSettings(options, OptionsFrom::kModelRun);
}

absl::StatusOr<proto::PrecisionTrial> Try(Workload& workload,
                                          const Settings& settings,
                                          int64_t batch_size,
                                          Allocator& allocator,
                                          const proto::Run& run) {
  // A first step would otherwise run a close call on the CPU.
  ASSIGN_OR_RETURN(const Settings full,
                   With(settings, "stepscope.prefer_gpu", "true"));
  proto::PrecisionTrial trial;
  trial.set_field("stepscope.allow_tf32");
  ASSIGN_OR_RETURN(Settings lower, With(full, trial.field(), "true"));
  if (!Honours(lower, trial.field())) {
    trial.set_field("graph_options.rewrite_options.auto_mixed_precision");
    ASSIGN_OR_RETURN(lower, With(full, trial.field(), "ON"));
  }
  if (run.outputs().empty()) return trial;
  const auto first_step =
      [&](const Settings& own) -> absl::StatusOr<std::vector<Tensor>> {
    Progress silent;
    ASSIGN_OR_RETURN(const StartedRun started,
                     workload.Start(own, allocator, batch_size, silent));
    // The outputs must outlive the session's pinned memory.
    std::vector<Tensor> outputs = started.outputs;
    for (Tensor& output : outputs) {
      if (!IsPlainData(output.dtype())) continue;
      ASSIGN_OR_RETURN(output, output.Copy(allocator));
    }
    return outputs;
  };
  ASSIGN_OR_RETURN(const std::vector<Tensor> exact, first_step(full));
  ASSIGN_OR_RETURN(const std::vector<Tensor> rounded, first_step(lower));
  const proto::OutputAgreement change =
      CompareOutputs({run, exact}, {run, rounded});
  if (change.verdict() == proto::OutputAgreement::DIFFER) {
    ASSIGN_OR_RETURN(const std::vector<Tensor> again, first_step(full));
    if (CompareOutputs({run, exact}, {run, again}).verdict() ==
        change.verdict())
      return trial;
  }
  trial.set_output_change(change.difference());
  return trial;
}

}  // namespace

void TryLowerPrecision(Workload& workload, const Settings& settings,
                       int64_t batch_size, Allocator& allocator,
                       Progress& progress, proto::Run& run) {
  const SessionGpus& gpus = settings.gpus;
  if (gpus.devices.empty() || gpus.mixed_precision != MixedPrecision::kOff ||
      gpus.devices[0].precision != MatMulPrecision::kFloat32 ||
      !HasLargeContractions(run))
    return;
  progress.BeginPhase("Trying lower precision");
  if (auto trial = Try(workload, settings, batch_size, allocator, run);
      trial.ok())
    *run.mutable_lower_precision() = *std::move(trial);
}

}  // namespace stepscope
