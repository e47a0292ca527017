#include "runtime/passes/simplify/move_channels_last.h"

#include <algorithm>
#include <array>
#include <optional>

#include "runtime/ops/op_traits.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

using Order = std::array<int32_t, 4>;
constexpr Order kToFirst = {0, 3, 1, 2};
constexpr Order kToLast = {0, 2, 3, 1};

// `values` has the same number of entries for each of the four axes.
std::vector<int64_t> WithChannelsLast(absl::Span<const int64_t> values) {
  const size_t each = values.size() / kToLast.size();
  std::vector<int64_t> moved;
  for (const int32_t axis : kToLast) {
    const auto entries = values.subspan(axis * each, each);
    moved.insert(moved.end(), entries.begin(), entries.end());
  }
  return moved;
}

class Mover {
 public:
  explicit Mover(StepGraph& graph) : graph_(graph) {}

  void Run() {
    const NodeId end = graph_.size();
    for (NodeId id = 0; id < end; ++id) {
      StepNode& node = graph_.nodes[id];
      replacements_.ApplyTo(node.inputs);
      if (node.inputs.empty() || !node.control_inputs.empty()) continue;
      if (Transposes(node, kToFirst)) {
        last_forms_[{id, 0}] = node.inputs[0];
        node.removal_reason = "its readers take the channels last";
      } else if (Transposes(node, kToLast) && HasLastForm(node.inputs[0])) {
        replacements_.Add({id, 0}, last_forms_.at(node.inputs[0]));
        node.removal_reason = "its input already has the channels last";
      } else if (Convert(id)) {
        graph_.nodes[id].notes.emplace_back(
            "converted: it runs with the channels last");
        const Endpoint back =
            AddTranspose(id, "channels_first", {id, 0}, kToFirst);
        last_forms_[back] = {id, 0};
        replacements_.Add({id, 0}, back);
      }
    }
    replacements_.Finish(graph_);
  }

 private:
  bool HasLastForm(Endpoint tensor) const {
    return last_forms_.contains(tensor);
  }

  // Nothing unless it is a constant of this shape.
  Dims IntegersOf(Endpoint tensor, const Shape& shape) const {
    const Tensor* constant = graph_.ConstantOf(tensor);
    return constant != nullptr && constant->shape() == shape
               ? ToIntegers(*constant).value_or(Dims())
               : Dims();
  }

  bool Transposes(const StepNode& node, const Order& order) const {
    return node.Is(op_names::kTranspose) &&
           std::ranges::equal(IntegersOf(node.inputs[1], {4}), order);
  }

  Endpoint AddTranspose(NodeId owner, std::string_view role, Endpoint tensor,
                        const Order& order) {
    const DType dtype = graph_.TypeOf(tensor).dtype;
    const Endpoint axes = graph_.AddConstant(
        owner, absl::StrCat(role, "_order"),
        Tensor::Vector<int32_t>({order.begin(), order.end()}));
    return graph_.AddKernel(owner, role, "Transpose",
                            {{"T", dtype}, {"Tperm", DType::kInt32}},
                            {tensor, axes}, {{dtype, Shape::UnknownRank()}});
  }

  // These leave the node as it is if they return false. Adding a node moves the
  // others.
  bool Convert(NodeId id) {
    const StepNode& node = graph_.nodes[id];
    if (node.outputs.empty() || node.outputs[0].dtype != DType::kFloat32)
      return false;
    if (node.Has(op_traits::kImageOp)) return ConvertImageOp(id);
    if (node.Has(op_traits::kElementwise)) return ConvertElementwise(id);
    if (node.Is(op_names::kPad)) return ConvertPad(id);
    return node.Is(op_names::kConcat) && ConvertConcat(id);
  }

