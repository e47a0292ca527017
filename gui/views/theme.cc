#include "gui/views/theme.h"

#include <QtGui/QPainter>
#include <QtGui/QPalette>
#include <QtWidgets/QApplication>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLabel>
#include <QtWidgets/QTreeView>
#include <algorithm>
#include <array>

namespace stepscope::gui {
namespace {

// %1 is the border colour, %2 muted text, %3 the accent and %4 the panel.
constexpr const char* kStyleSheet = R"(
  QMainWindow::separator { background: %1; width: 1px; height: 1px; }
  QToolBar { border: none; border-bottom: 1px solid %1; background: %4;
             padding: 4px; spacing: 6px; }
  QStatusBar { border-top: 1px solid %1; color: %2; }
  QStatusBar::item { border: none; }
  QTabWidget::pane { border: none; border-top: 1px solid %1; }
  QTabBar::tab { padding: 7px 16px; color: %2; background: transparent;
                 border: none; border-bottom: 2px solid transparent; }
  QTabBar::tab:hover { color: palette(text); }
  QTabBar::tab:selected { color: %3; border-bottom-color: %3; }
  QHeaderView::section { background: white; color: %2; padding: 3px 6px;
                         border: none; border-bottom: 1px solid %1; }
  QHeaderView::up-arrow, QHeaderView::down-arrow {
      subcontrol-position: top center; width: 7px; height: 6px; }
  QTreeView { outline: none; }
  QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
  QScrollBar:vertical { width: 10px; background: white; }
  QScrollBar::handle:vertical { background: #c2c8d2; border-radius: 3px;
                                margin: 2px; min-height: 24px; }
  QScrollBar::add-line:vertical, QScrollBar::sub-line:vertical { height: 0; }
  QScrollBar::add-page:vertical, QScrollBar::sub-page:vertical {
      background: none; }
  QPushButton#run { background: %3; color: white; font-weight: bold;
                    border: none; border-radius: 3px; padding: 5px 24px; }
  QPushButton#run:hover { background: #094f93; }
  QPushButton#run:disabled { background: #b4bcc8; }
  QProgressBar { border: none; border-radius: 3px; background: %1; }
  QProgressBar::chunk { border-radius: 3px; background: %3; }
  QFrame#tile { background: %4; border-radius: 5px; }
  QToolTip { background: white; color: palette(text); border: 1px solid %1;
             padding: 3px; }
)";

QColor Mix(const QColor& from, const QColor& to, double amount) {
  const auto mix = [amount](int a, int b) {
    return qRound(a + (b - a) * amount);
  };
  return {mix(from.red(), to.red()), mix(from.green(), to.green()),
          mix(from.blue(), to.blue())};
}

}  // namespace

void ApplyTheme() {
  QApplication::setStyle("Fusion");
  QPalette palette(kPanelColor, kPanelColor);
  palette.setColor(QPalette::Base, Qt::white);
  palette.setColor(QPalette::AlternateBase, QColor(0xf9, 0xfa, 0xfb));
  palette.setColor(QPalette::PlaceholderText, kMutedColor);
  palette.setColor(QPalette::Highlight, kAccentColor);
  palette.setColor(QPalette::HighlightedText, Qt::white);
  palette.setColor(QPalette::Accent, kAccentColor);
  palette.setColor(QPalette::Link, kAccentColor);
  for (const auto role :
       {QPalette::Text, QPalette::WindowText, QPalette::ButtonText}) {
    palette.setColor(role, kTextColor);
    palette.setColor(QPalette::Disabled, role,
                     Mix(kMutedColor, Qt::white, 0.4));
  }
  QApplication::setPalette(palette);
  palette.setColor(QPalette::Highlight, kSelectionColor);
  palette.setColor(QPalette::HighlightedText, kTextColor);
  QApplication::setPalette(palette, "QAbstractItemView");
  qApp->setStyleSheet(QString(kStyleSheet)
                          .arg(kBorderColor.name(), kMutedColor.name(),
                               kAccentColor.name(), kPanelColor.name()));
}

