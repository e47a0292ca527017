// Published models, as they are and cut short. Needs $STEPSCOPE_REFERENCE_DATA.

#include <cstdlib>
#include <filesystem>

#include "daemon/runner/runner_testing.h"
#include "runtime/formats/file.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

class ReferenceModelsTest : public testing::Test {
 protected:
  void SetUp() override {
    const char* data = std::getenv("STEPSCOPE_REFERENCE_DATA");
    ASSERT_NE(data, nullptr) << "set STEPSCOPE_REFERENCE_DATA";
    models_ = fs::path(data) / "models";
  }

  // "loaded", or the error.
  static std::string Inspect(const fs::path& path) {
    proto::ModelSpec spec;
    spec.set_path(path.native());
    const absl::Status status = InspectModel(spec, DefaultAllocator()).status();
    return status.ok() ? "loaded" : std::string(status.message());
  }

  // These files have honest names, which the loader does not rely on.
  static std::string_view Expected(const fs::path& path) {
    const std::string name = path.filename();
    if (name.starts_with("saved_model.")) return "it is a SavedModel";
    if (name.ends_with(".meta")) return "it is a MetaGraph";
    if (name.ends_with(".index") || absl::StrContains(name, "-of-"))
      return "part of a checkpoint";
    if (name.ends_with(".npy") || name.ends_with(".tensor.pb"))
      return "it is a tensor";
    if (name == "fingerprint.pb" || name == "keras_metadata.pb")
      return "the right file";
    const fs::path extension = path.extension();
    if (extension == ".pb" || extension == ".pbtxt" || extension == ".bytes")
      return "loaded";
    return "cannot load";
  }

  fs::path models_;
};

TEST_F(ReferenceModelsTest, EveryFileIsLoadedOrNamed) {
  int graphs = 0;
  for (const fs::path& path : fs::recursive_directory_iterator(models_)) {
    if (!fs::is_regular_file(path)) continue;
    EXPECT_TRUE(Has(Inspect(path), Expected(path))) << path;
    graphs += Expected(path) == "loaded" ? 1 : 0;
  }
  EXPECT_GE(graphs, 10);
}

TEST_F(ReferenceModelsTest, TruncatedFilesKeepTheirKind) {
  const fs::path cut = fs::path(testing::TempDir()) / "cut";
  for (const fs::path& path : fs::recursive_directory_iterator(models_)) {
    const std::string_view whole = Expected(path);
    const bool is_graph = whole == "loaded";
    if (!is_graph && !whole.ends_with("Model") && !whole.ends_with("Graph"))
      continue;
    const std::string bytes = ReadFile(path).value();
    for (size_t size = 100; size < bytes.size(); size += size / 3) {
      ASSERT_TRUE(WriteFile(cut, bytes.substr(0, size)).ok());
      const std::string outcome = Inspect(cut);
      if (!is_graph) {
        EXPECT_TRUE(Has(outcome, whole)) << path << " at " << size;
      } else if (outcome != "loaded" && !Has(outcome, "not in the graph")) {
        // The cut was not between two nodes.
        EXPECT_TRUE(
            Has(outcome, path.extension() == ".pbtxt" ? "line " : "truncated"))
            << path << " at " << size;
      }
    }
  }
}

TEST_F(ReferenceModelsTest, ModelsRunWithNoFlag) {
  const std::pair<std::string_view, Shape> cases[] = {
      {"espcn-x2/ESPCN_x2.pb", {1, 224, 224, 1}},
      {"hey-snips/hey_snips_3.pb", {128, 40}},
      {"mlagents-hopper/DeepMindHopper101-300k.bytes", {1, 31}},
  };
  for (const auto& [file, shape] : cases) {
    proto::RunModelRequest request;
    request.mutable_model()->set_path((models_ / file).native());
    request.set_timed_steps(1);
    request.set_traced_steps(1);
    Cancellation cancellation;
    const absl::StatusOr<proto::RunResult> result =
        RunModel(request, {}, cancellation, nullptr);
    ASSERT_TRUE(result.ok()) << file << ": " << result.status();
    EXPECT_EQ(ShapeFromProto(result->run().inputs(0).tensor().shape()).value(),
              shape);
  }
}

}  // namespace
}  // namespace stepscope
