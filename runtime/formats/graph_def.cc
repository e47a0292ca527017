#include "runtime/formats/graph_def.h"

#include "proto/tensorflow/graph.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/function_def.h"
#include "runtime/formats/node_attrs.h"
#include "runtime/graph/node_error.h"

namespace stepscope {
namespace {

// Up to this producer version, a placeholder's empty shape meant "unknown".
constexpr int kLastVersionWithoutScalarPlaceholders = 21;

class Importer {
 public:
  Importer(const tensorflow::GraphDef& def, Allocator& allocator,
           const Graph& graph)
      : def_(def), allocator_(allocator), graph_(graph) {}

  absl::StatusOr<std::vector<Node>> Import() {
    RETURN_IF_ERROR(NumberNodes());
    std::vector<Node> nodes;
    nodes.reserve(def_.node_size());
    for (const tensorflow::NodeDef& source : def_.node()) {
      Node& node = nodes.emplace_back(Node{
          .name = source.name(), .op = source.op(), .device = source.device()});
      absl::Status status = ImportInputs(source, node);
      if (status.ok()) status = ImportAttrs(source, node);
      if (!status.ok()) return NodeError(status, node.name, node.op);
    }
    return nodes;
  }

 private:
  absl::Status NumberNodes() {
    for (const tensorflow::NodeDef& node : def_.node()) {
      const auto id = static_cast<NodeId>(graph_.size() + new_ids_.size());
      if (node.name().empty())
        return InvalidArgument("node number ", id, " has no name");
      if (node.op().empty())
        return InvalidArgument("node '", node.name(), "' has no op");
      if (graph_.FindNode(node.name()) ||
          !new_ids_.emplace(node.name(), id).second) {
        return InvalidArgument("two nodes are called '", node.name(), "'");
      }
    }
    return absl::OkStatus();
  }

  absl::Status ImportInputs(const tensorflow::NodeDef& source,
                            Node& node) const {
    for (const std::string_view input : source.input()) {
      const bool is_control = input.starts_with('^');
      const auto [name, port] =
          SplitTensorName(input.substr(is_control ? 1 : 0));
      const auto added = new_ids_.find(name);
      const std::optional<NodeId> id =
          added != new_ids_.end() ? added->second : graph_.FindNode(name);
      if (!id)
        return InvalidArgument("its input '", input, "' is not in the graph");
      if (is_control) {
        node.control_inputs.push_back(*id);
      } else {
        node.inputs.push_back({*id, port});
      }
    }
    return absl::OkStatus();
  }

  absl::Status ImportAttrs(const tensorflow::NodeDef& source,
                           Node& node) const {
    ASSIGN_OR_RETURN(node.attrs, ImportNodeAttrs(source, allocator_));
    if (node.op == "Placeholder" &&
        def_.versions().producer() <= kLastVersionWithoutScalarPlaceholders) {
      const AttrValue* shape = node.attrs.Find("shape");
      if (shape != nullptr && *shape == Shape()) node.attrs.Erase("shape");
    }
    return absl::OkStatus();
  }

  const tensorflow::GraphDef& def_;
  Allocator& allocator_;
  const Graph& graph_;
  absl::flat_hash_map<std::string_view, NodeId> new_ids_;
};

}  // namespace

absl::Status ImportGraphDef(const tensorflow::GraphDef& def,
                            Allocator& allocator, Graph& graph) {
  ASSIGN_OR_RETURN(std::vector<Node> nodes,
                   Importer(def, allocator, graph).Import());
  for (Node& node : nodes) graph.Add(std::move(node));
  // A client sends its whole library again whenever the graph grows.
  for (const tensorflow::FunctionDef& function : def.library().function()) {
    if (graph.FindFunction(function.signature().name()) == nullptr)
      graph.AddFunction(ImportFunctionDef(function, allocator));
  }
  for (const tensorflow::GradientDef& each : def.library().gradient())
    graph.SetGradient(each.function_name(), each.gradient_func());
  return absl::OkStatus();
}

}  // namespace stepscope
