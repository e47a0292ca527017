#include "runtime/passes/fuse/fuse_attention.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/op_traits.h"
#include "runtime/passes/ir/matmul_labels.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

// Follows the scores back from the matmul that weighs the values.
class Matcher {
 public:
  Matcher(const StepGraph& graph, absl::Span<const int> uses, NodeId last,
          std::optional<NodeId> reader)
      : graph_(graph), uses_(uses), reader_(reader), members_{last} {}

  // `side` is the operand that may be the weights.
  bool Match(const MatMulLabels& weighing, int side) {
    const StepNode& last = graph_.nodes[members_[0]];
    const StepNode* node = Take(last.inputs[side]);
    if (node == nullptr || node->outputs.empty()) return false;
    scores_ = node->outputs[0].shape;
    if (node->Has(op_traits::kMultiplication)) {
      const bool is_first =
          graph_.nodes[node->inputs[0].node].Is(op_names::kSoftmax);
      node = TakeMask('*', *node, is_first ? 0 : 1, is_first ? 1 : 0);
    }
    if (node == nullptr || !node->Is(op_names::kSoftmax) ||
        node->outputs[0].shape != scores_)
      return false;
    node = TakeMasks(Take(node->inputs[0]));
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
    for (const Operand operand : {kQuery, kKey, kValue}) ReadInPlace(operand);
    const Shape result = WriteInPlace();
    for (Endpoint mask : masks_) {
      if (const TensorType type = graph.TypeOf(mask);
          type.dtype == DType::kBool)
        mask = graph.AddKernel(
            members_[0], absl::StrCat("mask_", inputs_.size()), op_names::kCast,
            {{"SrcT", DType::kBool},
             {"DstT", DType::kFloat32},
             {"Truncate", false}},
            {mask}, {{DType::kFloat32, type.shape}});
      inputs_.push_back(mask);
    }
    StepNode& node = graph.nodes[members_[0]];
    node.outputs[0].shape = result;
    std::vector<Shape> shapes;
    shapes.reserve(inputs_.size());
    for (const Endpoint input : inputs_)
      shapes.push_back(graph.TypeOf(input).shape);
    node.op = FindOp("_Attention");
    node.shown_op = "Attention";
    node.attrs = {
        {"scale", scale_},           {"axes", axes_},
        {"shapes", shapes},          {"masks", uses_of_masks_},
        {"fill", fill_.value_or(0)}, {"num_masks", std::ssize(masks_)}};
    node.inputs = inputs_;
    std::ranges::sort(members_);
    for (const NodeId member : members_) {
      node.fused_nodes.push_back(graph.nodes[member].name);
      if (&graph.nodes[member] != &node)
        graph.nodes[member].removal_reason =
            absl::StrCat("fused into '", node.name, "'");
    }
  }

  // The Transpose of the result, if the kernel does its work.
  std::optional<NodeId> transposed() const { return transposed_; }

 private:
  // As in attention_op.cc.
  enum Operand { kQuery, kKey, kValue, kOutput };
  static constexpr size_t kMaxMasks = 4;

  // Returns the producer of the node's input `own`, which is the scores.
  const StepNode* TakeMask(char use, const StepNode& node, int own, int mask) {
    if (!graph_.TypeOf(node.inputs[mask]).shape.IsFullyKnown() ||
        !IsScores(node.inputs[own]) || masks_.size() == kMaxMasks)
      return nullptr;
    masks_.insert(masks_.begin(), node.inputs[mask]);
    uses_of_masks_.insert(0, 1, use);
    return Take(node.inputs[own]);
  }

  // Passes the nodes that add to the scores, or put a constant in place of
  // some.
  const StepNode* TakeMasks(const StepNode* node) {
    while (node != nullptr) {
      if (node->Has(op_traits::kAddition)) {
        const int own = IsScores(node->inputs[0]) ? 0 : 1;
        node = TakeMask('+', *node, own, 1 - own);
      } else if (node->Is(op_names::kSelect) && !fill_) {
        const Tensor* fill = graph_.ConstantOf(node->inputs[2]);
        if (fill == nullptr || fill->num_elements() != 1) return nullptr;
        fill_ = *fill->data<float>();
        node = TakeMask('?', *node, 1, 0);
      } else {
        break;
      }
    }
    return node;
  }

