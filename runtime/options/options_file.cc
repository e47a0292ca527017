#include "runtime/options/options_file.h"

#include <algorithm>

#include "absl/log/absl_check.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "google/protobuf/json/json.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/unknown_field_set.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/options/option_tree.h"
#include "runtime/options/switches.h"
#include "runtime/options/text_proto.h"

namespace stepscope {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::UnknownField;

constexpr std::string_view kUtf8ByteOrderMark = "\xEF\xBB\xBF";

// As deep as protobuf's binary parser goes.
constexpr int kMaxNesting = 100;

bool IsText(std::string_view contents) {
  return std::ranges::none_of(contents, [](char byte) {
    return absl::ascii_iscntrl(byte) && !absl::ascii_isspace(byte);
  });
}

// Protobuf's parser passes over what does not fit, so it would take a GraphDef
// for a config with a few odd entries in device_count.
bool FitsSchema(std::string_view bytes, const Descriptor& type, int depth) {
  google::protobuf::UnknownFieldSet items;
  if (depth > kMaxNesting || !items.ParseFromString(bytes)) return false;
  for (int i = 0; i < items.field_count(); ++i) {
    const UnknownField& item = items.field(i);
    if (type.IsReservedNumber(item.number())) continue;
    const FieldDescriptor* field = type.FindFieldByNumber(item.number());
    if (field == nullptr) return false;
    const bool has_length = item.type() == UnknownField::TYPE_LENGTH_DELIMITED;
    const bool needs_length =
        field->message_type() != nullptr ||
        field->cpp_type() == FieldDescriptor::CPPTYPE_STRING;
    if (has_length != needs_length && !field->is_packable()) return false;
    if (field->message_type() != nullptr &&
        !FitsSchema(item.length_delimited(), *field->message_type(),
                    depth + 1)) {
      return false;
    }
  }
  return true;
}

bool ParseBinary(std::string_view contents, Message& message) {
  return FitsSchema(contents, *message.GetDescriptor(), 0) &&
         message.ParseFromString(contents);
}

std::optional<SyntaxError> ParseText(std::string_view contents,
                                     Message& message) {
  // Only a line feed ends a comment.
  const std::string text =
      absl::StrReplaceAll(absl::StripPrefix(contents, kUtf8ByteOrderMark),
                          {{"\r\n", "\n"}, {"\r", "\n"}});
  return absl::StripLeadingAsciiWhitespace(text).starts_with('{')
             ? ParseJsonProto(text, message)
             : ParseTextProto(text, message);
}

absl::Status ParseAnyFormat(std::string_view contents, std::string_view name,
                            Message& message) {
  if (IsText(contents)) {
    const std::optional<SyntaxError> error = ParseText(contents, message);
    // A short binary file may be printable: "(\n" sets ten inter-op threads.
    if (!error || ParseBinary(contents, message)) return absl::OkStatus();
    return InvalidArgument(
        name, error->line > 0 ? absl::StrCat(":", error->line) : "", ": ",
        error->message);
  }
  if (ParseBinary(contents, message)) return absl::OkStatus();
  if (contents.starts_with("\xFF\xFE") || contents.starts_with("\xFE\xFF"))
    return InvalidArgument(name, ": it is UTF-16 text; save it as UTF-8");
  return InvalidArgument(
      name, ": it is not a ", message.GetDescriptor()->name(),
      " in text, JSON or binary form; it may be another kind of file, cut "
      "short, or from a TensorFlow later than 2.19");
}

std::string ToText(const Message& message) {
  google::protobuf::TextFormat::Printer printer;
  printer.SetUseUtf8StringEscaping(true);
  printer.SetHideUnknownFields(true);
  std::string text;
  ABSL_CHECK(printer.PrintToString(message, &text));
  return text;
}

const Message& ConfigWithSwitches(OptionTree& tree) {
  tensorflow::ConfigProto only_switches;
  WriteSwitches(tree.switches(), only_switches);
  ABSL_CHECK(tree.config().MergeFromString(only_switches.SerializeAsString()));
  return tree.config();
}

}  // namespace

