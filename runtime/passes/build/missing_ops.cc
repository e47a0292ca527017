#include "runtime/passes/build/missing_ops.h"

#include <map>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "runtime/graph/dependency_order.h"
#include "runtime/graph/function.h"
#include "runtime/ops/op_traits.h"
#include "runtime/passes/build/expand_stock_ops.h"

namespace stepscope {
namespace {

constexpr std::string_view kXlaModuleAdvice =
    "\nXlaCallModule holds a program for the XLA compiler, as JAX exports it, "
    "and no TensorFlow ops. Export the model from Keras's TensorFlow backend.";

std::vector<NodeId> NeededNodes(const Function& function) {
  const auto append = [](NodeId id, std::vector<NodeId>& nodes) {
    if (id >= 0) nodes.push_back(id);
  };
  std::vector<NodeId> roots = function.targets;
  for (const FunctionTensor& result : function.results)
    append(result.node, roots);
  return DependencyOrder(
             static_cast<int>(function.body.size()), roots,
             [&](NodeId id, std::vector<NodeId>& needed) {
               for (const FunctionTensor& input : function.body[id].inputs)
                 append(input.node, needed);
               for (const NodeId control : function.body[id].control_inputs)
                 append(control, needed);
             })
      .nodes;
}

class Search {
 public:
  explicit Search(const Graph& graph) : graph_(graph) {}

  // Takes a Node or a FunctionNode.
  template <typename AnyNode>
  void Visit(const AnyNode& node) {
    if (Enqueue(node.op) || IsExpandedStockOp(node.op)) return;
    if (FindUserOp(node.op) == nullptr) {
      ++missing_.try_emplace(node.op, Use{node.name}).first->second.nodes;
      return;
    }
    for (const auto& [name, value] : node.attrs.entries()) {
      // Those with an underscore name gradients and the like, which never run.
      if (name.starts_with('_')) continue;
      for (const AttrValue::Function& function :
           value.template values<AttrValue::Function>())
        Enqueue(function.name);
    }
  }

  absl::Status Finish() {
    while (!queue_.empty()) {
      const Function& function = *queue_.back();
      queue_.pop_back();
      for (const NodeId id : NeededNodes(function)) Visit(function.body[id]);
    }
    if (missing_.empty()) return absl::OkStatus();
    const auto describe = [](std::string* text, const auto& entry) {
      const auto& [op, use] = entry;
      absl::StrAppend(
          text, "\n  ", op, " (node '", use.first_node, "'",
          use.nodes > 1 ? absl::StrCat(" and ", use.nodes - 1, " more") : "",
          ")");
    };
    return Unimplemented(
        "the step needs ", missing_.size(),
        missing_.size() == 1 ? " op" : " ops",
        " that Stepscope lacks:", absl::StrJoin(missing_, "", describe),
        missing_.contains("XlaCallModule") ? kXlaModuleAdvice : "", "\n",
        kMissingOpsRemedy);
  }

 private:
  struct Use {
    std::string_view first_node;
    int nodes = 0;
  };

  // Returns whether there is such a function.
  bool Enqueue(std::string_view name) {
    const Function* function = graph_.FindFunction(name);
    if (function != nullptr && seen_.insert(function).second)
      queue_.push_back(function);
    return function != nullptr;
  }

  const Graph& graph_;
  std::map<std::string_view, Use> missing_;
  absl::flat_hash_set<const Function*> seen_;
  std::vector<const Function*> queue_;
};

}  // namespace

const Op* FindUserOp(std::string_view name) {
  const Op* op = FindOp(name);
  return op != nullptr &&
                 (!op->is_internal() || op->Has(op_traits::kAllowedInGraphs))
             ? op
             : nullptr;
}

absl::Status CheckOpsExist(const Graph& graph, absl::Span<const NodeId> nodes) {
  Search search(graph);
  for (const NodeId id : nodes) search.Visit(graph[id]);
  return search.Finish();
}

}  // namespace stepscope
