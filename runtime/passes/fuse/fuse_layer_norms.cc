#include "runtime/passes/fuse/fuse_layer_norms.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <set>

#include "runtime/ops/op_traits.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

// More nodes than any way of writing the tail needs.
constexpr int kMaxTail = 8;

// A product of x, its mean and the inverse of its deviation has a bit for each.
enum Factor { kX = 1, kMean = 2, kInverse = 4 };

// For each product that occurs, its coefficient in each channel.
using Polynomial = std::map<int, std::vector<double>>;

void AddTerm(Polynomial& sum, int product, const std::vector<double>& a,
             const std::vector<double>& b, double sign) {
  std::vector<double>& coefficients = sum[product];
  coefficients.resize(a.size());
  for (size_t c = 0; c < a.size(); ++c) coefficients[c] += sign * a[c] * b[c];
}

class Matcher {
 public:
  // `root` is a Sqrt or an Rsqrt.
  Matcher(const StepGraph& graph, NodeId root) : graph_(graph), root_(root) {}

  // Whether the root is that of x's variance plus a constant.
  bool FindStatistics() {
    const StepNode& sum = Take(Take(root_).inputs[0].node);
    if (!sum.Has(op_traits::kAddition)) return false;
    const int side = graph_.ConstantOf(sum.inputs[0]) != nullptr ? 0 : 1;
    const Tensor* epsilon = graph_.ConstantOf(sum.inputs[side]);
    const StepNode& variance = Take(sum.inputs[1 - side].node);
    if (!IsMeanOfRows(variance) || epsilon == nullptr ||
        epsilon->num_elements() != 1 ||
        epsilon->rank() > variance.outputs[0].shape.rank())
      return false;
    epsilon_ = *epsilon->data<float>();
    const StepNode& square = Take(variance.inputs[0].node);
    const bool is_two_nodes = square.Is(op_names::kSquare);
    const StepNode& difference =
        is_two_nodes ? Take(square.inputs[0].node) : square;
    if (is_two_nodes ? !difference.Has(op_traits::kSubtraction)
                     : !difference.Is(op_names::kSquaredDifference))
      return false;
    x_ = difference.inputs[0];
    mean_ = difference.inputs[1];
    const StepNode& mean = Take(mean_.node);
    if (!IsMeanOfRows(mean) || mean.inputs[0] != x_) return false;
    ones_.assign(graph_.TypeOf(x_).shape.back(), 1);
    return true;
  }

  // Whether the node computes (x - mean) * inverse * scale + shift.
  bool EndsAt(NodeId last) {
    std::optional<Polynomial> result = Expand({last, 0}, kMaxTail);
    if (!result || !result->contains(kX | kInverse)) return false;
    result->try_emplace(0, ones_.size());
    Polynomial wanted = {{0, result->at(0)},
                         {kX | kInverse, result->at(kX | kInverse)}};
    AddTerm(wanted, kMean | kInverse, result->at(kX | kInverse), ones_, -1);
    scale_.assign(wanted[kX | kInverse].begin(), wanted[kX | kInverse].end());
    shift_.assign(wanted[0].begin(), wanted[0].end());
    const auto is_finite = [](float value) { return std::isfinite(value); };
    return *result == wanted && std::ranges::all_of(scale_, is_finite) &&
           std::ranges::all_of(shift_, is_finite) &&
           UsesConstantsAsTheyAre(wanted[kX | kInverse], wanted[0]);
  }

  const std::set<NodeId>& members() const { return members_; }

  void Rewrite(NodeId last, StepGraph& graph) const {
    const Endpoint scale =
        graph.AddConstant(last, "scale", Tensor::Vector(scale_));
    const Endpoint shift =
        graph.AddConstant(last, "shift", Tensor::Vector(shift_));
    StepNode& node = graph.nodes[last];
    node.op = FindOp("_LayerNorm");
    node.shown_op = "LayerNorm";
    const auto size = [](float value) { return std::abs(value); };
    const float mean_factor =
        multiplies_mean_apart_
            ? std::max(size(std::ranges::max(scale_, {}, size)), 1.F)
            : 0;
    node.attrs = {{"epsilon", epsilon_}, {"mean_factor", mean_factor}};
    node.inputs = {x_, scale, shift};
    for (const NodeId id : members_) {
      node.fused_nodes.push_back(graph.nodes[id].name);
      if (id != last)
        graph.nodes[id].removal_reason =
            absl::StrCat("fused into '", node.name, "'");
    }
  }

 private:
  const StepNode& Take(NodeId id) {
    members_.insert(id);
    return graph_.nodes[id];
  }

  // Two constants that were merged into the scale or the shift could have
  // cancelled or overflowed.
  bool UsesConstantsAsTheyAre(const std::vector<double>& scale,
                              const std::vector<double>& shift) const {
    const auto is_in = [](const std::vector<double>& constant,
                          const std::vector<double>& whole) {
      return std::ranges::equal(
          constant, whole, {}, [](double x) { return std::abs(x); },
          [](double x) { return std::abs(x); });
    };
    const std::vector<double> zeros(ones_.size());
    const bool has_own_scale = std::ranges::any_of(
        constants_, [&](const auto& each) { return is_in(each, scale); });
    const bool has_own_shift = std::ranges::any_of(
        constants_, [&](const auto& each) { return is_in(each, shift); });
    return (has_own_scale || is_in(ones_, scale)) &&
           (has_own_shift || shift == zeros) &&
           std::ranges::all_of(
               constants_, [&](const std::vector<double>& each) {
                 return is_in(each, scale) || is_in(each, shift);
               });
  }

