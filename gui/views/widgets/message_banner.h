// A strip above the views for an error or a notice. It blocks nothing, and its
// text can be copied.

#ifndef STEPSCOPE_GUI_VIEWS_WIDGETS_MESSAGE_BANNER_H_
#define STEPSCOPE_GUI_VIEWS_WIDGETS_MESSAGE_BANNER_H_

#include <QtWidgets/QFrame>

class QLabel;
class QTextEdit;

namespace stepscope::gui {

class MessageBanner : public QFrame {
 public:
  MessageBanner();

  // All text is plain.
  void ShowError(const QString& what, const QString& why);
  void ShowNotice(const QString& notice);
  // Hides the banner if it shows an error. A notice stays until the user closes
  // it.
  void HideError();

  QString message() const;

 private:
  void Restyle();
  void Show(const QString& title, const QString& text);

  QLabel* title_;
  QTextEdit* text_;
  bool is_error_ = false;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_VIEWS_WIDGETS_MESSAGE_BANNER_H_
