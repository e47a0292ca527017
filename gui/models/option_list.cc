#include "gui/models/option_list.h"

#include <memory>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "google/protobuf/message.h"
#include "google/protobuf/text_format.h"
#include "gui/models/text.h"
#include "runtime/core/status_macros.h"
#include "runtime/options/option_paths.h"

namespace stepscope::gui {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::TextFormat;

// In text-proto syntax. `index` is -1 for a field that is not repeated.
QString PrintValue(const Message& message, const FieldDescriptor& field,
                   int index) {
  TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseUtf8StringEscaping(true);
  std::string text;
  printer.PrintFieldValueToString(message, &field, index, &text);
  return ToQt(field.message_type() ? "{ " + text + "}" : text);
}

QString ScalarCell(const Message& message, const FieldDescriptor& field,
                   int index) {
  if (field.cpp_type() != FieldDescriptor::CPPTYPE_STRING) {
    return PrintValue(message, field, index);
  }
  const auto& reflection = *message.GetReflection();
  return ToQt(index < 0 ? reflection.GetString(message, &field)
                        : reflection.GetRepeatedString(message, &field, index));
}

QStringList MessageRow(const Message& message) {
  const auto& reflection = *message.GetReflection();
  QStringList row;
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor& field = *message.GetDescriptor()->field(i);
    QStringList values;
    if (field.is_repeated()) {
      for (int j = 0; j < reflection.FieldSize(message, &field); ++j) {
        values.append(PrintValue(message, field, j));
      }
    } else if (reflection.HasField(message, &field)) {
      values.append(ScalarCell(message, field, -1));
    }
    row.append(values.join(", "));
  }
  return row;
}

// `text` is the whole list, as ListSetOptions spells it.
QList<QStringList> ParseRows(const FieldDescriptor& field,
                             const std::string& text) {
  const std::unique_ptr<Message> holder(
      google::protobuf::MessageFactory::generated_factory()
          ->GetPrototype(field.containing_type())
          ->New());
  QList<QStringList> rows;
  if (!TextFormat::ParseFromString(absl::StrCat(field.name(), ": ", text),
                                   holder.get())) {
    return rows;
  }
  const auto& reflection = *holder->GetReflection();
  for (int i = 0; i < reflection.FieldSize(*holder, &field); ++i) {
    rows.append(
        field.message_type()
            ? MessageRow(reflection.GetRepeatedMessage(*holder, &field, i))
            : QStringList{ScalarCell(*holder, field, i)});
  }
  return rows;
}

QString CellToTextProto(const OptionField& column, const QString& cell) {
  if (column.kind == FieldKind::kList) return '[' + cell + ']';
  if (column.kind != FieldKind::kText) return cell;
  return '"' + ToQt(absl::Utf8SafeCEscape(cell.toStdString())) + '"';
}

QString RowsToTextProto(const OptionField& list,
                        const QList<QStringList>& rows) {
  const std::vector<OptionField> columns = ListColumns(list);
  QStringList elements;
  for (const QStringList& row : rows) {
    if (list.descriptor->message_type() == nullptr) {
      elements.append(CellToTextProto(columns[0], row[0]));
      continue;
    }
    QString fields;
    for (int i = 0; i < columns.size(); ++i) {
      if (row[i].isEmpty()) continue;
      fields +=
          columns[i].label + ": " + CellToTextProto(columns[i], row[i]) + ' ';
    }
    elements.append("{ " + fields + '}');
  }
  return '[' + elements.join(", ") + ']';
}

}  // namespace

std::vector<OptionField> ListColumns(const OptionField& list) {
  const auto* element = list.descriptor->message_type();
  if (element == nullptr) return {DescribeElement(*list.descriptor)};
  std::vector<OptionField> columns;
  columns.reserve(element->field_count());
  for (int i = 0; i < element->field_count(); ++i) {
    columns.push_back(DescribeField(*element->field(i)));
  }
  return columns;
}

QList<QStringList> ReadList(const proto::Options& options,
                            const OptionField& list) {
  const std::string path = list.path.toStdString();
  QList<QStringList> entries;
  for (const SetField& set : ListSetOptions(options)) {
    if (set.path == path) return ParseRows(*list.descriptor, set.value);
    if (set.path.starts_with(path + '.')) {
      entries.append(
          QStringList{ToQt(set.path.substr(path.size() + 1)), ToQt(set.value)});
    }
  }
  return entries;
}

absl::Status WriteList(const OptionField& list, const QList<QStringList>& rows,
                       proto::Options& options) {
  const std::string path = list.path.toStdString();
  proto::Options edited = options;
  RETURN_IF_ERROR(ClearOption(edited, path));
  if (list.descriptor->is_map()) {
    QStringList keys;
    for (const QStringList& row : rows) {
      const std::string key = row[0].toStdString();
      if (key.empty()) return InvalidArgument(path, ": each row needs a key");
      if (keys.contains(row[0])) {
        return InvalidArgument(path, ": the key '", key, "' is in two rows");
      }
      keys.append(row[0]);
      RETURN_IF_ERROR(
          SetOption(edited, path + '.' + key, row[1].toStdString()));
    }
  } else if (!rows.isEmpty()) {
    RETURN_IF_ERROR(
        SetOption(edited, path, RowsToTextProto(list, rows).toStdString()));
  }
  options = std::move(edited);
  return absl::OkStatus();
}

}  // namespace stepscope::gui
