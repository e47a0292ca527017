#include "runtime/passes/build/prune.h"

#include <algorithm>
#include <optional>

#include "runtime/graph/dependency_order.h"
#include "runtime/graph/node_error.h"
#include "runtime/ops/traits_of.h"
#include "runtime/passes/build/missing_ops.h"

namespace stepscope {
namespace {

absl::Status NoSuchOutput(const Node& node, int port, size_t num_outputs) {
  return InvalidArgument("there is no tensor '", node.name, ":", port,
                         "': node '", node.name, "' (", node.op, ") has ",
                         num_outputs,
                         num_outputs == 1 ? " output" : " outputs");
}

absl::Status CheckObjects(const Op& op, const BoundNode& node) {
  if (op.generic_over_objects) return absl::OkStatus();
  for (const auto& [name, value] : node.attrs.entries()) {
    for (const DType dtype : value.values<DType>()) {
      if (HoldsObject(dtype))
        return Unimplemented("its attribute '", name, "' cannot be ", dtype,
                             " here");
    }
  }
  return absl::OkStatus();
}

class Pruner {
 public:
  Pruner(const Graph& graph, Allocator& allocator)
      : graph_(graph), allocator_(allocator), step_ids_(graph.size()) {}

  absl::StatusOr<StepGraph> Run(const StepSignature& signature) && {
    if (signature.fetches.empty() && signature.targets.empty()) {
      return InvalidArgument(
          "there is nothing to run: name at least one fetch or target");
    }
    for (const std::string& name : signature.feeds)
      RETURN_IF_ERROR(AddFeed(name));

    std::vector<Endpoint> fetches;
    std::vector<NodeId> targets;
    std::vector<NodeId> roots;
    for (const std::string& name : signature.fetches) {
      ASSIGN_OR_RETURN(const Endpoint fetch, Resolve(name, "fetch"));
      if (fed_.contains(fetch))
        return InvalidArgument("'", name, "' is both fed and fetched");
      fetches.push_back(fetch);
      roots.push_back(fetch.node);
    }
    for (const std::string& name : signature.targets) {
      ASSIGN_OR_RETURN(const Endpoint target, Resolve(name, "run"));
      if (IsFedPlaceholder(target.node)) continue;
      targets.push_back(target.node);
      roots.push_back(target.node);
    }

    const std::vector<NodeId> needed =
        Order(roots, /*follow_back_edges=*/true).nodes;
    RETURN_IF_ERROR(CheckOpsExist(graph_, needed));
    const NodeOrder order = Order(needed, /*follow_back_edges=*/false);
    if (order.on_cycle) {
      const Node& node = graph_[*order.on_cycle];
      return NodeError(
          InvalidArgument("it depends on itself: the graph has a cycle"),
          node.name, node.op);
    }
    step_.nodes.reserve(step_.nodes.size() + order.nodes.size());
    for (const NodeId id : order.nodes) {
      if (const absl::Status status = AddNode(id); !status.ok())
        return NodeError(status, graph_[id].name, graph_[id].op);
    }
    for (const NodeId id : order.nodes) {
      if (const absl::Status status = CloseLoop(id); !status.ok())
        return NodeError(status, graph_[id].name, graph_[id].op);
    }
    for (const Endpoint fetch : fetches) {
      ASSIGN_OR_RETURN(const Endpoint tensor, Translate(fetch));
      step_.fetches.push_back(
          ValueOf(tensor,
                  absl::StrCat(graph_[fetch.node].name, "/_fetch_",
                               step_.fetches.size()),
                  {}));
    }
    for (const NodeId target : targets)
      step_.targets.push_back(step_ids_[target]);
    return std::move(step_);
  }

 private:
  absl::StatusOr<Endpoint> Resolve(const std::string& name,
                                   std::string_view verb) const {
    absl::StatusOr<Endpoint> tensor = graph_.ResolveTensor(name);
    if (!tensor.ok())
      return WithContext(tensor.status(),
                         absl::StrCat("cannot ", verb, " '", name, "'"));
    return tensor;
  }

  // Such a node has nothing left to do, so nothing waits for it.
  bool IsFedPlaceholder(NodeId id) const {
    return fed_.contains({id, 0}) && MustBeFed(graph_[id].op);
  }

  // Whether a Merge reads this from the loop's previous iteration.
  bool IsBackEdge(const Node& reader, Endpoint input) const {
    return TraitsOf(reader.op).Has(op_traits::kMerge) &&
           TraitsOf(graph_[input.node].op).Has(op_traits::kNextIteration) &&
           !fed_.contains(input);
  }

