#include "gui/views/config/model_panel.h"

#include <QtCore/QFileInfo>
#include <QtWidgets/QComboBox>
#include <QtWidgets/QFileDialog>
#include <QtWidgets/QHeaderView>
#include <QtWidgets/QInputDialog>
#include <QtWidgets/QLabel>
#include <QtWidgets/QLineEdit>
#include <QtWidgets/QMenu>
#include <QtWidgets/QTreeView>
#include <QtWidgets/QVBoxLayout>
#include <algorithm>

#include "gui/models/text.h"
#include "gui/views/widgets/cell_delegate.h"
#include "gui/views/widgets/theme.h"
#include "runtime/profile/report/units.h"

namespace stepscope::gui {
namespace {

// More inputs than this scroll.
constexpr int kVisibleInputs = 3;

}  // namespace

ModelPanel::ModelPanel(Workbench& workbench)
    : workbench_(workbench),
      summary_(MutedLabel("No model is open.")),
      signature_row_(new QWidget),
      signatures_(new QComboBox),
      inputs_(new QTreeView),
      fetches_(new QLineEdit) {
  summary_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  summary_->setContentsMargins(8, 0, 8, 0);
  signatures_->setObjectName("signature");
  signatures_->setAccessibleName("Signature");
  signatures_->setPlaceholderText("Choose one");
  signatures_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  auto* signature_layout = new QHBoxLayout(signature_row_);
  signature_layout->setContentsMargins(8, 0, 8, 0);
  signature_layout->addWidget(MutedLabel("Signature"));
  signature_layout->addWidget(signatures_, 1);
  signature_row_->hide();
  inputs_->setObjectName("inputs");
  inputs_->setAccessibleName("Inputs");
  inputs_->setModel(&workbench.inputs());
  inputs_->setItemDelegate(new CellDelegate(inputs_));
  StyleAsTable(*inputs_);
  inputs_->setTextElideMode(Qt::ElideMiddle);
  inputs_->header()->setSectionResizeMode(InputsModel::kName,
                                          QHeaderView::Stretch);
  inputs_->setColumnWidth(InputsModel::kShape,
                          fontMetrics().horizontalAdvance("32,224,224,3") + 18);
  inputs_->setColumnWidth(InputsModel::kValues,
                          fontMetrics().horizontalAdvance("random") + 40);
  inputs_->hide();
  fetches_->setObjectName("fetches");
  fetches_->setAccessibleName("Fetches");
  fetches_->setClearButtonEnabled(true);
  fetches_->setEnabled(false);

  auto* fetch_row = new QHBoxLayout;
  fetch_row->setContentsMargins(8, 0, 8, 0);
  fetch_row->addWidget(MutedLabel("Fetches"));
  fetch_row->addWidget(fetches_, 1);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(0, 0, 0, 6);
  layout->setSpacing(5);
  layout->addWidget(summary_);
  layout->addWidget(signature_row_);
  layout->addWidget(inputs_);
  layout->addLayout(fetch_row);
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);

  connect(&workbench, &Workbench::ModelOpened, this, &ModelPanel::ShowModel);
  connect(&workbench, &Workbench::BusyChanged, this,
          &ModelPanel::ShowSignature);
  connect(signatures_, &QComboBox::textActivated, this,
          [this](const QString& name) {
            const OpenedModel& model = *workbench_.model();
            if (name != model.signature) workbench_.OpenModel(model.path, name);
          });
  connect(fetches_, &QLineEdit::textChanged, this,
          [this](const QString& text) { workbench_.launch().fetches = text; });
  connect(&workbench, &Workbench::InputAtFault, this, [this](int row) {
    inputs_->setCurrentIndex(
        workbench_.inputs().index(row, InputsModel::kShape));
  });
  connect(inputs_, &QTreeView::clicked, this, &ModelPanel::Edit);
  connect(inputs_, &QTreeView::activated, this, &ModelPanel::Edit);
}

void ModelPanel::ShowModel() {
  const OpenedModel& model = *workbench_.model();
  const QString size = QString("  ·  %1 nodes  ·  %2 of weights")
                           .arg(model.nodes)
                           .arg(ToQt(FormatBytes(model.weight_bytes)));
  const int room =
      summary_->contentsRect().width() - fontMetrics().horizontalAdvance(size);
  summary_->setText(fontMetrics().elidedText(model.name, Qt::ElideMiddle,
                                             std::max(room, 100)) +
                    size);
  summary_->setToolTip(PlainToolTip(model.path));
  signatures_->clear();
  signatures_->addItems(model.signatures);
  signature_row_->setVisible(!model.signatures.isEmpty());
  const int rows = std::min(workbench_.inputs().rowCount({}), kVisibleInputs);
  inputs_->setVisible(rows > 0);
  inputs_->setFixedHeight(inputs_->header()->sizeHint().height() +
                          rows * inputs_->sizeHintForRow(0) + 3);
  fetches_->setEnabled(true);
  fetches_->clear();
  fetches_->setPlaceholderText(model.outputs.join(", "));
  fetches_->setToolTip(
      PlainToolTip("Tensor names or keys, with commas between them. If this is "
                   "empty, the model's "
                   "outputs are fetched:\n" +
                   model.outputs.mid(0, 20).join('\n')));
}

// If the chosen signature could not be opened, this puts the signature that is
// still open back in the box.
void ModelPanel::ShowSignature() {
  signatures_->setEnabled(workbench_.CanRun());
  if (!workbench_.CanRun()) return;
  const OpenedModel& model = *workbench_.model();
  signatures_->setCurrentIndex(
      static_cast<int>(model.signatures.indexOf(model.signature)));
}

void ModelPanel::Edit(const QModelIndex& index) {
  if (index.flags().testFlag(Qt::ItemIsEditable)) {
    if (inputs_->indexWidget(index) == nullptr) inputs_->edit(index);
    return;
  }
  if (index.column() != InputsModel::kValues) return;
  const QPersistentModelIndex input = index;
  auto* menu = new QMenu(this);
  menu->setAttribute(Qt::WA_DeleteOnClose);
  menu->addAction("Random values", this, [this, input] {
    if (input.isValid()) workbench_.inputs().SetFile(input.row(), {});
  });
  menu->addAction("A constant…", this, [this, input] {
    auto* dialog = new QInputDialog(this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    dialog->setWindowTitle("Constant input");
    dialog->setLabelText("The value of every element:");
    dialog->setTextValue("0");
    connect(dialog, &QInputDialog::textValueSelected, this,
            [this, input](const QString& value) {
              if (input.isValid())
                workbench_.inputs().SetConstant(input.row(), value.trimmed());
            });
    dialog->open();
  });
  menu->addAction("From a file…", this, [this, input] {
    const QString path = QFileDialog::getOpenFileName(
        this, "Open input values", QFileInfo(workbench_.model()->path).path(),
        "Tensors (*.npy *.npz *.tensor.pb);;All files (*)");
    if (input.isValid() && !path.isEmpty()) {
      workbench_.inputs().SetFile(input.row(), path);
    }
  });
  menu->popup(inputs_->viewport()->mapToGlobal(
      inputs_->visualRect(index).bottomLeft()));
}

}  // namespace stepscope::gui
