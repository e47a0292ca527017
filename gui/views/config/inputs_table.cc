#include "gui/views/config/inputs_table.h"

#include <QtCore/QFileInfo>
#include <QtWidgets/QDialogButtonBox>
#include <QtWidgets/QFileDialog>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QLabel>
#include <QtWidgets/QLineEdit>
#include <QtWidgets/QMenu>
#include <QtWidgets/QPushButton>
#include <QtWidgets/QVBoxLayout>
#include <algorithm>
#include <utility>

#include "gui/views/widgets/cell_delegate.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {
namespace {

// More inputs than this scroll.
constexpr int kVisibleInputs = 3;

}  // namespace

InputsTable::InputsTable(Workbench& workbench,
                         const std::function<void(const QString&)>& on_checked)
    : workbench_(workbench) {
  setObjectName("inputs");
  setAccessibleName("Inputs");
  setModel(&workbench.inputs());
  auto* delegate = new CellDelegate(this, on_checked);
  connect(delegate, &CellDelegate::closeEditor, this,
          [on_checked] { on_checked({}); });
  setItemDelegate(delegate);
  StyleAsTable(*this);
  setTextElideMode(Qt::ElideMiddle);
  header()->setSectionResizeMode(InputsModel::kName, QHeaderView::Stretch);
  setColumnWidth(InputsModel::kShape,
                 fontMetrics().horizontalAdvance("32,224,224,3") + 18);
  setColumnWidth(InputsModel::kValues,
                 fontMetrics().horizontalAdvance("random") + 40);
  hide();
  connect(model(), &InputsModel::modelReset, this, &InputsTable::FitRows);
  connect(&workbench, &Workbench::InputAtFault, this, [this](int row) {
    setCurrentIndex(model()->index(row, InputsModel::kShape));
  });
  connect(this, &QTreeView::clicked, this, &InputsTable::Edit);
  connect(this, &QTreeView::activated, this, &InputsTable::Edit);
}

void InputsTable::FitRows() {
  const int rows = std::min(model()->rowCount(), kVisibleInputs);
  setVisible(rows > 0);
  setFixedHeight(header()->sizeHint().height() + rows * sizeHintForRow(0) + 3);
}

void InputsTable::Edit(const QModelIndex& index) {
  if (index.flags().testFlag(Qt::ItemIsEditable)) {
    if (indexWidget(index) == nullptr) edit(index);
    return;
  }
  if (index.column() != InputsModel::kValues) return;
  const QPersistentModelIndex input = index;
  const auto set_file = [this, input](const QString& path) {
    if (input.isValid()) workbench_.inputs().SetFile(input.row(), path);
  };
  const auto feed_all = [this](const QString& path) {
    workbench_.FeedAll(path);
  };
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->addAction("Random values", this, [set_file] { set_file({}); });
  menu->addAction("A constant…", this,
                  [this, input] { AskForConstant(input); });
  menu->addAction("From a file…", this, [=, this] {
    AskForPath("Open input values", /*is_folder=*/false, set_file);
  });
  menu->addSeparator();
  menu->addAction("All inputs from a .npz…", this, [=, this] {
    AskForPath("Feed all inputs", /*is_folder=*/false, feed_all);
  });
  menu->addAction("All inputs from a folder…", this, [=, this] {
    AskForPath("Feed all inputs", /*is_folder=*/true, feed_all);
  });
  menu->popup(viewport()->mapToGlobal(visualRect(index).bottomLeft()));
}

void InputsTable::AskForConstant(const QPersistentModelIndex& input) {
  if (!input.isValid()) return;
  auto* dialog = new QDialog(this);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Constant input");
  auto* value = new QLineEdit;
  value->setAccessibleName("The value of every element");
  QLabel* error = PlainLabel();
  error->setObjectName("constant_error");
  error->setWordWrap(true);
  error->setStyleSheet("color: " + Theme().error.name());
  auto* buttons =
      new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
  auto* layout = new QVBoxLayout(dialog);
  for (QWidget* widget : QList<QWidget*>{
           PlainLabel("The value of every element:"), value, error, buttons})
    layout->addWidget(widget);
  connect(value, &QLineEdit::textChanged, dialog,
          [=, typed = workbench_.inputs().inputs()[input.row()]]() mutable {
            typed.shape.clear();
            typed.constant = value->text().trimmed();
            error->setText(FaultOf(typed));
            buttons->button(QDialogButtonBox::Ok)
                ->setEnabled(error->text().isEmpty());
          });
  connect(buttons, &QDialogButtonBox::accepted, dialog, &QDialog::accept);
  connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::reject);
  connect(dialog, &QDialog::accepted, this, [this, input, value] {
    if (input.isValid())
      workbench_.inputs().SetConstant(input.row(), value->text().trimmed());
  });
  value->setText("0");
  value->selectAll();
  dialog->open();
}

void InputsTable::AskForPath(const QString& title, bool is_folder,
                             std::function<void(const QString&)> on_chosen) {
  auto* dialog = new QFileDialog(
      this, title, QFileInfo(workbench_.model()->choice.path).path());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(is_folder ? QFileDialog::Directory
                                : QFileDialog::ExistingFile);
  if (!is_folder)
    dialog->setNameFilters(
        {"Tensors (*.npy *.npz *.tensor.pb)", "All files (*)"});
  connect(dialog, &QFileDialog::fileSelected, this, std::move(on_chosen));
  dialog->open();
}

}  // namespace stepscope::gui