  bool ConvertImageOp(NodeId id) {
    Attrs attrs = graph_.nodes[id].attrs;
    if (attrs.String("data_format") != "NCHW") return false;
    attrs.Set("data_format", "NHWC");
    for (const std::string_view name :
         {"strides", "dilations", "ksize", "explicit_paddings"}) {
      if (attrs.Find(name) == nullptr) continue;
      if (attrs.Ints(name).size() % kToLast.size() != 0) return false;
      attrs.Set(name, WithChannelsLast(attrs.Ints(name)));
    }
    const std::vector<Endpoint> inputs = graph_.nodes[id].inputs;
    if (!HasLastForm(inputs[0])) {
      // Only a convolution that can fuse and pack its weights repays a
      // transpose.
      if (!graph_.nodes[id].Has(op_traits::kContraction) ||
          graph_.ConstantOf(inputs[1]) == nullptr)
        return false;
      last_forms_[inputs[0]] =
          AddTranspose(id, "channels_last", inputs[0], kToLast);
    }
    graph_.nodes[id].attrs = std::move(attrs);
    graph_.nodes[id].inputs[0] = last_forms_.at(inputs[0]);
    return true;
  }

  // A constant that varies along one axis at most needs only another shape.
  std::optional<Tensor> ConstantWithChannelsLast(Endpoint tensor) const {
    const Tensor* constant = graph_.ConstantOf(tensor);
    if (constant == nullptr || constant->rank() > 4) return std::nullopt;
    Shape shape = constant->shape();
    if (shape.rank() == 0) return *constant;
    while (shape.rank() < 4) shape.Insert(0, 1);
    if (std::ranges::count(shape.dims(), 1) < 3) return std::nullopt;
    return constant->Reshaped(Shape(WithChannelsLast(shape.dims())));
  }

  bool ConvertElementwise(NodeId id) {
    std::vector<Endpoint> inputs = graph_.nodes[id].inputs;
    const auto has_form = [&](Endpoint input) { return HasLastForm(input); };
    const auto fits = [&](Endpoint input) {
      return HasLastForm(input) || ConstantWithChannelsLast(input);
    };
    if (std::ranges::none_of(inputs, has_form) ||
        !std::ranges::all_of(inputs, fits))
      return false;
    for (Endpoint& input : inputs) {
      input = HasLastForm(input)
                  ? last_forms_.at(input)
                  : graph_.AddConstant(id, "operand",
                                       *ConstantWithChannelsLast(input));
    }
    graph_.nodes[id].inputs = std::move(inputs);
    return true;
  }

  bool ConvertPad(NodeId id) {
    const Endpoint image = graph_.nodes[id].inputs[0];
    const Dims amounts = IntegersOf(graph_.nodes[id].inputs[1], {4, 2});
    if (!HasLastForm(image) || amounts.empty()) return false;
    const Endpoint moved = graph_.AddConstant(
        id, "paddings", Tensor::Of({4, 2}, WithChannelsLast(amounts)));
    graph_.nodes[id].inputs = {last_forms_.at(image), moved};
    graph_.nodes[id].attrs.Set("Tpaddings", DType::kInt64);
    return true;
  }

  bool ConvertConcat(NodeId id) {
    std::vector<Endpoint> inputs = graph_.nodes[id].inputs;
    const Dims axis = IntegersOf(inputs.back(), {});
    inputs.pop_back();
    if (axis.empty() || axis[0] < -4 || axis[0] >= 4) return false;
    for (Endpoint& input : inputs) {
      if (!HasLastForm(input)) return false;
      input = last_forms_.at(input);
    }
    inputs.push_back(graph_.AddConstant(
        id, "axis", Tensor::Scalar(kToFirst[(axis[0] + 4) % 4])));
    graph_.nodes[id].inputs = std::move(inputs);
    graph_.nodes[id].attrs.Set("Tidx", DType::kInt32);
    return true;
  }

  StepGraph& graph_;
  Replacements replacements_;
  // For a channels-first tensor, the same image with the channels last.
  absl::flat_hash_map<Endpoint, Endpoint> last_forms_;
};

}  // namespace

void MoveChannelsLast(StepGraph& graph) { Mover(graph).Run(); }

}  // namespace stepscope
