#include "runtime/passes/build/expand_stock_ops.h"

#include <algorithm>
#include <array>
#include <numbers>
#include <utility>
#include <vector>

#include "runtime/core/status_macros.h"
#include "runtime/graph/node_error.h"
#include "runtime/ops/traits_of.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

struct StockOp {
  std::string_view name;
  // The op that comes first, and how many of the inputs it takes.
  std::string_view first;
  size_t inputs = 0;
};

constexpr auto kStockOps = std::to_array<StockOp>({
    {"_EagerConst", "Identity", 1},
    {"_FusedConv2D", "Conv2D", 2},
    {"_FusedConv3D", "Conv3D", 2},
    {"_FusedDepthwiseConv2dNative", "DepthwiseConv2dNative", 2},
    {"_FusedMatMul", "MatMul", 2},
    {"_MklFusedBatchMatMulV2", "BatchMatMulV2", 2},
    {"_MklFusedMish", "Identity", 1},
    {"_MklLayerNorm", "Identity", 1},
    {"_MklSwish", "Identity", 1},
});

const StockOp* FindStockOp(std::string_view op) {
  const auto* found = std::ranges::find(kStockOps, op, &StockOp::name);
  return found != kStockOps.end() ? found : nullptr;
}

// Appends the parts of one node. Each gets all of its attributes, and keeps
// those that its schema declares.
class Expansion {
 public:
  Expansion(const Node& fused, std::vector<Node>& nodes)
      : fused_(fused), nodes_(nodes) {}

