// Where the costs put the Keras networks and training steps of the reference
// data. Needs $STEPSCOPE_REFERENCE_DATA, and the program xz.

#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "proto/tensorflow/graph.pb.h"
#include "runtime/formats/file.h"
#include "runtime/formats/graph_def.h"
#include "runtime/ops/op_traits.h"
#include "runtime/passes/place/region_testing.h"

namespace stepscope {
namespace {

namespace fs = std::filesystem;

// The large weights are left out of the files, and so are zeros.
Graph ReadNetwork(const fs::path& packed) {
  const std::string plain = testing::TempDir() + "network.pb";
  const std::string command =
      absl::StrCat("xz -dc '", packed.string(), "' > '", plain, "'");
  // NOLINTNEXTLINE(bugprone-command-processor): the paths are the test's own.
  EXPECT_EQ(std::system(command.c_str()), 0) << command;
  tensorflow::GraphDef nodes;
  EXPECT_TRUE(nodes.ParseFromString(ReadFile(plain).value()));
  Graph graph;
  EXPECT_EQ(ImportGraphDef(nodes, DefaultAllocator(), graph), absl::OkStatus());
  return graph;
}

void FindContractions(const StepGraph& graph, std::vector<Placement>& found) {
  for (const StepNode& node : graph.nodes) {
    if (node.Has(op_traits::kContraction)) found.push_back(node.placement);
    for (const StepGraph& body : node.bodies) FindContractions(body, found);
  }
}

TEST(Networks, AreOnTheGpuAtBatchOneAndThirtyTwo) {
  const char* data = std::getenv("STEPSCOPE_REFERENCE_DATA");
  ASSERT_NE(data, nullptr) << "set STEPSCOPE_REFERENCE_DATA";
  int networks = 0;
  for (const fs::path& file :
       fs::directory_iterator(fs::path(data) / "gpu/graphs")) {
    const std::string name = file.stem().stem();
    ++networks;
    const Graph graph = ReadNetwork(file);
    const StepSignature signature =
        name.starts_with("train-") ? StepSignature{{"x"}, {"loss"}, {"train"}}
                                   : StepSignature{{"x"}, {"Identity"}};
    Shape shape = graph[*graph.FindNode("x")].attrs.ShapeOf("shape");
    const std::vector<int64_t> batches =
        shape[0] > 0 ? std::vector{shape[0]} : std::vector<int64_t>{1, 32};
    for (const int64_t batch : batches) {
      SCOPED_TRACE(absl::StrCat(name, " at batch ", batch));
      shape[0] = batch;
      const Tensor feed = *Tensor::Create(DType::kFloat32, shape);
      const PlacedByCost placed = PlaceByCost(
          graph, signature, {.cpu_threads = 16, .feeds = {&feed, 1}},
          CloseCalls::kByEstimate);
      std::vector<Placement> contractions;
      FindContractions(placed.step, contractions);
      ASSERT_FALSE(contractions.empty());
      EXPECT_EQ(std::ranges::count(contractions, 1, &Placement::device),
                contractions.size());
      // The recurrent network is so small that it may have to be measured.
      if (!name.starts_with("lstm"))
        EXPECT_FALSE(placed.verdicts.has_close_call());
      std::cout << name << ", batch " << batch << ": "
                << contractions.back().reason << "\n";
    }
  }
  EXPECT_EQ(networks, 8);
}

}  // namespace
}  // namespace stepscope
