#include "gui/views/config/options_text.h"

#include <QtCore/QScopedValueRollback>
#include <QtGui/QFontDatabase>
#include <QtWidgets/QComboBox>
#include <QtWidgets/QLabel>
#include <QtWidgets/QPlainTextEdit>
#include <QtWidgets/QVBoxLayout>

#include "gui/models/text.h"
#include "gui/views/widgets/controls.h"
#include "gui/views/widgets/theme.h"

namespace stepscope::gui {

OptionsText::OptionsText(OptionsModel& model)
    : model_(model),
      parts_(Choice("text_part", "Message",
                    {"ConfigProto", "RunOptions", "CallableOptions"})),
      editor_(new QPlainTextEdit),
      error_(PlainLabel()) {
  editor_->setObjectName("settings_text");
  editor_->setAccessibleName("Settings as text");
  editor_->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  editor_->setPlaceholderText("Every field has its default.");
  editor_->setTabChangesFocus(true);
  error_->setObjectName("text_error");
  error_->setWordWrap(true);
  FollowTheme(this, [this] {
    error_->setStyleSheet("color: " + Theme().error.name());
  });
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(8, 0, 8, 6);
  layout->addWidget(parts_);
  layout->addWidget(editor_, 1);
  layout->addWidget(error_);

  connect(parts_, &QComboBox::currentIndexChanged, this, &OptionsText::Load);
  connect(&model, &OptionsModel::OptionsChanged, this, &OptionsText::Load);
  connect(editor_, &QPlainTextEdit::textChanged, this, &OptionsText::Apply);
  Load();
}

OptionsModel::Part OptionsText::part() const {
  return static_cast<OptionsModel::Part>(parts_->currentIndex());
}

void OptionsText::Load() {
  if (syncing_) return;
  const QScopedValueRollback syncing(syncing_, true);
  editor_->setPlainText(model_.Text(part()));
  error_->hide();
  model_.RefuseText({});
}

void OptionsText::Apply() {
  if (syncing_) return;
  const QScopedValueRollback syncing(syncing_, true);
  const absl::Status status = model_.SetText(part(), editor_->toPlainText());
  model_.RefuseText(ToQt(status.message()));
  error_->setText("Not applied: " + ToQt(status.message()));
  error_->setVisible(!status.ok());
}

}  // namespace stepscope::gui
