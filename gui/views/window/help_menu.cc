#include "gui/views/window/help_menu.h"

#include <QtCore/QRegularExpression>
#include <QtGui/QAbstractTextDocumentLayout>
#include <QtGui/QDesktopServices>
#include <QtGui/QShortcut>
#include <QtGui/QTextBlock>
#include <QtGui/QTextCursor>
#include <QtWidgets/QScrollBar>
#include <QtWidgets/QTextBrowser>

namespace stepscope::gui {
namespace {

// Shows no picture wider than the page.
void FitPictures(QTextDocument& document) {
  QTextCursor cursor(&document);
  while (!(cursor =
               document.find(QChar(QChar::ObjectReplacementCharacter), cursor))
              .isNull()) {
    QTextImageFormat picture = cursor.charFormat().toImageFormat();
    if (!picture.isValid()) continue;
    picture.setMaximumWidth(QTextLength(QTextLength::PercentageLength, 100));
    cursor.setCharFormat(picture);
  }
}

// Qt gives the headings of Markdown no anchors.
void ScrollToHeading(QTextBrowser& browser, const QString& anchor) {
  const QTextDocument& document = *browser.document();
  for (QTextBlock block = document.begin(); block.isValid();
       block = block.next()) {
    if (block.blockFormat().headingLevel() > 0 &&
        block.text()
                .toLower()
                .remove(QRegularExpression(R"([^\w\- ])"))
                .replace(' ', '-') == anchor) {
      // Asking for the size finishes the layout, and sets the scroll bar's
      // range.
      document.documentLayout()->documentSize();
      browser.verticalScrollBar()->setValue(
          qRound(document.documentLayout()->blockBoundingRect(block).top()));
      return;
    }
  }
}

}  // namespace

HelpMenu::HelpMenu(const QDir& manual, QWidget* window)
    : QMenu("&Help", window), manual_(manual) {
  const auto show = [this](const QString& anchor) {
    QUrl page = QUrl::fromLocalFile(manual_.absoluteFilePath("inspector.md"));
    page.setFragment(anchor);
    Show(page);
  };
  addAction("&Manual", QKeySequence::HelpContents, this, [show] { show({}); });
  addAction("&Keys and gestures", this, [show] { show("keys-and-gestures"); });
}

void HelpMenu::Show(const QUrl& page) {
  if (browser_ == nullptr) {
    browser_ = new QTextBrowser(parentWidget());
    browser_->setObjectName("manual");
    browser_->setAccessibleName("Manual");
    browser_->setWindowFlag(Qt::Window);
    browser_->setWindowTitle("Stepscope's manual (Alt+Left goes back)");
    browser_->resize(parentWidget()->size() * 0.8);
    browser_->setOpenLinks(false);
    browser_->document()->setDocumentMargin(20);
    new QShortcut(Qt::Key_Escape, browser_, browser_, &QWidget::close);
    connect(browser_, &QTextBrowser::anchorClicked, this,
            [this](const QUrl& link) {
              const QUrl target = browser_->source().resolved(link);
              if (!target.isLocalFile()) {
                QDesktopServices::openUrl(target);
              } else if (QFile::exists(target.toLocalFile())) {
                Show(target);
              }
            });
  }
  browser_->show();
  browser_->raise();
  browser_->setSource(page, QTextDocument::MarkdownResource);
  FitPictures(*browser_->document());
  ScrollToHeading(*browser_, page.fragment());
}

}  // namespace stepscope::gui
