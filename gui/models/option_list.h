// A map or a repeated field as a table of text: a row for each element, and a
// column for each of the element's fields. An empty cell is a field that is not
// set. A cell that is itself a message or a list is in text-proto syntax.

#ifndef STEPSCOPE_GUI_MODELS_OPTION_LIST_H_
#define STEPSCOPE_GUI_MODELS_OPTION_LIST_H_

#include <QtCore/QList>
#include <QtCore/QStringList>
#include <vector>

#include "absl/status/status.h"
#include "gui/models/option_schema.h"

namespace stepscope::proto {
class Options;
}  // namespace stepscope::proto

namespace stepscope::gui {

// In all three functions, `list` must be of FieldKind::kList.
std::vector<OptionField> ListColumns(const OptionField& list);

QList<QStringList> ReadList(const proto::Options& options,
                            const OptionField& list);

// On failure `options` is unchanged.
absl::Status WriteList(const OptionField& list, const QList<QStringList>& rows,
                       proto::Options& options);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_OPTION_LIST_H_
