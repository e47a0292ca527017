#include "runtime/passes/tasks/flatten_functions.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "runtime/core/status_macros.h"
#include "runtime/graph/function.h"
#include "runtime/ops/registry.h"
#include "runtime/ops/traits_of.h"
#include "runtime/passes/build/inline_calls.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

using FunctionName = AttrValue::Function;

bool NamesTask(const Graph& graph, const Attrs& attrs) {
  std::vector<const Function*> queue;
  absl::flat_hash_set<const Function*> seen;
  const auto visit = [&](std::string_view name) {
    const Function* function = graph.FindFunction(name);
    if (function != nullptr && seen.insert(function).second)
      queue.push_back(function);
  };
  const auto visit_attrs = [&](const Attrs& each) {
    for (const auto& [name, value] : each.entries()) {
      for (const FunctionName& function : value.values<FunctionName>())
        visit(function.name);
    }
  };
  for (visit_attrs(attrs); !queue.empty();) {
    const Function* function = queue.back();
    queue.pop_back();
    for (const FunctionNode& node : function->body) {
      if (absl::StrContains(node.device, "job:") ||
          absl::StrContains(node.device, "task:"))
        return true;
      visit(node.op);
      visit_attrs(node.attrs);
    }
  }
  return false;
}

// Adding a node moves the others, so the one being replaced is a copy.
class Rewriter {
 public:
  explicit Rewriter(const Graph& graph)
      : graph_(graph), nodes_(graph.nodes()) {}

