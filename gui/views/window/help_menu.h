// The Help menu, which shows the manual in a window of its own.

#ifndef STEPSCOPE_GUI_VIEWS_WINDOW_HELP_MENU_H_
#define STEPSCOPE_GUI_VIEWS_WINDOW_HELP_MENU_H_

#include <QtCore/QDir>
#include <QtWidgets/QMenu>

class QTextBrowser;

namespace stepscope::gui {

class HelpMenu : public QMenu {
 public:
  // `manual` is the folder of the manual's Markdown pages.
  HelpMenu(const QDir& manual, QWidget* window);

 private:
  void Show(const QUrl& page);

  const QDir manual_;
  QTextBrowser* browser_ = nullptr;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WINDOW_HELP_MENU_H_
