#include "runtime/executor/regions/lower/node_form.h"

#include "runtime/ops/op_traits.h"
#include "runtime/passes/place/gpu_choice.h"

namespace stepscope {
namespace {

using enum NodeForm::Kind;

NodeForm::Kind KindOf(const StepNode& node, const GpuChoice& choice) {
  // A transfer passes on any dtype.
  if (node.is_transfer) return kSharedKernel;
  if (choice.kernel == nullptr) return choice.only_integers ? kHostOnly : kNone;
  if (node.Has(op_traits::kVariable)) return kHandle;
  if (node.Is("ReadVariableOp")) return kRead;
  if (node.Is("VariableShape")) return kVariableShape;
  // A program cannot depend on whether a variable exists, nor change that.
  if (node.Has(op_traits::kTestsInitialisation) || node.Is("DestroyResourceOp"))
    return kNone;
  // A loop that other tasks share must meet them in each iteration.
  if (node.Has(op_traits::kFrame))
    return node.attrs.Find("shared_as") == nullptr ? kBodies : kNone;
  if (node.Has(op_traits::kCall | op_traits::kConditional | op_traits::kWhile))
    return kBodies;
  if (choice.kernel->factory == nullptr) return kSharedKernel;
  if (FindRule(*node.op) != nullptr) return kRule;
  return choice.only_integers ? kHostOnly : kNone;
}

}  // namespace

NodeForm FormOf(const StepGraph& graph, const StepNode& node) {
  NodeForm form = {.choice = ChooseGpuKernel(graph, node)};
  form.kind = KindOf(node, form.choice);
  if (form.kind == kRule) form.rule = FindRule(*node.op);
  return form;
}

}  // namespace stepscope
