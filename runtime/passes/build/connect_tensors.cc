#include "runtime/passes/build/connect_tensors.h"

#include <optional>
#include <utility>

#include "runtime/ops/registry.h"
#include "runtime/ops/traits_of.h"

namespace stepscope {
namespace {

// Nothing if we lack the node's op.
absl::StatusOr<std::optional<DType>> DTypeOf(const Graph& graph,
                                             Endpoint tensor) {
  const Node& node = graph[tensor.node];
  const Op* op = FindOp(node.op);
  if (op == nullptr) return std::nullopt;
  const auto dtypes = op->schema.OutputTypes(node.attrs);
  if (!dtypes.ok()) return std::nullopt;
  if (tensor.port >= std::ssize(*dtypes))
    return InvalidArgument("there is no tensor '", graph.TensorName(tensor),
                           "'");
  return Dereferenced((*dtypes)[tensor.port]);
}

// Returns `to` and `from`.
absl::StatusOr<std::pair<Endpoint, Endpoint>> Resolve(
    const Graph& graph, const TensorConnection& connection) {
  ASSIGN_OR_RETURN(const Endpoint to, graph.ResolveTensor(connection.to));
  const absl::StatusOr<Endpoint> from = graph.ResolveTensor(connection.from);
  // The code is TensorFlow's.
  if (!from.ok()) return InvalidArgument(from.status().message());
  ASSIGN_OR_RETURN(const std::optional<DType> wanted, DTypeOf(graph, to));
  ASSIGN_OR_RETURN(const std::optional<DType> given, DTypeOf(graph, *from));
  if (wanted && given && wanted != given)
    return InvalidArgument("one is ", *given, " and the other ", *wanted);
  return std::pair(to, *from);
}

}  // namespace

absl::StatusOr<Graph> ConnectTensors(const Graph& graph,
                                     StepSignature& signature) {
  // Each connection gets an Identity, so that a cycle of them is a cycle in the
  // graph, which pruning refuses.
  absl::flat_hash_map<Endpoint, Endpoint> stand_ins;
  std::vector<Node> nodes = graph.nodes();
  for (const TensorConnection& connection :
       std::exchange(signature.connections, {})) {
    const auto ends = Resolve(graph, connection);
    RETURN_IF_ERROR(WithContext(
        ends.status(), absl::StrCat("cannot connect '", connection.from,
                                    "' to '", connection.to, "'")));
    const auto [to, from] = *ends;
    if (!stand_ins
             .try_emplace(to, Endpoint{static_cast<NodeId>(nodes.size()), 0})
             .second)
      return InvalidArgument("two tensors are connected to '", connection.to,
                             "'");
    nodes.push_back(
        {.name = absl::StrCat(graph[to.node].name, "/_connected_", to.port),
         .op = "Identity",
         .inputs = {from}});
  }
  for (const std::string& name : signature.feeds) {
    if (const auto feed = graph.ResolveTensor(name);
        feed.ok() && stand_ins.contains(*feed))
      return InvalidArgument("'", name, "' is both fed and connected to");
  }

  const auto redirect = [&](Endpoint tensor) {
    const auto found = stand_ins.find(tensor);
    return found != stand_ins.end() ? found->second : tensor;
  };
  Graph connected = graph.WithoutNodes();
  for (Node& node : nodes) {
    for (Endpoint& input : node.inputs) input = redirect(input);
    for (NodeId& control : node.control_inputs) {
      if (TraitsOf(graph[control].op).Has(op_traits::kPlaceholder))
        control = redirect({control, 0}).node;
    }
    connected.AddRenaming(std::move(node));
  }
  for (std::string& name : signature.fetches) {
    if (const auto fetch = graph.ResolveTensor(name);
        fetch.ok() && stand_ins.contains(*fetch))
      name = connected.TensorName(redirect(*fetch));
  }
  return connected;
}

}  // namespace stepscope
