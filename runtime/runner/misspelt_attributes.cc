#include "runtime/runner/misspelt_attributes.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "runtime/core/nearest_name.h"
#include "runtime/graph/node_error.h"
#include "runtime/ops/registry.h"

namespace stepscope {

absl::Status CheckAttributeSpelling(const Graph& graph) {
  for (const Node& node : graph.nodes()) {
    const Op* op = FindOp(node.op);
    if (op == nullptr) continue;
    const std::vector<AttrSchema>& known = op->schema.attrs;
    for (const auto& [name, value] : node.attrs.entries()) {
      if (name.starts_with('_') ||
          std::ranges::count(known, name, &AttrSchema::name) > 0)
        continue;
      NearestName nearest(name);
      for (const AttrSchema& attr : known) {
        if (node.attrs.Find(attr.name) == nullptr) nearest.Consider(attr.name);
      }
      if (const std::string suggestion = nearest.Suggestion();
          !suggestion.empty()) {
        return NodeError(InvalidArgument("this op has no attribute '",
                                         absl::CEscape(name), "'", suggestion),
                         node.name, node.op);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace stepscope
