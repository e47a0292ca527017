// A read-only table that computes a cell's text only when the cell is drawn.

#ifndef STEPSCOPE_GUI_MODELS_TEXT_TABLE_H_
#define STEPSCOPE_GUI_MODELS_TEXT_TABLE_H_

#include <QtCore/QAbstractTableModel>
#include <functional>

namespace stepscope::gui {

class TextTable : public QAbstractTableModel {
 public:
  struct Column {
    enum class Kind { kText, kFigure };

    QString title;
    Kind kind = Kind::kText;
    // If set, it gives the forms of a text for kShorterTextsRole.
    std::function<QStringList(const QString&)> shorten;
  };
  using Cell = std::function<QString(int row, int column)>;

  void Show(QList<Column> columns, int rows, Cell cell);

  int rowCount(const QModelIndex& parent) const override;
  int columnCount(const QModelIndex& parent) const override;
  QVariant data(const QModelIndex& index, int role) const override;
  QVariant headerData(int section, Qt::Orientation orientation,
                      int role) const override;

 private:
  QList<Column> columns_;
  int rows_ = 0;
  Cell cell_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_TEXT_TABLE_H_
