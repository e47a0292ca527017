#include "runtime/formats/graph_def.h"

#include <algorithm>

#include "proto/tensorflow/graph.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/graph/node_error.h"

namespace stepscope {
namespace {

// Up to this producer version, a placeholder's empty shape meant "unknown".
constexpr int kLastVersionWithoutScalarPlaceholders = 21;

template <typename T, typename List, typename Convert>
absl::StatusOr<AttrValue> ConvertList(const List& list,
                                      const Convert& convert) {
  std::vector<T> values;
  for (const auto& item : list) {
    ASSIGN_OR_RETURN(T value, absl::StatusOr<T>(convert(item)));
    values.push_back(std::move(value));
  }
  return AttrValue(std::move(values));
}

absl::StatusOr<AttrValue> ImportList(
    const tensorflow::AttrValue::ListValue& list, Allocator& allocator) {
  if (list.i_size() > 0)
    return AttrValue(std::vector<int64_t>(list.i().begin(), list.i().end()));
  if (list.f_size() > 0)
    return AttrValue(std::vector<float>(list.f().begin(), list.f().end()));
  if (list.b_size() > 0)
    return AttrValue(std::vector<bool>(list.b().begin(), list.b().end()));
  if (list.s_size() > 0)
    return AttrValue(
        std::vector<std::string>(list.s().begin(), list.s().end()));
  if (list.shape_size() > 0)
    return ConvertList<Shape>(list.shape(), ShapeFromProto);
  if (list.type_size() > 0) {
    return ConvertList<DType>(list.type(), [](int type) {
      return DTypeFromProto(static_cast<tensorflow::DataType>(type));
    });
  }
  if (list.tensor_size() > 0) {
    return ConvertList<Literal>(list.tensor(), [&](const auto& tensor) {
      return LiteralFromProto(tensor, allocator);
    });
  }
  if (list.func_size() > 0) {
    return ConvertList<AttrValue::Function>(
        list.func(), [](const auto& function) {
          return AttrValue::Function{function.name()};
        });
  }
  return AttrValue();
}

absl::StatusOr<AttrValue> ImportAttr(const tensorflow::AttrValue& value,
                                     Allocator& allocator) {
  using Proto = tensorflow::AttrValue;
  switch (value.value_case()) {
    case Proto::kI:
      return AttrValue(value.i());
    case Proto::kF:
      return AttrValue(value.f());
    case Proto::kB:
      return AttrValue(value.b());
    case Proto::kS:
      return AttrValue(value.s());
    case Proto::kType:
      return AttrValue(DTypeFromProto(value.type()));
    case Proto::kShape:
      return ShapeFromProto(value.shape());
    case Proto::kTensor:
      return LiteralFromProto(value.tensor(), allocator);
    case Proto::kFunc:
      return AttrValue(AttrValue::Function{value.func().name()});
    case Proto::kList:
      return ImportList(value.list(), allocator);
    // The first graphs wrote an empty list as no value at all.
    case Proto::VALUE_NOT_SET:
      return AttrValue();
    case Proto::kPlaceholder:
      break;
  }
  return InvalidArgument(
      "it refers to a function's attribute, outside any function");
}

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
    // In order of name, so that each one is appended.
    std::vector<std::pair<std::string_view, const tensorflow::AttrValue*>>
        sorted;
    for (const auto& [name, value] : source.attr()) {
      // The shapes that the author saw need not be those of our feeds.
      if (name != "_output_shapes") sorted.emplace_back(name, &value);
    }
    std::ranges::sort(sorted);
    for (const auto& [name, value] : sorted) {
      absl::StatusOr<AttrValue> imported = ImportAttr(*value, allocator_);
      if (!imported.ok())
        return WithContext(imported.status(),
                           absl::StrCat("the attribute '", name, "'"));
      node.attrs.Set(name, *std::move(imported));
    }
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
  return absl::OkStatus();
}

}  // namespace stepscope
