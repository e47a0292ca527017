// The daemon's messages end in advice that names flags of the command line.
// The window has fields in their place.

#ifndef STEPSCOPE_GUI_MODELS_ADVICE_TEXT_H_
#define STEPSCOPE_GUI_MODELS_ADVICE_TEXT_H_

#include <QtCore/QRegularExpression>
#include <QtCore/QString>
#include <utility>

namespace stepscope::gui {

inline QString WithoutFlags(QString message) {
  using Pattern = QRegularExpression;
  static const std::pair<Pattern, QString> kRewordings[] = {
      {Pattern("^cannot use --shape ([^=]+)=([^:]*):"),
       R"(cannot use the shape \2 for '\1':)"},
      {Pattern("; (give one with |set it with a flag like )?--(feed|shape) .*"),
       "; change that under Model."},
      {Pattern("with --shape .* or give a value with --feed"), "under Model"},
      {Pattern("with --feed \\S+=FILE$"), "under Model"},
      {Pattern("--feed and --shape change"), "you can change under Model"},
      {Pattern("with --fetch NAME.*"), "under Fetches"}};
  for (const auto& [flags, words] : kRewordings) message.replace(flags, words);
  return message;
}

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_ADVICE_TEXT_H_
