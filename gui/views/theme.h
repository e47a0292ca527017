// The inspector's look. Categories use Okabe and Ito's colours and costs a ramp
// of falling lightness, so both read with any kind of colour blindness.

#ifndef STEPSCOPE_GUI_VIEWS_THEME_H_
#define STEPSCOPE_GUI_VIEWS_THEME_H_

#include <QtCore/QRect>
#include <QtCore/QString>
#include <QtGui/QColor>
#include <QtGui/QFont>

#include "gui/models/run_analysis.h"

class QLabel;
class QPainter;
class QTreeView;

namespace stepscope::gui {

inline constexpr QColor kTextColor(0x1f, 0x24, 0x30);
inline constexpr QColor kMutedColor(0x66, 0x6e, 0x7c);
inline constexpr QColor kBorderColor(0xd5, 0xd9, 0xe0);
inline constexpr QColor kPanelColor(0xf4, 0xf5, 0xf7);
inline constexpr QColor kAccentColor(0x0b, 0x63, 0xb8);
inline constexpr QColor kSelectionColor(0xdc, 0xea, 0xfa);
inline constexpr QColor kErrorColor(0xb4, 0x2c, 0x0c);

// Later categories all get the same grey.
inline constexpr int kCategoryColors = 7;

// Call once, after creating the QApplication.
void ApplyTheme();

QColor CategoryColor(int index);
// `fraction` is from 0, cheap, to 1.
QColor CostColor(double fraction);
QColor VerdictColor(Verdict::Status status);
// For what the filter leaves out.
QColor Faded(const QColor& color);
QColor TextColorOn(const QColor& background);
QFont Bold(QFont font);

// Labels that never take their text for markup.
QLabel* PlainLabel(const QString& text = {});
QLabel* MutedLabel(const QString& text = {});
QLabel* HeadingLabel(const QString& text);

// Makes a tree view a flat table of single rows.
void StyleAsTable(QTreeView& view);

// Draws `title` with the painter's pen and, if there is room, `name` below it.
// Both are shortened to fit; a name keeps its end.
void PaintCaption(QPainter& painter, const QRectF& area, const QString& title,
                  const QString& name, const QColor& name_color);
// Draws a swatch and its label at `left_center`; returns the next entry's x.
double PaintLegendEntry(QPainter& painter, QPointF left_center,
                        const QColor& color, const QString& label);
void PaintEmptyState(QPainter& painter, const QRect& area, const QString& text);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_THEME_H_
