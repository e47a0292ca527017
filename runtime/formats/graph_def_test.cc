#include "runtime/formats/graph_def.h"

#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"
#include "proto/tensorflow/graph.pb.h"
#include "runtime/core/host_allocator.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

template <typename Message>
Message Parse(const std::string& text) {
  Message message;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &message));
  return message;
}

absl::Status Import(const std::string& text, Graph& graph,
                    Allocator& allocator = DefaultAllocator()) {
  return ImportGraphDef(Parse<tensorflow::GraphDef>(text), allocator, graph);
}

absl::StatusOr<Tensor> Decode(const std::string& text) {
  return TensorFromProto(Parse<tensorflow::TensorProto>(text));
}

TEST(TensorProto, ReadsBothEncodings) {
  const std::string two = " tensor_shape { dim { size: 2 } } ";
  EXPECT_TRUE(AreIdentical(
      *Decode("dtype: DT_STRING" + two + R"(tensor_content: "\001\002abc")"),
      Tensor::Vector<std::string>({"a", "bc"})));
  EXPECT_TRUE(AreIdentical(
      *Decode("dtype: DT_BOOL" + two + R"(tensor_content: "\000\007")"),
      Tensor::Vector<bool>({false, true})));
  EXPECT_TRUE(AreIdentical(*Decode("dtype: DT_HALF" + two + "half_val: 15360"),
                           Tensor::Vector<Float16>({1, 1})));
  EXPECT_TRUE(AreIdentical(*Decode("dtype: DT_COMPLEX64 scomplex_val: [1, 2]"),
                           Tensor::Scalar(Complex64(1, 2))));
  EXPECT_FALSE(
      Decode("dtype: DT_STRING" + two + R"(tensor_content: "\001\011abc")")
          .ok());
  EXPECT_FALSE(
      Decode("dtype: DT_FLOAT" + two + R"(tensor_content: "abcd")").ok());
}

TEST(TensorProto, RoundTrips) {
  for (const Tensor& tensor : {Tensor::Of<int16_t>({2, 1}, {-1, 2}),
                               Tensor::Vector<std::string>({"", {'\0'}}),
                               Tensor::Of<float>({0, 3}, {})}) {
    tensorflow::TensorProto proto;
    TensorToProto(tensor, proto);
    EXPECT_TRUE(AreIdentical(*TensorFromProto(proto), tensor))
        << tensor.Describe();
  }
}

TEST(ImportGraphDef, TakesNodesInAnyOrderAndExtends) {
  Graph graph;
  ASSERT_TRUE(Import("node { name: 'b' op: 'X' input: ['a:1', '^a'] } node { "
                     "name: 'a' op: 'Y' }",
                     graph)
                  .ok());
  ASSERT_TRUE(Import("node { name: 'c' op: 'X' input: 'b' }", graph).ok());
  EXPECT_EQ(graph[0].inputs, (std::vector<Endpoint>{{1, 1}}));
  EXPECT_EQ(graph[0].control_inputs, std::vector<NodeId>{1});
  EXPECT_EQ(graph[2].inputs, (std::vector<Endpoint>{{0, 0}}));
}

TEST(ImportGraphDef, ChangesNothingWhenItFails) {
  Graph graph;
  EXPECT_EQ(
      Import("node { name: 'a' op: 'X' } node { name: 'b' op: 'X' input: 'c' }",
             graph)
          .message(),
      "node 'b' (X): its input 'c' is not in the graph");
  EXPECT_EQ(
      Import("node { name: 'a' op: 'X' } node { name: 'a' op: 'X' }", graph)
          .message(),
      "two nodes are called 'a'");
  EXPECT_EQ(graph.size(), 0);
}

TEST(ImportGraphDef, AnEmptyShapeWasUnknownInOldGraphs) {
  for (const int producer : {21, 22}) {
    Graph graph;
    ASSERT_TRUE(Import("node { name: 'a' op: 'Placeholder' attr { key: 'shape' "
                       "value { shape {} } } } versions { producer: " +
                           std::to_string(producer) + "}",
                       graph)
                    .ok());
    EXPECT_EQ(graph[0].attrs.Find("shape") != nullptr, producer == 22);
  }
}

TEST(ImportGraphDef, AHugeConstantCostsNothingUntilItIsNeeded) {
  HostAllocator allocator(1000);
  Graph graph;
  ASSERT_TRUE(Import("node { name: 'a' op: 'Const' attr { key: 'value' value { "
                     "tensor { dtype: DT_FLOAT float_val: 1 tensor_shape { dim "
                     "{ size: 1000000000000 } } } } } }",
                     graph, allocator)
                  .ok());
  EXPECT_TRUE(absl::IsResourceExhausted(
      graph[0].attrs.LiteralOf("value").ToTensor(allocator).status()));
}

}  // namespace
}  // namespace stepscope
