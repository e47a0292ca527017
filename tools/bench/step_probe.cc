// Measures what cannot be seen from outside a session: the cost of recording a
// trace without building its protos, and the heap allocations of a warm step.
//
//   step_probe GRAPH FEED FILE FETCH

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <iostream>
#include <vector>

#include "absl/strings/str_format.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_file.h"
#include "runtime/runner/runner.h"
#include "tools/bench/heap_counter.h"

namespace stepscope {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kDuration(4);
constexpr int kWarmUpSteps = 5;

template <typename T>
T Quantile(std::vector<T> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<size_t>(share *
                                    static_cast<double>(values.size()))];
}

absl::Status Probe(const std::string& graph, const std::string& feed_name,
                   const std::string& file, const std::string& fetch) {
  ASSIGN_OR_RETURN(const Tensor feed, ReadTensorFile(file));
  RunSpec spec = {.model = {std::filesystem::absolute(graph)},
                  .step = {.inputs = {{feed_name, feed}}, .fetches = {fetch}}};
  ASSIGN_OR_RETURN(spec.settings, ResolveSettings({}, OptionsFrom::kModelRun));
  ModelCache models(DefaultAllocator());
  Cancellation never;
  Progress silent;
  ASSIGN_OR_RETURN(
      const auto workload,
      LoadWorkload(spec, {.models = models, .cancellation = never}, silent));
  ASSIGN_OR_RETURN(StartedRun started,
                   workload->Start(spec.settings, DefaultAllocator(),
                                   /*batch_size=*/0, silent));
  RETURN_IF_ERROR(MeasureSteps({.warmup = kWarmUpSteps}, started, silent));
  tensorflow::RunOptions traced;
  traced.set_trace_level(tensorflow::RunOptions::FULL_TRACE);

  std::vector<double> ratios;
  std::vector<int64_t> allocations;
  for (const Clock::time_point end = Clock::now() + kDuration;
       Clock::now() < end;) {
    const int64_t before = HeapAllocations();
    ASSIGN_OR_RETURN(const double plain, started.TimeUntracedStep());
    const int64_t after = HeapAllocations();
    // One allocation is the list of the fetches, which is not counted.
    allocations.push_back(after - before - 1);
    ASSIGN_OR_RETURN(const double recorded,
                     started.TimeStep({.run_options = &traced}));
    ratios.push_back(recorded / plain);
  }
  std::cout << absl::StrFormat(
                   R"({"recording": [%f, %f, %f], "allocations": %d})",
                   Quantile(ratios, 0.5), Quantile(ratios, 0.25),
                   Quantile(ratios, 0.75), Quantile(allocations, 0.5))
            << "\n";
  return absl::OkStatus();
}

}  // namespace
}  // namespace stepscope

int main(int argc, char** argv) {
  const absl::Status status =
      argc == 5 ? stepscope::Probe(argv[1], argv[2], argv[3], argv[4])
                : absl::InvalidArgumentError(
                      "usage: step_probe GRAPH FEED FILE FETCH");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}
