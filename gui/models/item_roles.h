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
  // True on the cells that hold a node's name. The end of a name is its most
  // specific part, so shortening keeps the end.
  kNodeNameRole,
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
