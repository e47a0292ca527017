// From the runtime's strings to text that is safe to show.

#ifndef STEPSCOPE_GUI_MODELS_TEXT_H_
#define STEPSCOPE_GUI_MODELS_TEXT_H_

#include <QtCore/QString>
#include <QtCore/QStringList>
#include <algorithm>
#include <string_view>

#include "runtime/profile/report/labels.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {

inline QString ToQt(std::string_view utf8) {
  return QString::fromUtf8(utf8.data(), static_cast<qsizetype>(utf8.size()));
}

template <typename Strings>
QStringList ToQtList(const Strings& strings) {
  QStringList list;
  for (const auto& text : strings) list.append(ToQt(text));
  return list;
}

// Sums of bytes are kept as doubles, which a damaged trace cannot overflow.
inline QString BytesText(double bytes) {
  return ToQt(FormatBytes(static_cast<int64_t>(std::clamp(bytes, 0.0, 9e18))));
}

// Returns such as "1 node" or "2 nodes".
inline QString Counted(int64_t count, const QString& noun) {
  const QString plural = noun.endsWith("ch") ? "es" : "s";
  return QString::number(count) + ' ' + noun + (count == 1 ? "" : plural);
}

inline QString ShortName(const QString& name) {
  if (!name.contains(u"PartitionedCall/")) return name;
  return ToQt(stepscope::ShortName(name.toStdString()));
}

// Unlike ShortName, this also drops a call at the end. The result is empty if
// the scope is nothing but calls.
inline QString ShortScope(const QString& scope) {
  const QString shortened = ShortName(scope + '/');
  return shortened.left(shortened.size() - 1);
}

// Returns a tensor's type as it is, and without its dtype.
inline QStringList TypeForms(const QString& label) {
  return {label, label.mid(std::max<qsizetype>(label.indexOf('['), 0))};
}

inline constexpr int kMaxListedLines = 30;

// The first kMaxListedLines, and then how many more there are.
inline QStringList Abridged(const QStringList& lines) {
  if (lines.size() <= kMaxListedLines) return lines;
  return lines.first(kMaxListedLines)
         << QString("and %1 more").arg(lines.size() - kMaxListedLines);
}

// HTML that shows `text` letter for letter.
inline QString ToHtml(const QString& text) {
  return text.toHtmlEscaped().replace('\n', "<br>");
}

// Qt takes a tooltip for HTML if it looks like it, so all of ours are HTML.
inline QString PlainToolTip(const QString& text) {
  return text.isEmpty() ? text : "<qt>" + ToHtml(text) + "</qt>";
}

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_TEXT_H_