  bool IsMeanOfRows(const StepNode& node) const {
    if (!node.Is(op_names::kMean) || !node.attrs.Bool("keep_dims"))
      return false;
    const Shape& shape = graph_.TypeOf(node.inputs[0]).shape;
    const Tensor* axes = graph_.ConstantOf(node.inputs[1]);
    if (axes == nullptr || shape.rank() == 0 || shape.back() < 1) return false;
    const int64_t axis = ToInteger(*axes, "the axis").value_or(shape.rank());
    return axis == -1 || axis == shape.rank() - 1;
  }

  std::optional<Polynomial> OfConstant(const Tensor& value) {
    const int64_t count = value.num_elements();
    if (value.rank() > graph_.TypeOf(x_).shape.rank() ||
        (count != 1 &&
         (count != std::ssize(ones_) || value.shape().back() != count)))
      return std::nullopt;
    std::vector<double> values(ones_.size());
    for (size_t c = 0; c < values.size(); ++c)
      values[c] = value.data<float>()[c % count];
    return Polynomial{{0, constants_.emplace_back(std::move(values))}};
  }

  std::optional<Polynomial> Expand(Endpoint tensor, int depth) {
    const bool is_inverse = graph_.nodes[root_].Is(op_names::kRsqrt);
    if (tensor == x_) return Polynomial{{kX, ones_}};
    if (tensor == mean_) return Polynomial{{kMean, ones_}};
    if (tensor.node == root_ && is_inverse)
      return Polynomial{{kInverse, ones_}};
    if (const Tensor* value = graph_.ConstantOf(tensor))
      return OfConstant(*value);
    const StepNode& node = Take(tensor.node);
    const bool divides = node.Has(op_traits::kDivision) &&
                         node.inputs[1].node == root_ && !is_inverse;
    const bool adds = node.Has(op_traits::kAddition | op_traits::kSubtraction);
    if (depth == 0 ||
        !(divides || adds || node.Has(op_traits::kMultiplication) ||
          node.Is(op_names::kNeg)))
      return std::nullopt;
    const std::optional<Polynomial> a = Expand(node.inputs[0], depth - 1);
    if (!a) return std::nullopt;
    const std::optional<Polynomial> b = divides ? Polynomial{{kInverse, ones_}}
                                        : node.Is(op_names::kNeg)
                                            ? Polynomial{{0, ones_}}
                                            : Expand(node.inputs[1], depth - 1);
    if (!b) return std::nullopt;
    const double sign =
        node.Has(op_traits::kSubtraction) || node.Is(op_names::kNeg) ? -1 : 1;
    Polynomial result = adds ? *a : Polynomial();
    for (const auto& [right, right_values] : *b) {
      if (adds) AddTerm(result, right, right_values, ones_, sign);
      for (const auto& [left, left_values] : adds ? Polynomial() : *a) {
        if ((left & right) != 0) return std::nullopt;
        AddTerm(result, left | right, left_values, right_values, sign);
      }
    }
    multiplies_mean_apart_ |=
        result.contains(kMean | kInverse) && !result.contains(kX | kInverse);
    return result;
  }

  const StepGraph& graph_;
  const NodeId root_;
  std::set<NodeId> members_;
  Endpoint x_;
  Endpoint mean_;
  float epsilon_ = 0;
  // Whether it is x * inverse - mean * inverse, as Keras writes it.
  bool multiplies_mean_apart_ = false;
  std::vector<double> ones_;
  // Those of the tail.
  std::vector<std::vector<double>> constants_;
  std::vector<float> scale_;
  std::vector<float> shift_;
};

// Fetches, targets and waits count as reads by no node.
std::vector<std::vector<NodeId>> ReadersOf(const StepGraph& graph) {
  std::vector<std::vector<NodeId>> readers(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const Endpoint input : graph.nodes[id].inputs)
      readers[input.node].push_back(id);
    for (const NodeId control : graph.nodes[id].control_inputs)
      readers[control].push_back(kNoOrigin);
  }
  for (const Endpoint fetch : graph.fetches)
    readers[fetch.node].push_back(kNoOrigin);
  for (const NodeId target : graph.targets)
    readers[target].push_back(kNoOrigin);
  return readers;
}

}  // namespace

void FuseLayerNorms(StepGraph& graph) {
  std::vector<std::vector<NodeId>> readers;
  const NodeId end = graph.size();
  for (NodeId root = 0; root < end; ++root) {
    const StepNode& node = graph.nodes[root];
    if (!(node.Is(op_names::kRsqrt) || node.Is(op_names::kSqrt)) ||
        node.outputs[0].dtype != DType::kFloat32)
      continue;
    Matcher statistics(graph, root);
    if (!statistics.FindStatistics()) continue;
    if (readers.empty()) readers = ReadersOf(graph);
    // Every way from the root leads through the end of the tail.
    std::vector<NodeId> way = {root};
    while (way.size() <= kMaxTail && !readers[way.back()].empty() &&
           readers[way.back()][0] != kNoOrigin)
      way.push_back(readers[way.back()][0]);
    for (NodeId last = way.back(); last != root;
         way.pop_back(), last = way.back()) {
      Matcher match = statistics;
      const auto may_go = [&](NodeId id) {
        const auto is_member = [&](NodeId reader) {
          return match.members().contains(reader);
        };
        return graph.nodes[id].control_inputs.empty() &&
               graph.nodes[id].placement.device ==
                   graph.nodes[last].placement.device &&
               (id == last || std::ranges::all_of(readers[id], is_member));
      };
      if (graph.nodes[last].outputs.empty() ||
          graph.nodes[last].outputs[0].dtype != DType::kFloat32 ||
          !match.EndsAt(last) || !std::ranges::all_of(match.members(), may_go))
        continue;
      match.Rewrite(last, graph);
      break;
    }
  }
  if (graph.size() > end) graph.Compact();
}

}  // namespace stepscope
