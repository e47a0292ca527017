// What Details says of a call, a gap or a range that is selected on the
// timeline.

#ifndef STEPSCOPE_GUI_VIEWS_DETAILS_TIME_DETAILS_H_
#define STEPSCOPE_GUI_VIEWS_DETAILS_TIME_DETAILS_H_

#include "gui/models/view_state.h"

namespace stepscope::gui {

// Sections on the call, beside the other calls of its node.
QString CallHtml(const RunAnalysis& run, const Span& span);

// The page of the selected range or gap.
QString RangeHtml(const ViewState& state);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_DETAILS_TIME_DETAILS_H_
