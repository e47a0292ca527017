#include "runtime/passes/build/function_bodies.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_join.h"
#include "runtime/graph/function.h"
#include "runtime/graph/node_error.h"
#include "runtime/ops/op_traits.h"
#include "runtime/passes/build/needed_outputs.h"

namespace stepscope {
namespace {

absl::Status CheckTypes(const Function& function, std::string_view verb,
                        const std::vector<Function::Argument>& declared,
                        const std::vector<DType>& wanted) {
  if (std::ranges::equal(declared, wanted, {}, &Function::Argument::dtype))
    return absl::OkStatus();
  const auto format = [](std::string* text,
                         const Function::Argument& argument) {
    absl::StrAppend(text, argument.dtype);
  };
  return InvalidArgument("the function '", function.name, "' ", verb, " (",
                         absl::StrJoin(declared, ", ", format), "), not (",
                         absl::StrJoin(wanted, ", "), ")");
}

absl::Status CheckCall(const Function& function, std::string_view role,
                       const std::vector<DType>& inputs,
                       const std::vector<DType>& outputs) {
  RETURN_IF_ERROR(CheckTypes(function, "takes", function.arguments, inputs));
  if (role != "cond")
    return CheckTypes(function, "returns", function.outputs, outputs);
  if (function.outputs.size() == 1) return absl::OkStatus();
  return InvalidArgument("its condition '", function.name,
                         "' must return one tensor");
}

// A graph of one call, which the usual passes then inline. `needed` is as in
// needed_outputs.h, or empty. For a result that is not needed, a loop gives its
// argument back, and a branch a stand-in.
absl::StatusOr<StepGraph> BuildCall(const Graph& outer,
                                    const Function& function, Node call,
                                    absl::Span<const int64_t> needed,
                                    bool is_loop, BuildBody build) {
  Graph graph = outer.WithoutNodes();
  StepSignature signature;
  for (const Function::Argument& argument : function.arguments) {
    const std::string& name = signature.feeds.emplace_back(
        absl::StrCat(call.name, "/_argument_", graph.size()));
    call.inputs.push_back({graph.Add({.name = name,
                                      .op = "Placeholder",
                                      .device = call.device,
                                      .attrs = {{"dtype", argument.dtype}}}),
                           0});
  }
  for (size_t i = 0; i < function.results.size(); ++i) {
    const bool is_needed = i >= needed.size() || needed[i] != 0;
    const std::string& name = signature.fetches.emplace_back(
        absl::StrCat(call.name, is_needed ? ":" : "/_unused_", i));
    if (is_needed) continue;
    const DType dtype = function.outputs[i].dtype;
    graph.Add(is_loop ? Node{.name = name,
                             .op = "Identity",
                             .device = call.device,
                             .inputs = {call.inputs[i]},
                             .attrs = {{"T", dtype}}}
                      : StandIn(name, dtype));
  }
  if (signature.fetches.empty()) signature.targets.push_back(call.name + ":0");
  graph.Add(std::move(call));
  return build(graph, signature);
}

absl::Status AttachBodies(const Graph& graph, const StepGraph& step,
                          BuildBody build, StepNode& node) {
  if (node.Has(op_traits::kDataset))
    node.functions = graph.FunctionsNeededBy(node.attrs);
  for (const AttrSchema& attr : node.op->schema.attrs) {
    if (attr.kind != AttrValue::Kind::kFunction) continue;
    std::vector<DType> inputs;
    std::vector<DType> outputs;
    for (size_t i = node.Has(op_traits::kWhile) || attr.name == "f" ? 0 : 1;
         i < node.inputs.size(); ++i)
      inputs.push_back(step.TypeOf(node.inputs[i]).dtype);
    outputs.reserve(node.outputs.size());
    for (const TensorType& output : node.outputs)
      outputs.push_back(output.dtype);

    for (const AttrValue::Function& named :
         node.attrs.Find(attr.name)->values<AttrValue::Function>()) {
      const Function* function = graph.FindFunction(named.name);
      if (function == nullptr)
        return NotFound("the graph has no function '", named.name, "'");
      RETURN_IF_ERROR(function->fault);
      // Such a function's arguments are checked when it is called.
      const bool owns_calls = node.Has(op_traits::kOwnsCalls);
      if (!owns_calls)
        RETURN_IF_ERROR(CheckCall(*function, attr.name, inputs, outputs));
      const Node call{
          .name = absl::StrCat(
              node.name, "/", attr.name,
              attr.is_list ? absl::StrCat("_", node.bodies.size()) : ""),
          .op = function->name,
          .device = owns_calls ? "/device:CPU:0" : graph[node.origin].device};
      const AttrValue* needed =
          attr.name == "cond"
              ? nullptr
              : graph[node.origin].attrs.Find(kNeededOutputsAttr);
      ASSIGN_OR_RETURN(
          node.bodies.emplace_back(),
          BuildCall(graph, *function, call,
                    needed != nullptr ? needed->values<int64_t>()
                                      : absl::Span<const int64_t>(),
                    node.Has(op_traits::kWhile), build));
    }
  }
  return absl::OkStatus();
}

bool IsInvariant(const StepNode& node, size_t argument) {
  if (node.Has(op_traits::kWhile))
    return PassesThrough(node.bodies[1], argument);
  return !node.Has(op_traits::kFrame) ||
         node.attrs.Ints("is_invariant")[argument] != 0;
}

}  // namespace

absl::Status AttachFunctionBodies(const Graph& graph, BuildBody build,
                                  StepGraph& step) {
  for (StepNode& node : step.nodes) {
    if (node.op == nullptr) continue;
    if (const absl::Status status = AttachBodies(graph, step, build, node);
        !status.ok()) {
      // An error from inside a body already names its node, by its full path.
      return FailedNode(status) ? status
                                : NodeError(status, node.name, node.shown_op);
    }
  }
  return absl::OkStatus();
}

void PassConstantsIn(const StepGraph& outer, StepNode& node) {
  if (node.bodies.empty()) return;
  const size_t first = FirstArgument(node, node.bodies[0]);
  std::vector<const Tensor*> constants;
  for (size_t i = first; i < node.inputs.size(); ++i)
    constants.push_back(IsInvariant(node, i - first)
                            ? outer.ConstantOf(node.inputs[i])
                            : nullptr);

  for (StepGraph& body : node.bodies) {
    std::vector<std::optional<Endpoint>> replacements(body.size());
    for (size_t i = 0; i < constants.size(); ++i) {
      if (constants[i] != nullptr)
        replacements[body.feeds[i]] =
            body.AddConstant(body.feeds[i], "value", *constants[i]);
    }
    for (StepNode& reader : body.nodes) {
      for (Endpoint& input : reader.inputs)
        input = replacements[input.node].value_or(input);
    }
    body.Compact();
  }
}

}  // namespace stepscope
