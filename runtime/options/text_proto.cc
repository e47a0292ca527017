#include "runtime/options/text_proto.h"

#include <set>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/text_format.h"
#include "runtime/core/nearest_name.h"

namespace stepscope {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// Text has no limit by default, and attribute values can nest without end.
constexpr int kMaxNesting = 100;

// What lies between the first `open` and the next `close`; empty without them.
std::string_view Between(std::string_view text, std::string_view open,
                         std::string_view close) {
  const size_t start = text.find(open);
  if (start == std::string_view::npos) return {};
  text.remove_prefix(start + open.size());
  const size_t end = text.find(close);
  return end == std::string_view::npos ? "" : text.substr(0, end);
}

// JSON may spell allow_growth as allowGrowth.
std::string SnakeCase(std::string_view name) {
  std::string snake;
  char previous = '\0';
  for (const char letter : name) {
    if (absl::ascii_isupper(letter) && absl::ascii_islower(previous))
      snake += '_';
    snake += absl::ascii_tolower(letter);
    previous = letter;
  }
  return snake;
}

// Protobuf reports a typo only as prose. If that cannot be taken apart, it is
// passed on as it is.
std::string Explain(std::string_view prose, const Message& root,
                    std::string_view type_name, std::string_view field_name) {
  const Descriptor* type =
      root.GetDescriptor()->file()->pool()->FindMessageTypeByName(type_name);
  if (type != nullptr && !field_name.empty())
    return NoSuchField(*type, field_name);
  if (prose.ends_with("got: ") || prose.ends_with("found \"\"."))
    return "the text ends too soon; a value or a closing brace is missing";
  std::string message(absl::StripSuffix(prose, "."));
  const std::string_view word = Between(prose, "enumeration value of \"", "\"");
  if (word != absl::AsciiStrToUpper(word))
    message += "; in a text proto, such values are written in capitals";
  if (!message.empty()) message[0] = absl::ascii_tolower(message[0]);
  return message;
}

class FirstError : public google::protobuf::io::ErrorCollector {
 public:
  void RecordError(int line, int /*column*/, absl::string_view prose) override {
    if (error.message.empty()) error = {line + 1, std::string(prose)};
  }

  SyntaxError error;
};

}  // namespace

std::optional<SyntaxError> ParseTextProto(std::string_view text,
                                          Message& message) {
  FirstError first;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&first);
  parser.SetRecursionLimit(kMaxNesting);
  if (parser.ParseFromString(text, &message)) return std::nullopt;
  const std::string_view prose = first.error.message;
  return SyntaxError{first.error.line,
                     Explain(prose, message, Between(prose, "type \"", "\""),
                             Between(prose, "has no field named \"", "\""))};
}

std::optional<SyntaxError> ParseJsonProto(std::string_view text,
                                          Message& message) {
  google::protobuf::json::ParseOptions options;
  options.case_insensitive_enum_parsing = true;
  message.Clear();
  const absl::Status status =
      google::protobuf::json::JsonStringToMessage(text, &message, options);
  if (status.ok()) return std::nullopt;

  // "invalid JSON in PATH TYPE, near LINE:COLUMN (offset N): CAUSE", with
  // spaces added at random.
  std::string prose(status.message());
  absl::RemoveExtraAsciiWhitespace(&prose);
  int line = 0;
  const size_t cause = prose.find("): ");
  if (cause == std::string::npos ||
      !absl::SimpleAtoi(Between(prose, " near ", ":"), &line)) {
    return SyntaxError{0, prose};
  }
  const std::string_view place = Between(prose, "JSON in ", ", near ");
  return SyntaxError{
      line, Explain(absl::StrCat("invalid JSON: ", prose.substr(cause + 3)),
                    message, place.substr(place.rfind(' ') + 1),
                    Between(prose, "no such field: '", "'"))};
}

std::optional<std::string> FindNestedField(const Descriptor& type,
                                           std::string_view name) {
  std::vector<std::pair<std::string, const Descriptor*>> queue = {{"", &type}};
  std::set<const Descriptor*> seen = {&type};
  for (size_t next = 0; next < queue.size(); ++next) {
    const auto [prefix, parent] = queue[next];
    if (parent->FindFieldByName(name) != nullptr)
      return absl::StrCat(prefix, name);
    for (int i = 0; i < parent->field_count(); ++i) {
      const FieldDescriptor& field = *parent->field(i);
      if (field.message_type() != nullptr && !field.is_repeated() &&
          seen.insert(field.message_type()).second) {
        queue.emplace_back(absl::StrCat(prefix, field.name(), "."),
                           field.message_type());
      }
    }
  }
  return std::nullopt;
}

std::string NoSuchField(const Descriptor& type, std::string_view name) {
  const std::string_view type_name =
      type.full_name().substr(type.file()->package().size() + 1);
  const std::string problem =
      absl::StrCat(type_name, " has no field '", name, "'");
  const std::string snake = SnakeCase(name);
  if (const std::optional<std::string> path = FindNestedField(type, snake))
    return absl::StrCat(problem, "; did you mean '", *path, "'?");
  NearestName nearest(snake);
  for (int i = 0; i < type.field_count(); ++i)
    nearest.Consider(type.field(i)->name());
  return problem + nearest.Suggestion();
}

}  // namespace stepscope
