#include "runtime/executor/tracing/listing.h"

#include <utility>

namespace stepscope {

std::string Listing::NameOf(Endpoint tensor) const {
  const std::string& name = (*this)[tensor.node].name;
  return tensor.port == 0 ? name : absl::StrCat(name, ":", tensor.port);
}

std::vector<std::string> Listing::InputNames(NodeId position) const {
  const Entry& entry = entries_[position];
  std::vector<std::string> names;
  names.reserve(entry.inputs.size() + entry.control_inputs.size());
  for (const Endpoint input : entry.inputs) names.push_back(NameOf(input));
  for (const NodeId control : entry.control_inputs)
    names.push_back("^" + (*this)[control].name);
  return names;
}

const std::vector<NodeId>& Listing::Add(const Executor& executor,
                                        absl::Span<const Endpoint> arguments) {
  const StepGraph& graph = executor.plan().graph();
  std::vector<NodeId>& positions = positions_[&executor.plan()];
  for (NodeId id = 0; id < graph.size(); ++id) {
    const StepNode& node = graph.nodes[id];
    Entry entry{.node = &node};
    for (const auto [producer, port] : node.inputs)
      entry.inputs.push_back({positions[producer], port});
    for (const NodeId control : node.control_inputs)
      entry.control_inputs.push_back(positions[control]);
    const size_t first_inside = entries_.size();
    for (const std::shared_ptr<const Executor>& body : executor.BodiesOf(id)) {
      const StepGraph& inner = body->plan().graph();
      const std::vector<NodeId>& inside =
          Add(*body, absl::MakeConstSpan(entry.inputs)
                         .first(node.inputs.size())
                         .subspan(FirstArgument(node, inner)));
      for (const auto [producer, port] : inner.fetches)
        entry.inputs.push_back({inside[producer], port});
    }
    positions.push_back(static_cast<NodeId>(entries_.size()));
    for (size_t i = first_inside; i < entries_.size(); ++i) {
      if (entries_[i].owner < 0) entries_[i].owner = positions.back();
    }
    entries_.push_back(std::move(entry));
  }
  for (size_t i = 0; i < arguments.size(); ++i)
    entries_[positions[graph.feeds[i]]].inputs = {arguments[i]};
  return positions;
}

}  // namespace stepscope
