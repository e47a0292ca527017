#include "gui/views/widgets/cell_delegate.h"

#include <QtCore/QEvent>
#include <QtCore/QTimer>
#include <QtGui/QPainter>
#include <QtGui/QRegularExpressionValidator>
#include <QtWidgets/QAbstractItemView>
#include <QtWidgets/QApplication>
#include <QtWidgets/QComboBox>
#include <QtWidgets/QLineEdit>
#include <QtWidgets/QTreeView>
#include <algorithm>

#include "gui/models/item_roles.h"
#include "gui/models/text.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {
namespace {

constexpr QMargins kFieldMargins(2, 1, 2, 1);
constexpr int kWrapping = Qt::TextWordWrap;

template <typename Enum>
Enum RoleAs(const QModelIndex& index, int role) {
  return static_cast<Enum>(index.data(role).toInt());
}

// Draws all but the text, and returns the room that is left for it.
QRect PaintField(QPainter& painter, const QRect& cell,
                 const QModelIndex& index) {
  QRect box = cell - kFieldMargins;
  const auto kind = RoleAs<FieldKind>(index, kFieldKindRole);
  if (kind == FieldKind::kBool) {
    QStyleOptionButton check;
    check.rect = QRect(box.left(), box.center().y() - 6, 14, 14);
    check.state = QStyle::State_Enabled;
    check.state |=
        RoleAs<Qt::CheckState>(index, Qt::CheckStateRole) == Qt::Checked
            ? QStyle::State_On
            : QStyle::State_Off;
    QApplication::style()->drawPrimitive(QStyle::PE_IndicatorCheckBox, &check,
                                         &painter);
    // Fusion's own outline vanishes in a dark theme.
    painter.setPen(Theme().muted);
    painter.drawRect(QRectF(check.rect).adjusted(0.5, 0.5, -0.5, -0.5));
    return box.adjusted(19, 0, 0, 0);
  }
  const bool invalid =
      RoleAs<FieldState>(index, kFieldStateRole) == FieldState::kInvalid;
  painter.setPen(invalid ? Theme().error : Theme().border);
  painter.setBrush(Theme().base);
  painter.drawRoundedRect(QRectF(box).adjusted(0.5, 0.5, -0.5, -0.5), 3, 3);
  box.adjust(5, 0, -4, 0);
  if (kind != FieldKind::kEnum && kind != FieldKind::kList) return box;
  painter.setPen(Theme().muted);
  painter.drawText(box, Qt::AlignRight | Qt::AlignVCenter,
                   kind == FieldKind::kEnum ? "▾" : "…");
  return box.adjusted(0, 0, -12, 0);
}

QRect PaintBar(QPainter& painter, const QRect& area, const QModelIndex& index) {
  const int label_width = painter.fontMetrics().horizontalAdvance("100.0% ");
  QRectF bar(area.left() + label_width, area.center().y() - 4,
             area.width() - label_width, 10);
  if (bar.width() <= 0) return area;
  bar.setWidth(std::max(1.0, bar.width() * index.data(kBarRole).toDouble()));
  painter.fillRect(bar, CategoryColor(index.data(kOpTypeRole).toInt()));
  return area;
}

QRect PaintSwatch(QPainter& painter, const QRect& area,
                  const QModelIndex& index) {
  painter.fillRect(area.left(), area.center().y() - 4, 10, 10,
                   CategoryColor(index.data(kOpTypeRole).toInt()));
  return area.adjusted(15, 0, 0, 0);
}

QColor TextColor(const QModelIndex& index) {
  if (index.data(kOutcomeRole).isValid()) {
    return OutcomeColor(RoleAs<OptionOutcome::Status>(index, kOutcomeRole));
  }
  if (!index.data(kFieldStateRole).isValid()) return Theme().text;
  switch (RoleAs<FieldState>(index, kFieldStateRole)) {
    case FieldState::kInvalid:
      return Theme().error;
    case FieldState::kChanged:
      return Theme().accent;
    default:
      return index.data(kFieldKindRole).isValid() ? Theme().muted
                                                  : Theme().text;
  }
}

}  // namespace

