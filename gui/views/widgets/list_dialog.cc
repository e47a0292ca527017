#include "gui/views/widgets/list_dialog.h"

#include <QtWidgets/QDialogButtonBox>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLabel>
#include <QtWidgets/QPushButton>
#include <QtWidgets/QTableWidget>
#include <QtWidgets/QVBoxLayout>
#include <algorithm>

#include "gui/models/option_list.h"
#include "gui/models/text.h"
#include "gui/views/widgets/cell_delegate.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {

ListDialog::ListDialog(OptionsModel& model, const QModelIndex& list,
                       QWidget* parent)
    : QDialog(parent),
      model_(model),
      list_(list),
      columns_(ListColumns(model.FieldAt(list))),
      table_(new QTableWidget(0, static_cast<int>(columns_.size()))),
      error_(PlainLabel()) {
  const OptionField& field = model.FieldAt(list);
  setWindowTitle(field.path);
  QLabel* help = MutedLabel(field.help);
  help->setWordWrap(true);
  error_->setWordWrap(true);
  error_->setStyleSheet("color: " + Theme().error.name());

  table_->setItemDelegate(new CellDelegate(table_));
  table_->setShowGrid(false);
  table_->setEditTriggers(QAbstractItemView::AllEditTriggers);
  table_->horizontalHeader()->setSectionResizeMode(QHeaderView::Stretch);
  table_->horizontalHeader()->setHighlightSections(false);
  table_->verticalHeader()->hide();
  for (int i = 0; i < columns_.size(); ++i) {
    auto* header =
        new QTableWidgetItem(columns_[i].label + '\n' + columns_[i].type);
    header->setToolTip(PlainToolTip(columns_[i].help));
    table_->setHorizontalHeaderItem(i, header);
  }
  for (const QStringList& row : ReadList(model.options(), field)) AddRow(row);
  if (table_->rowCount() == 0) AddRow({});

  auto* buttons =
      new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
  QPushButton* add =
      buttons->addButton("&Add row", QDialogButtonBox::ResetRole);
  add->setObjectName("add_row");
  connect(add, &QPushButton::clicked, this, [this] {
    AddRow({});
    table_->setFocus();
    table_->setCurrentCell(table_->rowCount() - 1, 0);
  });
  connect(buttons->addButton("&Remove row", QDialogButtonBox::ResetRole),
          &QPushButton::clicked, this,
          [this] { table_->removeRow(table_->currentRow()); });

  auto* layout = new QVBoxLayout(this);
  layout->addWidget(help);
  layout->addWidget(table_, 1);
  layout->addWidget(error_);
  layout->addWidget(buttons);
  resize(std::max(480, 160 * table_->columnCount()), 340);
}

void ListDialog::accept() {
  // Leaving the cell commits its editor.
  table_->setCurrentItem(nullptr);
  QList<QStringList> rows;
  for (int row = 0; row < table_->rowCount(); ++row) {
    QStringList cells;
    for (int column = 0; column < table_->columnCount(); ++column) {
      cells.append(table_->item(row, column)->text());
    }
    if (!cells.join("").isEmpty()) rows.append(cells);
  }
  const absl::Status status = model_.SetRows(list_, rows);
  error_->setText(ToQt(status.message()));
  if (status.ok()) QDialog::accept();
}

void ListDialog::AddRow(const QStringList& cells) {
  const int row = table_->rowCount();
  table_->insertRow(row);
  for (int i = 0; i < columns_.size(); ++i) {
    FieldKind kind = columns_[i].kind;
    QStringList choices = columns_[i].choices;
    if (kind == FieldKind::kBool) {
      kind = FieldKind::kEnum;
      choices = {"true", "false"};
    } else if (kind == FieldKind::kGroup || kind == FieldKind::kList) {
      kind = FieldKind::kText;
    }
    auto* item = new QTableWidgetItem(cells.value(i));
    item->setData(kFieldKindRole, static_cast<int>(kind));
    item->setData(kChoicesRole, choices);
    table_->setItem(row, i, item);
  }
}

}  // namespace stepscope::gui
