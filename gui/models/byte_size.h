// Byte sizes as users type and read them in a form.

#ifndef STEPSCOPE_GUI_MODELS_BYTE_SIZE_H_
#define STEPSCOPE_GUI_MODELS_BYTE_SIZE_H_

#include <QtCore/QRegularExpression>
#include <QtCore/QString>
#include <QtCore/QStringList>
#include <cmath>

namespace stepscope::gui {

// "1536" for "1.5 KiB" or "1.5k". KB, MB and GB are powers of ten. Any other
// text comes back as it is.
inline QString ExpandByteSize(const QString& text) {
  static const QRegularExpression kSize(
      R"(^\s*(\d+\.?\d*)\s*(?:([kmgt])(i?b?)|b)\s*$)",
      QRegularExpression::CaseInsensitiveOption);
  const QRegularExpressionMatch size = kSize.match(text);
  if (!size.hasMatch()) return text;
  const double base = size.captured(3).toLower() == "b" ? 1000 : 1024;
  const auto power =
      size.hasCaptured(2)
          ? QString("kmgt").indexOf(size.captured(2).toLower()) + 1
          : 0;
  return QString::number(size.captured(1).toDouble() * std::pow(base, power),
                         'f', 0);
}

// "3 MiB" for "3145728". It never rounds.
inline QString AbbreviateByteSize(const QString& text) {
  const QStringList units = {"B", "KiB", "MiB", "GiB", "TiB"};
  qlonglong size = text.toLongLong();
  int unit = 0;
  for (; size > 0 && size % 1024 == 0 && unit + 1 < units.size(); ++unit)
    size /= 1024;
  return unit == 0 ? text : QString::number(size) + ' ' + units[unit];
}

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_BYTE_SIZE_H_
