#include "runtime/runner/graph_outline.h"

#include <deque>

#include "absl/strings/str_cat.h"
#include "runtime/graph/function.h"

namespace stepscope {
namespace {

// Keeps the names in a recursive function from growing without end.
constexpr int kMaxCallDepth = 16;

class Outliner {
 public:
  explicit Outliner(const Graph& graph) : graph_(graph) {}

  // Level by level, so that what is left out is what lies deepest.
  proto::GraphOutline Outline() && {
    for (const Node& node : graph_.nodes()) {
      proto::OutlineNode* outlined = Add(node.name, node);
      if (outlined == nullptr) break;
      for (const Endpoint input : node.inputs)
        outlined->add_inputs(graph_.TensorName(input));
      for (const NodeId control : node.control_inputs)
        outlined->add_inputs("^" + graph_[control].name);
      FindCalls(node, *outlined, 1);
    }
    for (; !calls_.empty() && !outline_.cut_short(); calls_.pop_front())
      AddBody(calls_.front());
    return std::move(outline_);
  }

 private:
  struct Call {
    const Function* function;
    proto::OutlineNode* caller;
    std::string scope;
    // The function's arguments are the last of the caller's data inputs.
    int first_argument;
    int depth;
  };

  template <typename AnyNode>
  proto::OutlineNode* Add(const std::string& name, const AnyNode& node) {
    if (outline_.nodes_size() == kMaxOutlineNodes) {
      outline_.set_cut_short(true);
      return nullptr;
    }
    proto::OutlineNode* outlined = outline_.add_nodes();
    outlined->set_name(name);
    outlined->set_op(node.op);
    outlined->set_device(node.device);
    return outlined;
  }

  template <typename AnyNode>
  void FindCalls(const AnyNode& node, proto::OutlineNode& caller, int depth) {
    const auto add = [&](std::string_view name, std::string scope) {
      const Function* function = graph_.FindFunction(name);
      if (function == nullptr || !function->fault.ok() ||
          depth > kMaxCallDepth ||
          function->arguments.size() > node.inputs.size())
        return;
      calls_.push_back(
          {function, &caller, std::move(scope),
           static_cast<int>(node.inputs.size() - function->arguments.size()),
           depth});
    };
    add(node.op, caller.name());
    for (const auto& [attr, value] : node.attrs.entries()) {
      const auto& functions = value.template values<AttrValue::Function>();
      for (size_t i = 0; i < functions.size(); ++i) {
        add(functions[i].name,
            attr == "f"
                ? caller.name()
                : absl::StrCat(caller.name(), "/", attr,
                               attr == "branches" ? absl::StrCat("_", i) : ""));
      }
    }
  }

  void AddBody(const Call& call) {
    const Function& function = *call.function;
    const auto name_of = [&](NodeId id) {
      return id >= 0 ? absl::StrCat(call.scope, "/", function.body[id].name)
                     : call.caller->inputs(call.first_argument + ~id);
    };
    for (NodeId id = 0; id < std::ssize(function.body); ++id) {
      const FunctionNode& node = function.body[id];
      proto::OutlineNode* outlined = Add(name_of(id), node);
      if (outlined == nullptr) return;
      for (const FunctionTensor& input : node.inputs)
        outlined->add_inputs(name_of(input.node));
      for (const NodeId control : node.control_inputs) {
        if (control >= 0) outlined->add_inputs("^" + name_of(control));
      }
      FindCalls(node, *outlined, call.depth + 1);
    }
    for (const FunctionTensor& result : function.results) {
      if (result.node >= 0) call.caller->add_inputs(name_of(result.node));
    }
  }

  const Graph& graph_;
  proto::GraphOutline outline_;
  std::deque<Call> calls_;
};

}  // namespace

proto::GraphOutline OutlineGraph(const Graph& graph) {
  return Outliner(graph).Outline();
}

}  // namespace stepscope
