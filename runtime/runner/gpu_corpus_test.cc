// The published models on the test's GPU. It uses no gRPC, so ThreadSanitizer
// can judge it. Needs $STEPSCOPE_REFERENCE_DATA.

#include <filesystem>
#include <iostream>
#include <map>
#include <set>

#include "absl/strings/match.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "runtime/devices/simulated/test_gpus.h"
#include "runtime/formats/file.h"
#include "runtime/formats/tensor_file.h"
#include "runtime/ops/op_testing.h"
#include "runtime/passes/place/region_verdicts.h"
#include "runtime/runner/runner.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

RunSpec SpecOf(const fs::path& folder, const Json& fields) {
  RunSpec spec = {
      .model = {folder / fields["path"].get<std::string>()},
      .settings = ResolveSettings({}, OptionsFrom::kModelRun).value()};
  ModelChoices& choices = spec.model.choices;
  for (const std::string tag : fields["tags"]) choices.tags.push_back(tag);
  for (const std::string node : fields["init_targets"])
    spec.step.init_nodes.push_back(node);
  if (!fields["signature"].is_null())
    choices.signature = fields["signature"].get<std::string>();
  if (!fields["checkpoint"].is_null())
    choices.checkpoint = folder / fields["checkpoint"].get<std::string>();
  for (const auto& [name, file] : fields["feeds"].items())
    spec.step.inputs.push_back(
        {name, ReadTensorFile(folder / file.get<std::string>()).value()});
  for (const auto& [name, file] : fields["fetches"].items())
    spec.step.fetches.push_back(name);
  return spec;
}

// Checks the outputs of each model's first step, and gives `use` the started
// run, which then takes the steps of `counts`.
void ForEachModel(
    const StepCounts& counts, absl::FunctionRef<void(Settings&)> adjust,
    absl::FunctionRef<void(const std::string& name, const StartedRun&)> use) {
  const char* data = std::getenv("STEPSCOPE_REFERENCE_DATA");
  ASSERT_NE(data, nullptr) << "set STEPSCOPE_REFERENCE_DATA";
  int models = 0;
  for (const fs::path& folder :
       fs::directory_iterator(fs::path(data) / "models")) {
    if (!fs::exists(folder / "case.json")) continue;
    SCOPED_TRACE(folder);
    ++models;
    const Json fields = Json::parse(ReadFile(folder / "case.json").value());
    const auto check_outputs = [&](const StartedRun& started) {
      int port = 0;
      for (const std::string file : fields["fetches"]) {
        EXPECT_TRUE(TensorsNear(started.outputs.at(port++),
                                ReadTensorFile(folder / file).value(),
                                std::max(fields["rtol"].get<double>(),
                                         fields["atol"].get<double>())));
      }
      use(folder.filename(), started);
      return absl::OkStatus();
    };
    ModelCache cache(DefaultAllocator());
    Cancellation cancellation;
    RunSpec spec = SpecOf(folder, fields);
    adjust(spec.settings);
    const auto run =
        RunModel(spec, counts, {.models = cache, .cancellation = cancellation},
                 check_outputs);
    ASSERT_EQ(run.status(), absl::OkStatus());
    EXPECT_EQ(run->traced_steps_size(), counts.traced);
  }
  EXPECT_GE(models, 31);
}

TEST(GpuCorpus, EveryModelGivesItsOutputsAndATrace) {
  const TestGpus gpus;
  ForEachModel(
      {.traced = 1},
      [](Settings& settings) { settings.gpus.is_preferred = true; },
      [](const std::string& /*name*/, const StartedRun& /*started*/) {});
}

// A traced step takes no part in a measurement of the two devices.
proto::PlanReport PlanOf(const StartedRun& started) {
  tensorflow::RunOptions traced;
  traced.set_trace_level(tensorflow::RunOptions::SOFTWARE_TRACE);
  proto::PlanReport plan;
  EXPECT_TRUE(
      started.TimeStep({.run_options = &traced, .plan_report = &plan}).ok());
  return plan;
}

std::multiset<std::string> KernelsOf(const proto::PlanReport& plan) {
  std::multiset<std::string> kernels;
  for (const proto::PlannedNode& node : plan.nodes())
    kernels.insert(
        absl::StrCat(node.name(), " ", node.op(), " ", node.device()));
  return kernels;
}

bool AnyReasonHas(const proto::PlanReport& plan, std::string_view words) {
  return std::ranges::any_of(plan.nodes(), [&](const auto& node) {
    return absl::StrContains(node.placement_reason(), words);
  });
}

// The H200 of docs/gpu.md had 16 cores beside it, and only these models were
// faster there than on its CPU.
TEST(GpuCorpus, CostsGiveTheGpuOnlyToTheModelsThatGain) {
  const std::set<std::string> gain = {"espcn-x2", "glassy-gnn", "hey-snips"};
  TestGpus gpus;
  gpus.Simulate(1);
  std::map<std::string, std::multiset<std::string>> without_gpu;
  ForEachModel(
      {},
      [](Settings& settings) {
        settings.intra_op_threads = 16;
        settings.gpus = {};
      },
      [&](const std::string& name, const StartedRun& started) {
        without_gpu[name] = KernelsOf(PlanOf(started));
      });
  const auto check = [&](const std::string& name, const StartedRun& started) {
    const proto::PlanReport plan = PlanOf(started);
    const bool opened_gpu = gpus.machine().opened_gpus > 0;
    // The next model gets a GPU that has not been opened.
    gpus.Simulate(1);
    const bool asks = AnyReasonHas(plan, "asked for /device:GPU");
    const bool is_close = AnyReasonHas(plan, kCloseCallWords);
    std::cout << name << ": "
              << (asks         ? "asks for the GPU"
                  : opened_gpu ? "GPU"
                  : is_close   ? "CPU until it is measured"
                               : "CPU")
              << "\n";
    if (gain.contains(name)) {
      EXPECT_TRUE(opened_gpu || is_close);
    } else if (!asks) {
      EXPECT_FALSE(opened_gpu);
      EXPECT_EQ(KernelsOf(plan), without_gpu[name]);
    }
  };
  ForEachModel(
      {}, [](Settings& settings) { settings.intra_op_threads = 16; }, check);
}

}  // namespace
}  // namespace stepscope
