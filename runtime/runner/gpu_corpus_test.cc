// The published models on the test's GPU. It uses no gRPC, so ThreadSanitizer
// can judge it. Needs $STEPSCOPE_REFERENCE_DATA.

#include <filesystem>

#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "runtime/devices/simulated/test_gpus.h"
#include "runtime/formats/file.h"
#include "runtime/formats/tensor_file.h"
#include "runtime/ops/op_testing.h"
#include "runtime/runner/runner.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

RunSpec SpecOf(const fs::path& folder, const Json& fields) {
  RunSpec spec = {
      .model = {folder / fields["path"].get<std::string>()},
      .settings = ResolveSettings({}, OptionsFrom::kModelRun).value()};
  spec.settings.gpus.is_preferred = true;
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

TEST(GpuCorpus, EveryModelGivesItsOutputsAndATrace) {
  const char* data = std::getenv("STEPSCOPE_REFERENCE_DATA");
  ASSERT_NE(data, nullptr) << "set STEPSCOPE_REFERENCE_DATA";
  const TestGpus gpus;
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
      return absl::OkStatus();
    };
    ModelCache cache(DefaultAllocator());
    Cancellation cancellation;
    const auto run = RunModel(SpecOf(folder, fields), {.traced = 1},
                              {.models = cache, .cancellation = cancellation},
                              check_outputs);
    ASSERT_EQ(run.status(), absl::OkStatus());
    EXPECT_EQ(run->traced_steps_size(), 1);
  }
  EXPECT_GE(models, 31);
}

}  // namespace
}  // namespace stepscope
