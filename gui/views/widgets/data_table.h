// A table of figures that says why when it is empty.

#ifndef STEPSCOPE_GUI_VIEWS_WIDGETS_DATA_TABLE_H_
#define STEPSCOPE_GUI_VIEWS_WIDGETS_DATA_TABLE_H_

#include <QtCore/QString>
#include <QtGui/QPainter>
#include <QtWidgets/QTreeView>

#include "gui/views/widgets/cell_delegate.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {

class DataTable : public QTreeView {
 public:
  DataTable(const char* name, const QString& title, QAbstractItemModel* rows) {
    setObjectName(name);
    setAccessibleName(title);
    setModel(rows);
    setItemDelegate(new CellDelegate(this));
    StyleAsTable(*this);
    setTextElideMode(Qt::ElideMiddle);
  }

  void SetEmptyText(const QString& text) {
    empty_text_ = text;
    viewport()->update();
  }

  // Makes the column as wide as a sample of its text.
  void Fit(int column, const QString& sample) {
    setColumnWidth(column, fontMetrics().horizontalAdvance(sample) + 14);
  }

 protected:
  void paintEvent(QPaintEvent* event) override {
    QTreeView::paintEvent(event);
    if (model()->rowCount() > 0) return;
    QPainter painter(viewport());
    PaintEmptyState(painter, viewport()->rect(), empty_text_);
  }

 private:
  QString empty_text_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WIDGETS_DATA_TABLE_H_
