// The open model's graph, as it is known before any run.

#ifndef STEPSCOPE_GUI_MODELS_MODEL_GRAPH_H_
#define STEPSCOPE_GUI_MODELS_MODEL_GRAPH_H_

#include <QtCore/QHash>
#include <QtCore/QString>
#include <memory>
#include <string>

#include "proto/stepscope/plan.pb.h"

namespace stepscope::gui {

struct ModelGraph {
  // Takes time in proportion to the graph, so it belongs off the UI thread.
  static std::shared_ptr<const ModelGraph> Create(
      QString name, std::string content_hash,
      std::shared_ptr<const proto::GraphOutline> outline);

  // Null if the model has no such node.
  const proto::OutlineNode* Find(const QString& node) const {
    return nodes.value(node);
  }
  // Returns such as "float32[?,3]" for an input as a NodeDef spells it, or ""
  // if nothing is known.
  QString TypeOf(std::string_view input) const;

  QString name;
  std::string content_hash;
  std::shared_ptr<const proto::GraphOutline> outline;
  QHash<QString, const proto::OutlineNode*> nodes;
};

// Leaves out a dtype that is unknown, and is empty if the shape is unknown too.
QString TypeLabel(const proto::TracedTensor& tensor);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_MODEL_GRAPH_H_
