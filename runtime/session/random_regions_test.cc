// Random graphs whose GPU nodes are cut into regions by CPU nodes, a second
// GPU, branches and control edges.

#include <algorithm>
#include <random>

#include "absl/strings/str_join.h"
#include "runtime/session/gpu_testing.h"

namespace stepscope {
namespace {

// Every tensor is [8, 8], and a Softsign keeps each layer's values below 1.
class RandomGraph {
 public:
  explicit RandomGraph(uint32_t seed) : random_(seed) {
    AddPlaceholder(graph_, "x", {seed % 2 == 0 ? 8 : -1, 8});
    AddConstant(graph_, "w", RandomFloats({8, 8}, seed));
    AddConstant(graph_, "zero", Tensor::Scalar(0.F));
    AddConstant(graph_, "turn", Tensor::Vector<int32_t>({1, 0}));
    AddConstant(graph_, "rows", Tensor::Scalar<int32_t>(0));
    AddConstant(graph_, "columns", Tensor::Scalar<int32_t>(1));
    for (int i = 0; i < 12; ++i) {
      const uint32_t place = random_() % 12;
      device_ = place == 0 ? "/cpu:0" : place == 1 ? "/gpu:1" : "/gpu:0";
      std::vector<std::string> inputs = {AddLayer()};
      if (i > 0 && random_() % 5 == 0)
        inputs.push_back("^" + layers_[1 + random_() % i]);
      layers_.push_back(Add("Softsign", inputs));
    }
    AddNode(graph_, "y", "AddN", {layers_.end() - 3, layers_.end()});
  }

  const Graph& graph() const { return graph_; }

 private:
  std::string Add(const std::string& op, const std::vector<std::string>& inputs,
                  const Attrs& attrs = {}) {
    std::string name = absl::StrCat("n", graph_.size());
    AddNode(graph_, name, op, inputs, attrs, device_);
    return name;
  }

  std::string AddLayer() {
    const std::string a = layers_.back();
    const std::string b = layers_[random_() % layers_.size()];
    const std::string axis = random_() % 2 == 0 ? "rows" : "columns";
    switch (random_() % 8) {
      case 0:
        return Add("MatMul", {a, random_() % 2 == 0 ? "w" : b},
                   {{"transpose_b", random_() % 2 == 0}});
      case 1:
        return Add("Sub", {a, Add("Mean", {b, axis}, {{"keep_dims", true}})});
      case 2:
        return Add("AddV2", {Add("Transpose", {a, "turn"}), b});
      case 3:
        return Add("AddV2", {Add("Softmax", {a}), b});
      case 4:
        return Add("Maximum", {Add("Mul", {a, "w"}), b});
      case 5: {
        const std::string halves = Add("Split", {axis, a}, {{"num_split", 2}});
        return Add("ConcatV2", {halves + ":1", Add("Neg", {halves}), axis});
      }
      case 6:
        return Add("Cumsum", {a, axis});
      default:
        return AddBranches(a, b);
    }
  }

  // The feed decides, so that steps take different sides.
  std::string AddBranches(const std::string& a, const std::string& b) {
    const std::string side =
        Add("Switch", {a, Add("Less", {Add("Sum", {"x", "turn"}), "zero"})});
    const auto branch = [&](const std::string& x) {
      return Add("Softmax", {Add("Sub", {Add("MatMul", {x, "w"}), b})});
    };
    return Add("Merge", {branch(side), Add("Neg", {branch(side + ":1")})});
  }

  std::mt19937 random_;
  Graph graph_;
  std::string device_;
  std::vector<std::string> layers_ = {"x"};
};

const std::string kTwoDevices =
    "gpu_options.experimental.num_virtual_devices_per_gpu=2";

class RandomRegionsTest : public SimulatedGpuTest {
 protected:
  void ExpectAgreement(uint32_t seeds) const {
    for (uint32_t seed = 0; seed < seeds; ++seed) {
      const RandomGraph random(seed);
      const auto session = Open(random.graph(), {kTwoDevices});
      const auto on_cpu = Open(
          random.graph(), {"device_count.GPU=0", "allow_soft_placement=true"});
      const int64_t replays = machine().replays;
      for (uint32_t step = 0; step < 7; ++step) {
        const Tensor x = RandomFloats({8, 8}, step);
        const absl::StatusOr<Tensor> got = Compute(*session, x);
        ASSERT_EQ(got.status(), absl::OkStatus()) << "with seed " << seed;
        ASSERT_TRUE(TensorsNear(*got, *Compute(*on_cpu, x), 1e-4))
            << "with seed " << seed << ", in step " << step;
      }
      EXPECT_GT(machine().replays, replays) << "with seed " << seed;
    }
  }
};

TEST_F(RandomRegionsTest, AgreeWithTheCpuOnSimpleKernels) {
  ExpectAgreement(30);
}

TEST_F(RandomRegionsTest, AgreeWithTheCpuOnGeneratedKernels) {
  machine().compiler = SimulatedMachine::Compiler::kHost;
  ExpectAgreement(3);
  EXPECT_GT(machine().generated_runs, 0);
}

TEST_F(RandomRegionsTest, PartitionGraphsShowNoRegion) {
  // Each node as text, with its control inputs in order.
  const auto nodes_of = [](Session& session) {
    tensorflow::RunOptions options;
    options.set_output_partition_graphs(true);
    tensorflow::RunMetadata metadata;
    EXPECT_TRUE(Compute(session, Iota({8, 8}),
                        {.run_options = &options, .metadata = &metadata})
                    .ok());
    std::vector<std::string> nodes;
    for (tensorflow::GraphDef& graph : *metadata.mutable_partition_graphs()) {
      for (tensorflow::NodeDef& node : *graph.mutable_node()) {
        auto& inputs = *node.mutable_input();
        std::sort(std::ranges::find_if(
                      inputs, [](const auto& name) { return name[0] == '^'; }),
                  inputs.end());
        nodes.push_back(absl::StrCat(node.name(), " ", node.op(), " ",
                                     node.device(), " ",
                                     absl::StrJoin(inputs, ",")));
      }
    }
    std::ranges::sort(nodes);
    return nodes;
  };
  for (uint32_t seed = 0; seed < 20; ++seed) {
    const RandomGraph random(seed);
    EXPECT_EQ(
        nodes_of(*Open(random.graph(), {kTwoDevices})),
        nodes_of(*Open(random.graph(),
                       {kTwoDevices, "stepscope.disable_gpu_compiler=true"})))
        << "with seed " << seed;
  }
}

}  // namespace
}  // namespace stepscope