absl::Status ReadConfigFile(const std::filesystem::path& path,
                            proto::Options& options) {
  ASSIGN_OR_RETURN(const std::string contents,
                   ReadFile(path, kMaxOptionsFileBytes));
  return ParseConfig(contents, path.native(), options);
}

absl::Status ReadRunOptionsFile(const std::filesystem::path& path,
                                proto::Options& options) {
  ASSIGN_OR_RETURN(const std::string contents,
                   ReadFile(path, kMaxOptionsFileBytes));
  return ParseRunOptions(contents, path.native(), options);
}

absl::Status ReadCallableFile(const std::filesystem::path& path,
                              proto::Options& options) {
  ASSIGN_OR_RETURN(const std::string contents,
                   ReadFile(path, kMaxOptionsFileBytes));
  return ParseCallable(contents, path.native(), options);
}

absl::Status ParseCallable(std::string_view contents, std::string_view name,
                           proto::Options& options) {
  OptionTree tree(options);
  Message& callable = tree.callable();
  RETURN_IF_ERROR(ParseAnyFormat(contents, name, callable));
  const FieldDescriptor* run_options =
      callable.GetDescriptor()->FindFieldByName("run_options");
  tree.run_options().MergeFrom(
      callable.GetReflection()->GetMessage(callable, run_options));
  callable.GetReflection()->ClearField(&callable, run_options);
  return WithContext(tree.Store(options), name);
}

absl::Status ParseConfig(std::string_view contents, std::string_view name,
                         proto::Options& options) {
  OptionTree tree(options);
  tree.switches().Clear();
  RETURN_IF_ERROR(ParseAnyFormat(contents, name, tree.config()));
  return WithContext(tree.Store(options), name);
}

absl::Status ParseRunOptions(std::string_view contents, std::string_view name,
                             proto::Options& options) {
  OptionTree tree(options);
  RETURN_IF_ERROR(ParseAnyFormat(contents, name, tree.run_options()));
  return WithContext(tree.Store(options), name);
}

std::string ConfigToText(const proto::Options& options) {
  OptionTree tree(options);
  return ToText(ConfigWithSwitches(tree));
}

std::string SerializeOptions(const proto::Options& options, OptionsPart part,
                             OptionsFormat format) {
  OptionTree tree(options);
  const Message& message =
      part == OptionsPart::kConfig       ? ConfigWithSwitches(tree)
      : part == OptionsPart::kRunOptions ? tree.run_options()
                                         : tree.callable();
  if (format == OptionsFormat::kText) return ToText(message);
  if (format == OptionsFormat::kBinary) return message.SerializeAsString();
  std::string json;
  ABSL_CHECK_OK(google::protobuf::json::MessageToJsonString(
      message, &json,
      {.add_whitespace = true, .preserve_proto_field_names = true}));
  return json;
}

std::string CallableToText(const proto::Options& options) {
  return ToText(OptionTree(options).callable());
}

OptionsFormat FormatForName(const std::filesystem::path& path) {
  const std::string extension =
      absl::AsciiStrToLower(path.extension().native());
  return extension == ".json" ? OptionsFormat::kJson
         : extension == ".pb" ? OptionsFormat::kBinary
                              : OptionsFormat::kText;
}

std::string OptionsToPython(const proto::Options& options) {
  std::string program =
      "from google.protobuf import text_format\n"
      "from tensorflow.core.protobuf import config_pb2\n";
  const auto add = [&](std::string_view name, std::string_view type,
                       const std::string& text) {
    if (text.empty() && name != "config") return;
    // The printer escapes every quote inside a string, so no quote can end this
    // Python literal.
    absl::StrAppend(&program, "\n", name, " = text_format.Parse(r'''\n", text,
                    "''', config_pb2.", type, "())\n");
  };
  add("config", "ConfigProto", ConfigToText(options));
  add("run_options", "RunOptions", RunOptionsToText(options));
  add("callable_options", "CallableOptions", CallableToText(options));
  return program;
}

std::string RunOptionsToText(const proto::Options& options) {
  return ToText(OptionTree(options).run_options());
}

}  // namespace stepscope
