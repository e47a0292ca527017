// The fields of the config form, made from the descriptors of ConfigProto,
// RunOptions, CallableOptions and Switches. The help text is the comments of
// the .proto files.

#ifndef STEPSCOPE_GUI_MODELS_OPTION_SCHEMA_H_
#define STEPSCOPE_GUI_MODELS_OPTION_SCHEMA_H_

#include <QtCore/QString>
#include <QtCore/QStringList>
#include <vector>

#include "gui/models/item_roles.h"

namespace google::protobuf {
class FieldDescriptor;
}  // namespace google::protobuf

namespace stepscope::gui {

struct OptionField {
  // The dotted path that SetOption takes. Empty for a section.
  QString path;
  QString label;
  FieldKind kind = FieldKind::kGroup;
  // Such as "int32" or "list of string".
  QString type;
  QString help;
  QStringList choices;
  // Null for a section.
  const google::protobuf::FieldDescriptor* descriptor = nullptr;
  // Whether the row is one of the essentials only if the daemon has a GPU.
  bool needs_gpu = false;

  // An index into OptionSchema(). The root's parent is -1.
  int parent = -1;
  int row = 0;
  std::vector<int> children;
};

// A tree whose root is element 0. The root's children are the sections, the
// first of which repeats the settings that matter most.
const std::vector<OptionField>& OptionSchema();

// Describes a field that is not part of the schema's tree.
OptionField DescribeField(const google::protobuf::FieldDescriptor& field);
// Describes one element of a repeated field.
OptionField DescribeElement(const google::protobuf::FieldDescriptor& field);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_OPTION_SCHEMA_H_
