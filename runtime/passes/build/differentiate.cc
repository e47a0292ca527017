#include "runtime/passes/build/differentiate.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "runtime/graph/dependency_order.h"
#include "runtime/graph/node_error.h"
#include "runtime/ops/registry.h"
#include "runtime/ops/traits_of.h"
#include "runtime/passes/build/function_ports.h"
#include "runtime/passes/build/gradient_rules.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

using Value = Derivative::Value;
using Values = Derivative::Values;

bool HasGradient(DType dtype) {
  return (kFloatTypes + kComplexTypes).Contains(dtype) ||
         dtype == DType::kResource;
}

class Differentiator {
 public:
  Differentiator(const Graph& graph, const Function& forward)
      : graph_(graph), forward_(forward), result_(forward) {}

  absl::StatusOr<Function> Run(absl::Span<const DType> gradient_types) && {
    RETURN_IF_ERROR(FindTypes());
    for (size_t i = 0; i < forward_.results.size(); ++i) {
      RETURN_IF_ERROR(
          AddTerm(forward_.results[i],
                  {~static_cast<NodeId>(result_.arguments.size())}));
      result_.arguments.push_back(forward_.outputs[i]);
    }
    std::vector<NodeId> roots;
    for (const FunctionTensor& result : forward_.results) {
      if (result.node >= 0) roots.push_back(result.node);
    }
    const NodeOrder order = DependencyOrder(
        static_cast<int>(forward_.body.size()), roots,
        [&](NodeId id, std::vector<NodeId>& needed) {
          for (const FunctionTensor& input : forward_.body[id].inputs) {
            if (input.node >= 0) needed.push_back(input.node);
          }
        });
    if (order.on_cycle) return Unimplemented("a loop cannot be differentiated");
    for (const NodeId id : order.nodes | std::views::reverse)
      RETURN_IF_ERROR(
          NodeError(GoBack(id), forward_.body[id].name, forward_.body[id].op));

    result_.outputs = forward_.arguments;
    result_.results.clear();
    result_.targets.clear();
    for (size_t i = 0; i < gradient_types.size(); ++i) {
      result_.outputs[i].dtype = gradient_types[i];
      result_.results.push_back(
          Total({~static_cast<NodeId>(i), 0}, gradient_types[i]));
    }
    return std::move(result_);
  }

 private:
  // Returns null unless the node is a call.
  const Function* CalleeOf(const FunctionNode& node) const {
    const AttrValue* named = node.attrs.Find("f");
    if (!TraitsOf(node.op).Has(op_traits::kCall) || named == nullptr ||
        named->values<AttrValue::Function>().size() != 1)
      return graph_.FindFunction(node.op);
    return graph_.FindFunction(named->values<AttrValue::Function>()[0].name);
  }

  absl::Status FindTypes() {
    for (const FunctionNode& node : forward_.body) {
      std::vector<DType>& types = types_.emplace_back();
      if (const Function* callee = CalleeOf(node)) {
        for (const auto& output : callee->outputs)
          types.push_back(output.dtype);
      } else if (const Op* op = FindOp(node.op)) {
        ASSIGN_OR_RETURN(types, op->schema.OutputTypes(node.attrs));
      }
    }
    return absl::OkStatus();
  }

  // An argument is an endpoint of a negative node.
  absl::StatusOr<Endpoint> EndpointOf(const FunctionTensor& tensor) const {
    if (tensor.node < 0) return Endpoint{tensor.node, 0};
    const std::optional<int32_t> port = PortOf(graph_, forward_, tensor);
    if (port && *port < std::ssize(types_[tensor.node]))
      return Endpoint{tensor.node, *port};
    return InvalidArgument("'", forward_.body[tensor.node].name, "' (",
                           forward_.body[tensor.node].op,
                           ") has no known output '", tensor.output, "'");
  }

  DType TypeOf(Endpoint tensor) const {
    return tensor.node < 0 ? forward_.arguments[~tensor.node].dtype
                           : types_[tensor.node][tensor.port];
  }

  absl::Status AddTerm(const FunctionTensor& tensor, const Value& term) {
    ASSIGN_OR_RETURN(const Endpoint endpoint, EndpointOf(tensor));
    if (HasGradient(TypeOf(endpoint))) terms_[endpoint].push_back(term);
    return absl::OkStatus();
  }

  Value Add(std::string_view op, Values inputs, Attrs attrs = {}) {
    const auto id = static_cast<NodeId>(result_.body.size());
    result_.body.push_back({.name = absl::StrCat("gradients/", op, "_", id),
                            .op = std::string(op),
                            .inputs = std::move(inputs),
                            .attrs = std::move(attrs)});
    return {id};
  }

  // `dtype` matters only for a variable.
  Value Total(Endpoint tensor, DType dtype = DType::kFloat32) {
    if (const auto found = terms_.find(tensor); found != terms_.end())
      return Add("AddN", found->second);
    Value like = {.node = tensor.node, .index = tensor.port};
    if (TypeOf(tensor) == DType::kResource)
      like = Add(op_names::kReadVariable, {like}, {{"dtype", dtype}});
    return Add("ZerosLike", {like});
  }

  absl::Status GoBack(NodeId id) {
    const FunctionNode& node = forward_.body[id];
    const auto first = terms_.lower_bound({id, 0});
    if (first == terms_.end() || first->first.node != id)
      return absl::OkStatus();
    std::vector<DType> input_types;
    for (const FunctionTensor& input : node.inputs) {
      ASSIGN_OR_RETURN(const Endpoint endpoint, EndpointOf(input));
      input_types.push_back(TypeOf(endpoint));
    }
    if (std::ranges::none_of(input_types, HasGradient)) return absl::OkStatus();
    Values dys(types_[id].size());
    for (int port = 0; port < std::ssize(dys); ++port)
      dys[port] = Total({id, port});

    std::optional<Values> dxs;
    if (const Function* callee = CalleeOf(node)) {
      dys.insert(dys.begin(), node.inputs.begin(), node.inputs.end());
      std::ranges::replace(input_types, DType::kResource, DType::kFloat32);
      const Value call = Add(
          op_names::kSymbolicGradient, dys,
          {{"f", AttrValue::Function{callee->name}}, {"Tout", input_types}});
      dxs.emplace(node.inputs.size(), call);
      for (int port = 0; port < std::ssize(*dxs); ++port)
        (*dxs)[port].index = port;
    } else {
      dxs = Derivative(result_, id, dys).OfInputs();
    }
    if (!dxs)
      return NotFound(
          "SymbolicGradient has no rule for the op; give the function a "
          "python_grad_func, or use tf.function");
    for (size_t i = 0; i < std::min(dxs->size(), node.inputs.size()); ++i)
      RETURN_IF_ERROR(AddTerm(node.inputs[i], (*dxs)[i]));
    return absl::OkStatus();
  }

  const Graph& graph_;
  const Function& forward_;
  Function result_;
  // The dtypes of each forward node's outputs.
  std::vector<std::vector<DType>> types_;
  // What adds up to the gradient of each tensor that has one.
  std::map<Endpoint, Values> terms_;
};

}  // namespace

absl::StatusOr<Function> Differentiate(const Graph& graph,
                                       const Function& function,
                                       absl::Span<const DType> gradient_types) {
  RETURN_IF_ERROR(function.fault);
  if (gradient_types.size() != function.arguments.size())
    return InvalidArgument(
        "the function '", function.name, "' has ", function.arguments.size(),
        " arguments, but Tout lists ", gradient_types.size());
  return Differentiator(graph, function).Run(gradient_types);
}

}  // namespace stepscope
