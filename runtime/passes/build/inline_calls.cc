#include "runtime/passes/build/inline_calls.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "runtime/graph/function.h"
#include "runtime/graph/node_error.h"
#include "runtime/ops/registry.h"
#include "runtime/ops/traits_of.h"
#include "runtime/passes/build/differentiate.h"
#include "runtime/passes/build/function_ports.h"
#include "runtime/passes/build/needed_outputs.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

std::vector<DType> TypesOf(const std::vector<Function::Argument>& arguments) {
  std::vector<DType> types(arguments.size());
  std::ranges::transform(arguments, types.begin(), &Function::Argument::dtype);
  return types;
}

// For a node whose op is the function's name.
void MakeExplicitCall(const Function& function, Node& node) {
  node.op = "StatefulPartitionedCall";
  node.attrs = {{"f", AttrValue::Function{function.name}},
                {"Tout", TypesOf(function.outputs)}};
}

// The body nodes that wait for the call's start, so that the others follow.
// What is computed from constants alone need not, and so can be folded and
// packed.
std::vector<bool> NodesThatMustWait(const Function& function,
                                    bool has_dead_tensors) {
  // Nothing inside an old-style loop may wait for a node outside it.
  const bool only_first =
      has_dead_tensors ||
      std::ranges::any_of(function.body, [](const FunctionNode& node) {
        return TraitsOf(node.op).Has(op_traits::kLoopEnter);
      });
  std::vector<bool> must_wait(function.body.size());
  std::vector<bool> follows(function.body.size());
  for (size_t i = 0; i < function.body.size(); ++i) {
    const FunctionNode& node = function.body[i];
    const auto is_argument = [](const FunctionTensor& input) {
      return input.node < 0;
    };
    if (only_first) {
      must_wait[i] = std::ranges::all_of(node.inputs, is_argument);
      continue;
    }
    follows[i] =
        std::ranges::any_of(node.inputs, [&](const FunctionTensor& input) {
          return !is_argument(input) && follows[input.node];
        });
    const Op* op = FindOp(node.op);
    must_wait[i] =
        !follows[i] && (op == nullptr || op->stateful ||
                        std::ranges::any_of(node.inputs, is_argument));
    follows[i] = follows[i] || must_wait[i];
  }
  return must_wait;
}

class Inliner {
 public:
  Inliner(const Graph& graph, int levels, int& node_budget,
          bool prunes_branches)
      : graph_(graph),
        levels_(levels),
        prunes_branches_(prunes_branches),
        node_budget_(node_budget),
        nodes_(graph.nodes()),
        depths_(graph.size()),
        has_dead_tensors_(std::ranges::any_of(nodes_, [](const Node& node) {
          return TraitsOf(node.op).Has(op_traits::kMayGiveDeadTensor);
        })) {}

  absl::StatusOr<Graph> Run(StepSignature& signature) && {
    // Names that are not there are for Prune to report.
    for (const std::string& name : signature.feeds) {
      if (const auto feed = graph_.ResolveTensor(name); feed.ok())
        fed_.insert(*feed);
    }
    for (const std::string& name : signature.targets) {
      if (const auto target = graph_.ResolveTensor(name); target.ok())
        stack_.push_back(target->node);
    }
    ASSIGN_OR_RETURN(const auto moved_fetches, NeedFetches(signature.fetches));
    RETURN_IF_ERROR(VisitNeededNodes());

    Graph inlined = graph_.WithoutNodes();
    // A body node's name may be taken; the graph's own nodes come first.
    for (Node& node : nodes_) inlined.AddRenaming(std::move(node));
    for (const auto& [name, tensor] : moved_fetches)
      *name = inlined.TensorName(tensor);
    return inlined;
  }

 private:
  using MovedFetches = std::vector<std::pair<std::string*, Endpoint>>;

  // One call, while its body is added from `first` on.
  struct Site {
    const Function& function;
    Node call;
    NodeId first;
  };

