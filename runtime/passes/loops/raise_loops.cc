#include "runtime/passes/loops/raise_loops.h"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>

#include "runtime/ops/op_traits.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

// When a node of the loop runs. The order matters: a node belongs to the latest
// part that it waits for.
enum class Part {
  // It needs only what stays the same in every iteration.
  kEither,
  kCondition,
  kBody,
  // It takes a variable out of the loop.
  kExit,
};

// One of the While's values.
struct Value {
  NodeId feed = 0;
  // For a variable, the feed and the fetch of the next iteration's value.
  std::optional<NodeId> previous;
  Endpoint next;
};

class Raiser {
 public:
  explicit Raiser(const StepNode& loop)
      : frame_(loop.bodies[0]),
        is_invariant_(loop.attrs.Ints("is_invariant")),
        num_exits_(loop.outputs.size()),
        parts_(frame_.size(), Part::kEither),
        carried_(frame_.size()) {}

  // Whether the loop has the usual form.
  bool Match() {
    for (size_t i = 0; i < is_invariant_.size(); ++i) {
      values_.push_back({frame_.feeds[i]});
      carried_[frame_.feeds[i]] = i;
    }
    for (NodeId id = 0; id < frame_.size(); ++id) {
      if (!Classify(id)) return false;
    }
    for (size_t i = 0; i < values_.size(); ++i) {
      if ((is_invariant_[i] != 0) == values_[i].previous.has_value() ||
          (values_[i].previous && parts_[values_[i].next.node] != Part::kBody))
        return false;
    }
    const auto leaves = [&](Endpoint exit) {
      return parts_[exit.node] == Part::kExit;
    };
    return predicate_ &&
           std::ranges::all_of(frame_.fetches | std::views::take(num_exits_),
                               leaves) &&
           std::ranges::all_of(frame_.targets, [&](NodeId id) {
             return parts_[id] != Part::kEither;
           });
  }

  // Returns the While's output for each output of the old loop.
  std::vector<int32_t> ExitPorts() const {
    std::vector<int32_t> ports(num_exits_);
    for (size_t i = 0; i < ports.size(); ++i)
      ports[i] = static_cast<int32_t>(*carried_[frame_.fetches[i].node]);
    return ports;
  }

  // Returns the function for kCondition or kBody.
  StepGraph FunctionOf(Part part) const {
    StepGraph function = {.nodes = frame_.nodes};
    for (const Value& value : values_) function.feeds.push_back(value.feed);
    const auto source = [&](Endpoint tensor) {
      return carried_[tensor.node]
                 ? Endpoint{values_[*carried_[tensor.node]].feed, 0}
                 : tensor;
    };
    for (NodeId id = 0; id < function.size(); ++id) {
      StepNode& node = function.nodes[id];
      std::ranges::transform(node.inputs, node.inputs.begin(), source);
      std::erase_if(node.control_inputs, [&](NodeId control) {
        return carried_[control] ||
               (parts_[control] != part && parts_[control] != Part::kEither);
      });
      if (carried_[id] && node.op != nullptr)
        node.removal_reason =
            "its loop runs as a While, which needs no such node";
      // The report lists each node that is gone once.
      const bool is_own = carried_[id] || parts_[id] != Part::kCondition
                              ? part == Part::kBody
                              : part == Part::kCondition;
      if (!is_own && (carried_[id] || parts_[id] != Part::kEither))
        node.origin = kNoOrigin;
      // The body may wait for what the condition does besides deciding.
      if (parts_[id] == part && !carried_[id] &&
          (part == Part::kCondition
               ? node.op != nullptr && node.op->stateful
               : std::ranges::count(frame_.targets, id) > 0))
        function.targets.push_back(id);
    }
    if (part == Part::kCondition) {
      function.fetches = {{*predicate_, 0}};
    } else {
      for (const Value& value : values_)
        function.fetches.push_back(value.previous ? source(value.next)
                                                  : Endpoint{value.feed, 0});
    }
    function.Compact();
    std::erase_if(function.removed, [](const RemovedNode& node) {
      return !node.reason.starts_with("its loop");
    });
    function.has_dead_tensors =
        function.AnyNodeHas(op_traits::kMayGiveDeadTensor);
    return function;
  }

 private:
  // Returns the feed that an Identity of nest_frames.h passes on, if it is one.
  std::optional<size_t> Entered(const StepNode& node) const {
    if (node.origin != kNoOrigin || node.inputs.size() != 1 ||
        frame_.nodes[node.inputs[0].node].kind != StepNode::Kind::kFeed)
      return std::nullopt;
    return carried_[node.inputs[0].node];
  }

  bool IsFeed(Endpoint tensor) const {
    return frame_.nodes[tensor.node].kind == StepNode::Kind::kFeed;
  }

  // Whether the node gives a variable's first value, which only its Merge
  // reads.
  bool Starts(NodeId id) const {
    return carried_[id] && parts_[id] == Part::kEither &&
           is_invariant_[*carried_[id]] == 0;
  }