void CellDelegate::paint(QPainter* painter, const QStyleOptionViewItem& option,
                         const QModelIndex& index) const {
  painter->save();
  if (option.state.testFlag(QStyle::State_Selected)) {
    painter->fillRect(option.rect, Theme().selection);
  }
  painter->setRenderHint(QPainter::Antialiasing);
  const bool is_form = index.data(kFieldStateRole).isValid();
  const bool is_section = index.data(kHeadingRole).toBool() ||
                          (is_form && !index.parent().isValid() &&
                           index.model()->hasChildren(index));
  painter->setFont(is_section ? Bold(option.font) : option.font);

  const bool is_tight = is_form && index.parent().isValid();
  QRect text_area =
      option.rect.adjusted(is_tight ? 3 : 6, 0, is_tight ? 0 : -6, 0);
  if (index.data(kFieldKindRole).isValid()) {
    text_area = PaintField(*painter, option.rect, index);
  } else if (index.data(kBarRole).isValid()) {
    text_area = PaintBar(*painter, text_area, index);
  } else if (index.data(kOpTypeRole).isValid()) {
    text_area = PaintSwatch(*painter, text_area, index);
  }

  const QVariant alignment = index.data(Qt::TextAlignmentRole);
  QString text = index.data().toString();
  const bool wraps = index.data(kWrapsRole).toBool();
  if (const QVariant shorter = index.data(kShorterTextsRole);
      shorter.isValid()) {
    text = FirstThatFits(painter->fontMetrics(), shorter.toStringList(),
                         text_area.width());
  } else if (!wraps) {
    text = painter->fontMetrics().elidedText(text, option.textElideMode,
                                             text_area.width());
  }
  painter->setPen(TextColor(index));
  painter->drawText(
      text_area,
      (alignment.isValid() ? alignment.toInt() : int{Qt::AlignVCenter}) |
          (wraps ? kWrapping : Qt::TextSingleLine),
      text);
  painter->restore();
}

QSize CellDelegate::sizeHint(const QStyleOptionViewItem& option,
                             const QModelIndex& index) const {
  const QFontMetrics& metrics = option.fontMetrics;
  const QString text = index.data().toString();
  QSize size(metrics.horizontalAdvance(text), metrics.height());
  if (const auto* tree = qobject_cast<const QTreeView*>(option.widget);
      tree != nullptr && index.data(kWrapsRole).toBool() && !text.isEmpty()) {
    const QRect column(0, 0, tree->columnWidth(index.column()) - 12, 0);
    size = metrics.boundingRect(column, kWrapping, text).size();
  }
  return size + QSize(16, 8);
}

QWidget* CellDelegate::createEditor(QWidget* parent,
                                    const QStyleOptionViewItem& /*option*/,
                                    const QModelIndex& index) const {
  const auto kind = RoleAs<FieldKind>(index, kFieldKindRole);
  if (kind == FieldKind::kEnum) {
    auto* choices = new QComboBox(parent);
    // The empty choice unsets the field.
    choices->addItem({});
    choices->addItems(index.data(kChoicesRole).toStringList());
    // Qt declares this method const, though its editors report through signals.
    auto* self = const_cast<CellDelegate*>(this);
    connect(choices, &QComboBox::activated, self, [self, choices] {
      Q_EMIT self->commitData(choices);
      Q_EMIT self->closeEditor(choices);
    });
    QTimer::singleShot(0, choices, &QComboBox::showPopup);
    return choices;
  }
  auto* line = new QLineEdit(parent);
  if (kind == FieldKind::kInteger || kind == FieldKind::kReal) {
    // Only the keys are checked here; the model checks the number.
    const QRegularExpression keys(
        kind == FieldKind::kInteger ? R"(-?\d*)" : R"([-+.eE\d]*)");
    line->setValidator(new QRegularExpressionValidator(keys, line));
  }
  if (const auto check = index.data(kCheckRole).value<TextCheck>();
      check.error) {
    connect(line, &QLineEdit::textEdited, this,
            [this, line, check](const QString& text) {
              const QString error = check.error(text);
              line->setStyleSheet(error.isEmpty()
                                      ? QString()
                                      : "color: " + Theme().error.name());
              if (on_checked_) on_checked_(error);
            });
  }
  return line;
}

void CellDelegate::updateEditorGeometry(QWidget* editor,
                                        const QStyleOptionViewItem& option,
                                        const QModelIndex& /*index*/) const {
  editor->setGeometry(option.rect - kFieldMargins);
  if (auto* choices = qobject_cast<QComboBox*>(editor)) {
    choices->view()->setMinimumWidth(choices->view()->sizeHintForColumn(0) +
                                     24);
  }
}

bool CellDelegate::editorEvent(QEvent* event, QAbstractItemModel* model,
                               const QStyleOptionViewItem& option,
                               const QModelIndex& index) {
  return event->type() == QEvent::KeyPress &&
         QStyledItemDelegate::editorEvent(event, model, option, index);
}

}  // namespace stepscope::gui
