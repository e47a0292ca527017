#include "runtime/passes/ir/matmul_labels.h"

#include "runtime/ops/contraction.h"
#include "runtime/ops/einsum_equation.h"
#include "runtime/ops/op_traits.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

std::string EquationOf(const StepNode& node) {
  if (node.Is(op_names::kEinsum)) return node.attrs.String("equation");
  const Transposes transposes = Transposes::Of(node.attrs);
  return absl::StrCat(transposes.input ? "...ki" : "...ik", ",",
                      transposes.weights ? "...jk" : "...kj", "->...ij");
}

}  // namespace

std::optional<MatMulLabels> MatMulLabels::Of(const StepGraph& graph,
                                             const StepNode& node) {
  if (!(node.Is(op_names::kEinsum) || node.Has(op_traits::kBatchMatMul)) ||
      node.inputs.size() != 2 || !kFloatTypes.Contains(node.outputs[0].dtype) ||
      node.outputs[0].shape.num_elements() <= 0)
    return std::nullopt;
  const absl::StatusOr<EinsumEquation> equation =
      EinsumEquation::Parse(EquationOf(node), 2);
  if (!equation.ok()) return std::nullopt;
  MatMulLabels labels{.output =
                          equation->OutputLabels(node.outputs[0].shape.rank())};
  absl::flat_hash_map<int64_t, int64_t> sizes;
  for (const int index : {0, 1}) {
    const Shape& shape = graph.TypeOf(node.inputs[index]).shape;
    if (shape.num_elements() <= 0 || !equation->Fits(index, shape.rank()))
      return std::nullopt;
    const Dims& own = labels.operands[index] =
        equation->OperandLabels(index, shape.rank());
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (AxisOf(own, own[axis]) != axis ||
          sizes.try_emplace(own[axis], shape[axis]).first->second !=
              shape[axis])
        return std::nullopt;
    }
  }
  for (int axis = 0; axis < std::ssize(labels.output); ++axis) {
    if (AxisOf(labels.output, labels.output[axis]) != axis) return std::nullopt;
  }
  return labels;
}

}  // namespace stepscope
