// What each field of GPUOptions does to a session's devices and their memory.

#include "gmock/gmock.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/session/gpu_testing.h"
#include "runtime/session/settings.h"

namespace stepscope {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t kMebibyte = 1 << 20;

// "GPU:0 GPU 1 64 MiB", for each GPU.
std::vector<std::string> GpusOf(const Session& session) {
  std::vector<std::string> gpus;
  for (const Device& device : session.devices()) {
    if (!device.is_gpu()) continue;
    gpus.push_back(absl::StrCat(
        device.name.substr(device.name.find("GPU")), " ",
        device.description.substr(device.description.find("physical GPU"), 14),
        " ", device.allocator->bytes_limit() / kMebibyte, " MiB"));
  }
  return gpus;
}

TEST_F(SimulatedGpuTest, TheOptionsChooseTheDevices) {
  gpus_.Simulate(3, 4096 * kMebibyte);
  const auto gpus_with = [](const std::vector<std::string>& settings) {
    return GpusOf(*Open(Layers(), settings));
  };
  EXPECT_THAT(gpus_with({"device_count.GPU=1"}),
              ElementsAre("GPU:0 physical GPU 0 2560 MiB"));
  EXPECT_THAT(gpus_with({"device_count.GPU=0"}), ElementsAre());
  EXPECT_THAT(gpus_with({"gpu_options.visible_device_list=2,0",
                         "gpu_options.per_process_gpu_memory_fraction=0.25"}),
              ElementsAre("GPU:0 physical GPU 2 1024 MiB",
                          "GPU:1 physical GPU 0 1024 MiB"));
  EXPECT_THAT(gpus_with({"gpu_options.visible_device_list=1",
                         "gpu_options.experimental.virtual_devices=[{memory_"
                         "limit_mb: [64.9, 32]}]"}),
              ElementsAre("GPU:0 physical GPU 1 64 MiB",
                          "GPU:1 physical GPU 1 32 MiB"));
  EXPECT_THAT(
      gpus_with({"device_filters=/gpu:1",
                 "gpu_options.experimental.gpu_system_memory_size_in_mb=96"}),
      ElementsAre("GPU:1 physical GPU 1 4000 MiB"));
}

TEST_F(SimulatedGpuTest, WrongOptionsFailAsInTensorFlow) {
  using Code = absl::StatusCode;
  const std::string two = "gpu_options.experimental.virtual_devices=[{}, {}]";
  for (const auto& [settings, code] :
       std::vector<std::pair<std::vector<std::string>, Code>>{
           {{"gpu_options.visible_device_list=1"}, Code::kInvalidArgument},
           {{"gpu_options.visible_device_list=0,0"}, Code::kInvalidArgument},
           {{"gpu_options.visible_device_list=first"}, Code::kInvalidArgument},
           {{"gpu_options.per_process_gpu_memory_fraction=-1"},
            Code::kInvalidArgument},
           {{"gpu_options.allocator_type=best"}, Code::kInternal},
           {{two}, Code::kUnknown},
           {{two, "gpu_options.visible_device_list=0"}, Code::kInvalidArgument},
           {{"gpu_options.experimental.virtual_devices=[{memory_limit_mb: "
             "-1}]"},
            Code::kInvalidArgument},
           {{"gpu_options.experimental.virtual_devices=[{}]",
             "gpu_options.per_process_gpu_memory_fraction=0.5"},
            Code::kInvalidArgument}})
    EXPECT_EQ(ResolveSettings(OptionsOf(settings)).status().code(), code)
        << settings[0];
}

TEST_F(SimulatedGpuTest, EachFieldHasAnOutcome) {
  const std::vector<std::string> honoured = {
      "gpu_options.per_process_gpu_memory_fraction=0.5",
      "gpu_options.allow_growth=true",
      "gpu_options.allocator_type=BFC",
      "gpu_options.deferred_deletion_bytes=1024",
      "gpu_options.visible_device_list=0",
      "gpu_options.polling_active_delay_usecs=50",
      "gpu_options.polling_inactive_delay_msecs=5",
      "gpu_options.force_gpu_compatible=true",
      "gpu_options.experimental.use_unified_memory=true",
      "gpu_options.experimental.num_virtual_devices_per_gpu=2",
      "device_count.GPU=1",
      "stepscope.allow_tf32=true",
      "stepscope.prefer_gpu=true",
      "graph_options.rewrite_options.auto_mixed_precision=ON",
      "stepscope.mix_bfloat16=true",
      "stepscope.disable_float32_splitting=true",
      "stepscope.disable_gpu_compiler=false",
      "stepscope.disable_gpu_replay=true"};
  const Settings settings = ResolveSettings(OptionsOf(honoured)).value();
  EXPECT_EQ(settings.report.verdicts_size(), honoured.size());
  for (const auto& outcome : settings.report.verdicts())
    EXPECT_EQ(outcome.status(), proto::OptionOutcome::HONOURED)
        << outcome.field();
  EXPECT_EQ(settings.gpus.devices[1].polling.active.count(), 50);
  EXPECT_EQ(settings.gpus.devices[1].polling.inactive.count(), 5);
  EXPECT_EQ(ResolveSettings(OptionsOf({"device_count.GPU=4"}))
                ->report.verdicts(0)
                .status(),
            proto::OptionOutcome::ADJUSTED);
  EXPECT_THAT(ResolveSettings(OptionsOf({"gpu_options.experimental.node_id=1"}))
                  ->report.verdicts(0)
                  .reason(),
              HasSubstr("that Stepscope does not have"));

  InstalledGpus::Install(absl::UnavailableError("none"));
  const Settings without = ResolveSettings(OptionsOf(honoured)).value();
  for (const auto& outcome : without.report.verdicts())
    EXPECT_EQ(outcome.reason(), "there is no GPU");
}

TEST_F(SimulatedGpuTest, AStockClientsDefaultCountsHideNoGpu) {
  const std::vector<std::string> counts = {"device_count.CPU=1",
                                           "device_count.GPU=0"};
  const Settings stock =
      ResolveSettings(OptionsOf(counts), OptionsFrom::kTensorFlowClient)
          .value();
  EXPECT_EQ(GpusOf(*Session::Create(Layers(), stock).value()).size(), 1);
  EXPECT_EQ(GpusOf(*Open(Layers(), counts)).size(), 0);
}

TEST_F(SimulatedGpuTest, EachSessionTakesItsOwnMemoryAndGivesItBack) {
  const std::string limited =
      "gpu_options.per_process_gpu_memory_fraction=0.03125";
  const auto taken_with = [&](const std::vector<std::string>& settings) {
    const auto session = Open(Layers(), settings);
    for (int step = 0; step < 4; ++step)
      EXPECT_TRUE(AgreesWithCpu(*session, Layers(), RandomFloats({2, 8}, 1)));
    return std::pair<int64_t, int64_t>(machine().device_bytes / kMebibyte,
                                       machine().unified_bytes / kMebibyte);
  };
  using Taken = std::pair<int64_t, int64_t>;
  EXPECT_EQ(taken_with({limited}), Taken(32, 0));
  EXPECT_EQ(taken_with({limited, "gpu_options.allow_growth=true"}),
            Taken(2, 0));
  EXPECT_EQ(taken_with({}), Taken(2, 0));
  EXPECT_EQ(
      taken_with({limited, "gpu_options.experimental.use_unified_memory=true"}),
      Taken(0, 32));
  // CUDA's pool takes only the few blocks that are in use.
  EXPECT_EQ(
      taken_with({limited, "gpu_options.allocator_type=cuda_malloc_async"}),
      Taken(0, 0));
  EXPECT_EQ(machine().device_bytes + machine().unified_bytes, 0);
}

TEST_F(GpuTest, RunningOutOfMemoryFailsThatStepAndSaysWhatHoldsIt) {
  const auto session =
      Open(Layers(),
           {"gpu_options.visible_device_list=0",
            "gpu_options.experimental.virtual_devices=[{memory_limit_mb: 8}]"});
  const absl::Status status =
      Compute(*session, Iota({5 * kMebibyte / 32, 8})).status();
  EXPECT_TRUE(absl::IsResourceExhausted(status));
  EXPECT_THAT(status.message(),
              AllOf(HasSubstr("node 'first' (MatMul)"),
                    HasSubstr("GPU_0_bfc is out of memory"),
                    HasSubstr("of at most 8388608"), HasSubstr("are free in"),
                    HasSubstr("5242880 bytes from x/_recv")));
  EXPECT_TRUE(
      AgreesWithCpu(*session, Layers(), RandomFloats({kMebibyte / 32, 8}, 1)));
}

TEST_F(SimulatedGpuTest, AGpuThatOthersFilledGivesWhatItHas) {
  gpus_.Simulate(1, 64 * kMebibyte);
  const std::string most = "gpu_options.per_process_gpu_memory_fraction=0.75";
  const auto first = Open(Layers(), {most});
  const auto second = Open(Layers(), {most});
  for (Session* session : {first.get(), second.get()})
    EXPECT_TRUE(AgreesWithCpu(*session, Layers(), RandomFloats({2, 8}, 1)));
  EXPECT_THAT(
      Compute(*second, Iota({20 * kMebibyte / 32, 8})).status().message(),
      HasSubstr("the GPU is full"));
}

TEST_F(SimulatedGpuTest, DeadBlocksPileUpOnlyIfDeletionIsDeferred) {
  for (const int deferred : {0, 1024}) {
    const auto session =
        Open(Layers(),
             {absl::StrCat("gpu_options.deferred_deletion_bytes=", deferred)});
    ASSERT_EQ(session->devices().back().gpu->Open(), absl::OkStatus());
    Allocator& allocator = *session->devices().back().allocator;
    const auto address = [&] {
      return Tensor::Create(DType::kUint8, {256}, allocator)->bytes();
    };
    std::vector<const std::byte*> blocks(5);
    std::ranges::generate(blocks, address);
    EXPECT_EQ(blocks[1] == blocks[0], deferred == 0);
    EXPECT_EQ(blocks[4], blocks[0]);
  }
}

}  // namespace
}  // namespace stepscope