  // Returns where to read the tensor, so that the other results of a call are
  // not needed with it.
  absl::StatusOr<Endpoint> Need(Endpoint tensor) {
    if (fed_.contains(tensor)) return tensor;
    RETURN_IF_ERROR(Visit(tensor.node));
    const auto results = single_results_.find(tensor.node);
    if (results != single_results_.end() &&
        tensor.port < std::ssize(nodes_[tensor.node].inputs))
      tensor = {results->second + tensor.port, 0};
    if (!NeedPart(tensor)) stack_.push_back(tensor.node);
    return tensor;
  }

  // False unless its node can compute that output without the others.
  bool NeedPart(Endpoint tensor) {
    auto found = parts_.find(tensor.node);
    if (found == parts_.end()) {
      const Node& node = nodes_[tensor.node];
      std::optional<NeededOutputs> needed =
          prunes_branches_ ? NeededOutputs::Of(graph_, node) : std::nullopt;
      if (!needed) return false;
      found = parts_.emplace(tensor.node, *std::move(needed)).first;
      stack_.insert(stack_.end(), node.control_inputs.begin(),
                    node.control_inputs.end());
      // A stand-in would be neither in the node's old-style loop, nor dead with
      // it.
      for (int i = 0; has_dead_tensors_ && i < std::ssize(node.inputs); ++i)
        input_stack_.push_back({tensor.node, i});
    }
    found->second.Add(tensor.port);
    for (const int input : found->second.TakeNewInputs())
      input_stack_.push_back({tensor.node, input});
    return true;
  }

  void MarkParts(const std::vector<bool>& is_needed_whole) {
    for (const auto& [id, needed] : parts_) {
      if (id < std::ssize(is_needed_whole) && is_needed_whole[id]) continue;
      nodes_[id].attrs.Set(kNeededOutputsAttr, needed.outputs());
      for (int i = 0; !has_dead_tensors_ && i < std::ssize(nodes_[id].inputs);
           ++i) {
        if (needed.NeedsInput(i)) continue;
        nodes_[id].inputs[i] = {static_cast<NodeId>(nodes_.size()), 0};
        nodes_.push_back(
            StandIn(absl::StrCat(nodes_[id].name, "/_unused_input_", i),
                    needed.TypeOfInput(i)));
      }
    }
  }

