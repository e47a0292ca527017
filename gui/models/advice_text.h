// The daemon's messages end in advice that names flags of the command line.
// The window has fields in their place.

#ifndef STEPSCOPE_GUI_MODELS_ADVICE_TEXT_H_
#define STEPSCOPE_GUI_MODELS_ADVICE_TEXT_H_

#include <QtCore/QRegularExpression>
#include <QtCore/QString>
#include <QtCore/QStringList>
#include <utility>

namespace stepscope::gui {

inline QStringList WithoutFlags(QStringList lines) {
  const QString under_model = "; change that under Model.";
  using Pattern = QRegularExpression;
  static const std::pair<Pattern, QString> kRewordings[] = {
      {Pattern("^cannot use --shape ([^=]+)=([^:]*):"),
       R"(cannot use the shape \2 for '\1':)"},
      {Pattern("; (give one with |set it with a flag like )?--(feed|shape) .*"),
       under_model},
      {Pattern("with --shape .* or give a value with --feed"), "under Model"},
      {Pattern("with --feed \\S+=FILE$"), "under Model"},
      {Pattern("--feed and --shape change"), "you can change under Model"},
      {Pattern("with --fetch NAME.*"), "under Fetches"}};
  bool has_advised = false;
  for (QString& line : lines) {
    for (const auto& [flags, words] : kRewordings) line.replace(flags, words);
    if (line.contains(under_model) && std::exchange(has_advised, true))
      line.replace(under_model, ".");
  }
  return lines;
}

inline QString WithoutFlags(const QString& message) {
  return WithoutFlags(message.split('\n')).join('\n');
}

// Returns the first set of tags that an error offers in place of the default,
// or "".
inline QString TagsOfferedIn(const QString& message) {
  static const QRegularExpression kOffer("set --tags to one of '([^']+)'");
  return kOffer.match(message).captured(1);
}

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_ADVICE_TEXT_H_
