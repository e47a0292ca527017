#include "gui/views/widgets/theme.h"

#include <QtCore/QPointer>
#include <QtGui/QPainter>
#include <QtGui/QPalette>
#include <QtGui/QStyleHints>
#include <QtWidgets/QApplication>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLabel>
#include <QtWidgets/QTreeView>
#include <algorithm>
#include <array>
#include <utility>
#include <vector>

namespace stepscope::gui {
namespace {

// %1 is the border colour, %2 muted text, %3 the accent, %4 the panel, %5 the
// base, %6 text and %7 a handle.
constexpr const char* kStyleSheet = R"(
  QMainWindow::separator { background: %1; width: 1px; height: 1px; }
  QToolBar { border: none; border-bottom: 1px solid %1; background: %4;
             padding: 4px; spacing: 6px; }
  QStatusBar { border-top: 1px solid %1; color: %2; }
  QStatusBar::item { border: none; }
  QTabWidget::pane { border: none; border-top: 1px solid %1; }
  QTabBar::tab { padding: 7px 16px; color: %2; background: transparent;
                 border: none; border-bottom: 2px solid transparent; }
  QTabBar::tab:hover { color: %6; }
  QTabBar::tab:disabled { color: %7; }
  QTabBar::tab:selected { color: %3; border-bottom-color: %3; }
  QHeaderView::section { background: %5; color: %2; padding: 3px 6px;
                         border: none; border-bottom: 1px solid %1; }
  QHeaderView::up-arrow, QHeaderView::down-arrow {
      subcontrol-position: top center; width: 7px; height: 6px; }
  QMenu { background: %5; border: 1px solid %7; padding: 3px; }
  QMenu::item:selected { background: %3; color: %5; }
  QMenu::item:disabled { color: %2; }
  QMenu::separator { height: 1px; background: %1; margin: 3px 6px; }
  QTreeView { outline: none; }
  QDialogButtonBox { dialogbuttonbox-buttons-have-icons: 0; }
  QSplitter::handle { background: %1; }
  QScrollBar:horizontal { height: 10px; background: %5; }
  QScrollBar::handle:horizontal { background: %7; border-radius: 3px;
                                  margin: 2px; min-width: 24px; }
  QScrollBar::add-line:horizontal, QScrollBar::sub-line:horizontal { width: 0; }
  QScrollBar::add-page:horizontal, QScrollBar::sub-page:horizontal {
      background: none; }
  QScrollBar:vertical { width: 10px; background: %5; }
  QScrollBar::handle:vertical { background: %7; border-radius: 3px;
                                margin: 2px; min-height: 24px; }
  QScrollBar::add-line:vertical, QScrollBar::sub-line:vertical { height: 0; }
  QScrollBar::add-page:vertical, QScrollBar::sub-page:vertical {
      background: none; }
  QPushButton#run { background: %3; color: %5; font-weight: bold;
                    border: none; border-radius: 3px; padding: 5px 24px; }
  QPushButton#run:disabled { background: %7; }
  QProgressBar { border: none; border-radius: 3px; background: %1; }
  QProgressBar::chunk { border-radius: 3px; background: %3; }
  QFrame#tile { background: %4; border-radius: 5px; }
  QToolTip { background: %5; color: %6; border: 1px solid %1;
             padding: 3px; }
)";

constexpr Colors kLight = {.text = {0x1f, 0x24, 0x30},
                           .muted = {0x66, 0x6e, 0x7c},
                           .border = {0xd5, 0xd9, 0xe0},
                           .base = {0xff, 0xff, 0xff},
                           .panel = {0xf4, 0xf5, 0xf7},
                           .accent = {0x0b, 0x63, 0xb8},
                           .selection = {0xdc, 0xea, 0xfa},
                           .good = {0x00, 0x78, 0x58},
                           .warning = {0x9a, 0x64, 0x00},
                           .error = {0xb4, 0x2c, 0x0c}};
constexpr Colors kDark = {.is_dark = true,
                          .text = {0xe4, 0xe7, 0xec},
                          .muted = {0x9b, 0xa3, 0xb1},
                          .border = {0x3c, 0x42, 0x4d},
                          .base = {0x1b, 0x1e, 0x24},
                          .panel = {0x26, 0x2a, 0x32},
                          .accent = {0x62, 0xae, 0xf5},
                          .selection = {0x23, 0x3d, 0x5c},
                          .good = {0x4c, 0xcf, 0xa5},
                          .warning = {0xe8, 0xb6, 0x4c},
                          .error = {0xff, 0x8b, 0x6b}};

const Colors* current = &kLight;

using Follower = std::pair<QPointer<QObject>, std::function<void()>>;

std::vector<Follower>& Followers() {
  static std::vector<Follower> followers;
  std::erase_if(followers, [](const Follower& follower) {
    return follower.first.isNull();
  });
  return followers;
}

