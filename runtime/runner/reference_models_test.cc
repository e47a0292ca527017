// Published models, as they are and cut short. Needs $STEPSCOPE_REFERENCE_DATA.

#include <cstdlib>
#include <filesystem>

#include "runtime/formats/file.h"
#include "runtime/runner/runner_testing.h"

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
    const absl::Status status =
        OpenedModel::Open({path}, DefaultAllocator()).status();
    return status.ok() ? "loaded" : std::string(status.message());
  }

  // These files have honest names, which the loader does not rely on.
  static bool HoldsGraph(const fs::path& path) {
    const fs::path extension = path.extension();
    if (path.native().ends_with(".tensor.pb") || path.stem() == "fingerprint" ||
        path.stem() == "keras_metadata") {
      return false;
    }
    return extension == ".pb" || extension == ".pbtxt" ||
           extension == ".bytes" || extension == ".meta";
  }

  static std::string_view Expected(const fs::path& path) {
    const std::string name = path.filename();
    const fs::path extension = path.extension();
    if (name.ends_with(".npy") || name.ends_with(".tensor.pb"))
      return "it is a tensor";
    const bool is_in_saved_model =
        fs::exists(path.parent_path() / "variables") ||
        fs::exists(path.parent_path() / "../variables");
    const bool is_checkpoint =
        extension == ".index" || absl::StrContains(name, "-of-");
    return HoldsGraph(path) || is_in_saved_model || is_checkpoint
               ? "loaded"
               : "cannot load";
  }

  fs::path models_;
};

TEST_F(ReferenceModelsTest, EveryFileIsLoadedOrNamed) {
  int graphs = 0;
  for (const fs::path& path : fs::recursive_directory_iterator(models_)) {
    if (!fs::is_regular_file(path)) continue;
    EXPECT_TRUE(Has(Inspect(path), Expected(path))) << path;
    graphs += HoldsGraph(path) ? 1 : 0;
  }
  EXPECT_GE(graphs, 31);
}

TEST_F(ReferenceModelsTest, TruncatedFilesAreCalledSo) {
  const fs::path cut = fs::path(testing::TempDir()) / "cut";
  for (const fs::path& path : fs::recursive_directory_iterator(models_)) {
    if (!HoldsGraph(path)) continue;
    const std::string bytes = ReadFile(path).value();
    for (size_t size = 100; size < bytes.size(); size *= 2) {
      ASSERT_TRUE(WriteFile(cut, bytes.substr(0, size)).ok());
      const std::string outcome = Inspect(cut);
      if (outcome != "loaded" && !Has(outcome, "not in the graph")) {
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
    const RunSpec spec = {
        .model = {models_ / file},
        .settings = ResolveSettings({}, OptionsFrom::kModelRun).value()};
    ModelCache models(DefaultAllocator());
    Cancellation cancellation;
    const absl::StatusOr<proto::Run> result =
        RunModel(spec, {.timed = 1, .traced = 1},
                 {.models = models, .cancellation = cancellation},
                 [](const StartedRun&) { return absl::OkStatus(); });
    ASSERT_TRUE(result.ok()) << file << ": " << result.status();
    EXPECT_EQ(ShapeFromProto(result->inputs(0).tensor().shape()).value(),
              shape);
  }
}

}  // namespace
}  // namespace stepscope
