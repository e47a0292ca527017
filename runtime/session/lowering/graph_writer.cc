#include "runtime/session/lowering/graph_writer.h"

#include <cmath>
#include <utility>

#include "absl/log/absl_check.h"
#include "absl/strings/str_cat.h"
#include "runtime/ops/op_testing.h"
#include "runtime/ops/registry.h"

namespace stepscope {
namespace {

Names Joined(Names first, const Names& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Name ControlOf(const Name& tensor) {
  return absl::StrCat("^", SplitTensorName(tensor).first);
}

}  // namespace

Names GraphWriter::Outputs(const std::string& op, const Names& inputs,
                           const Attrs& attrs, const std::string& device) {
  Node node = {absl::StrCat(op, "_", count_++), op, device};
  std::vector<DType> types;
  for (const Name& input :
       inputs.empty() && !pivot_.empty() ? Names{pivot_} : inputs) {
    const Written& written = written_.at(input);
    if (input.starts_with('^')) {
      node.control_inputs.push_back(written.endpoint.node);
    } else {
      node.inputs.push_back(written.endpoint);
      types.push_back(written.dtype);
    }
  }
  const absl::StatusOr<BoundNode> bound = FindOp(op)->schema.Bind(attrs, types);
  ABSL_CHECK_OK(bound.status()) << node.name;
  node.attrs = bound->attrs;
  const auto id = static_cast<NodeId>(nodes_.size());
  written_[ControlOf(node.name)] = {{id, 0}};
  Names outputs;
  for (int port = 0; port < std::ssize(bound->output_types); ++port) {
    outputs.push_back(absl::StrCat(node.name, ":", port));
    written_[outputs.back()] = {{id, port}, bound->output_types[port]};
  }
  nodes_.push_back(std::move(node));
  return outputs;
}

Name GraphWriter::Op(const std::string& op, const Names& inputs,
                     const Attrs& attrs) {
  const Names outputs = Outputs(op, inputs, attrs);
  return outputs.empty() ? ControlOf(nodes_.back().name) : outputs[0];
}

Name GraphWriter::Const(const Tensor& value) {
  return Op("Const", {}, {{"dtype", value.dtype()}, {"value", Literal(value)}});
}

Name GraphWriter::Weights(const Shape& shape) {
  Tensor weights = RandomFloats(shape, count_);
  for (float& weight : weights.mutable_values<float>())
    weight /= std::sqrt(static_cast<float>(shape[0]));
  return Const(weights);
}

Name GraphWriter::Feed(std::vector<Tensor> values) {
  const Name name =
      Op("Placeholder", {},
         {{"dtype", values[0].dtype()}, {"shape", values[0].shape()}});
  feeds_[name] = std::move(values);
  return name;
}

Name GraphWriter::FeedFloats(const Shape& shape) {
  const uint32_t seed = 1000 + 3 * count_;
  return Feed({RandomFloats(shape, seed), RandomFloats(shape, seed + 1),
               RandomFloats(shape, seed + 2)});
}

std::shared_ptr<Function> GraphWriter::AddFunction(const Names& arguments,
                                                   const Body& body) {
  auto function = std::make_shared<Function>();
  function->name = absl::StrCat("function_", count_++);
  std::vector<Node> outer = std::exchange(nodes_, {});
  const Name outer_pivot = std::exchange(pivot_, "");
  Names inner;
  for (int i = 0; i < std::ssize(arguments); ++i) {
    inner.push_back(absl::StrCat(function->name, "_argument_", i));
    const DType dtype = written_.at(arguments[i]).dtype;
    written_[inner.back()] = {{~i, 0}, dtype};
    function->arguments.push_back({inner.back(), dtype});
  }
  const Names results = body(inner);
  const auto tensor_of = [&](Endpoint tensor) -> FunctionTensor {
    if (tensor.node < 0) return {tensor.node};
    const auto& outputs = FindOp(nodes_[tensor.node].op)->schema.outputs;
    if (outputs.size() == 1) return {tensor.node, outputs[0].name, tensor.port};
    return {tensor.node, outputs[tensor.port].name};
  };
  for (const Node& node : nodes_) {
    if (FindOp(node.op)->schema.outputs.empty())
      function->targets.push_back(static_cast<NodeId>(function->body.size()));
    function->body.push_back(
        {node.name, node.op, node.device, {}, node.control_inputs, node.attrs});
    for (const Endpoint input : node.inputs)
      function->body.back().inputs.push_back(tensor_of(input));
  }
  for (const Name& result : results) {
    const auto [endpoint, dtype] = written_.at(result);
    function->outputs.push_back({absl::StrCat("result_", count_++), dtype});
    function->results.push_back(tensor_of(endpoint));
  }
  nodes_ = std::move(outer);
  pivot_ = outer_pivot;
  functions_.push_back(function);
  return function;
}

Names GraphWriter::While(const Names& carried, const Names& invariants,
                         const Body& condition, const Body& body) {
  const Names all = Joined(carried, invariants);
  const Body whole_body = [&](const Names& in) {
    return Joined(body(in), {in.begin() + std::ssize(carried), in.end()});
  };
  return Outputs(
      "While", all,
      {{"cond", AttrValue::Function{AddFunction(all, condition)->name}},
       {"body", AttrValue::Function{AddFunction(all, whole_body)->name}}});
}

Names GraphWriter::Frame(const Names& carried, const Names& invariants,
                         const Body& condition, const Body& body) {
  const std::string frame = absl::StrCat("frame_", count_++);
  Names merges;
  for (const Name& tensor : carried) {
    const Name entered = Op("Enter", {tensor}, {{"frame_name", frame}});
    merges.push_back(Op("Merge", {entered, entered}));
  }
  Names entered;
  for (const Name& tensor : invariants) {
    entered.push_back(
        Op("Enter", {tensor}, {{"frame_name", frame}, {"is_constant", true}}));
  }
  const Name outer_pivot = std::exchange(pivot_, ControlOf(merges[0]));
  const Name goes_on = Op("LoopCond", condition(Joined(merges, entered)));
  Names exits;
  Names inside;
  for (const Name& merge : merges) {
    const Names sides = Outputs("Switch", {merge, goes_on});
    exits.push_back(Op("Exit", {sides[0]}));
    inside.push_back(Op("Identity", {sides[1]}));
  }
  pivot_ = ControlOf(inside[0]);
  const Names next = body(Joined(inside, entered));
  for (size_t i = 0; i < merges.size(); ++i) {
    const Name back = Op("NextIteration", {next[i], pivot_});
    nodes_[written_.at(merges[i]).endpoint.node].inputs[1] =
        written_.at(back).endpoint;
  }
  pivot_ = outer_pivot;
  return exits;
}

Names GraphWriter::Choose(const Name& choice, const Names& arguments,
                          const std::vector<Body>& branches) {
  std::vector<AttrValue::Function> names;
  std::vector<DType> types;
  for (const Body& branch : branches) {
    const std::shared_ptr<Function> function = AddFunction(arguments, branch);
    names.push_back({function->name});
    types.clear();
    for (const Function::Argument& output : function->outputs)
      types.push_back(output.dtype);
  }
  const Names inputs = Joined({choice}, arguments);
  if (written_.at(choice).dtype == DType::kInt32)
    return Outputs("Case", inputs, {{"Tout", types}, {"branches", names}});
  return Outputs(
      "If", inputs,
      {{"Tout", types}, {"then_branch", names[0]}, {"else_branch", names[1]}});
}

Graph GraphWriter::ToGraph() const {
  Graph graph;
  for (const Node& node : nodes_) graph.Add(node);
  for (const auto& function : functions_) graph.AddFunction(function);
  return graph;
}

}  // namespace stepscope
