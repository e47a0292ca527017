// The colour of each part of a step's breakdown.

#ifndef STEPSCOPE_GUI_VIEWS_WIDGETS_PART_COLOR_H_
#define STEPSCOPE_GUI_VIEWS_WIDGETS_PART_COLOR_H_

#include "gui/views/widgets/theme.h"
#include "runtime/profile/analysis/breakdown.h"

namespace stepscope::gui {

inline QColor PartColor(StepPart part) {
  return part == StepPart::kIdle ? Mix(Theme().muted, Theme().base, 0.5)
                                 : CategoryColor(static_cast<int>(part));
}

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WIDGETS_PART_COLOR_H_
