#include "runtime/runner/flat_graph.h"

#include <deque>

#include "absl/strings/str_cat.h"
#include "runtime/graph/function.h"
#include "runtime/passes/build/function_ports.h"
#include "runtime/runner/typed_graph.h"

namespace stepscope {
namespace {

// Keeps the names in a recursive function from growing without end.
constexpr int kMaxCallDepth = 16;
// Ends a walk along a damaged graph's cycle.
constexpr int kMaxHops = 64;

class Flattener {
 public:
  explicit Flattener(const Graph& graph)
      : graph_(graph), nodes_(graph.nodes()) {}

  // Level by level, so that what is left out is what lies deepest.
  FlatGraph Flatten() && {
    flat_.is_plain_call.resize(nodes_.size());
    for (NodeId id = 0; id < graph_.size(); ++id) FindCalls(id, 1);
    for (; !calls_.empty() && !flat_.cut_short; calls_.pop_front())
      AddBody(calls_.front());
    flat_.graph = graph_.WithoutNodes();
    for (Node& node : nodes_) {
      for (Endpoint& input : node.inputs) input = flat_.ThroughCalls(input);
      std::erase_if(node.control_inputs,
                    [this](NodeId id) { return flat_.is_plain_call[id]; });
      flat_.graph.AddRenaming(std::move(node));
    }
    return std::move(flat_);
  }

 private:
  struct Call {
    const Function* function;
    NodeId caller;
    std::string scope;
    int depth;
  };

  void FindCalls(NodeId id, int depth) {
    const Node& node = nodes_[id];
    const auto add = [&](std::string_view name, const std::string& suffix) {
      const Function* function = graph_.FindFunction(name);
      if (function != nullptr && function->fault.ok() &&
          depth <= kMaxCallDepth &&
          function->arguments.size() <= node.inputs.size())
        calls_.push_back({function, id, node.name + suffix, depth});
    };
    add(node.op, "");
    for (const auto& [attr, value] : node.attrs.entries()) {
      // Those with an underscore name gradients and the like, which never run.
      if (attr.starts_with('_')) continue;
      const auto& functions = value.values<AttrValue::Function>();
      for (size_t i = 0; i < functions.size(); ++i) {
        add(functions[i].name, attr == "f" ? ""
                               : attr == "branches"
                                   ? absl::StrCat("/branches_", i)
                                   : "/" + attr);
      }
    }
  }

  void AddBody(const Call& call) {
    const Function& function = *call.function;
    flat_.cut_short = nodes_.size() + function.body.size() > kMaxOutlineNodes;
    if (flat_.cut_short) return;
    // The function's arguments are the last of the caller's inputs.
    const std::vector<Endpoint>& inputs = nodes_[call.caller].inputs;
    const std::vector<Endpoint> arguments(
        inputs.end() - std::ssize(function.arguments), inputs.end());
    const auto first = static_cast<NodeId>(nodes_.size());
    const auto resolve = [&](const FunctionTensor& tensor) -> Endpoint {
      if (tensor.node < 0) return arguments[~tensor.node];
      return {first + tensor.node,
              PortOf(graph_, function, tensor).value_or(0)};
    };
    for (const FunctionNode& source : function.body) {
      Node& node = nodes_.emplace_back(
          Node{.name = absl::StrCat(call.scope, "/", source.name),
               .op = source.op,
               .device = source.device,
               .attrs = source.attrs});
      for (const FunctionTensor& input : source.inputs)
        node.inputs.push_back(resolve(input));
      for (const NodeId control : source.control_inputs) {
        if (control >= 0) node.control_inputs.push_back(first + control);
      }
      FindCalls(static_cast<NodeId>(nodes_.size()) - 1, call.depth + 1);
    }
    for (const FunctionTensor& result : function.results)
      flat_.results[call.caller].push_back(resolve(result));
    flat_.is_plain_call.resize(nodes_.size());
    const std::string& op = nodes_[call.caller].op;
    flat_.is_plain_call[call.caller] =
        op == function.name || op.ends_with("PartitionedCall");
  }

  const Graph& graph_;
  std::vector<Node> nodes_;
  FlatGraph flat_;
  std::deque<Call> calls_;
};

}  // namespace

Endpoint FlatGraph::ThroughCalls(Endpoint tensor) const {
  for (int hop = 0; hop < kMaxHops && is_plain_call[tensor.node]; ++hop) {
    const auto found = results.find(tensor.node);
    if (found == results.end() || tensor.port >= std::ssize(found->second))
      break;
    tensor = found->second[tensor.port];
  }
  return tensor;
}

std::optional<NodeId> FlatGraph::WeightOf(NodeId id) const {
  for (int hop = 0; hop < kMaxHops && PassesValueOn(graph[id]); ++hop)
    id = graph[id].inputs[0].node;
  if (graph[id].op == "Const" || IsVariable(graph[id])) return id;
  return std::nullopt;
}

FlatGraph Flatten(const Graph& graph) { return Flattener(graph).Flatten(); }

}  // namespace stepscope
