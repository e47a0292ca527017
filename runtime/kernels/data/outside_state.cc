#include "runtime/kernels/data/outside_state.h"

#include "runtime/graph/function.h"
#include "runtime/kernels/data/dataset.h"
#include "runtime/ops/registry.h"

namespace stepscope {
namespace {

bool UsesOutsideState(const FunctionNode& node) {
  const Op* op = FindOp(node.op);
  // A node's functions are looked at by themselves. TensorFlow lets the others
  // pass too.
  return op != nullptr && op->stateful &&
         !op->Has(op_traits::kCall | op_traits::kConditional |
                  op_traits::kWhile | op_traits::kOwnsCalls |
                  op_traits::kReadsFile | op_traits::kCheck) &&
         !node.op.starts_with("Dataset") &&
         !node.op.starts_with("LookupTableFind") &&
         !node.op.starts_with("LookupTableSize");
}

}  // namespace

absl::Status CheckNoOutsideState(const Tensor& dataset) {
  const auto* checked = dynamic_cast<const Dataset*>(dataset.object());
  if (checked == nullptr || !checked->effects.uses_state ||
      checked->origin.op == nullptr)
    return absl::OkStatus();
  for (const auto& function : checked->origin.op->definitions) {
    for (const FunctionNode& node : function->body) {
      if (UsesOutsideState(node))
        return FailedPrecondition(
            "a function of the dataset uses state in '", node.name, "' (",
            node.op,
            "), which cannot be saved with it; set the option "
            "experimental_external_state_policy to IGNORE");
    }
  }
  for (const Tensor& input : checked->origin.inputs)
    RETURN_IF_ERROR(CheckNoOutsideState(input));
  return absl::OkStatus();
}

}  // namespace stepscope
