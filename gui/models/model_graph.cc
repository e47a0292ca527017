#include "gui/models/model_graph.h"

#include <utility>

#include "gui/models/freed_in_background.h"
#include "gui/models/text.h"
#include "runtime/trace/input_name.h"

namespace stepscope::gui {

std::shared_ptr<const ModelGraph> ModelGraph::Create(
    QString name, std::string content_hash,
    std::shared_ptr<const proto::GraphOutline> outline) {
  const auto graph = FreedInBackground(new ModelGraph{
      std::move(name), std::move(content_hash), std::move(outline)});
  graph->nodes.reserve(graph->outline->nodes_size());
  for (const proto::OutlineNode& node : graph->outline->nodes())
    graph->nodes.insert(ToQt(node.name()), &node);
  return graph;
}

QString ModelGraph::TypeOf(std::string_view input) const {
  const auto [producer, port] = SplitInputName(input);
  const proto::OutlineNode* node = Find(ToQt(producer));
  if (node == nullptr || port < 0 || port >= node->outputs_size()) return {};
  return TypeLabel(node->outputs(port));
}

QString TypeLabel(const proto::TracedTensor& tensor) {
  QString label = ToQt(TensorLabel(tensor));
  if (tensor.dtype() != tensorflow::DT_INVALID) return label;
  return tensor.has_unknown_rank() ? QString() : label.mid(label.indexOf('['));
}

}  // namespace stepscope::gui
