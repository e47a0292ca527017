// When a session opens a GPU, and what it does without one that will not open.

#include "gmock/gmock.h"
#include "runtime/session/gpu_testing.h"

namespace stepscope {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

constexpr std::string_view kSkipped =
    "physical GPU 0 (simulated accelerator) is skipped: the GPU is busy or "
    "unavailable";

Graph OneNode(const std::string& op, const std::string& device = "") {
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "y", op, {"x"}, {}, device);
  return graph;
}

TEST_F(SimulatedGpuTest, AGpuIsOpenedOnlyForAPlanThatUsesIt) {
  gpus_.Simulate(3);
  const auto session = Open(OneNode("Exp"));
  EXPECT_EQ(session->devices().size(), 4);
  EXPECT_TRUE(Compute(*Open(OneNode("Exp", "/cpu:0")), Iota({3})).ok());
  EXPECT_TRUE(Compute(*Open(OneNode("Lgamma")), Iota({3})).ok());
  EXPECT_EQ(machine().opened_gpus, 0);
  EXPECT_TRUE(Compute(*Open(OneNode("Exp", "/gpu:2")), Iota({3})).ok());
  EXPECT_EQ(machine().opened_gpus, 0b100);
  EXPECT_TRUE(Compute(*session, Iota({3})).ok());
  EXPECT_EQ(machine().opened_gpus, 0b101);
}

TEST_F(SimulatedGpuTest, ABusyGpuIsSkippedUntilALaterSessionCanOpenIt) {
  gpus_.Simulate(2);
  for (const auto& [busy, device] :
       {std::pair(0b11, "CPU:0"), {0b01, "GPU:1"}}) {
    machine().busy_gpus = busy;
    const auto session = Open(OneNode("Exp"));
    EXPECT_TRUE(AgreesWithCpu(*session, OneNode("Exp"), RandomFloats({8}, 1)));
    const Traced traced = Trace(*session, Iota({2, 8}));
    EXPECT_THAT(traced.Node("y").device(), EndsWith(device));
    EXPECT_THAT(traced.Node("y").placement_reason(), HasSubstr(kSkipped));
  }
  EXPECT_THAT(InstalledGpus::Get()->DescribeSkipped(), ElementsAre(kSkipped));
  machine().busy_gpus = 0;
  EXPECT_THAT(Trace(*Open(OneNode("Exp")), Iota({3})).Node("y").device(),
              EndsWith("GPU:0"));
  EXPECT_THAT(InstalledGpus::Get()->DescribeSkipped(), ElementsAre());
}

TEST_F(SimulatedGpuTest, ARequestForABusyGpuIsRefusedOrPlacedSoftly) {
  machine().busy_gpus = 1;
  const Graph graph = OneNode("Exp", "/gpu:0");
  EXPECT_THAT(Compute(*Open(graph), Iota({3})).status().message(),
              AllOf(HasSubstr("allow_soft_placement"), HasSubstr(kSkipped)));
  EXPECT_TRUE(AgreesWithCpu(*Open(graph, {"allow_soft_placement=true"}), graph,
                            Iota({3})));
  EXPECT_TRUE(
      AgreesWithCpu(*Open(Layers(), {"gpu_options.force_gpu_compatible=true"}),
                    Layers(), Iota({2, 8})));
}

TEST_F(SimulatedGpuTest, AVariableDoesNotSettleOnABusyGpu) {
  machine().busy_gpus = 1;
  Graph graph;
  AddPlaceholder(graph, "x");
  AddNode(graph, "v", "VariableV2", {},
          {{"dtype", DType::kFloat32}, {"shape", Shape{3}}});
  AddNode(graph, "set", "Assign", {"v", "x"});
  AddNode(graph, "y", "Neg", {"set"});
  EXPECT_TRUE(AgreesWithCpu(*Open(graph), graph, Iota({3})));
}

TEST_F(SimulatedGpuTest, AGpuThatIsTooOldHidesNoOther) {
  const auto machine = std::make_shared<SimulatedMachine>(2);
  machine->old_gpus = 0b01;
  gpus_.Simulate(machine);
  const auto session = Open(Layers());
  EXPECT_THAT(session->devices().back().name, EndsWith("GPU:0"));
  EXPECT_TRUE(AgreesWithCpu(*session, Layers(), RandomFloats({2, 8}, 1)));
  EXPECT_EQ(machine->opened_gpus, 0b10);
  EXPECT_EQ(
      Open(Layers(), {"gpu_options.visible_device_list=0"})->devices().size(),
      1);

  machine->old_gpus = 0b11;
  gpus_.Simulate(machine);
  EXPECT_THAT(
      InstalledGpus::Get()->why_none(),
      HasSubstr(
          "physical GPU 1 (simulated accelerator) is skipped: it is too old"));
}

}  // namespace
}  // namespace stepscope
