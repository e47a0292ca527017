// What our item models tell the delegates, beyond Qt's own roles.

#ifndef STEPSCOPE_GUI_MODELS_ITEM_ROLES_H_
#define STEPSCOPE_GUI_MODELS_ITEM_ROLES_H_

#include <QtCore/qnamespace.h>

#include <QtCore/QString>
#include <functional>

namespace stepscope::gui {

// What a cell of a form holds.
enum class FieldState { kDefault, kChanged, kInvalid };

enum ItemRole {
  // A FieldState, on the cells that are drawn as input fields.
  kFieldStateRole = Qt::UserRole,
  // A FieldKind, which picks the editor.
  kFieldKindRole,
  // The QStringList of an enum's values.
  kChoicesRole,
  // A OptionOutcome::Status.
  kOutcomeRole,
  // From 0 to 1: the length of the bar behind a cell.
  kBarRole,
  // An index into RunAnalysis::op_types, which picks a colour.
  kOpTypeRole,
  // A TextCheck, on the cells that are checked while the user types.
  kCheckRole,
  // A QStringList of ever shorter texts. The cell shows the first that fits.
  kShorterTextsRole,
  // True on the cells whose text takes as many lines as it needs.
  kWrapsRole,
  // True on the cells that head a group of rows.
  kHeadingRole,
};

enum class FieldKind {
  kGroup,
  kBool,
  kEnum,
  kInteger,
  kBytes,
  kReal,
  kText,
  kList
};

// Gives the reason why a cell would refuse the text, or nothing.
struct TextCheck {
  std::function<QString(const QString& text)> error;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_ITEM_ROLES_H_
