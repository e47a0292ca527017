#include "runtime/session/doctor/doctor.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "runtime/devices/gpu/gpu.h"
#include "runtime/executor/regions/evaluate_compiled.h"
#include "runtime/kernels/gpu/checkup.h"
#include "runtime/options/option_paths.h"
#include "runtime/session/doctor/graph_cases.h"
#include "runtime/session/gpu_report.h"
#include "runtime/session/session.h"
#include "runtime/trace/spans.h"

namespace stepscope {
namespace {

// The first two steps run node by node, and the third captures the CUDA graphs.
constexpr int kTracedStep = 4;
constexpr int kSteps = 5;

struct Outcome {
  // Those of all steps, one step after another.
  std::vector<Tensor> fetches;
  proto::Trace trace;
  GpuStepReport last_step;
};

absl::StatusOr<Outcome> RunSteps(const GraphCase& each,
                                 const std::string& device,
                                 const proto::Options& options,
                                 const StepResources& resources) {
  Graph graph = each.graph.WithoutNodes();
  for (Node node : each.graph.nodes()) {
    node.device = device;
    graph.Add(std::move(node));
  }
  ASSIGN_OR_RETURN(const auto session,
                   Session::Create(std::move(graph), options,
                                   {.allocator = &resources.allocator}));
  Outcome outcome;
  tensorflow::RunOptions asked;
  const StepOptions step_options = {.run_options = &asked,
                                    .cancellation = &resources.cancellation,
                                    .trace = &outcome.trace,
                                    .gpu = &outcome.last_step};
  if (!each.initialisers.empty()) {
    ASSIGN_OR_RETURN(const auto start,
                     session->Prepare({.targets = each.initialisers}));
    RETURN_IF_ERROR(start->Run({}, step_options).status());
  }
  ASSIGN_OR_RETURN(const auto plan, session->Prepare({{"x"}, each.fetches}));
  std::mt19937 random(2);
  for (int step = 1; step <= kSteps; ++step) {
    Tensor x = UniformFloats(each.feed_shape, 1, random);
    if (each.odd_value && step == kSteps)
      x.mutable_data<float>()[x.num_elements() / 2] = *each.odd_value;
    asked.set_trace_level(each.is_traced && step == kTracedStep
                              ? tensorflow::RunOptions::HARDWARE_TRACE
                              : tensorflow::RunOptions::NO_TRACE);
    ASSIGN_OR_RETURN(const std::vector<Tensor> fetches,
                     plan->Run({x}, step_options));
    for (const Tensor& fetch : fetches) {
      // The session's own memory ends with it.
      ASSIGN_OR_RETURN(outcome.fetches.emplace_back(),
                       fetch.Copy(resources.allocator));
    }
  }
  return outcome;
}

// A library call may run several kernels, but no launch may be missing.
absl::Status CheckTracedKernels(const Outcome& outcome) {
  RETURN_IF_ERROR(CheckTrace(outcome.trace));
  const proto::TraceStep& step = outcome.trace.steps(0);
  int64_t kernels = 0;
  for (int row = 0; row < CountSpans(step); ++row)
    kernels += SpanAt(step, row).kind == proto::SPAN_GPU_KERNEL ? 1 : 0;
  const GpuStepReport& last = outcome.last_step;
  // A trace that could not follow the replay has said so.
  if (kernels >= last.launches || !FallbacksOf(last).empty())
    return absl::OkStatus();
  return absl::InternalError(absl::StrCat("the trace has only ", kernels,
                                          " kernels for ", last.launches,
                                          " launches"));
}

absl::StatusOr<TwinComparison> CheckGraph(const GraphCase& each,
                                          proto::Options options,
                                          const Device& gpu,
                                          const StepResources& resources) {
  options.mutable_config()->set_allow_soft_placement(true);
  ASSIGN_OR_RETURN(const Outcome want,
                   RunSteps(each, "/device:CPU:0", options, resources));
  for (const auto& [path, value] : each.options)
    RETURN_IF_ERROR(SetOption(options, path, value));
  ASSIGN_OR_RETURN(const Outcome got,
                   RunSteps(each, gpu.name, options, resources));
  if (!got.last_step.uses_gpu)
    return FailedPrecondition("no node ran on the GPU");
  if (each.is_traced) RETURN_IF_ERROR(CheckTracedKernels(got));
  TwinComparison comparison =
      CompareTwins(got.fetches, want.fetches, each.tolerance);
  comparison.fallbacks = FallbacksOf(got.last_step);
  return comparison;
}

}  // namespace

std::vector<TwinComparison> CheckGraphs(const Settings& settings,
                                        const Device& gpu,
                                        const StepResources& resources) {
  std::vector<TwinComparison> comparisons;
  for (const GraphCase& each : GraphCases()) {
    const absl::StatusOr<TwinComparison> checked =
        CheckGraph(each, settings.options, gpu, resources);
    TwinComparison& comparison = comparisons.emplace_back(checked.value_or(
        TwinComparison{.difference = INFINITY,
                       .fault = std::string(checked.status().message())}));
    comparison.name = each.name;
    comparison.op = kWholeGraph;
    comparison.compiled = true;
  }
  return comparisons;
}

std::vector<TwinComparison> CheckGpu(const Settings& settings,
                                     const Device& gpu,
                                     const StepResources& resources) {
  std::vector<TwinComparison> all = CheckGpuKernels(gpu.gpu, resources);
  // Each case has kernels of its own to compile, so the other dtypes
  // are left to the graphs.
  std::ranges::move(
      CheckGpuKernels(gpu.gpu, resources, EvaluateCompiled, {DType::kFloat32}),
      std::back_inserter(all));
  std::ranges::move(CheckGraphs(settings, gpu, resources),
                    std::back_inserter(all));
  for (TwinComparison& comparison : all) comparison.device = gpu.name;
  return all;
}

}  // namespace stepscope
