#include "runtime/options/field_text.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "google/protobuf/text_format.h"
#include "runtime/core/status_macros.h"
#include "runtime/options/text_proto.h"
#include "utf8_validity.h"

namespace stepscope {
namespace {

using google::protobuf::EnumDescriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

bool StartsWithQuote(std::string_view text) {
  return text.starts_with('"') || text.starts_with('\'');
}

std::string_view WithoutBrackets(std::string_view text, char open, char close) {
  text = absl::StripAsciiWhitespace(text);
  if (!text.starts_with(open) || !text.ends_with(close)) return text;
  return absl::StripAsciiWhitespace(text.substr(1, text.size() - 2));
}

// The ...Literal functions turn what a person typed into strict text-proto
// syntax, where "010" would be octal and "off" no enum.

template <typename T>
absl::StatusOr<std::string> IntegerLiteral(std::string_view text) {
  T value = 0;
  if (absl::SimpleAtoi(text, &value)) return absl::StrCat(value);
  return InvalidArgument("'", text, "' is not a whole number from ",
                         std::numeric_limits<T>::min(), " to ",
                         std::numeric_limits<T>::max());
}

absl::StatusOr<std::string> FloatLiteral(std::string_view text) {
  double value = 0;
  if (absl::SimpleAtod(text, &value) && std::isfinite(value))
    return absl::StrFormat("%.17g", value);
  return InvalidArgument("'", text, "' is not a number such as 0.5");
}

absl::StatusOr<std::string> BoolLiteral(std::string_view text) {
  bool value = false;
  if (absl::SimpleAtob(absl::StripAsciiWhitespace(text), &value))
    return value ? "true" : "false";
  return InvalidArgument("'", text, "' is neither true nor false");
}

absl::StatusOr<std::string> EnumLiteral(const EnumDescriptor& type,
                                        std::string_view text) {
  const std::string_view word = absl::StripAsciiWhitespace(text);
  std::vector<std::string_view> names;
  for (int i = 0; i < type.value_count(); ++i) {
    const std::string_view name = type.value(i)->name();
    if (absl::EqualsIgnoreCase(word, name) ||
        word == absl::StrCat(type.value(i)->number())) {
      return std::string(name);
    }
    names.push_back(name);
  }
  return InvalidArgument("'", text, "' is not one of ",
                         absl::StrJoin(names, ", "));
}

absl::StatusOr<std::string> ElementLiteral(const FieldDescriptor& field,
                                           std::string_view text) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return IntegerLiteral<int32_t>(text);
    case FieldDescriptor::CPPTYPE_INT64:
      return IntegerLiteral<int64_t>(text);
    case FieldDescriptor::CPPTYPE_UINT32:
      return IntegerLiteral<uint32_t>(text);
    case FieldDescriptor::CPPTYPE_UINT64:
      return IntegerLiteral<uint64_t>(text);
    case FieldDescriptor::CPPTYPE_FLOAT:
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return FloatLiteral(text);
    case FieldDescriptor::CPPTYPE_BOOL:
      return BoolLiteral(text);
    case FieldDescriptor::CPPTYPE_ENUM:
      return EnumLiteral(*field.enum_type(), text);
    case FieldDescriptor::CPPTYPE_STRING:
      if (StartsWithQuote(text)) return std::string(text);
      return absl::StrCat("\"", absl::CEscape(text), "\"");
    case FieldDescriptor::CPPTYPE_MESSAGE:
      break;
  }
  // The line break ends a comment.
  return absl::StrCat("{", WithoutBrackets(text, '{', '}'), "\n}");
}

absl::StatusOr<std::string> ListLiteral(const FieldDescriptor& field,
                                        std::string_view text) {
  const std::string_view items = WithoutBrackets(text, '[', ']');
  if (items.empty() || items.starts_with('{') || StartsWithQuote(items))
    return absl::StrCat("[", items, "\n]");
  if (field.message_type() != nullptr) return ElementLiteral(field, items);
  std::vector<std::string> literals;
  for (const std::string_view item : absl::StrSplit(items, ',')) {
    ASSIGN_OR_RETURN(literals.emplace_back(),
                     ElementLiteral(field, absl::StripAsciiWhitespace(item)));
  }
  return absl::StrCat("[", absl::StrJoin(literals, ", "), "]");
}

std::string ElementToText(const Message& message, const FieldDescriptor& field,
                          int index) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetSingleLineMode(true);
  printer.SetUseUtf8StringEscaping(true);
  printer.SetUseShortRepeatedPrimitives(true);
  std::string text;
  printer.PrintFieldValueToString(message, &field, index, &text);
  return field.message_type() ? absl::StrCat("{ ", text, "}") : text;
}

}  // namespace

absl::Status SetFieldFromText(Message& message, const FieldDescriptor& field,
                              std::string_view text) {
  if (!utf8_range::IsStructurallyValid(text))
    return InvalidArgument("the value is not UTF-8 text");
  ASSIGN_OR_RETURN(const std::string literal,
                   field.is_repeated() ? ListLiteral(field, text)
                                       : ElementLiteral(field, text));
  const std::unique_ptr<Message> parsed(message.New());
  if (const std::optional<SyntaxError> error =
          ParseTextProto(absl::StrCat(field.name(), ": ", literal), *parsed)) {
    return InvalidArgument(error->message);
  }
  std::vector<const FieldDescriptor*> present;
  message.GetReflection()->ListFields(*parsed, &present);
  if (std::ranges::count(present, &field) != std::ssize(present))
    return InvalidArgument("'", text, "' goes on after its value");
  message.GetReflection()->ClearField(&message, &field);
  message.MergeFrom(*parsed);
  return absl::OkStatus();
}

std::string FieldToText(const Message& message, const FieldDescriptor& field) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (field.is_repeated()) {
    std::vector<std::string> items(reflection.FieldSize(message, &field));
    for (int i = 0; i < std::ssize(items); ++i)
      items[i] = ElementToText(message, field, i);
    return absl::StrCat("[", absl::StrJoin(items, ", "), "]");
  }
  if (field.type() == FieldDescriptor::TYPE_STRING) {
    std::string text = reflection.GetString(message, &field);
    if (!StartsWithQuote(text) &&
        std::ranges::none_of(text, absl::ascii_iscntrl)) {
      return text;
    }
  }
  return ElementToText(message, field, -1);
}

}  // namespace stepscope
