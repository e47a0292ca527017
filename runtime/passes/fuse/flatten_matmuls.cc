#include "runtime/passes/fuse/flatten_matmuls.h"

#include "runtime/ops/evaluate.h"
#include "runtime/passes/ir/matmul_labels.h"

namespace stepscope {
namespace {

// The weights as a matrix, if the node sums over the last axes of its input
// and puts the weights' other axes in their place.
std::optional<Tensor> WeightsMatrix(const MatMulLabels& labels,
                                    const Tensor& weights,
                                    const StepResources& resources) {
  const auto& [x, w] = labels.operands;
  size_t kept = 0;
  while (kept < std::min(x.size(), labels.output.size()) &&
         x[kept] == labels.output[kept] && AxisOf(w, x[kept]) < 0)
    ++kept;
  Dims wanted(x.begin() + kept, x.end());
  const int summed = static_cast<int>(wanted.size());
  wanted.insert(wanted.end(), labels.output.begin() + kept,
                labels.output.end());
  if (!std::ranges::is_permutation(wanted, w)) return std::nullopt;
  std::vector<int32_t> order;
  for (const int64_t label : wanted) order.push_back(AxisOf(w, label));
  const auto moved =
      Evaluate("Transpose", {}, {weights, Tensor::Vector(order)}, resources);
  if (!moved.ok()) return std::nullopt;
  const Shape& shape = moved->front().shape();
  return moved->front().Reshaped(
      {shape.Product(0, summed), shape.Product(summed, shape.rank())});
}

}  // namespace

void FlattenMatMuls(absl::Span<const Device> devices,
                    const StepResources& resources, StepGraph& graph) {
  Replacements replacements;
  const NodeId end = graph.size();
  for (NodeId id = 0; id < end; ++id) {
    replacements.ApplyTo(graph.nodes[id].inputs);
    const std::optional<MatMulLabels> labels =
        MatMulLabels::Of(graph, graph.nodes[id]);
    if (!labels || devices[graph.nodes[id].placement.device].is_gpu()) continue;
    const Endpoint x = graph.nodes[id].inputs[0];
    const Tensor* weights = graph.ConstantOf(graph.nodes[id].inputs[1]);
    const std::optional<Tensor> matrix =
        weights != nullptr ? WeightsMatrix(*labels, *weights, resources)
                           : std::nullopt;
    if (!matrix) continue;

    const int64_t rows = graph.TypeOf(x).shape.num_elements() / matrix->dim(0);
    const std::vector inputs = {
        graph.AddReshape(id, "rows", x, {rows, matrix->dim(0)}),
        graph.AddConstant(id, "matrix", *matrix)};
    replacements.Add({id, 0}, graph.AddReshape(id, "result", {id, 0},
                                               graph.TypeOf({id, 0}).shape));
    StepNode& node = graph.nodes[id];
    node.op = FindOp("MatMul");
    node.attrs =
        node.op->schema.Bind({}, {matrix->dtype(), matrix->dtype()})->attrs;
    node.inputs = inputs;
    node.outputs[0].shape = {rows, matrix->dim(1)};
    node.notes.emplace_back("flattened: it runs as one MatMul");
  }
  if (graph.size() > end) replacements.Finish(graph);
}

}  // namespace stepscope
