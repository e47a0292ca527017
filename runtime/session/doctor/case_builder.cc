#include "runtime/session/doctor/case_builder.h"

#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "runtime/graph/function.h"

namespace stepscope {
namespace {

constexpr DType kFloat = DType::kFloat32;

}  // namespace

Tensor UniformFloats(const Shape& shape, float scale, std::mt19937& random) {
  std::uniform_real_distribution<float> unit(-1, 1);
  std::vector<float> values(shape.num_elements());
  std::ranges::generate(values, [&] { return scale * unit(random); });
  return Tensor::Of(shape, values);
}

CaseBuilder::CaseBuilder(std::string name, const Shape& feed_shape)
    : case_{.name = std::move(name), .feed_shape = feed_shape} {
  case_.graph.Add({.name = "x",
                   .op = "Placeholder",
                   .attrs = {{"dtype", kFloat}, {"shape", feed_shape}}});
}

Endpoint CaseBuilder::Op(const std::string& op, Tensors inputs, Attrs attrs,
                         std::vector<NodeId> after) {
  return {case_.graph.Add({.name = absl::StrCat(op, "_", case_.graph.size()),
                           .op = op,
                           .inputs = std::move(inputs),
                           .control_inputs = std::move(after),
                           .attrs = std::move(attrs)}),
          0};
}

Endpoint CaseBuilder::Constant(const Tensor& value) {
  return Op("Const", {}, {{"dtype", value.dtype()}, {"value", Literal(value)}});
}

Endpoint CaseBuilder::Variable(const Shape& shape, float scale) {
  const Endpoint handle =
      Op("VarHandleOp", {}, {{"dtype", kFloat}, {"shape", shape}});
  const Endpoint assign =
      Op("AssignVariableOp", {handle, Weights(shape, scale)});
  case_.initialisers.push_back(case_.graph[assign.node].name);
  return handle;
}

Endpoint CaseBuilder::Read(Endpoint handle, std::vector<NodeId> after) {
  return Op("ReadVariableOp", {handle}, {{"dtype", kFloat}}, std::move(after));
}

AttrValue::Function CaseBuilder::WithItself(const std::string& op) {
  const std::string name = op + "_with_itself";
  const FunctionTensor argument = {.node = ~0};
  case_.graph.AddFunction(std::make_shared<Function>(Function{
      .name = name,
      .arguments = {{"a", kFloat}},
      .outputs = {{"z", kFloat}},
      .body = {{.name = "z", .op = op, .inputs = {argument, argument}}},
      .results = {{0, "z"}}}));
  return {name};
}

Endpoint CaseBuilder::Invariant(Endpoint tensor) {
  return Op("Enter", {tensor}, {{"frame_name", "loop"}, {"is_constant", true}});
}

CaseBuilder::Tensors CaseBuilder::Loop(
    const Tensors& first, absl::FunctionRef<Endpoint(const Tensors&)> condition,
    absl::FunctionRef<Tensors(const Tensors&)> body) {
  Tensors merged;
  for (const Endpoint value : first) {
    const Endpoint entered = Op("Enter", {value}, {{"frame_name", "loop"}});
    merged.push_back(Op("Merge", {entered, entered}));
  }
  const Endpoint goes_on = Op("LoopCond", {condition(merged)});
  Tensors inside;
  Tensors last;
  for (const Endpoint value : merged) {
    const Endpoint chosen = Op("Switch", {value, goes_on});
    last.push_back(Op("Exit", {chosen}));
    inside.push_back(Op("Identity", {{chosen.node, 1}}));
  }
  const Tensors next = body(inside);
  for (size_t i = 0; i < next.size(); ++i)
    back_edges_.emplace_back(merged[i].node, Op("NextIteration", {next[i]}));
  return last;
}

GraphCase CaseBuilder::Finish(const Tensors& fetches,
                              std::optional<float> odd_value) {
  std::vector<Node> nodes = case_.graph.nodes();
  for (const auto& [merge, next] : back_edges_) nodes[merge].inputs[1] = next;
  case_.graph = case_.graph.WithoutNodes();
  for (Node& node : nodes) case_.graph.Add(std::move(node));
  for (const Endpoint fetch : fetches)
    case_.fetches.push_back(case_.graph.TensorName(fetch));
  case_.odd_value = odd_value;
  return std::move(case_);
}

}  // namespace stepscope
