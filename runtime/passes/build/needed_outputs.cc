#include "runtime/passes/build/needed_outputs.h"

#include <algorithm>
#include <utility>

#include "runtime/ops/traits_of.h"

namespace stepscope {

std::optional<NeededOutputs> NeededOutputs::Of(const Graph& graph,
                                               const Node& node) {
  const AttrValue* mark = node.attrs.Find("_lower_using_switch_merge");
  if (mark == nullptr || *mark != AttrValue(true)) return std::nullopt;
  NeededOutputs needed;
  needed.is_loop_ = TraitsOf(node.op).Has(op_traits::kWhile);
  for (const char* role :
       {"then_branch", "else_branch", "branches", "body", "cond"}) {
    const AttrValue* attr = node.attrs.Find(role);
    if (attr == nullptr) continue;
    for (const AttrValue::Function& named :
         attr->values<AttrValue::Function>()) {
      const Function* function = graph.FindFunction(named.name);
      if (function == nullptr || !function->fault.ok() ||
          function->arguments.size() + (needed.is_loop_ ? 0 : 1) !=
              node.inputs.size())
        return std::nullopt;
      needed.walks_.push_back(
          {function, std::vector<bool>(function->body.size())});
    }
  }
  std::vector<Walk>& walks = needed.walks_;
  if (walks.empty()) return std::nullopt;
  const size_t count = walks[0].function->results.size();
  const auto has_every_result = [&](const Walk& walk) {
    return walk.function->results.size() == count;
  };
  if (needed.is_loop_ ? walks.size() != 2 || count != node.inputs.size()
                      : !std::ranges::all_of(walks, has_every_result))
    return std::nullopt;

  needed.outputs_.resize(count);
  needed.inputs_.resize(node.inputs.size());
  for (Walk& walk : walks) needed.AddWhatIsRead(walk, walk.function->targets);
  if (!needed.is_loop_) {
    needed.AddInput(0);
    return needed;
  }
  for (const FunctionTensor& condition : walks[1].function->results)
    needed.AddWhatIsRead(walks[1], {condition.node});
  return needed;
}

void NeededOutputs::Add(int port) {
  if (port < 0 || port >= std::ssize(outputs_)) return;
  // A loop's variable is an input as well, and TakeNewInputs goes on from
  // there.
  if (is_loop_) return AddInput(port);
  outputs_[port] = 1;
  for (Walk& walk : walks_)
    AddWhatIsRead(walk, {walk.function->results[port].node});
}

std::vector<int> NeededOutputs::TakeNewInputs() {
  // The list grows meanwhile.
  for (size_t i = 0; is_loop_ && i < new_inputs_.size(); ++i) {
    const int variable = new_inputs_[i];
    outputs_[variable] = 1;
    AddWhatIsRead(walks_[0], {walks_[0].function->results[variable].node});
  }
  return std::exchange(new_inputs_, {});
}

DType NeededOutputs::TypeOfInput(int input) const {
  return walks_[0].function->arguments[is_loop_ ? input : input - 1].dtype;
}

void NeededOutputs::AddInput(int input) {
  if (!inputs_[input]) new_inputs_.push_back(input);
  inputs_[input] = true;
}

void NeededOutputs::AddWhatIsRead(Walk& walk, std::vector<NodeId> stack) {
  while (!stack.empty()) {
    const NodeId id = stack.back();
    stack.pop_back();
    if (id < 0) {
      AddInput(is_loop_ ? ~id : ~id + 1);
    } else if (!walk.is_seen[id]) {
      walk.is_seen[id] = true;
      const FunctionNode& node = walk.function->body[id];
      for (const FunctionTensor& input : node.inputs)
        stack.push_back(input.node);
      stack.insert(stack.end(), node.control_inputs.begin(),
                   node.control_inputs.end());
    }
  }
}

}  // namespace stepscope