  // Returns the order of a Transpose's axes, or nothing for any other node.
  Dims OrderOf(const StepNode& node) const {
    const Tensor* order =
        node.Is(op_names::kTranspose) && node.control_inputs.empty() &&
                node.placement.device ==
                    graph_.nodes[members_[0]].placement.device &&
                graph_.TypeOf(node.inputs[0]).shape.IsFullyKnown() &&
                node.outputs[0].shape.IsFullyKnown()
            ? graph_.ConstantOf(node.inputs[1])
            : nullptr;
    Dims axes = order != nullptr ? ToIntegers(*order).value_or(Dims()) : Dims();
    // The kernel wants the features of the query and the result side by side.
    if (std::ssize(axes) != scores_.rank() ||
        axes.back() != scores_.rank() - 1 || std::ranges::min(axes) < 0)
      axes.clear();
    return axes;
  }

  absl::Span<int64_t> AxesOf(Operand operand) {
    const size_t rank = scores_.rank();
    return absl::MakeSpan(axes_).subspan(operand * rank, rank);
  }

  void ReadInPlace(Operand operand) {
    const StepNode& producer = graph_.nodes[inputs_[operand].node];
    const Dims order = OrderOf(producer);
    if (order.empty() || Take(inputs_[operand]) == nullptr) return;
    for (int64_t& axis : AxesOf(operand)) axis = order[axis];
    inputs_[operand] = producer.inputs[0];
  }

  // Returns the shape of the kernel's result.
  Shape WriteInPlace() {
    const Dims order = uses_[members_[0]] == 1 && reader_
                           ? OrderOf(graph_.nodes[*reader_])
                           : Dims();
    if (order.empty()) return graph_.TypeOf({members_[0], 0}).shape;
    for (int64_t& axis : AxesOf(kOutput)) axis = AxisOf(order, axis);
    transposed_ = reader_;
    members_.push_back(*reader_);
    return graph_.TypeOf({*reader_, 0}).shape;
  }

  bool IsScores(Endpoint tensor) const {
    return graph_.ConstantOf(tensor) == nullptr &&
           graph_.TypeOf(tensor).shape == scores_;
  }

  // Null unless it may run inside the kernel.
  const StepNode* Take(Endpoint tensor) {
    const StepNode& node = graph_.nodes[tensor.node];
    if (tensor.node >= std::ssize(uses_) || uses_[tensor.node] != 1 ||
        !node.control_inputs.empty() ||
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
  // A node that reads the last matmul.
  const std::optional<NodeId> reader_;
  std::optional<NodeId> transposed_;
  // The last matmul comes first.
  std::vector<NodeId> members_;
  Shape scores_;
  float scale_ = 1;
  // In the order in which they apply, with a character for each; see
  // attention_op.cc.
  std::vector<Endpoint> masks_;
  std::string uses_of_masks_;
  std::optional<float> fill_;
  std::vector<Endpoint> inputs_;
  std::vector<int64_t> axes_;
};

}  // namespace

void FuseAttention(absl::Span<const Device> devices, StepGraph& graph) {
  std::vector<int> uses;
  std::vector<std::optional<NodeId>> readers(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const Endpoint input : graph.nodes[id].inputs)
      readers[input.node] = id;
  }
  Replacements replacements;
  bool has_fused = false;
  for (NodeId id = 0; id < std::ssize(readers); ++id) {
    replacements.ApplyTo(graph.nodes[id].inputs);
    const std::optional<MatMulLabels> labels =
        MatMulLabels::Of(graph, graph.nodes[id]);
    if (!labels || graph.TypeOf({id, 0}).dtype != DType::kFloat32 ||
        devices[graph.nodes[id].placement.device].is_gpu())
      continue;
    if (uses.empty()) uses = graph.CountUses();
    for (const int side : {0, 1}) {
      if (Matcher matcher(graph, uses, id, readers[id]);
          matcher.Match(*labels, side)) {
        matcher.Rewrite(graph);
        if (const std::optional<NodeId> gone = matcher.transposed())
          replacements.Add({*gone, 0}, {id, 0});
        has_fused = true;
        break;
      }
    }
  }
  if (has_fused) replacements.Finish(graph);
}

}  // namespace stepscope
