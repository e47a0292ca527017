#include "gui/views/details/details_html.h"

#include <ranges>

#include "gui/models/text.h"

namespace stepscope::gui {

QString Muted(const QString& text) {
  return "<div class='muted'>" + ToHtml(text) + "</div>";
}

QString Title(const QString& title, const QString& subtitle) {
  return "<div class='title'>" + ToHtml(title) + "</div>" + Muted(subtitle);
}

QString Section(const QString& heading, const QString& html) {
  if (html.isEmpty()) return {};
  return "<div class='heading'>" + heading + "</div>" + html;
}

QString Lines(const QStringList& lines) {
  QString html;
  for (const QString& line : Abridged(lines)) {
    html += "<div class='line'>" + ToHtml(line) + "</div>";
  }
  return html;
}

QString Remarked(const QString& html, const QString& remark) {
  if (remark.isEmpty()) return "<div class='line'>" + html + "</div>";
  return "<div class='line'>" + html + " <span class='muted'>" +
         ToHtml(remark).replace(' ', "&nbsp;") + "</span></div>";
}

// A link's address is the name in hexadecimal, so no name can change the HTML.
QString Link(const QString& node, const QString& remark) {
  return Remarked("<a href='" + node.toUtf8().toHex() + "'>" +
                      ToHtml(ShortName(node)) + "</a>",
                  remark);
}

QString NodeOfLink(const QUrl& link) {
  return QString::fromUtf8(QByteArray::fromHex(link.path().toLatin1()));
}

QString Links(const RunAnalysis& run, const std::vector<int>& nodes) {
  QString html;
  for (const int node : nodes | std::views::take(kMaxListedLines)) {
    const NodeProfile& profile = run.nodes[node];
    html += Link(profile.name, profile.ran()
                                   ? ToQt(FormatMicros(profile.cost.time_us))
                                   : QString());
  }
  if (nodes.size() > kMaxListedLines)
    html += Muted(QString("and %1 more").arg(nodes.size() - kMaxListedLines));
  return html;
}

}  // namespace stepscope::gui
