#include "gui/views/config/model_panel.h"

#include <QtCore/QFileInfo>
#include <QtWidgets/QComboBox>
#include <QtWidgets/QFileDialog>
#include <QtWidgets/QFormLayout>
#include <QtWidgets/QLabel>
#include <QtWidgets/QLineEdit>
#include <QtWidgets/QPushButton>
#include <algorithm>

#include "gui/models/text.h"
#include "gui/views/config/inputs_table.h"
#include "gui/views/widgets/controls.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {

ModelPanel::ModelPanel(Workbench& workbench)
    : workbench_(workbench),
      summary_(MutedLabel("No model is open.")),
      parts_(new QFormLayout),
      tags_(PartChoice("tags", "Tags", &ModelChoice::tags)),
      signatures_(
          PartChoice("signature", "Signature", &ModelChoice::signature)),
      checkpoint_(new QPushButton),
      fetches_(new QLineEdit) {
  summary_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  summary_->setContentsMargins(8, 0, 8, 0);
  checkpoint_->setObjectName("checkpoint");
  checkpoint_->setAccessibleName("Checkpoint");
  checkpoint_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  parts_->setContentsMargins(8, 0, 8, 0);
  parts_->setVerticalSpacing(3);
  for (QWidget* field : QList<QWidget*>{tags_, signatures_, checkpoint_}) {
    parts_->addRow(MutedLabel(field->accessibleName()), field);
    parts_->setRowVisible(field, false);
  }
  QLabel* error = PlainLabel();
  error->setObjectName("input_error");
  error->setWordWrap(true);
  error->setContentsMargins(8, 0, 8, 0);
  error->hide();
  auto* inputs = new InputsTable(workbench, [error](const QString& text) {
    error->setStyleSheet("color: " + Theme().error.name());
    error->setText(text);
    error->setVisible(!text.isEmpty());
  });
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
  layout->setSpacing(4);
  layout->addWidget(summary_);
  layout->addLayout(parts_);
  layout->addWidget(inputs);
  layout->addWidget(error);
  layout->addLayout(fetch_row);
  setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);

  connect(&workbench, &Workbench::ModelOpened, this, &ModelPanel::ShowModel);
  connect(&workbench, &Workbench::BusyChanged, this, &ModelPanel::ShowChoices);
  connect(&workbench, &Workbench::LaunchChanged, this,
          [this] { fetches_->setText(workbench_.launch().fetches); });
  connect(checkpoint_, &QPushButton::clicked, this,
          &ModelPanel::AskForCheckpoint);
  connect(fetches_, &QLineEdit::textChanged, this,
          [this](const QString& text) { workbench_.launch().fetches = text; });
}

QComboBox* ModelPanel::PartChoice(const char* name, const QString& title,
                                  QString ModelChoice::* field) {
  QComboBox* box = Choice(name, title, {});
  box->setPlaceholderText("Choose one");
  box->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  connect(box, &QComboBox::textActivated, this,
          [this, field](const QString& text) {
            ModelChoice choice = workbench_.model()->choice;
            if (choice.*field == text) return;
            // The graph of other tags has signatures of its own.
            choice.signature.clear();
            choice.*field = text;
            workbench_.OpenModel(choice);
          });
  return box;
}

void ModelPanel::ShowModel() {
  const OpenedModel& model = *workbench_.model();
  const QString size = "  ·  " + Counted(model.nodes, "node") + "  ·  " +
                       BytesText(model.weight_bytes) + " of weights";
  const int room =
      summary_->contentsRect().width() - fontMetrics().horizontalAdvance(size);
  summary_->setText(fontMetrics().elidedText(model.name, Qt::ElideMiddle,
                                             std::max(room, 100)) +
                    size);
  summary_->setToolTip(PlainToolTip(model.choice.path));
  tags_->clear();
  tags_->addItems(model.tag_sets);
  parts_->setRowVisible(tags_, model.tag_sets.size() > 1);
  signatures_->clear();
  signatures_->addItems(model.signatures);
  parts_->setRowVisible(signatures_, !model.signatures.isEmpty());
  checkpoint_->setText(
      model.checkpoint.isEmpty()
          ? "None was found. Choose…"
          : model.checkpoint.section('/', -2).replace('&', "&&"));
  checkpoint_->setToolTip(PlainToolTip(model.checkpoint));
  parts_->setRowVisible(checkpoint_, model.has_saver);
  fetches_->setEnabled(true);
  fetches_->setPlaceholderText(model.outputs.join(", "));
  fetches_->setToolTip(PlainToolTip(
      "Tensor names or keys, with commas between them. ^NODE runs a node for "
      "its effects. If this is empty, the model's outputs are fetched:\n" +
      Abridged(model.outputs).join('\n')));
}

// If a choice could not be opened, this puts what is still open back in its
// box.
void ModelPanel::ShowChoices() {
  for (QWidget* field : QList<QWidget*>{tags_, signatures_, checkpoint_})
    field->setEnabled(workbench_.CanRun());
  if (!workbench_.CanRun()) return;
  const ModelChoice& choice = workbench_.model()->choice;
  tags_->setCurrentIndex(tags_->findText(choice.tags));
  signatures_->setCurrentIndex(signatures_->findText(choice.signature));
}

void ModelPanel::AskForCheckpoint() {
  auto* dialog =
      new QFileDialog(this, "Choose any file of a checkpoint",
                      QFileInfo(workbench_.model()->choice.path).path());
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setFileMode(QFileDialog::ExistingFile);
  connect(dialog, &QFileDialog::fileSelected, this,
          [this](const QString& path) {
            ModelChoice choice = workbench_.model()->choice;
            choice.checkpoint = path;
            workbench_.OpenModel(choice);
          });
  dialog->open();
}

}  // namespace stepscope::gui