  NodeOrder Order(absl::Span<const NodeId> roots,
                  bool follow_back_edges) const {
    return DependencyOrder(
        graph_.size(), roots, [&](NodeId id, std::vector<NodeId>& needed) {
          for (const Endpoint input : graph_[id].inputs) {
            if (!fed_.contains(input) &&
                (follow_back_edges || !IsBackEdge(graph_[id], input)))
              needed.push_back(input.node);
          }
          for (const NodeId control : graph_[id].control_inputs) {
            if (!IsFedPlaceholder(control)) needed.push_back(control);
          }
        });
  }

  absl::Status AddFeed(const std::string& name) {
    ASSIGN_OR_RETURN(const Endpoint tensor, Resolve(name, "feed"));
    if (!fed_.emplace(tensor, step_.size()).second)
      return InvalidArgument("'", name, "' is fed twice");
    const Node& node = graph_[tensor.node];
    // Without a schema the dtype stays open, until a reader of the feed decides
    // it.
    TensorType type{DType::kInvalid, Shape::UnknownRank()};
    if (const Op* op = FindUserOp(node.op)) {
      if (const auto dtypes = op->schema.OutputTypes(node.attrs); dtypes.ok()) {
        if (tensor.port >= std::ssize(*dtypes))
          return NoSuchOutput(node, tensor.port, dtypes->size());
        type.dtype = Dereferenced((*dtypes)[tensor.port]);
      }
      const AttrValue* shape = node.attrs.Find("shape");
      if (op->Has(op_traits::kPlaceholder) && shape != nullptr &&
          shape->values<Shape>().size() == 1) {
        type.shape = shape->values<Shape>()[0];
      }
    }
    step_.feeds.push_back(step_.size());
    // Any other node may run too, for another output, and keeps its own name.
    step_.nodes.push_back(
        {.kind = StepNode::Kind::kFeed,
         .name = MustBeFed(node.op)
                     ? node.name
                     : absl::StrCat(node.name, "/_feed_", tensor.port),
         .shown_op = "_Arg",
         .origin = tensor.node,
         .outputs = {type}});
    return absl::OkStatus();
  }

  absl::StatusOr<Endpoint> Translate(Endpoint tensor) const {
    if (const auto feed = fed_.find(tensor); feed != fed_.end())
      return Endpoint{feed->second, 0};
    const NodeId id = step_ids_[tensor.node];
    const size_t num_outputs = step_.nodes[id].outputs.size();
    if (static_cast<size_t>(tensor.port) >= num_outputs)
      return NoSuchOutput(graph_[tensor.node], tensor.port, num_outputs);
    return Endpoint{id, tensor.port};
  }

  absl::StatusOr<std::vector<DType>> InputTypes(const Node& source,
                                                const StepNode& node) {
    std::vector<DType> types;
    for (const auto [producer, port] : node.inputs) {
      DType& dtype = step_.nodes[producer].outputs[port].dtype;
      if (dtype == DType::kInvalid) {
        ASSIGN_OR_RETURN(const std::vector<DType> expected,
                         node.op->schema.InputTypes(source.attrs));
        if (types.size() < expected.size())
          dtype = Dereferenced(expected[types.size()]);
      }
      types.push_back(dtype);
    }
    return types;
  }

  // Reads an old-style variable, if that is what the tensor is, once `after`
  // ran.
  Endpoint ValueOf(Endpoint tensor, const std::string& name,
                   const std::vector<NodeId>& after) {
    const DType dtype = step_.TypeOf(tensor).dtype;
    if (!IsReference(dtype)) return tensor;
    step_.nodes.push_back(
        {.name = name,
         .shown_op = "ReadVariableOp",
         .origin = step_.nodes[tensor.node].origin,
         .outputs = {{Dereferenced(dtype), Shape::UnknownRank()}},
         .op = FindOp("ReadVariableOp"),
         .attrs = {{"dtype", Dereferenced(dtype)}},
         .inputs = {tensor},
         .control_inputs = after});
    return {step_.size() - 1, 0};
  }

  // A node to wait for that is dead if the tensor is. A Switch itself is alive
  // even though one of its outputs is not.
  NodeId ArrivalOf(Endpoint tensor, const std::string& name) {
    const StepNode& producer = step_.nodes[tensor.node];
    if (!producer.Has(op_traits::kMayGiveDeadTensor)) return tensor.node;
    const TensorType type = step_.TypeOf(tensor);
    const char* op = IsReference(type.dtype) ? "RefIdentity" : "Identity";
    step_.nodes.push_back({.name = name,
                           .shown_op = op,
                           .origin = producer.origin,
                           .outputs = {type},
                           .op = FindOp(op),
                           .attrs = {{"T", Dereferenced(type.dtype)}},
                           .inputs = {tensor}});
    return step_.size() - 1;
  }

