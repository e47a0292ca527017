#include "runtime/runner/workload.h"

#include <filesystem>

#include "crc32c/crc32c.h"
#include "runtime/options/option_paths.h"
#include "runtime/runner/runner_testing.h"
#include "runtime/runner/tensor_checksum.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

class WorkloadTest : public RunnerTest {
 protected:
  std::unique_ptr<Workload> Load(const SessionHost& host = {}) {
    SaveModel();
    return LoadWorkload(spec_, {models_, host, cancellation_}, silent_).value();
  }

  absl::StatusOr<StartedRun> Start(Workload& workload, int64_t batch_size = 0) {
    return workload.Start(
        ResolveSettings(options_, OptionsFrom::kModelRun).value(),
        DefaultAllocator(), batch_size, silent_);
  }

  Progress silent_;
};

TEST_F(WorkloadTest, StartsRunsWithTheSameInputsUnderOtherSettings) {
  AddPlaceholder("x", {kUnknownDim, 3});
  AddNode("y", "Neg", {"x"});
  const auto workload = Load();
  const StartedRun first = Start(*workload).value();
  ASSERT_TRUE(SetOption(options_, "intra_op_parallelism_threads", "37").ok());
  const StartedRun second = Start(*workload).value();
  EXPECT_TRUE(AreIdentical(first.outputs[0], second.outputs[0]));
  EXPECT_EQ(second.run.settings().intra_op_threads(), 37);
  EXPECT_NE(first.run.settings().intra_op_threads(), 37);
  EXPECT_GT(first.TimeUntracedStep().value(), 0);
  EXPECT_EQ(Start(*workload, 5)->outputs[0].shape(), Shape({5, 3}));
}

TEST_F(WorkloadTest, TheOptionsAddToTheStep) {
  AddPlaceholder("x", {});
  AddConst("two", {});
  AddNode("y", "Neg", {"x"});
  options_.mutable_callable()->add_fetch("y");
  auto& connection = *options_.mutable_callable()->add_tensor_connection();
  connection.set_from_tensor("two:0");
  connection.set_to_tensor("x:0");
  spec_.step.fetches = {"two"};
  ASSERT_TRUE(Runs());
  EXPECT_TRUE(AreIdentical(Output(0), Tensor::Scalar(-2.0F)));
  EXPECT_TRUE(AreIdentical(Output(1), Tensor::Scalar(2.0F)));
}

TEST_F(WorkloadTest,
       ACachedModelKeepsNeitherTheRightsNorTheFilesOfAnEarlierRun) {
  const fs::path folder = fs::path(testing::TempDir()) / "elsewhere";
  fs::create_directories(folder);
  std::ofstream(folder / "words") << "old";
  AddConst("name", {},
           absl::StrCat("string_val: '", (folder / "words").native(), "'"),
           "DT_STRING");
  AddNode("text", "ReadFile", {"name"});
  SessionHost allowed;
  ASSERT_TRUE(allowed.files.Allow(folder.native()).ok());

  const auto first = Load(allowed);
  EXPECT_EQ(Start(*first)->outputs[0].values<std::string>()[0], "old");
  EXPECT_TRUE(absl::IsPermissionDenied(Start(*Load()).status()));
  std::ofstream(folder / "words") << "new";
  const auto second = Load(allowed);
  EXPECT_EQ(Start(*second)->outputs[0].values<std::string>()[0], "new");
  EXPECT_NE(second->info().state_hash(), first->info().state_hash());
}

TEST(TensorChecksum, IsThatOfTheSerializedProto) {
  for (const Tensor& tensor :
       {Tensor::Vector<float>({}), Tensor::Vector<float>({1, 2, 3}),
        Tensor::Vector<std::string>({"", std::string(300, 'x')})}) {
    tensorflow::TensorProto proto;
    TensorToProto(tensor, proto);
    const SerializedSummary summary = SummarizeSerialized(tensor);
    EXPECT_EQ(summary.bytes, proto.ByteSizeLong());
    EXPECT_EQ(summary.crc32c, crc32c::Crc32c(proto.SerializeAsString()));
  }
}

}  // namespace

}  // namespace stepscope