  bool ClassifyMerge(NodeId id) {
    const StepNode& node = frame_.nodes[id];
    if (node.inputs.size() != 2 || !node.control_inputs.empty() ||
        IsReference(node.outputs[0].dtype))
      return false;
    const int back = IsFeed(node.inputs[0]) ? 0 : 1;
    const NodeId first = node.inputs[1 - back].node;
    if (!Starts(first) || values_[*carried_[first]].previous) return false;
    Value& value = values_[*carried_[first]];
    value.previous = node.inputs[back].node;
    const auto edge = std::ranges::find(frame_.feeds, *value.previous) -
                      frame_.feeds.begin() - std::ssize(values_);
    value.next = frame_.fetches[num_exits_ + edge];
    carried_[id] = carried_[first];
    parts_[id] = Part::kCondition;
    return true;
  }

  bool Classify(NodeId id) {
    const StepNode& node = frame_.nodes[id];
    if (node.kind == StepNode::Kind::kFeed) return true;
    if (const std::optional<size_t> value = Entered(node)) {
      carried_[id] = value;
      return true;
    }
    if (node.Has(op_traits::kMerge) &&
        std::ranges::any_of(node.inputs, [&](Endpoint x) { return IsFeed(x); }))
      return ClassifyMerge(id);
    if (node.Has(op_traits::kSwitch) && node.inputs[1].node == predicate_) {
      const auto [data, port] = node.inputs[0];
      carried_[id] = carried_[data];
      parts_[id] = Part::kBody;
      return carried_[data] && parts_[data] == Part::kCondition && port == 0 &&
             node.control_inputs.empty();
    }
    const auto is_switch = [&](NodeId other) {
      return carried_[other] && parts_[other] == Part::kBody;
    };
    if (node.Has(op_traits::kLoopExit)) {
      const auto [data, port] = node.inputs[0];
      carried_[id] = carried_[data];
      parts_[id] = Part::kExit;
      return is_switch(data) && port == 0 && node.control_inputs.empty();
    }

    Part& part = parts_[id];
    bool reads_condition = false;
    for (const auto [producer, port] : node.inputs) {
      // Only a Switch's true side, and a Merge's value, may be read.
      if (Starts(producer) ||
          (carried_[producer] && port != (is_switch(producer) ? 1 : 0)))
        return false;
      reads_condition |= parts_[producer] == Part::kCondition;
      part = std::max(part, parts_[producer]);
    }
    for (const NodeId control : node.control_inputs) {
      if (Starts(control)) return false;
      if (!is_switch(control)) part = std::max(part, parts_[control]);
    }
    // Waiting for a Switch does not keep a node from the last, false turn.
    if (part != Part::kBody &&
        std::ranges::any_of(node.control_inputs, is_switch))
      return false;
    if (node.Has(op_traits::kLoopCondition))
      return !std::exchange(predicate_, id) && part == Part::kCondition;
    if (node.op == nullptr) return true;
    // A ControlTrigger would run in the last, dead iteration too.
    if (node.op->accepts_dead_inputs && node.inputs.empty()) return false;
    return part == Part::kEither ? !node.op->stateful
           : part == Part::kBody ? !reads_condition
                                 : part == Part::kCondition;
  }

  const StepGraph& frame_;
  const std::vector<int64_t>& is_invariant_;
  const size_t num_exits_;
  std::vector<Value> values_;
  std::optional<NodeId> predicate_;
  std::vector<Part> parts_;
  // For a node that only passes on one of the values, which one.
  std::vector<std::optional<size_t>> carried_;
};

}  // namespace

void RaiseLoops(StepGraph& graph) {
  absl::flat_hash_map<NodeId, std::vector<int32_t>> new_ports;
  for (NodeId id = 0; id < graph.size(); ++id) {
    StepNode& node = graph.nodes[id];
    for (auto& [producer, port] : node.inputs) {
      if (const auto found = new_ports.find(producer); found != new_ports.end())
        port = found->second[port];
    }
    std::ranges::for_each(node.bodies, RaiseLoops);
    // Other tasks follow such a loop through its Switch and Merge nodes.
    if (!node.Has(op_traits::kFrame) || node.attrs.Find("shared_as") != nullptr)
      continue;
    Raiser raiser(node);
    if (!raiser.Match()) {
      node.notes.emplace_back(
          "not run as a While: it lacks the form that tf.while_loop gives");
      continue;
    }
    new_ports[id] = raiser.ExitPorts();
    node.bodies = {raiser.FunctionOf(Part::kCondition),
                   raiser.FunctionOf(Part::kBody)};
    std::vector<DType> dtypes;
    node.outputs.clear();
    for (const Endpoint input : node.inputs) {
      dtypes.push_back(graph.TypeOf(input).dtype);
      node.outputs.push_back({dtypes.back(), Shape::UnknownRank()});
    }
    node.op = FindOp(op_names::kWhile);
    node.attrs = {{"T", dtypes}};
  }
  if (!new_ports.empty())
    graph.has_dead_tensors =
        graph.is_frame || graph.AnyNodeHas(op_traits::kMayGiveDeadTensor);
}

}  // namespace stepscope