  absl::Status ConnectInputs(const Node& source, StepNode& node) {
    const auto forward = std::ranges::find_if(
        source.inputs,
        [&](Endpoint input) { return !IsBackEdge(source, input); });
    for (const Endpoint input : source.inputs) {
      if (forward == source.inputs.end())
        return InvalidArgument("nothing enters its loop");
      // Another input stands in for a back edge until CloseLoop.
      ASSIGN_OR_RETURN(node.inputs.emplace_back(),
                       Translate(IsBackEdge(source, input) ? *forward : input));
    }
    ReadReferences(node);
    return absl::OkStatus();
  }

  // As in TensorFlow, a node sees the value that an old-style variable has once
  // all else that the node waits for is there.
  void ReadReferences(StepNode& node) {
    const std::vector<ArgumentSchema>& arguments = node.op->schema.inputs;
    // A Merge does not wait for all its inputs.
    const bool joins_inputs =
        node.inputs.size() > 1 && !node.Has(op_traits::kMerge);
    std::optional<NodeId> first_read;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      // References come before any list of arguments, or are the last list.
      if ((!arguments.empty() &&
           arguments[std::min(i, arguments.size() - 1)].is_reference) ||
          !IsReference(step_.TypeOf(node.inputs[i]).dtype))
        continue;
      std::vector<NodeId> after =
          first_read ? std::vector{*first_read} : node.control_inputs;
      if (joins_inputs && !first_read) {
        for (const Endpoint other : node.inputs) {
          if (other.node != node.inputs[i].node)
            after.push_back(ArrivalOf(
                other, absl::StrCat(node.name, "/_wait_", after.size())));
        }
        first_read = step_.size();
      }
      node.inputs[i] =
          ValueOf(node.inputs[i], absl::StrCat(node.name, "/_read_", i), after);
    }
  }

  absl::Status CloseLoop(NodeId id) {
    const Node& source = graph_[id];
    for (size_t i = 0; i < source.inputs.size(); ++i) {
      if (!IsBackEdge(source, source.inputs[i])) continue;
      ASSIGN_OR_RETURN(const Endpoint next, Translate(source.inputs[i]));
      Endpoint& input = step_.nodes[step_ids_[id]].inputs[i];
      if (step_.TypeOf(next).dtype != step_.TypeOf(input).dtype) {
        return InvalidArgument("its loop starts with ",
                               step_.TypeOf(input).dtype, " but goes on with ",
                               step_.TypeOf(next).dtype);
      }
      input = next;
    }
    return absl::OkStatus();
  }

  absl::Status AddNode(NodeId id) {
    const Node& source = graph_[id];
    StepNode node{.name = source.name,
                  .shown_op = source.op,
                  .origin = id,
                  .op = FindUserOp(source.op)};
    for (const NodeId control : source.control_inputs) {
      if (!IsFedPlaceholder(control))
        node.control_inputs.push_back(step_ids_[control]);
    }
    RETURN_IF_ERROR(ConnectInputs(source, node));
    ASSIGN_OR_RETURN(const std::vector<DType> input_types,
                     InputTypes(source, node));
    ASSIGN_OR_RETURN(BoundNode bound,
                     node.op->schema.Bind(source.attrs, input_types));
    RETURN_IF_ERROR(CheckObjects(*node.op, bound));
    node.attrs = std::move(bound.attrs);
    for (const DType dtype : bound.output_types)
      node.outputs.push_back({dtype, Shape::UnknownRank()});

    if (MustBeFed(source.op)) {
      return InvalidArgument("the step needs a value for this ",
                             node.outputs[0].dtype, node.attrs.ShapeOf("shape"),
                             " placeholder, but it is not fed");
    }
    if (node.Has(op_traits::kConstant)) {
      const Literal& literal = node.attrs.LiteralOf("value");
      if (literal.dtype() != node.outputs[0].dtype) {
        return InvalidArgument("its dtype is ", node.outputs[0].dtype,
                               " but its value is ", literal.dtype());
      }
      if (node.control_inputs.empty()) {
        ASSIGN_OR_RETURN(Tensor value, literal.ToTensor(allocator_));
        MakeConstant(node, std::move(value));
      }
    }
    step_ids_[id] = step_.size();
    step_.nodes.push_back(std::move(node));
    return absl::OkStatus();
  }

  const Graph& graph_;
  Allocator& allocator_;
  StepGraph step_;
  // From the user's graph into `step_`.
  absl::flat_hash_map<Endpoint, NodeId> fed_;
  std::vector<NodeId> step_ids_;
};

}  // namespace

absl::StatusOr<StepGraph> Prune(const Graph& graph,
                                const StepSignature& signature,
                                Allocator& allocator) {
  return Pruner(graph, allocator).Run(signature);
}

}  // namespace stepscope
