// The published models on the test's GPU. It uses no gRPC, so ThreadSanitizer
// can judge it. Needs $STEPSCOPE_REFERENCE_DATA.

#include <filesystem>

#include "daemon/runner/runner.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "runtime/devices/simulated/test_gpus.h"
#include "runtime/formats/file.h"
#include "runtime/formats/tensor_file.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

proto::RunModelRequest RequestOf(const fs::path& folder, const Json& fields) {
  proto::RunModelRequest request;
  proto::ModelSpec& model = *request.mutable_model();
  model.set_path((folder / fields["path"].get<std::string>()).native());
  for (const std::string tag : fields["tags"]) model.add_tags(tag);
  for (const std::string node : fields["init_targets"])
    model.add_init_nodes(node);
  if (!fields["signature"].is_null())
    model.set_signature(fields["signature"].get<std::string>());
  if (!fields["checkpoint"].is_null())
    model.set_checkpoint(
        (folder / fields["checkpoint"].get<std::string>()).native());
  for (const auto& [name, file] : fields["feeds"].items()) {
    proto::Feed& feed = *request.add_feeds();
    feed.set_name(name);
    TensorToProto(ReadTensorFile(folder / file.get<std::string>()).value(),
                  *feed.mutable_value());
  }
  for (const auto& [name, file] : fields["fetches"].items())
    request.add_fetches(name);
  request.set_return_outputs(true);
  request.set_traced_steps(1);
  return request;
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
    Cancellation cancellation;
    const auto result =
        RunModel(RequestOf(folder, fields), {}, cancellation, nullptr);
    ASSERT_EQ(result.status(), absl::OkStatus());
    EXPECT_EQ(result->run().traced_steps_size(), 1);
    int port = 0;
    for (const std::string file : fields["fetches"]) {
      EXPECT_TRUE(
          TensorsNear(TensorFromProto(result->outputs(port++).tensor()).value(),
                      ReadTensorFile(folder / file).value(),
                      std::max(fields["rtol"].get<double>(),
                               fields["atol"].get<double>())));
    }
  }
  EXPECT_GE(models, 31);
}

}  // namespace
}  // namespace stepscope
