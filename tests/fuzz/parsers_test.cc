// No damaged file or name crashes a parser of ours. Each test mutates valid
// inputs with a fixed seed; STEPSCOPE_FUZZ_ROUNDS multiplies how often.

#include <zip.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <string>

#include "absl/functional/function_ref.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "gtest/gtest.h"
#include "proto/tensorflow/example.pb.h"
#include "runtime/core/host_allocator.h"
#include "runtime/formats/checkpoint/checkpoint_reader.h"
#include "runtime/formats/checkpoint/checkpoint_writer.h"
#include "runtime/formats/example.h"
#include "runtime/formats/file.h"
#include "runtime/formats/npy.h"
#include "runtime/formats/npz.h"
#include "runtime/graph/device_name.h"
#include "runtime/profile/advice/advice.h"
#include "runtime/profile/analysis/what_if.h"
#include "runtime/profile/compare/comparison.h"
#include "runtime/profile/report/run_export.h"
#include "runtime/trace/import/profile_testing.h"
#include "runtime/trace/import/step_stats_testing.h"
#include "runtime/trace/import/trace_import.h"
#include "tests/harness/temporary_directory.h"

namespace stepscope {
namespace {

using namespace std::string_view_literals;

std::string Mutate(std::string bytes, std::mt19937& random) {
  constexpr std::string_view kPatches[] = {
      "\0\0\0\0"sv,
      "\xff\xff\xff\x7f",
      "\xff\xff\xff\xff\xff\xff\xff\xff\x7f",
      "-1",
      "99999999999999999999",
      "1e308",
      "(",
      "[",
      "\"",
      ",",
      "/",
      ":"};
  for (int edits = 1 + random() % 3; edits > 0; --edits) {
    const size_t at = random() % (bytes.size() + 1);
    const std::string patch =
        random() % 2 == 0
            ? std::string(1, static_cast<char>(random()))
            : std::string(kPatches[random() % std::size(kPatches)]);
    const size_t replaced[] = {0, patch.size(), patch.size(), random() % 40};
    bytes.replace(at, replaced[random() % std::size(replaced)], patch);
  }
  return bytes;
}

// `parse` says whether it took the input. If it took all or none of them, the
// mutants would not be reaching both sides of its checks.
void Fuzz(const std::string& seed, int mutants,
          absl::FunctionRef<bool(const std::string&)> parse) {
  ASSERT_TRUE(parse(seed));
  if (const char* rounds = std::getenv("STEPSCOPE_FUZZ_ROUNDS"))
    mutants *= static_cast<int>(std::strtol(rounds, nullptr, 10));
  std::mt19937 random;
  int taken = 0;
  for (int i = 0; i < mutants; ++i) taken += parse(Mutate(seed, random));
  EXPECT_GT(taken, 0);
  EXPECT_LT(taken, mutants);
}

TEST(ParsersTest, Npy) {
  const std::string floats =
      SerializeNpy(Tensor::Of<float>({2, 3}, {1, 2, 3, 4, 5, 6})).value();
  std::string unicode = floats;
  unicode.replace(unicode.find("<f4"), 3, ">U1");
  unicode.replace(unicode.find("False"), 5, "True ");
  unicode.replace(unicode.size() - 24, 24, 24, '\0');
  for (const std::string& seed : {floats, unicode}) {
    Fuzz(seed, 5000, [](const std::string& bytes) {
      google::protobuf::io::ArrayInputStream stream(
          bytes.data(), static_cast<int>(bytes.size()));
      return ReadNpy(stream, std::ssize(bytes)).ok();
    });
  }
}

TEST(ParsersTest, Npz) {
  const TemporaryDirectory folder;
  const std::string file = folder.path() + "/arrays.npz";
  const std::string array = SerializeNpy(Tensor::Vector<float>({1, 2})).value();
  zip_t* archive = zip_open(file.c_str(), ZIP_CREATE, nullptr);
  for (const char* name : {"w.npy", "x.npy"}) {
    const zip_int64_t index = zip_file_add(
        archive, name,
        zip_source_buffer(archive, array.data(), array.size(), 0), 0);
    // The default is the present time, and the seed must not vary.
    zip_file_set_dostime(archive, index, 0, 0, 0);
  }
  ASSERT_EQ(zip_close(archive), 0);
  Fuzz(ReadFile(file).value(), 5000,
       [](const std::string& bytes) { return ParseNpz(bytes, "x").ok(); });
}

TEST(ParsersTest, DeviceNamesAlsoReadBack) {
  Fuzz("/job:worker/replica:0/task:12/device:GPU:1", 20000,
       [](const std::string& text) {
         const absl::StatusOr<DeviceName> name = DeviceName::Parse(text);
         if (!name.ok()) return false;
         EXPECT_EQ(DeviceName::Parse(name->ToString()).value_or(DeviceName()),
                   *name)
             << text;
         return true;
       });
}

TEST(ParsersTest, Examples) {
  tensorflow::Example example;
  auto& features = *example.mutable_features()->mutable_feature();
  features["x"].mutable_float_list()->mutable_value()->Resize(5, 1);
  Fuzz(example.SerializeAsString(), 5000, [](const std::string& bytes) {
    ExampleBatch batch(1, {"x"});
    if (!batch.Parse(0, bytes)) return false;
    if (const FeatureValues values = batch.Column("x")[0]; values.exists()) {
      Tensor copy =
          Tensor::Create(values.dtype(), {values.size()}, DefaultAllocator())
              .value();
      values.CopyTo(copy, 0);
    }
    return true;
  });
}

TEST(ParsersTest, Checkpoints) {
  const TemporaryDirectory folder;
  FileAccess files;
  ASSERT_TRUE(files.Allow(folder.path()).ok());
  const std::string prefix = folder.path() + "/model";
  ASSERT_TRUE(
      WriteCheckpoint(prefix,
                      {{"numbers", Tensor::Vector<float>({1, 2})},
                       {"words", Tensor::Vector<std::string>({"a", "bc"})}},
                      files)
          .ok());
  HostAllocator allocator(1 << 20);
  const auto reads = [&](std::string_view name) {
    const auto reader = OpenV2Checkpoint(prefix, files);
    if (!reader.ok()) return false;
    const absl::StatusOr<StoredTensor> stored = (*reader)->Find(name);
    return stored.ok() &&
           (*reader)->Read(stored->dtype, stored->parts.at(0), allocator).ok();
  };
  for (const char* suffix : {".index", ".data-00000-of-00001"}) {
    const std::string whole = ReadFile(prefix + suffix).value();
    Fuzz(whole, 400, [&](const std::string& bytes) {
      std::ofstream(prefix + suffix, std::ios::binary) << bytes;
      return std::max(reads("numbers"), reads("words"));
    });
    ASSERT_TRUE(WriteFile(prefix + suffix, whole).ok());
  }
}

TEST(ParsersTest, TracesAndAllThatIsMadeOfThem) {
  proto::Run run;
  StepStatsBuilder steps(run);
  for (int i = 0; i < 2; ++i) {
    const int64_t begin = 1000 + i * 900'000;
    steps.Add("/cpu:0", "a", {"s/a", "Neg", {"c"}, begin, 200'000});
    steps.Add("/cpu:0", "b", {"s/b", "Abs", {"s/a"}, begin + 5000, 90'000})
        .add_output()
        ->mutable_tensor_description()
        ->mutable_allocation_description()
        ->set_requested_bytes(4 << 20);
    steps.Add("/gpu:0/stream:1", "c",
              {"c", "Exp", {"s/b"}, begin + 400'000, 300'000});
  }
  MoveMetadataToTrace(run);
  const TemporaryDirectory folder;
  const std::string file = folder.path() + "/trace";
  for (const auto format :
       {ExportFormat::kChrome, ExportFormat::kRunMetadata}) {
    Fuzz(ExportRun(run, format).value(), 1500, [&](const std::string& bytes) {
      std::ofstream(file, std::ios::binary) << bytes;
      const absl::StatusOr<proto::Run> imported = ImportTrace(file);
      if (!imported.ok()) return false;
      const Activity activity = ReadActivity(*imported);
      for (const Finding& finding : Advise(*imported, activity).findings)
        EXPECT_LE(finding.share, 1);
      EXPECT_FALSE(
          CompareRuns({run, ReadActivity(run)}, {*imported, activity}, {})
              .changes.nodes.empty());
      if (const auto prediction = Predict(*imported, activity, {2});
          prediction.ok()) {
        EXPECT_GT(prediction->predicted_ms, 0);
      }
      return true;
    });
  }
}

TEST(FuzzTest, Profiles) {
  ProfileWriter profile;
  for (int step = 0; step < 3; ++step) {
    const double begin = 1000.0 * step;
    profile.OnHost("python", "train", begin, 900, {{"step_num", step}});
    profile.OnHost("python", "f", begin + 5, 800,
                   {{"tf_function_call", "traced"}});
    profile.OnHost("data", "IteratorGetNextOp::DoCompute", begin + 10, 300);
    profile.OnHost("data", "Iterator::Map", begin + 20, 200);
    profile.OnHost("compute", "a:MatMul", begin + 400, 90);
    profile.OnHost("compute", "gemm", begin + 410, 9,
                   {{"correlation_id", step + 1}});
    profile.OnHost(
        "compute", "MemoryAllocation", begin + 420, 0,
        {{"allocator_name", "gpu"}, {"allocation_bytes", 64}, {"addr", 8}});
    profile.OnGpu("gemm", begin + 500, 300, {{"correlation_id", step + 1}});
  }
  const std::string file = testing::TempDir() + "/profile";
  for (const std::string& sound : {profile.Json(), profile.XSpace()}) {
    Fuzz(sound, 1000, [&](const std::string& bytes) {
      std::ofstream(file, std::ios::binary) << bytes;
      const absl::StatusOr<proto::Run> imported = ImportTrace(file);
      if (!imported.ok()) return false;
      EXPECT_EQ(CheckTrace(imported->trace()), absl::OkStatus());
      EXPECT_TRUE(ExportRun(*imported, ExportFormat::kHtml).ok());
      return true;
    });
  }
}

}  // namespace
}  // namespace stepscope