  absl::Status Run(const StockOp& op) {
    ASSIGN_OR_RETURN(const std::vector<Endpoint> operands, Take(op.inputs));
    Endpoint value = Add(op.first, operands);
    nodes_.back().control_inputs = fused_.control_inputs;
    std::vector<std::string> steps;
    if (op.name.starts_with("_Mkl") && op.inputs == 1)
      steps.push_back(fused_.op);
    if (const AttrValue* listed = fused_.attrs.Find("fused_ops"))
      steps = listed->values<std::string>();
    for (const std::string& step : steps) {
      ASSIGN_OR_RETURN(value, Apply(step, value));
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<std::vector<Endpoint>> Take(size_t count) {
    if (taken_ + count > fused_.inputs.size())
      return InvalidArgument("it has too few inputs");
    const auto first = fused_.inputs.begin() + static_cast<int>(taken_);
    taken_ += count;
    return std::vector(first, first + static_cast<int>(count));
  }

  Endpoint Add(std::string_view op, std::vector<Endpoint> inputs) {
    const auto id = static_cast<NodeId>(nodes_.size());
    nodes_.push_back({.name = absl::StrCat(fused_.name, "/_", op, "_", id),
                      .op = std::string(op),
                      .device = fused_.device,
                      .inputs = std::move(inputs),
                      .attrs = fused_.attrs});
    return {id, 0};
  }

  void Set(std::string_view attr, AttrValue value) {
    nodes_.back().attrs.Set(attr, std::move(value));
  }

  AttrValue Attr(std::string_view name, const AttrValue& otherwise) const {
    const AttrValue* value = fused_.attrs.Find(name);
    return value != nullptr ? *value : otherwise;
  }

  // In the branch and the loop of `beside`.
  Endpoint Constant(const Tensor& value, Endpoint beside) {
    const Endpoint constant = Add("Const", {});
    Set("dtype", value.dtype());
    Set("value", Literal(value));
    nodes_.back().control_inputs = {beside.node};
    return constant;
  }

  Endpoint WithNumber(std::string_view op, Endpoint x, float number) {
    const Endpoint cast = Add("Cast", {Constant(Tensor::Scalar(number), x)});
    Set("DstT", Attr("T", DType::kFloat32));
    return Add(op, {x, cast});
  }

  Endpoint Gelu(Endpoint x, Endpoint curve) {
    return Add("Mul",
               {WithNumber("Mul", x, 0.5F), WithNumber("AddV2", curve, 1)});
  }

  Endpoint RowMean(Endpoint x) {
    const Endpoint mean = Add("Mean", {x, Constant(Tensor::Scalar(-1), x)});
    Set("keep_dims", true);
    return mean;
  }

  absl::StatusOr<Endpoint> LayerNorm(Endpoint x) {
    ASSIGN_OR_RETURN(const std::vector<Endpoint> affine, Take(2));
    const std::vector<float> epsilon = Attr("epsilon", 1e-3F).values<float>();
    if (epsilon.size() != 1) return InvalidArgument("epsilon must be a number");
    const Endpoint centred = Add("Sub", {x, RowMean(x)});
    const Endpoint scale = Add(
        "Rsqrt",
        {WithNumber("AddV2", RowMean(Add("Square", {centred})), epsilon[0])});
    return Add("AddV2", {Add("Mul", {Add("Mul", {centred, scale}), affine[0]}),
                         affine[1]});
  }

  absl::StatusOr<Endpoint> Apply(const std::string& step, Endpoint x) {
    const OpTraits traits = TraitsOf(step);
    if (traits.Has(op_traits::kActivation)) {
      const Endpoint result = Add(step, {x});
      Set("alpha", Attr("leakyrelu_alpha", 0.2F));
      return result;
    }
    if (step == op_names::kBiasAdd ||
        traits.Has(op_traits::kAddition | op_traits::kMultiplication)) {
      ASSIGN_OR_RETURN(const std::vector<Endpoint> operand, Take(1));
      const Endpoint result = Add(step, {x, operand[0]});
      Set("data_format", Attr("data_format", "") == "NCHW" ||
                                 Attr("data_format", "") == "NCDHW"
                             ? "NCHW"
                             : "NHWC");
      return result;
    }
    if (step == "FusedBatchNorm") {
      ASSIGN_OR_RETURN(std::vector<Endpoint> inputs, Take(4));
      inputs.insert(inputs.begin(), x);
      const Endpoint normalised = Add("FusedBatchNormV3", std::move(inputs));
      Set("is_training", false);
      return normalised;
    }
    if (step == "GeluExact")
      return Gelu(
          x,
          Add("Erf", {WithNumber("Mul", x, 1 / std::numbers::sqrt2_v<float>)}));
    if (step == "GeluApproximate") {
      const Endpoint cube = Add("Mul", {Add("Square", {x}), x});
      const Endpoint sum =
          Add("AddV2", {x, WithNumber("Mul", cube, 0.044715F)});
      constexpr float kRootOfTwoOverPi =
          std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
      return Gelu(x, Add("Tanh", {WithNumber("Mul", sum, kRootOfTwoOverPi)}));
    }
    if (step == "_MklSwish") return Add("Mul", {x, Add("Sigmoid", {x})});
    if (step == "_MklFusedMish")
      return Add("Mul", {x, Add("Tanh", {Add("Softplus", {x})})});
    if (step == "_MklLayerNorm") return LayerNorm(x);
    return Unimplemented(
        "Stepscope does not know the fused step '", step,
        "'; set graph_options.rewrite_options.remapping to OFF in the client");
  }

  const Node& fused_;
  std::vector<Node>& nodes_;
  size_t taken_ = 0;
};

}  // namespace

bool IsExpandedStockOp(std::string_view op) {
  return op.starts_with('_') && FindStockOp(op) != nullptr;
}

absl::StatusOr<std::optional<Graph>> ExpandStockOps(const Graph& graph) {
  if (std::ranges::none_of(graph.nodes(), IsExpandedStockOp, &Node::op))
    return std::nullopt;
  std::vector<Node> nodes = graph.nodes();
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& fused = graph[id];
    const StockOp* op = FindStockOp(fused.op);
    if (op == nullptr) continue;
    RETURN_IF_ERROR(
        NodeError(Expansion(fused, nodes).Run(*op), fused.name, fused.op));
    nodes[id] = std::move(nodes.back());
    nodes[id].name = fused.name;
    nodes.pop_back();
  }
  Graph expanded = graph.WithoutNodes();
  for (Node& node : nodes) expanded.AddRenaming(std::move(node));
  return expanded;
}

}  // namespace stepscope
