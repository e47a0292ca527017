#include "runtime/passes/fuse/fuse_attention.h"

#include <cmath>

#include "runtime/ops/op_traits.h"
#include "runtime/passes/ir/matmul_labels.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

// Follows the scores back from the matmul that weighs the values.
class Matcher {
 public:
  Matcher(const StepGraph& graph, absl::Span<const int> uses, NodeId last)
      : graph_(graph), uses_(uses), members_{last} {}

  // `side` is the operand that may be the weights.
  bool Match(const MatMulLabels& weighing, int side) {
    const StepNode& last = graph_.nodes[members_[0]];
    const StepNode* node = Take(last.inputs[side]);
    if (node == nullptr || !node->Is(op_names::kSoftmax)) return false;
    scores_ = node->outputs[0].shape;
    node = Take(node->inputs[0]);
    if (node != nullptr && node->Has(op_traits::kAddition)) {
      const int own = IsScores(node->inputs[0]) ? 0 : 1;
      mask_ = node->inputs[1 - own];
      if (!graph_.TypeOf(*mask_).shape.IsFullyKnown()) return false;
      node = Take(node->inputs[own]);
    }
    if (node != nullptr &&
        node->Has(op_traits::kMultiplication | op_traits::kDivision)) {
      const int own =
          node->Has(op_traits::kMultiplication) && !IsScores(node->inputs[0])
              ? 1
              : 0;
      const Tensor* factor = graph_.ConstantOf(node->inputs[1 - own]);
      if (factor == nullptr || factor->num_elements() != 1) return false;
      scale_ = node->Has(op_traits::kMultiplication)
                   ? *factor->data<float>()
                   : 1 / *factor->data<float>();
      node = std::isnormal(scale_) ? Take(node->inputs[own]) : nullptr;
    }
    const std::optional<MatMulLabels> scoring =
        node != nullptr ? MatMulLabels::Of(graph_, *node) : std::nullopt;
    if (!scoring || node->outputs[0].shape != scores_ || scores_.rank() < 2)
      return false;
    const int key =
        AxisOf(scoring->operands[0], scoring->output.back()) >= 0 ? 0 : 1;
    inputs_ = {node->inputs[1 - key], node->inputs[key], last.inputs[1 - side]};
    return FindAxes(scoring->output, scoring->operands[1 - key],
                    scoring->operands[key], weighing.operands[side],
                    weighing.operands[1 - side], weighing.output);
  }

  void Rewrite(StepGraph& graph) {
    StepNode& node = graph.nodes[members_[0]];
    if (mask_) inputs_.push_back(*mask_);
    std::vector<Shape> shapes;
    shapes.reserve(inputs_.size());
    for (const Endpoint input : inputs_)
      shapes.push_back(graph.TypeOf(input).shape);
    node.op = FindOp("_Attention");
    node.shown_op = "Attention";
    node.attrs = {{"scale", scale_},
                  {"axes", axes_},
                  {"shapes", shapes},
                  {"num_masks", int64_t{mask_ ? 1 : 0}}};
    node.inputs = inputs_;
    for (auto member = members_.rbegin(); member != members_.rend(); ++member) {
      node.fused_nodes.push_back(graph.nodes[*member].name);
      if (*member != members_[0])
        graph.nodes[*member].removal_reason =
            absl::StrCat("fused into '", node.name, "'");
    }
  }

 private:
  bool IsScores(Endpoint tensor) const {
    return graph_.ConstantOf(tensor) == nullptr &&
           graph_.TypeOf(tensor).shape == scores_;
  }

  // Null unless it may run inside the kernel.
  const StepNode* Take(Endpoint tensor) {
    const StepNode& node = graph_.nodes[tensor.node];
    if (uses_[tensor.node] != 1 || !node.control_inputs.empty() ||
        node.placement.device != graph_.nodes[members_[0]].placement.device)
      return nullptr;
    members_.push_back(tensor.node);
    return &node;
  }

  // The first three have the labels of one matmul, and the rest of the other.
  bool FindAxes(const Dims& scores, const Dims& query, const Dims& key,
                const Dims& weights, const Dims& value, const Dims& output) {
    const int rank = scores_.rank();
    for (const Dims* labels : {&query, &key, &value, &output}) {
      if (std::ssize(*labels) != rank) return false;
    }
    // The axes of the scores: the batches, the query's row, and the key's.
    std::vector<int> order;
    for (const bool is_batch : {true, false}) {
      for (int axis = 0; axis + 1 < rank; ++axis) {
        if ((AxisOf(key, scores[axis]) >= 0) == is_batch) order.push_back(axis);
      }
    }
    order.push_back(rank - 1);
    const auto add = [&](const Dims& labels, const Dims& of_scores, int row,
                         int64_t feature) {
      for (int i = 0; i + 2 < rank; ++i)
        axes_.push_back(AxisOf(labels, of_scores[order[i]]));
      axes_.insert(axes_.end(),
                   {AxisOf(labels, of_scores[row]), AxisOf(labels, feature)});
    };
    add(query, scores, order[rank - 2], query.back());
    add(key, scores, rank - 1, query.back());
    add(value, weights, rank - 1, output.back());
    add(output, weights, order[rank - 2], output.back());
    axes_.insert(axes_.end(), order.begin(), order.end());
    return std::ranges::count(axes_, -1) == 0 &&
           AxisOf(scores, query.back()) < 0 &&
           AxisOf(weights, output.back()) < 0;
  }

  const StepGraph& graph_;
  const absl::Span<const int> uses_;
  // Backwards.
  std::vector<NodeId> members_;
  Shape scores_;
  float scale_ = 1;
  std::optional<Endpoint> mask_;
  std::vector<Endpoint> inputs_;
  std::vector<int64_t> axes_;
};

}  // namespace

void FuseAttention(absl::Span<const Device> devices, StepGraph& graph) {
  std::vector<int> uses;
  bool has_fused = false;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const std::optional<MatMulLabels> labels =
        MatMulLabels::Of(graph, graph.nodes[id]);
    if (!labels || graph.TypeOf({id, 0}).dtype != DType::kFloat32 ||
        devices[graph.nodes[id].placement.device].is_gpu())
      continue;
    if (uses.empty()) uses = graph.CountUses();
    for (const int side : {0, 1}) {
      if (Matcher matcher(graph, uses, id); matcher.Match(*labels, side)) {
        matcher.Rewrite(graph);
        has_fused = true;
        break;
      }
    }
  }
  if (has_fused) graph.Compact();
}

}  // namespace stepscope