  absl::StatusOr<MovedFetches> NeedFetches(std::vector<std::string>& names) {
    absl::flat_hash_map<NodeId, MovedFetches> by_node;
    for (std::string& name : names) {
      if (const auto fetch = graph_.ResolveTensor(name); fetch.ok())
        by_node[fetch->node].emplace_back(&name, *fetch);
    }
    MovedFetches moved;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!by_node.contains(id)) continue;
      RETURN_IF_ERROR(Visit(id));
      // One node passes on all the results more cheaply, as in a loop's body.
      if (by_node[id].size() >= nodes_[id].inputs.size() ||
          nodes_[id].NamesFunctions()) {
        stack_.push_back(id);
        continue;
      }
      for (const auto& [name, fetch] : by_node[id]) {
        ASSIGN_OR_RETURN(const Endpoint tensor, Need(fetch));
        if (tensor != fetch) moved.emplace_back(name, tensor);
      }
    }
    return moved;
  }

  absl::Status VisitNeededNodes() {
    std::vector<bool> seen;
    while (!stack_.empty() || !input_stack_.empty()) {
      if (!input_stack_.empty()) {
        const auto [reader, index] = input_stack_.back();
        input_stack_.pop_back();
        RETURN_IF_ERROR(NeedInput(reader, index));
        continue;
      }
      const NodeId id = stack_.back();
      stack_.pop_back();
      seen.resize(nodes_.size());
      if (seen[id]) continue;
      seen[id] = true;
      RETURN_IF_ERROR(Visit(id));
      for (size_t i = 0; i < nodes_[id].inputs.size(); ++i)
        RETURN_IF_ERROR(NeedInput(id, i));
      stack_.insert(stack_.end(), nodes_[id].control_inputs.begin(),
                    nodes_[id].control_inputs.end());
    }
    MarkParts(seen);
    return absl::OkStatus();
  }

  // By index, because inlining moves the nodes.
  absl::Status NeedInput(NodeId reader, size_t index) {
    ASSIGN_OR_RETURN(const Endpoint input, Need(nodes_[reader].inputs[index]));
    nodes_[reader].inputs[index] = input;
    return absl::OkStatus();
  }

  absl::Status Visit(NodeId id) {
    const absl::Status status = InlineIfCall(id);
    return status.ok() ? status
                       : NodeError(status, nodes_[id].name, nodes_[id].op);
  }

  absl::Status InlineIfCall(NodeId id) {
    Node& node = nodes_[id];
    // No kernel can do this op's work, so it is inlined at any level.
    const bool is_gradient = node.op == op_names::kSymbolicGradient;
    if (depths_[id] >= levels_ && !is_gradient) {
      if (const Function* function = graph_.FindFunction(node.op))
        MakeExplicitCall(*function, node);
      return absl::OkStatus();
    }
    if (const Function* function = graph_.FindFunction(node.op))
      return Inline(id, *function);
    if (!is_gradient && !TraitsOf(node.op).Has(op_traits::kCall))
      return absl::OkStatus();
    const AttrValue* attr = node.attrs.Find("f");
    if (attr == nullptr || attr->values<AttrValue::Function>().size() != 1)
      return InvalidArgument("the attribute 'f' names no function");
    const std::string& name = attr->values<AttrValue::Function>()[0].name;
    const Function* function = graph_.FindFunction(name);
    if (function == nullptr)
      return NotFound("the graph has no function '", name, "'");
    if (!is_gradient) return Inline(id, *function);
    if (const Function* given = graph_.FindGradient(name))
      return Inline(id, *given);
    const AttrValue* types = node.attrs.Find("Tout");
    ASSIGN_OR_RETURN(
        const Function gradient,
        Differentiate(graph_, *function,
                      types != nullptr ? types->values<DType>()
                                       : absl::Span<const DType>()));
    return Inline(id, gradient);
  }

  absl::Status Inline(NodeId id, const Function& function) {
    RETURN_IF_ERROR(function.fault);
    if (nodes_[id].inputs.size() != function.arguments.size()) {
      return InvalidArgument("the function '", function.name, "' takes ",
                             function.arguments.size(), " arguments, not ",
                             nodes_[id].inputs.size());
    }
    if (depths_[id] >= kMaxNesting)
      return Unimplemented("calls nest more than ", kMaxNesting,
                           " deep; recursion is not supported");
    node_budget_ -= static_cast<int>(function.body.size()) + 1;
    if (node_budget_ < 0)
      return absl::ResourceExhaustedError(absl::StrCat(
          "its functions expand to more than ", kMaxInlinedNodes, " nodes"));

    // The body starts only after what the call waits for. Where tensors may be
    // dead it waits for the arguments too, which puts it in their branch and
    // loop.
    Node start{.name = nodes_[id].name + "/_start",
               .op = "NoOp",
               .device = nodes_[id].device,
               .control_inputs = nodes_[id].control_inputs};
    if (has_dead_tensors_ && !nodes_[id].inputs.empty()) {
      start.op = "IdentityN";
      start.inputs = nodes_[id].inputs;
      start.attrs.Set("T", TypesOf(function.arguments));
    }
    const bool waits = !start.control_inputs.empty() || !start.inputs.empty();
    const auto start_id = static_cast<NodeId>(nodes_.size());
    nodes_.push_back(std::move(start));

    const Site site{function, nodes_[id], start_id + 1};
    const std::vector<bool> must_wait =
        waits ? NodesThatMustWait(function, has_dead_tensors_)
              : std::vector<bool>();
    for (const FunctionNode& source : function.body) {
      Node node{
          .name = absl::StrCat(site.call.name, "/", source.name),
          .op = source.op,
          .device = source.device.empty() ? site.call.device : source.device,
          .attrs = source.attrs};
      for (const FunctionTensor& input : source.inputs) {
        ASSIGN_OR_RETURN(node.inputs.emplace_back(), Resolve(site, input));
      }
      for (const NodeId control : source.control_inputs) {
        node.control_inputs.push_back(control >= 0
                                          ? site.first + control
                                          : site.call.inputs[~control].node);
      }
      if (waits && must_wait[&source - function.body.data()])
        node.control_inputs.push_back(start_id);
      nodes_.push_back(std::move(node));
    }

    Node end{.name = site.call.name,
             .op = function.results.empty() ? "NoOp" : "IdentityN",
             .device = site.call.device};
    for (const FunctionTensor& result : function.results) {
      ASSIGN_OR_RETURN(end.inputs.emplace_back(), Resolve(site, result));
    }
    end.attrs.Set("T", TypesOf(function.outputs));
    for (const NodeId target : function.targets)
      end.control_inputs.push_back(site.first + target);
    if (waits) end.control_inputs.push_back(start_id);
    if (end.inputs.size() > 1) AddSingleResults(id, function, end);
    nodes_[id] = std::move(end);
    depths_.resize(nodes_.size(), depths_[id] + 1);
    return absl::OkStatus();
  }

  void AddSingleResults(NodeId call, const Function& function,
                        const Node& end) {
    const auto effects = static_cast<NodeId>(nodes_.size());
    nodes_.push_back({.name = end.name + "/_effects",
                      .op = "NoOp",
                      .device = end.device,
                      .control_inputs = end.control_inputs});
    single_results_[call] = effects + 1;
    for (size_t i = 0; i < end.inputs.size(); ++i) {
      nodes_.push_back({.name = absl::StrCat(end.name, "/_result_", i),
                        .op = "Identity",
                        .device = end.device,
                        .inputs = {end.inputs[i]},
                        .attrs = {{"T", function.outputs[i].dtype}}});
      // A node that waits for nothing would be outside the call's loop.
      if (!end.control_inputs.empty())
        nodes_.back().control_inputs.push_back(effects);
    }
  }

  absl::StatusOr<Endpoint> Resolve(const Site& site,
                                   const FunctionTensor& tensor) const {
    if (tensor.node < 0) return site.call.inputs[~tensor.node];
    const FunctionNode& producer = site.function.body[tensor.node];
    if (const auto port = PortOf(graph_, site.function, tensor))
      return Endpoint{site.first + tensor.node, *port};
    return InvalidArgument("in the function '", site.function.name, "', '",
                           producer.name, "' (", producer.op,
                           ") has no output called '", tensor.output, "'");
  }

  const Graph& graph_;
  const int levels_;
  const bool prunes_branches_;
  int& node_budget_;
  std::vector<Node> nodes_;
  // How many calls each node is inside.
  std::vector<int> depths_;
  const bool has_dead_tensors_;
  absl::flat_hash_set<Endpoint> fed_;
  // Needed nodes that are still to be visited.
  std::vector<NodeId> stack_;
  // The same for single inputs, each a node and an index.
  std::vector<std::pair<NodeId, int>> input_stack_;
  // The nodes of which some outputs are needed.
  std::map<NodeId, NeededOutputs> parts_;
  // For a call with several results, the first of one Identity for each.
  absl::flat_hash_map<NodeId, NodeId> single_results_;
};

}  // namespace

absl::StatusOr<Graph> InlineCalls(const Graph& graph, StepSignature& signature,
                                  int levels, int& node_budget,
                                  bool prunes_branches) {
  return Inliner(graph, levels, node_budget, prunes_branches).Run(signature);
}

}  // namespace stepscope
