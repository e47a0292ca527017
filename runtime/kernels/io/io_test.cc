#include <string>
#include <vector>

#include "runtime/formats/file.h"
#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

using Texts = std::vector<std::string>;

Tensor Text(const std::string& text) { return Tensor::Scalar(text); }
Tensor Path(const std::string& name) {
  return Text(testing::TempDir() + "/" + name);
}

// Saves slices of one tensor, "v".
void Save(const std::string& prefix, const Texts& slices,
          std::vector<Tensor> values) {
  values.insert(values.begin(),
                {Path(prefix), Tensor::Vector(Texts(slices.size(), "v")),
                 Tensor::Vector(slices)});
  ExpectOutputs("SaveV2", {}, values, {});
}

absl::StatusOr<std::vector<Tensor>> Restore(const std::string& prefix,
                                            const std::string& slice,
                                            DType dtype = DType::kFloat32) {
  return RunOp(
      "RestoreV2", {{"dtypes", std::vector{dtype}}},
      {Path(prefix), Tensor::Vector(Texts{"v"}), Tensor::Vector(Texts{slice})});
}

void ExpectRestores(const std::string& prefix, const std::string& slice,
                    const Tensor& want) {
  const auto got = Restore(prefix, slice, want.dtype());
  ASSERT_TRUE(got.ok()) << got.status();
  EXPECT_TRUE(TensorsNear(got->at(0), want, 0)) << slice;
}

TEST(RestoreTest, CutsASliceFromAWholeTensor) {
  Save("whole", {""}, {Iota({2, 3})});
  ExpectRestores("whole", "", Iota({2, 3}));
  ExpectRestores("whole", "2 3 -:0,3", Iota({2, 3}));
  ExpectRestores("whole", "2 3 -:1,1", Tensor::Of<float>({2, 1}, {1, 4}));
  Save("empty", {""}, {Iota({0, 3})});
  ExpectRestores("empty", "0 3 -:1,2", Iota({0, 2}));
}

TEST(RestoreTest, JoinsSlicesFromMergedShards) {
  Save("left", {"2 3 -:0,1"}, {Tensor::Of({2, 1}, Texts{"a", "d"})});
  Save("right", {"2 3 0,1:1,2", "2 3 1,1:1,2"},
       {Tensor::Of({1, 2}, Texts{"b", "c"}),
        Tensor::Of({1, 2}, Texts{"e", "f"})});
  const std::string folder = testing::TempDir();
  ExpectOutputs("MergeV2Checkpoints", {},
                {Tensor::Vector(Texts{folder + "/left", folder + "/right"}),
                 Path("merged")},
                {});
  ExpectRestores("merged", "",
                 Tensor::Of({2, 3}, Texts{"a", "b", "c", "d", "e", "f"}));
  ExpectRestores("merged", "2 3 1,1:0,2", Tensor::Of({1, 2}, Texts{"d", "e"}));
}

TEST(RestoreTest, RefusesGapsAndOverlaps) {
  Save("gap", {"4 0,2"}, {Iota({2})});
  ExpectRestores("gap", "4 1,1", Tensor::Vector<float>({1}));
  EXPECT_TRUE(absl::IsInvalidArgument(Restore("gap", "").status()));
  // The sizes add up to the whole, yet the last element is missing.
  Save("overlap", {"4 0,2", "4 1,2"}, {Iota({2}), Iota({2})});
  EXPECT_TRUE(absl::IsDataLoss(Restore("overlap", "").status()));
  EXPECT_TRUE(absl::IsDataLoss(Restore("overlap", "4 0,3").status()));
}

TEST(RestoreTest, RefusesAnotherTypeOrShape) {
  Save("typed", {""}, {Iota({4})});
  EXPECT_TRUE(
      absl::IsInvalidArgument(Restore("typed", "", DType::kInt32).status()));
  EXPECT_TRUE(absl::IsInvalidArgument(Restore("typed", "5 0,2").status()));
  EXPECT_TRUE(absl::IsNotFound(Restore("absent", "").status()));
  // The older op reads V1 alone.
  EXPECT_TRUE(absl::IsNotFound(
      RunOp("Restore", {{"dt", DType::kFloat32}}, {Path("typed"), Text("v")})
          .status()));
}

TEST(SaveTest, ChecksItsInputs) {
  const Tensor one = Tensor::Vector(Texts{"v"});
  const Tensor two = Tensor::Vector(Texts{"", ""});
  ExpectInvalid("SaveV2", {}, {two, one, one, one}, "must be one string");
  ExpectInvalid("SaveV2", {}, {Path("x"), one, two, one}, "for each tensor");
  ExpectInvalid("MergeV2Checkpoints", {}, {one, two}, "the destination");
}

TEST(FileOpsTest, NameShards) {
  const Tensor count = Tensor::Scalar(12);
  ExpectOutputs("ShardedFilename", {}, {Text("m"), Tensor::Scalar(3), count},
                {Text("m-00003-of-00012")});
  ExpectOutputs("ShardedFilespec", {}, {Text("m"), count},
                {Text("m-?????"
                      "-of-00012")});
}

TEST(FileOpsTest, ReadsOnlyAllowedFiles) {
  const std::string contents("a\0\xff", 3);
  ASSERT_TRUE(WriteFile(testing::TempDir() + "/bytes", contents).ok());
  ExpectOutputs("ReadFile", {}, {Path("bytes")}, {Text(contents)});
  const auto failure = [](const std::string& name) {
    return RunOp("ReadFile", {}, {Path(name)}).status();
  };
  EXPECT_TRUE(absl::IsNotFound(failure("absent")));
  EXPECT_TRUE(absl::IsFailedPrecondition(failure(".")));
  EXPECT_TRUE(absl::IsPermissionDenied(failure("../absent")));
}

}  // namespace
}  // namespace stepscope
