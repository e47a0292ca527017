#include "runtime/passes/ir/describe_tensors.h"

#include <numeric>

#include "runtime/graph/dependency_order.h"
#include "runtime/ops/traits_of.h"
#include "runtime/passes/ir/infer_shapes.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

// Shape functions read sizes and axes, never weights.
constexpr int64_t kMaxElementsOfInterest = 2 * int64_t{kMaxRank};

struct Described {
  std::vector<std::vector<TensorType>> outputs;
  // Of the small constants.
  std::vector<Tensor> values;
};

// The shape that a variable was declared with, if `node` gives its value. A
// plan cannot rely on that, since an assignment may change it.
const Shape* DeclaredShape(const Graph& graph, const Node& node) {
  const Node& variable =
      node.op == op_names::kReadVariable ? graph[node.inputs[0].node] : node;
  // An old-style variable gives its value itself, and a handle through a read.
  const bool declares = TraitsOf(variable.op).Has(op_traits::kVariable) &&
                        FindOp(variable.op)->schema.outputs[0].is_reference ==
                            (&variable == &node);
  const AttrValue* attr = declares ? variable.attrs.Find("shape") : nullptr;
  if (attr == nullptr) return nullptr;
  // In old graphs a scalar stands for an unknown shape.
  const std::vector<Shape>& shapes = attr->values<Shape>();
  return shapes.size() == 1 && shapes[0].rank() > 0 ? shapes.data() : nullptr;
}

absl::Status DescribeNode(const Graph& graph, NodeId id, Described& described) {
  const Node& node = graph[id];
  const Op* op = FindOp(node.op);
  if (op == nullptr || op->is_internal()) return absl::OkStatus();
  const std::vector<DType> declared =
      op->schema.InputTypes(node.attrs).value_or(std::vector<DType>());

  std::vector<DType> dtypes;
  std::vector<Shape> shapes;
  std::vector<const Tensor*> constants;
  for (const auto [producer, port] : node.inputs) {
    const std::vector<TensorType>& produced = described.outputs[producer];
    const bool is_known = port < std::ssize(produced);
    const DType assumed = dtypes.size() < declared.size()
                              ? declared[dtypes.size()]
                              : DType::kInvalid;
    dtypes.push_back(is_known && !IsReference(assumed) ? produced[port].dtype
                                                       : assumed);
    shapes.push_back(is_known ? produced[port].shape : Shape::UnknownRank());
    const Tensor& value = described.values[producer];
    constants.push_back(is_known && value.dtype() == dtypes.back() &&
                                value.has_value()
                            ? &value
                            : nullptr);
  }
  ASSIGN_OR_RETURN(const BoundNode bound, op->schema.Bind(node.attrs, dtypes));
  std::vector<TensorType>& outputs = described.outputs[id];
  for (const DType dtype : bound.output_types)
    outputs.push_back({Dereferenced(dtype), Shape::UnknownRank()});
  RETURN_IF_ERROR(
      InferOutputShapes(*op, bound.attrs, shapes, constants, outputs));

  if (const Shape* shape = DeclaredShape(graph, node))
    outputs[0].shape = *shape;
  if (op->Has(op_traits::kConstant) &&
      outputs[0].shape.num_elements() <= kMaxElementsOfInterest) {
    ASSIGN_OR_RETURN(
        described.values[id],
        bound.attrs.LiteralOf("value").ToTensor(DefaultAllocator()));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<std::vector<TensorType>> DescribeTensors(const Graph& graph) {
  std::vector<NodeId> all(graph.size());
  std::iota(all.begin(), all.end(), 0);
  const NodeOrder order = DependencyOrder(
      graph.size(), all, [&](NodeId id, std::vector<NodeId>& needed) {
        for (const Endpoint input : graph[id].inputs)
          needed.push_back(input.node);
      });
  Described described{std::vector<std::vector<TensorType>>(graph.size()),
                      std::vector<Tensor>(graph.size())};
  // A faulty node is reported by the step that needs it.
  for (const NodeId id : order.nodes)
    DescribeNode(graph, id, described).IgnoreError();
  return std::move(described.outputs);
}

}  // namespace stepscope
