// What Details says of a node from the model alone, and of its watched values.

#ifndef STEPSCOPE_GUI_VIEWS_DETAILS_MODEL_DETAILS_H_
#define STEPSCOPE_GUI_VIEWS_DETAILS_MODEL_DETAILS_H_

#include "gui/models/view_state.h"

namespace stepscope::gui {

// Sections on the node's inputs and outputs, with their declared shapes.
QString ModelNodeHtml(const ModelGraph& model, const proto::OutlineNode& node);

// Sections on the attributes and the weights. `description` may be null.
QString DescriptionHtml(const proto::NodeDescription* description);

// A section on what the run's watches saw of the node.
QString WatchedHtml(const RunAnalysis& run, const QString& node);

// The page for no selection, before a run.
QString ModelHtml(const ModelGraph& model);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_DETAILS_MODEL_DETAILS_H_
