#include "runtime/runner/node_description.h"

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "runtime/core/status_macros.h"
#include "runtime/runner/weight_summary.h"

namespace stepscope {
namespace {

constexpr size_t kMaxValueLength = 200;

template <typename T>
std::string Spell(const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    return absl::StrCat("\"", absl::CEscape(value.substr(0, kMaxValueLength)),
                        "\"");
  } else if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_same_v<T, Literal>) {
    return absl::StrCat(value.dtype(), value.shape());
  } else if constexpr (std::is_same_v<T, AttrValue::Function>) {
    return absl::CEscape(value.name);
  } else {
    return absl::StrCat(value);
  }
}

// An attribute has values of only one of the types.
template <typename... Types>
std::string SpellAny(const AttrValue& attr) {
  std::string text;
  const auto append = [&]<typename T>(const std::vector<T>& values) {
    for (size_t i = 0; i < values.size() && text.size() <= kMaxValueLength; ++i)
      absl::StrAppend(&text, i > 0 ? ", " : "", Spell<T>(values[i]));
  };
  (append(attr.values<Types>()), ...);
  if (text.size() > kMaxValueLength)
    text = text.substr(0, kMaxValueLength) + "...";
  return attr.is_list() ? absl::StrCat("[", text, "]") : text;
}

}  // namespace

absl::StatusOr<proto::NodeDescription> DescribeNode(const Model& model,
                                                    std::string_view name,
                                                    Allocator& allocator) {
  const FlatGraph flat = Flatten(model.graph);
  const std::optional<NodeId> id = flat.graph.FindNode(name);
  if (!id) return NotFound("the model has no node '", name, "'");
  const Node& node = flat.graph[*id];
  proto::NodeDescription description;
  for (const auto& [key, value] : node.attrs.entries()) {
    // The outline has these shapes.
    if (key == "_output_shapes") continue;
    proto::NodeDescription::Attribute& added = *description.add_attributes();
    added.set_name(absl::CEscape(key));
    added.set_value(SpellAny<int64_t, float, bool, std::string, DType, Shape,
                             Literal, AttrValue::Function>(value));
  }
  const std::vector<Endpoint> own = {{*id, 0}};
  for (const Endpoint input : flat.WeightOf(*id) ? own : node.inputs) {
    if (description.weights_size() == kMaxDescribedWeights) break;
    if (const std::optional<NodeId> weight = flat.WeightOf(input.node))
      *description.add_weights() =
          SummarizeWeight(model, flat, *weight, allocator);
  }
  return description;
}

}  // namespace stepscope