void ApplyPalette(const Colors& colors) {
  QPalette palette(colors.panel, colors.panel);
  palette.setColor(QPalette::Base, colors.base);
  palette.setColor(QPalette::AlternateBase,
                   Mix(colors.base, colors.panel, 0.5));
  palette.setColor(QPalette::PlaceholderText, colors.muted);
  palette.setColor(QPalette::Highlight, colors.accent);
  palette.setColor(QPalette::HighlightedText, colors.base);
  palette.setColor(QPalette::Accent, colors.accent);
  palette.setColor(QPalette::Link, colors.accent);
  for (const auto role :
       {QPalette::Text, QPalette::WindowText, QPalette::ButtonText}) {
    palette.setColor(role, colors.text);
    palette.setColor(QPalette::Disabled, role,
                     Mix(colors.muted, colors.base, 0.4));
  }
  QApplication::setPalette(palette);
  palette.setColor(QPalette::Highlight, colors.selection);
  palette.setColor(QPalette::HighlightedText, colors.text);
  QApplication::setPalette(palette, "QAbstractItemView");
}

}  // namespace

const Colors& Theme() { return *current; }

void ApplyTheme(ThemeChoice choice) {
  const bool is_dark =
      choice == ThemeChoice::kSystem
          ? QApplication::styleHints()->colorScheme() == Qt::ColorScheme::Dark
          : choice == ThemeChoice::kDark;
  current = is_dark ? &kDark : &kLight;
  // A style sheet keeps widgets from following the palette.
  qApp->setStyleSheet({});
  QApplication::setStyle("Fusion");
  ApplyPalette(*current);
  qApp->setStyleSheet(
      QString(kStyleSheet)
          .arg(current->border.name(), current->muted.name(),
               current->accent.name(), current->panel.name(),
               current->base.name(), current->text.name(),
               Mix(current->border, current->muted, 0.3).name()));
  for (const auto& [owner, restyle] : Followers()) restyle();
}

void FollowTheme(QObject* owner, std::function<void()> restyle) {
  restyle();
  Followers().emplace_back(owner, std::move(restyle));
}

QColor Mix(const QColor& from, const QColor& to, double amount) {
  const auto mix = [amount](int a, int b) {
    return qRound(a + (b - a) * amount);
  };
  return {mix(from.red(), to.red()), mix(from.green(), to.green()),
          mix(from.blue(), to.blue())};
}

QColor CategoryColor(int index) {
  constexpr std::array<QRgb, kCategoryColors> kColors = {
      0x56b4e9, 0xe69f00, 0x009e73, 0xcc79a7, 0x0072b2, 0xd55e00, 0xf0e442};
  return index >= 0 && index < kCategoryColors
             ? QColor(kColors[index])
             : QColor(Theme().is_dark ? 0x6c7482 : 0xb4bcc8);
}

QColor CostColor(double fraction) {
  // The costliest stands out most from the background.
  const bool dark = Theme().is_dark;
  const QColor middle(dark ? 0xb8621b : 0xf5a63b);
  const double position = 2 * std::clamp(fraction, 0.0, 1.0);
  return position < 1
             ? Mix(QColor(dark ? 0x35302c : 0xfffbea), middle, position)
             : Mix(middle, QColor(dark ? 0xffe08a : 0x99320a), position - 1);
}

QColor ChangeColor(double fraction) {
  return Mix(Theme().panel, QColor(fraction < 0 ? 0x0072b2 : 0xd55e00),
             std::min(std::abs(fraction), 1.0));
}

QColor OutcomeColor(OptionOutcome::Status status) {
  if (status == OptionOutcome::Status::kHonoured) return Theme().good;
  return status == OptionOutcome::Status::kAdjusted ? Theme().warning
                                                    : Theme().error;
}

QColor Faded(const QColor& color) { return Mix(color, Theme().base, 0.8); }

QColor TextColorOn(const QColor& background) {
  return qGray(background.rgb()) > 125 ? kLight.text : QColor(Qt::white);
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

QString FirstThatFits(const QFontMetrics& metrics, const QStringList& texts,
                      int width) {
  for (const QString& text : texts) {
    if (metrics.horizontalAdvance(text) <= width) return text;
  }
  return metrics.elidedText(texts.last(), Qt::ElideMiddle, width);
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
                   metrics.elidedText(name, Qt::ElideMiddle, width));
}

double PaintLegendEntry(QPainter& painter, QPointF left_center,
                        const QColor& color, const QString& label) {
  const QRectF swatch(left_center.x(), left_center.y() - 5, 10, 10);
  painter.fillRect(swatch, color);
  const int width = painter.fontMetrics().horizontalAdvance(label);
  painter.setPen(Theme().muted);
  painter.drawText(
      QRectF(swatch.right() + 5, left_center.y() - 15, width + 2, 30),
      Qt::AlignVCenter, label);
  return swatch.right() + width + 19;
}

void PaintCategoryLegend(QPainter& painter, const QRect& strip,
                         const QStringList& labels) {
  QPointF position(strip.left() + 10, strip.center().y() + 1);
  for (int i = 0; i < labels.size() && i <= kCategoryColors; ++i) {
    const QString label = i < kCategoryColors ? labels[i] : "other";
    if (position.x() + painter.fontMetrics().horizontalAdvance(label) + 20 >
        strip.right())
      break;
    position.setX(PaintLegendEntry(painter, position, CategoryColor(i), label));
  }
}

void PaintEmptyState(QPainter& painter, const QRect& area,
                     const QString& text) {
  painter.setPen(Theme().muted);
  painter.drawText(area.adjusted(16, 0, -16, 0),
                   Qt::AlignCenter | Qt::TextWordWrap, text);
}

}  // namespace stepscope::gui
