// The inspector's look. Categories use Okabe and Ito's colours and costs a ramp
// of falling lightness, so both read with any kind of colour blindness.

#ifndef STEPSCOPE_GUI_VIEWS_WIDGETS_THEME_H_
#define STEPSCOPE_GUI_VIEWS_WIDGETS_THEME_H_

#include <QtCore/QRect>
#include <QtCore/QString>
#include <QtCore/QStringList>
#include <QtGui/QColor>
#include <QtGui/QFont>
#include <functional>

#include "gui/models/option_outcome.h"

class QFontMetrics;
class QLabel;
class QObject;
class QPainter;
class QTreeView;

namespace stepscope::gui {

struct Colors {
  bool is_dark = false;
  QColor text;
  QColor muted;
  QColor border;
  // `base` is the background of views and fields, and `panel` the background
  // around them.
  QColor base;
  QColor panel;
  QColor accent;
  QColor selection;
  QColor good;
  QColor warning;
  QColor error;
};

const Colors& Theme();

enum class ThemeChoice { kSystem, kLight, kDark };

// Later categories all get the same grey.
inline constexpr int kCategoryColors = 7;

// Call after creating the QApplication, and again to change the theme.
void ApplyTheme(ThemeChoice choice = ThemeChoice::kLight);
// Calls `restyle` now and after each change of theme, while `owner` lives. Only
// a widget that stores colours, for example in HTML, needs this.
void FollowTheme(QObject* owner, std::function<void()> restyle);

QColor CategoryColor(int index);
// `fraction` goes from 0 for the cheapest to 1 for the costliest.
QColor CostColor(double fraction);
// `fraction` goes from -1 for the largest gain to 1 for the largest loss.
QColor ChangeColor(double fraction);
QColor OutcomeColor(OptionOutcome::Status status);
// Returns the colour for an item that the filter leaves out.
QColor Faded(const QColor& color);
QColor TextColorOn(const QColor& background);
QColor Mix(const QColor& from, const QColor& to, double amount);
QFont Bold(QFont font);

// Labels that never take their text for markup.
QLabel* PlainLabel(const QString& text = {});
QLabel* MutedLabel(const QString& text = {});
QLabel* HeadingLabel(const QString& text);

// Makes a tree view a flat table of single rows.
void StyleAsTable(QTreeView& view);

// Returns the first of the texts that fits, or else the last with its middle
// cut.
QString FirstThatFits(const QFontMetrics& metrics, const QStringList& texts,
                      int width);

// Draws `title` with the painter's pen and, if there is room, `name` below it.
// Both are shortened to fit.
void PaintCaption(QPainter& painter, const QRectF& area, const QString& title,
                  const QString& name, const QColor& name_color);
// Draws a swatch and its label at `left_center`; returns the next entry's x.
double PaintLegendEntry(QPainter& painter, QPointF left_center,
                        const QColor& color, const QString& label);
// Draws as many of `labels` as fit in `strip`, in the colours of the
// categories.
void PaintCategoryLegend(QPainter& painter, const QRect& strip,
                         const QStringList& labels);
void PaintEmptyState(QPainter& painter, const QRect& area, const QString& text);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WIDGETS_THEME_H_
