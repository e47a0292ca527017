#include "runtime/eager/call_graph.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "runtime/graph/function.h"
#include "runtime/graph/node_error.h"
#include "runtime/ops/registry.h"
#include "runtime/ops/traits_of.h"
#include "runtime/passes/build/inline_calls.h"

namespace stepscope {
namespace {

// A function's name may hold characters that a node's may not, and begins with
// underscores.
std::string NodeName(std::string_view op) {
  std::string name(op.substr(std::min(op.find_first_not_of('_'), op.size())));
  std::ranges::replace_if(
      name, [](char each) { return !absl::ascii_isalnum(each); }, '_');
  return name.empty() ? "op" : name;
}

absl::StatusOr<size_t> CountOutputs(const Graph& graph, const Node& call,
                                    absl::Span<const CallInput> inputs) {
  if (const Function* function = graph.FindFunction(call.op)) {
    RETURN_IF_ERROR(function->fault);
    return function->outputs.size();
  }
  const Op* op = FindOp(call.op);
  if (op == nullptr || op->is_internal())
    return Unimplemented("Stepscope lacks the op ", call.op,
                         "; run it outside the daemon's tf.device scope");
  std::vector<DType> types(inputs.size());
  std::ranges::transform(inputs, types.begin(), &CallInput::dtype);
  const absl::StatusOr<BoundNode> bound = op->schema.Bind(call.attrs, types);
  RETURN_IF_ERROR(NodeError(bound.status(), call.name, call.op));
  return bound->output_types.size();
}

}  // namespace

absl::StatusOr<CallGraph> MakeCallGraph(Graph functions, Node call,
                                        absl::Span<const CallInput> inputs) {
  CallGraph made = {std::move(functions)};
  auto& [graph, signature] = made;
  call.name = NodeName(call.op);
  if (call.op == "_EagerConst") call.op = "Identity";
  ASSIGN_OR_RETURN(const size_t outputs, CountOutputs(graph, call, inputs));
  for (const auto& [dtype, device] : inputs) {
    const std::string name =
        absl::StrCat(call.name, "/_argument_", signature.feeds.size());
    signature.feeds.push_back(name);
    NodeId input = graph.Add({.name = name,
                              .op = "Placeholder",
                              .device = call.device,
                              .attrs = {{"dtype", dtype}}});
    // An Identity on the resource's device makes placement put the resource's
    // users there too.
    if (!device.empty())
      input = graph.Add({.name = name + "_home",
                         .op = "Identity",
                         .device = device,
                         .inputs = {{input, 0}},
                         .attrs = {{"T", dtype}}});
    call.inputs.push_back({input, 0});
  }
  for (size_t port = 0; port < outputs; ++port)
    signature.fetches.push_back(absl::StrCat(call.name, ":", port));
  if (outputs == 0) signature.targets.push_back(call.name);
  const bool is_function = graph.FindFunction(call.op) != nullptr;
  graph.Add(std::move(call));
  if (!is_function) return made;

  // A part of a function that spans tasks has nodes that only other tasks need.
  int budget = kMaxInlinedNodes;
  ASSIGN_OR_RETURN(graph, InlineCalls(graph, signature, /*levels=*/1, budget));
  if (std::ranges::none_of(graph.nodes(), [](const Node& node) {
        return TraitsOf(node.op).Has(op_traits::kTransfer);
      }))
    return made;
  for (const Node& node : graph.nodes()) {
    if (TraitsOf(node.op).Has(op_traits::kSend | op_traits::kNextIteration))
      signature.targets.push_back(node.name);
  }
  return made;
}

}  // namespace stepscope
