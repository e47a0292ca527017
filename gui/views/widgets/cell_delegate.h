// Draws and edits the cells of all our tables and forms, as the roles in
// item_roles.h ask: input fields, outcomes, colour swatches and share bars.

#ifndef STEPSCOPE_GUI_VIEWS_WIDGETS_CELL_DELEGATE_H_
#define STEPSCOPE_GUI_VIEWS_WIDGETS_CELL_DELEGATE_H_

#include <QtWidgets/QStyledItemDelegate>
#include <functional>
#include <utility>

namespace stepscope::gui {

class CellDelegate : public QStyledItemDelegate {
 public:
  // At each keystroke, `on_checked` gets the error in the text being typed, or
  // an empty string.
  explicit CellDelegate(QObject* parent,
                        std::function<void(const QString&)> on_checked = {})
      : QStyledItemDelegate(parent), on_checked_(std::move(on_checked)) {}

  void paint(QPainter* painter, const QStyleOptionViewItem& option,
             const QModelIndex& index) const override;
  QSize sizeHint(const QStyleOptionViewItem& option,
                 const QModelIndex& index) const override;
  QWidget* createEditor(QWidget* parent, const QStyleOptionViewItem& option,
                        const QModelIndex& index) const override;
  void updateEditorGeometry(QWidget* editor, const QStyleOptionViewItem& option,
                            const QModelIndex& index) const override;

 protected:
  // A check box is toggled by its view, for a click anywhere in the cell.
  bool editorEvent(QEvent* event, QAbstractItemModel* model,
                   const QStyleOptionViewItem& option,
                   const QModelIndex& index) override;

 private:
  std::function<void(const QString&)> on_checked_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WIDGETS_CELL_DELEGATE_H_
