#include "daemon/cluster/python_ops.h"

#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

bool CallsPython(std::string_view op) {
  return op == "PyFunc" || op == "PyFuncStateless" || op == "EagerPyFunc";
}

absl::StatusOr<std::unique_ptr<Kernel>> Refuse(const KernelSpec& /*spec*/) {
  return Unimplemented("only the client can call its Python functions");
}

constexpr OpDefinition PythonOp(std::string_view name) {
  return OpaqueOp(name, "(input: Tin) -> (output: Tout)",
                  "token: string; Tin: list(type); Tout: list(type)", Refuse)
      .With(op_traits::kAllowedInGraphs);
}

const OpRegistration kOps = {PythonOp("_PyFunc"), PythonOp("_PyFuncStateless"),
                             PythonOp("_EagerPyFunc")};

}  // namespace

void AdmitPythonOps(
    absl::FunctionRef<bool(std::string_view device)> is_elsewhere,
    tensorflow::GraphDef& library) {
  for (tensorflow::FunctionDef& function :
       *library.mutable_library()->mutable_function()) {
    for (tensorflow::NodeDef& node : *function.mutable_node_def()) {
      if (CallsPython(node.op()) && is_elsewhere(node.device()))
        node.mutable_op()->insert(0, "_");
    }
  }
}

std::string_view OpForOtherTask(std::string_view op) {
  return op.starts_with('_') && CallsPython(op.substr(1)) ? op.substr(1) : op;
}

}  // namespace stepscope
