#include "runtime/session/stored_settings.h"

#include "gtest/gtest.h"
#include "runtime/session/session_testing.h"
#include "runtime/session/settings.h"

namespace stepscope {
namespace {

proto::EffectiveSettings Stored(const std::vector<std::string>& assignments) {
  return ToEffectiveSettings(ResolveSettings(OptionsOf(assignments)).value());
}

// A run as version 0.1.0 stored it, on a machine with 48 cores.
proto::Run OldRun(const std::vector<std::string>& assignments,
                  std::string_view engine = "stepscope") {
  proto::Run run;
  run.mutable_summary()->set_engine(engine);
  run.mutable_machine()->set_cores(48);
  *run.mutable_options() = OptionsOf(assignments);
  return run;
}

TEST(StoredSettings, HoldWhatTheRuntimeDidRatherThanWhatWasAsked) {
  const proto::EffectiveSettings stored =
      Stored({"intra_op_parallelism_threads=5000", "device_count.CPU=3",
              "stepscope.pin=encoder/=CPU:2", "operation_timeout_in_ms=9",
              "run_options.timeout_in_ms=7",
              "graph_options.rewrite_options.disable_meta_optimizer=true"});
  EXPECT_EQ(stored.intra_op_threads(), kMaxThreadsPerPool);
  EXPECT_FALSE(stored.chose_inter_op_threads());
  EXPECT_EQ(stored.cpu_devices(), 3);
  EXPECT_TRUE(stored.has_gpu_devices());
  EXPECT_EQ(stored.pins().at("encoder"), "/device:CPU:2");
  EXPECT_EQ(stored.timeout_ms(), 7);
  EXPECT_FALSE(stored.passes().fuse_contractions());
  EXPECT_TRUE(stored.passes().tiled_kernels());
}

TEST(StoredSettings, CountTheThreadsOfThePoolThatTheStepsUse) {
  const std::string pools =
      "session_inter_op_thread_pool=[{num_threads: 2}, {num_threads: 7}]";
  EXPECT_EQ(Stored({pools}).inter_op_threads(), 2);
  EXPECT_EQ(
      Stored({pools, "run_options.inter_op_thread_pool=1"}).inter_op_threads(),
      7);
  EXPECT_EQ(
      Stored({pools, "run_options.inter_op_thread_pool=-1"}).inter_op_threads(),
      1);
  EXPECT_TRUE(Stored({pools}).chose_inter_op_threads());
}

TEST(StoredSettings, AnOldRunGetsTheDefaultsOfItsOwnMachine) {
  proto::Run run = OldRun(
      {"inter_op_parallelism_threads=3", "gpu_options.visible_device_list=5"});
  AddMissingSettings(run);
  EXPECT_EQ(run.settings().intra_op_threads(), 48);
  EXPECT_EQ(run.settings().inter_op_threads(), 3);
  EXPECT_TRUE(run.settings().chose_inter_op_threads());
  EXPECT_FALSE(run.settings().has_gpu_devices());

  run.mutable_machine()->set_cores(2);
  AddMissingSettings(run);
  EXPECT_EQ(run.settings().intra_op_threads(), 48);
}

TEST(StoredSettings, NoneAreInventedForAnotherEngine) {
  for (const std::string_view engine : {"imported", "grpc://localhost:2222"}) {
    proto::Run run = OldRun({"inter_op_parallelism_threads=3"}, engine);
    AddMissingSettings(run);
    EXPECT_FALSE(run.has_settings()) << engine;
  }
}

}  // namespace

}  // namespace stepscope
