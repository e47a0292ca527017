#include "runtime/passes/fuse_elementwise.h"

#include <algorithm>
#include <optional>

#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

constexpr std::string_view kFusedOp = "_FusedElementwise";

// The kernel's limit.
constexpr size_t kMaxMembers = 16;

constexpr NodeId kUnread = -1;
constexpr NodeId kReadOutside = -2;

// The kernel knows which ops it has a loop for.
bool KernelTakes(const StepNode& node) {
  return MakeKernel(kFusedOp,
                    {{"ops", std::vector{std::string(node.op->name)}},
                     {"nodes", std::vector{node.name}},
                     {"operands", std::vector<int64_t>(node.inputs.size())}},
                    {DType::kFloat32})
      .ok();
}

class Fuser {
 public:
  explicit Fuser(StepGraph& graph)
      : graph_(graph), read_by_(graph.size(), kUnread), groups_(graph.size()) {}

  void Run() {
    for (const Endpoint fetch : graph_.fetches)
      read_by_[fetch.node] = kReadOutside;
    for (const NodeId target : graph_.targets) read_by_[target] = kReadOutside;
    // Backwards, so that a node's readers have their groups before it does.
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      const StepNode& node = graph_.nodes[id];
      const NodeId group = IsFusable(node) ? Join(id) : kReadOutside;
      for (const Endpoint input : node.inputs) {
        NodeId& reader = read_by_[input.node];
        reader = reader == kUnread || reader == group ? group : kReadOutside;
      }
      for (const NodeId control : node.control_inputs)
        read_by_[control] = kReadOutside;
    }
    for (std::vector<NodeId>& members : groups_) {
      std::ranges::reverse(members);
      if (members.size() > 1) Rewrite(members);
    }
    graph_.Compact();
  }

 private:
  bool IsFusable(const StepNode& node) {
    if (node.op == nullptr || node.outputs.size() != 1 ||
        node.outputs[0].dtype != DType::kFloat32 ||
        !node.control_inputs.empty() || node.inputs.empty() ||
        graph_.TypeOf(node.inputs[0]).dtype != DType::kFloat32)
      return false;
    const auto [known, is_new] = fusable_.try_emplace(node.op);
    if (is_new) known->second = KernelTakes(node);
    return known->second;
  }

  // Returns the last node of its group.
  NodeId Join(NodeId id) {
    NodeId last = read_by_[id];
    if (last < 0 || groups_[last].size() == kMaxMembers ||
        graph_.nodes[last].placement.device !=
            graph_.nodes[id].placement.device)
      last = id;
    groups_[last].push_back(id);
    return last;
  }

  void Rewrite(const std::vector<NodeId>& members) {
    std::vector<Endpoint> inputs;
    for (const NodeId id : members) {
      for (const Endpoint input : graph_.nodes[id].inputs) {
        if (std::ranges::count(members, input.node) +
                std::ranges::count(inputs, input) ==
            0)
          inputs.push_back(input);
      }
    }
    std::vector<Endpoint> values = inputs;
    std::vector<std::string> ops;
    std::vector<std::string> names;
    std::vector<int64_t> operands;
    StepNode& last = graph_.nodes[members.back()];
    for (const NodeId id : members) {
      StepNode& member = graph_.nodes[id];
      for (const Endpoint input : member.inputs)
        operands.push_back(std::ranges::find(values, input) - values.begin());
      values.push_back({id, 0});
      ops.emplace_back(member.op->name);
      names.push_back(member.name);
      last.placement.is_free &= member.placement.is_free;
      if (&member != &last)
        member.removal_reason = absl::StrCat("fused into '", last.name, "'");
    }
    last.op = FindOp(kFusedOp);
    last.attrs = {{"N", std::ssize(inputs)},
                  {"ops", std::move(ops)},
                  {"nodes", names},
                  {"operands", std::move(operands)}};
    last.inputs = std::move(inputs);
    last.fused_nodes = std::move(names);
  }

  StepGraph& graph_;
  // The one group that reads each node, by its last member.
  std::vector<NodeId> read_by_;
  std::vector<std::vector<NodeId>> groups_;
  absl::flat_hash_map<const Op*, bool> fusable_;
};

}  // namespace

void FuseElementwise(StepGraph& graph) { Fuser(graph).Run(); }

}  // namespace stepscope
