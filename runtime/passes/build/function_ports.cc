#include "runtime/passes/build/function_ports.h"

#include <algorithm>

#include "runtime/ops/registry.h"

namespace stepscope {
namespace {

// How many tensors an output argument stands for. Faulty attributes give any
// number, since binding the node refuses them anyway.
int64_t TensorCount(const ArgumentSchema& output, const Attrs& attrs) {
  if (const AttrValue* count = attrs.Find(output.count_attr);
      count != nullptr && count->values<int64_t>().size() == 1) {
    return std::clamp<int64_t>(count->values<int64_t>()[0], 0,
                               kMaxTensorsPerArgument);
  }
  const AttrValue* types = attrs.Find(output.type_attr);
  return types != nullptr ? std::ssize(types->values<DType>()) : 1;
}

}  // namespace

std::optional<int32_t> PortOf(const Graph& graph, const Function& function,
                              const FunctionTensor& tensor) {
  if (tensor.output.empty()) return tensor.index;
  const FunctionNode& producer = function.body[tensor.node];
  if (const Function* callee = graph.FindFunction(producer.op)) {
    const auto output = std::ranges::find(callee->outputs, tensor.output,
                                          &Function::Argument::name);
    if (output == callee->outputs.end() && callee->fault.ok())
      return std::nullopt;
    return output - callee->outputs.begin();
  }
  const Op* op = FindOp(producer.op);
  if (op == nullptr) return 0;
  int64_t port = tensor.index;
  for (const ArgumentSchema& output : op->schema.outputs) {
    if (output.name == tensor.output) return std::min<int64_t>(port, INT32_MAX);
    port += TensorCount(output, producer.attrs);
  }
  return std::nullopt;
}

}  // namespace stepscope