QColor CategoryColor(int index) {
  constexpr std::array<QRgb, kCategoryColors> kColors = {
      0x56b4e9, 0xe69f00, 0x009e73, 0xcc79a7, 0x0072b2, 0xd55e00, 0xf0e442};
  return index >= 0 && index < kCategoryColors ? QColor(kColors[index])
                                               : QColor(0xb4bcc8);
}

QColor CostColor(double fraction) {
  const QColor middle(0xf5a63b);
  const double position = 2 * std::clamp(fraction, 0.0, 1.0);
  return position < 1 ? Mix(QColor(0xfffbea), middle, position)
                      : Mix(middle, QColor(0x99320a), position - 1);
}

QColor VerdictColor(Verdict::Status status) {
  if (status == Verdict::Status::kHonoured) return {0x00, 0x78, 0x58};
  return status == Verdict::Status::kAdjusted ? QColor(0x9a6400) : kErrorColor;
}

QColor Faded(const QColor& color) { return Mix(color, Qt::white, 0.8); }

QColor TextColorOn(const QColor& background) {
  return qGray(background.rgb()) > 125 ? kTextColor : QColor(Qt::white);
}

QFont Bold(QFont font) {
  font.setBold(true);
  return font;
}

QLabel* PlainLabel(const QString& text) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  return label;
}

QLabel* MutedLabel(const QString& text) {
  QLabel* label = PlainLabel(text);
  label->setForegroundRole(QPalette::PlaceholderText);
  return label;
}

QLabel* HeadingLabel(const QString& text) {
  QLabel* label = PlainLabel(text);
  label->setFont(Bold(label->font()));
  return label;
}

void StyleAsTable(QTreeView& view) {
  view.setFrameShape(QFrame::NoFrame);
  view.setRootIsDecorated(false);
  view.setUniformRowHeights(true);
  view.setAllColumnsShowFocus(true);
  view.setEditTriggers(QAbstractItemView::EditKeyPressed |
                       QAbstractItemView::AnyKeyPressed);
  view.header()->setStretchLastSection(false);
  view.header()->setSectionsMovable(false);
  view.header()->setMinimumSectionSize(16);
}

void PaintCaption(QPainter& painter, const QRectF& area, const QString& title,
                  const QString& name, const QColor& name_color) {
  const QFontMetrics metrics = painter.fontMetrics();
  const int width = qRound(area.width());
  const bool roomy = area.height() >= 2 * metrics.height() &&
                     width >= 10 * metrics.averageCharWidth();
  const int lines = roomy ? 2 : 1;
  QRectF line(area.left(), area.center().y() - lines * metrics.height() / 2.0,
              width, metrics.height());
  painter.drawText(line, Qt::TextSingleLine,
                   metrics.elidedText(title, Qt::ElideRight, width));
  if (lines == 1) return;
  line.translate(0, line.height());
  painter.setPen(name_color);
  painter.drawText(line, Qt::TextSingleLine,
                   metrics.elidedText(name, Qt::ElideLeft, width));
}

double PaintLegendEntry(QPainter& painter, QPointF left_center,
                        const QColor& color, const QString& label) {
  const QRectF swatch(left_center.x(), left_center.y() - 5, 10, 10);
  painter.fillRect(swatch, color);
  const int width = painter.fontMetrics().horizontalAdvance(label);
  painter.setPen(kMutedColor);
  painter.drawText(
      QRectF(swatch.right() + 5, left_center.y() - 15, width + 2, 30),
      Qt::AlignVCenter, label);
  return swatch.right() + width + 19;
}

void PaintEmptyState(QPainter& painter, const QRect& area,
                     const QString& text) {
  painter.setPen(kMutedColor);
  painter.drawText(area.adjusted(16, 0, -16, 0),
                   Qt::AlignCenter | Qt::TextWordWrap, text);
}

}  // namespace stepscope::gui
