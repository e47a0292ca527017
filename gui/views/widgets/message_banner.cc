#include "gui/views/widgets/message_banner.h"

#include <QtGui/QAbstractTextDocumentLayout>
#include <QtWidgets/QGridLayout>
#include <QtWidgets/QLabel>
#include <QtWidgets/QTextEdit>
#include <QtWidgets/QToolButton>
#include <algorithm>

#include "gui/views/widgets/theme.h"

namespace stepscope::gui {

MessageBanner::MessageBanner()
    : title_(HeadingLabel({})), text_(new QTextEdit) {
  setObjectName("banner");
  title_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
  text_->setAccessibleName("Message");
  text_->setReadOnly(true);
  text_->setFrameShape(QFrame::NoFrame);
  text_->document()->setDocumentMargin(0);
  connect(text_->document()->documentLayout(),
          &QAbstractTextDocumentLayout::documentSizeChanged, this,
          [this](QSizeF size) {
            text_->setFixedHeight(std::min(qRound(size.height()) + 4,
                                           8 * fontMetrics().lineSpacing()));
          });
  auto* close = new QToolButton;
  close->setText("Dismiss");
  close->setAutoRaise(true);
  connect(close, &QToolButton::clicked, this, &QWidget::hide);

  auto* layout = new QGridLayout(this);
  layout->setContentsMargins(14, 6, 8, 8);
  layout->setSpacing(2);
  layout->addWidget(title_, 0, 0);
  layout->addWidget(close, 0, 1);
  layout->addWidget(text_, 1, 0, 1, 2);
  layout->setColumnStretch(0, 1);
  FollowTheme(this, [this] { Restyle(); });
  hide();
}

void MessageBanner::ShowError(const QString& what, const QString& why) {
  is_error_ = true;
  Show(what, why);
}

void MessageBanner::ShowNotice(const QString& notice) {
  is_error_ = false;
  Show("Note", notice);
}

void MessageBanner::HideError() {
  if (is_error_) hide();
}

QString MessageBanner::message() const { return text_->toPlainText(); }

void MessageBanner::Restyle() {
  const QColor color = is_error_ ? Theme().error : Theme().accent;
  setStyleSheet(
      QString("#banner { background: %1; border-left: 4px solid %2; }"
              "QTextEdit { background: transparent; } QLabel { color: %2; }")
          .arg(Mix(color, Theme().base, 0.88).name(), color.name()));
}

void MessageBanner::Show(const QString& title, const QString& text) {
  Restyle();
  title_->setText(title);
  text_->setPlainText(text);
  show();
}

}  // namespace stepscope::gui