  // Returns whether it changed anything. A faulty node stays, for Prune.
  bool LowerControlFlow() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      const OpTraits traits = TraitsOf(node.op);
      if (!traits.Has(op_traits::kWhile | op_traits::kConditional)) continue;
      const OpSchema& schema = FindOp(node.op)->schema;
      const auto types = schema.InputTypes(node.attrs);
      if (!types.ok() || types->size() != node.inputs.size()) continue;
      const auto bound = schema.Bind(node.attrs, *types);
      const int64_t resources = std::ranges::count(*types, DType::kResource);
      if (!bound.ok() || resources == std::ssize(*types) ||
          (resources == 0 && !NamesTask(graph_, node.attrs)))
        continue;
      owner_ = &node;
      Node result = traits.Has(op_traits::kWhile)
                        ? LowerLoop(*types)
                        : LowerBranches(*types, *bound);
      result.name = node.name;
      result.op = result.inputs.empty() ? "NoOp" : "IdentityN";
      result.device = node.device;
      result.attrs = {{"T", bound->output_types}};
      nodes_[id] = std::move(result);
    }
    return std::ssize(nodes_) > graph_.size();
  }

  void BypassIdentities() {
    absl::flat_hash_map<Endpoint, Endpoint> bypasses;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const AttrValue* listed = graph_[id].attrs.Find("T");
      if (graph_[id].op != op_names::kIdentityN || listed == nullptr ||
          listed->values<DType>().size() != graph_[id].inputs.size())
        continue;
      owner_ = &graph_[id];
      std::vector<DType> types = listed->values<DType>();
      const int other = static_cast<int>(
          std::ranges::find_if(
              types, [](DType type) { return type != DType::kResource; }) -
          types.begin());
      for (int port = 0; port < std::ssize(types); ++port) {
        if (types[port] != DType::kResource) continue;
        const Endpoint handle = owner_->inputs[port];
        bypasses[{id, port}] = Pass("Identity", handle, DType::kResource, {id});
        // Something must take its place, so that the other ports stay.
        const bool is_alone = other == std::ssize(types);
        const Endpoint filler =
            is_alone ? Constant(Tensor::Scalar(true), handle, DType::kResource)
                     : owner_->inputs[other];
        nodes_[id].inputs[port] = filler;
        types[port] = is_alone ? DType::kBool : types[other];
      }
      nodes_[id].attrs.Set("T", std::move(types));
    }
    for (Node& node : nodes_) {
      for (Endpoint& input : node.inputs) {
        if (const auto found = bypasses.find(input); found != bypasses.end())
          input = found->second;
      }
    }
  }

  Graph Finish() && {
    Graph graph = graph_.WithoutNodes();
    for (Node& node : nodes_) graph.AddRenaming(std::move(node));
    return graph;
  }

 private:
  Endpoint Add(std::string_view op, std::vector<Endpoint> inputs, Attrs attrs,
               std::vector<NodeId> controls = {}) {
    const auto id = static_cast<NodeId>(nodes_.size());
    nodes_.push_back({absl::StrCat(owner_->name, "/_", op, "_", id),
                      std::string(op), owner_->device, std::move(inputs),
                      std::move(controls), std::move(attrs)});
    return {id, 0};
  }

  Endpoint Pass(std::string_view op, Endpoint input, DType dtype,
                std::vector<NodeId> controls = {}) {
    return Add(op, {input}, {{"T", dtype}}, std::move(controls));
  }

  // In the branch and the loop of `beside`.
  Endpoint Constant(const Tensor& value, Endpoint beside, DType its_type) {
    return Add("Const", {},
               {{"dtype", value.dtype()}, {"value", Literal(value)}},
               {Pass("Identity", beside, its_type).node});
  }

  Endpoint Merge(std::vector<Endpoint> inputs, DType dtype) {
    const int64_t count = std::ssize(inputs);
    return Add("Merge", std::move(inputs), {{"N", count}, {"T", dtype}});
  }

  NodeId Switch(Endpoint input, DType dtype, Endpoint predicate) {
    return Add("Switch", {input, predicate}, {{"T", dtype}}).node;
  }

  NodeId Call(std::string_view role, const FunctionName& function,
              std::vector<Endpoint> arguments, std::vector<NodeId> controls) {
    const NodeId id = Add("StatefulPartitionedCall", std::move(arguments),
                          {{"f", function}}, std::move(controls))
                          .node;
    nodes_[id].name = absl::StrCat(owner_->name, "/", role);
    return id;
  }

  const std::vector<FunctionName>& Functions(std::string_view attr) const {
    return owner_->attrs.Find(attr)->values<FunctionName>();
  }

  // As in TensorFlow, a resource is the same in every iteration.
  Node LowerLoop(const std::vector<DType>& types) {
    std::vector<Endpoint> values;
    std::vector<int> carried;
    for (int i = 0; i < std::ssize(types); ++i) {
      const bool is_constant = types[i] == DType::kResource;
      const Endpoint enter = Add("Enter", {owner_->inputs[i]},
                                 {{"T", types[i]},
                                  {"frame_name", owner_->name},
                                  {"is_constant", is_constant}},
                                 owner_->control_inputs);
      values.push_back(is_constant ? enter : Merge({enter, enter}, types[i]));
      if (!is_constant) carried.push_back(i);
    }
    const Endpoint goes_on = Add(
        "LoopCond", {{Call("cond", Functions("cond")[0], values, {}), 0}}, {});
    Node result = {.inputs = owner_->inputs};
    std::vector<Endpoint> arguments = values;
    for (const int i : carried) {
      const NodeId fork = Switch(values[i], types[i], goes_on);
      result.inputs[i] = Pass("Exit", {fork, 0}, types[i]);
      arguments[i] = Pass("Identity", {fork, 1}, types[i]);
    }
    const NodeId body = Call("body", Functions("body")[0], arguments, {});
    for (const int i : carried) {
      const Endpoint next = Pass("NextIteration", {body, i}, types[i]);
      nodes_[values[i].node].inputs[1] = next;
    }
    return result;
  }

  struct Branch {
    std::string role;
    FunctionName function;
    // It is taken if the predicate has this value.
    Endpoint predicate;
    int32_t when = 1;
  };

  std::vector<Branch> BranchesOf(const Attrs& declared, DType selector_type) {
    const Endpoint selector = Pass("Identity", owner_->inputs[0], selector_type,
                                   owner_->control_inputs);
    if (declared.Find("then_branch") != nullptr) {
      const Endpoint predicate =
          selector_type == DType::kBool
              ? selector
              : Add("Cast", {selector}, {{"DstT", DType::kBool}});
      return {{"then_branch", Functions("then_branch")[0], predicate, 1},
              {"else_branch", Functions("else_branch")[0], predicate, 0}};
    }
    const auto compare = [&](std::string_view op, int32_t index) {
      return Add(
          op,
          {selector, Constant(Tensor::Scalar(index), selector, selector_type)},
          {});
    };
    std::vector<Branch> branches;
    const std::vector<FunctionName>& functions = Functions("branches");
    branches.reserve(functions.size());
    for (int32_t i = 0; i < std::ssize(functions); ++i) {
      // The last branch is the default.
      branches.push_back(
          {absl::StrCat("branches_", i), functions[i],
           i + 1 < std::ssize(functions)
               ? compare("Equal", i)
               : Add("LogicalOr",
                     {compare("Less", 0), compare("GreaterEqual", i)}, {})});
    }
    return branches;
  }

  Node LowerBranches(const std::vector<DType>& inputs, const BoundNode& bound) {
    const std::vector<DType>& outputs = bound.output_types;
    std::vector<std::vector<Endpoint>> results(outputs.size());
    std::vector<Endpoint> ends;
    for (const auto& [role, function, predicate, when] :
         BranchesOf(bound.attrs, inputs[0])) {
      const Endpoint pivot =
          Pass("Identity", {Switch(predicate, DType::kBool, predicate), when},
               DType::kBool);
      std::vector<Endpoint> arguments;
      for (size_t i = 1; i < inputs.size(); ++i)
        arguments.push_back(
            {Switch(owner_->inputs[i], inputs[i], predicate), when});
      const NodeId call = Call(role, function, arguments, {pivot.node});
      for (int32_t port = 0; port < std::ssize(outputs); ++port)
        results[port].push_back({call, port});
      ends.push_back(Pass("Identity", pivot, DType::kBool, {call}));
    }
    Node result = {.control_inputs = {Merge(ends, DType::kBool).node}};
    for (size_t port = 0; port < outputs.size(); ++port)
      result.inputs.push_back(Merge(results[port], outputs[port]));
    return result;
  }

  const Graph& graph_;
  std::vector<Node> nodes_;
  // The node that is being replaced.
  const Node* owner_ = nullptr;
};

}  // namespace

absl::StatusOr<Graph> FlattenFunctions(const Graph& graph,
                                       StepSignature& signature) {
  int budget = kMaxInlinedNodes;
  Graph flat = graph;
  for (int depth = 0; depth <= kMaxNesting; ++depth) {
    ASSIGN_OR_RETURN(flat,
                     InlineCalls(flat, signature, kMaxInlinedNodes, budget));
    Rewriter rewriter(flat);
    if (!rewriter.LowerControlFlow()) {
      rewriter.BypassIdentities();
      return std::move(rewriter).Finish();
    }
    flat = std::move(rewriter).Finish();
  }
  return Unimplemented("branches and loops nest more than ", kMaxNesting,
                       " deep; recursion is not supported");
}

}  // namespace stepscope
