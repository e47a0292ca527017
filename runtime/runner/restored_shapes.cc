#include "runtime/runner/restored_shapes.h"

#include <utility>
#include <vector>

#include "runtime/core/status_macros.h"
#include "runtime/ops/variable.h"
#include "runtime/runner/typed_graph.h"

namespace stepscope {
namespace {

// Null unless the node is a variable that says something of its shape.
const Shape* DeclaredShape(const Node& node) {
  const AttrValue* attr = IsVariable(node) ? node.attrs.Find("shape") : nullptr;
  if (attr == nullptr || attr->values<Shape>().empty()) return nullptr;
  const Shape& shape = attr->values<Shape>().front();
  // The oldest op says "scalar" for "unknown".
  const bool is_vague = shape.rank() == 0 && node.op == "Variable";
  return shape.has_rank() && !is_vague ? &shape : nullptr;
}

}  // namespace

absl::Status CheckVariableShapes(Session& session) {
  // Its nodes name the same variables, whichever style they are of.
  Graph handles;
  StepSignature signature;
  std::vector<Shape> declared;
  RETURN_IF_ERROR(session.WithGraph([&](const Graph& graph) {
    for (const Node& node : graph.nodes()) {
      const Shape* shape = DeclaredShape(node);
      if (shape == nullptr) continue;
      Node handle = {.name = node.name, .op = "VarHandleOp"};
      for (const char* name : {"container", "shared_name", "shape"}) {
        if (const AttrValue* value = node.attrs.Find(name))
          handle.attrs.Set(name, *value);
      }
      // A handle does not depend on the dtype, which may be one that we lack.
      handle.attrs.Set("dtype", DType::kFloat32);
      handles.Add(std::move(handle));
      signature.fetches.push_back(node.name);
      declared.push_back(*shape);
    }
    return absl::OkStatus();
  }));
  if (declared.empty()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::shared_ptr<const StepPlan> plan,
                   session.PrepareGuest(std::move(handles), signature));
  ASSIGN_OR_RETURN(const std::vector<Tensor> fetched, plan->Run({}));
  for (size_t i = 0; i < fetched.size(); ++i) {
    ASSIGN_OR_RETURN(const Variable* variable, ObjectOf<Variable>(fetched[i]));
    const absl::StatusOr<Shape> held = variable->ReadShape();
    if (!held.ok() || MergeShapes(*held, declared[i]).ok()) continue;
    return InvalidArgument("it gives the variable '", signature.fetches[i],
                           "' the shape ", *held, ", but the graph declares ",
                           declared[i],
                           "; use a checkpoint that was saved from this model");
  }
  return absl::OkStatus();
}

}  // namespace stepscope
