// The pieces that the pages of Details are made of. Each takes plain text,
// unless its parameter is called `html`, and returns HTML.

#ifndef STEPSCOPE_GUI_VIEWS_DETAILS_DETAILS_HTML_H_
#define STEPSCOPE_GUI_VIEWS_DETAILS_DETAILS_HTML_H_

#include <QtCore/QStringList>
#include <QtCore/QUrl>

#include "gui/models/run_analysis.h"

namespace stepscope::gui {

QString Muted(const QString& text);
QString Title(const QString& title, const QString& subtitle);
// Empty if `html` is.
QString Section(const QString& heading, const QString& html);
QString Lines(const QStringList& lines);
QString Remarked(const QString& html, const QString& remark);

// A link that selects the node of that name.
QString Link(const QString& node, const QString& remark);
// Returns the name of the node that a link selects.
QString NodeOfLink(const QUrl& link);
// Links to the run's nodes, with their times.
QString Links(const RunAnalysis& run, const std::vector<int>& nodes);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_DETAILS_DETAILS_HTML_H_
