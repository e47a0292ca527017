// Implements OpSchema::Parse.

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "runtime/core/status_macros.h"
#include "runtime/ops/schema.h"

namespace stepscope {
namespace {

using Kind = AttrValue::Kind;

constexpr std::array<std::pair<std::string_view, Kind>, 8> kKinds = {{
    {"int", Kind::kInt},
    {"float", Kind::kFloat},
    {"bool", Kind::kBool},
    {"string", Kind::kString},
    {"type", Kind::kType},
    {"shape", Kind::kShape},
    {"tensor", Kind::kTensor},
    {"func", Kind::kFunction},
}};

// What stands before and after the first `separator`, trimmed.
std::pair<std::string_view, std::string_view> Cut(std::string_view text,
                                                  std::string_view separator) {
  const std::pair<std::string_view, std::string_view> sides =
      absl::StrSplit(text, absl::MaxSplits(separator, 1));
  return {absl::StripAsciiWhitespace(sides.first),
          absl::StripAsciiWhitespace(sides.second)};
}

std::vector<std::string_view> Items(std::string_view text, char separator) {
  std::vector<std::string_view> items =
      absl::StrSplit(text, separator, absl::SkipWhitespace());
  for (std::string_view& item : items) item = absl::StripAsciiWhitespace(item);
  return items;
}

// Removes `open` and `close` if the text has both.
bool Unwrap(std::string_view& text, std::string_view open,
            std::string_view close) {
  if (text.size() < open.size() + close.size() || !text.starts_with(open) ||
      !text.ends_with(close))
    return false;
  text = text.substr(open.size(), text.size() - open.size() - close.size());
  return true;
}

bool ParseItem(std::string_view text, int64_t& value) {
  return absl::SimpleAtoi(text, &value);
}
bool ParseItem(std::string_view text, float& value) {
  return absl::SimpleAtof(text, &value);
}
bool ParseItem(std::string_view text, bool& value) {
  return absl::SimpleAtob(text, &value);
}

bool ParseItem(std::string_view text, std::string& value) {
  if (!Unwrap(text, "'", "'")) return false;
  value = text;
  return true;
}

bool ParseItem(std::string_view text, DType& value) {
  value = DTypeFromName(text).value_or(DType::kInvalid);
  return value != DType::kInvalid;
}

bool ParseItem(std::string_view text, Shape& value) {
  value = text == "unknown" ? Shape::UnknownRank() : Shape();
  return text == "unknown" || text == "scalar";
}

template <typename T>
std::optional<AttrValue> ParseValue(std::string_view text, bool is_list) {
  T value{};
  if (!is_list)
    return ParseItem(text, value) ? std::optional<AttrValue>(value)
                                  : std::nullopt;
  if (!Unwrap(text, "[", "]")) return std::nullopt;
  std::vector<T> list;
  for (const std::string_view item : Items(text, ',')) {
    if (!ParseItem(item, value)) return std::nullopt;
    list.push_back(value);
  }
  return list;
}

std::optional<AttrValue> ParseDefault(std::string_view text,
                                      const AttrSchema& attr) {
  switch (attr.kind) {
    case Kind::kInt:
      return ParseValue<int64_t>(text, attr.is_list);
    case Kind::kFloat:
      return ParseValue<float>(text, attr.is_list);
    case Kind::kBool:
      return ParseValue<bool>(text, attr.is_list);
    case Kind::kString:
      return ParseValue<std::string>(text, attr.is_list);
    case Kind::kType:
      return ParseValue<DType>(text, attr.is_list);
    case Kind::kShape:
      return ParseValue<Shape>(text, attr.is_list);
    case Kind::kTensor: {
      // The only tensor that an op has for a default is a colour.
      const std::optional<AttrValue> list =
          ParseValue<int64_t>(text, /*is_list=*/true);
      if (!list) return std::nullopt;
      return Literal(Tensor::Vector<uint8_t>(
          {list->values<int64_t>().begin(), list->values<int64_t>().end()}));
    }
    default:
      return std::nullopt;
  }
}

absl::StatusOr<AttrSchema> ParseAttr(std::string_view text) {
  const auto [declaration, default_text] = Cut(text, " = ");
  const auto [name_and_kind, minimum_text] = Cut(declaration, ">=");
  auto [name, kind_text] = Cut(name_and_kind, ":");
  AttrSchema attr{.name = std::string(name),
                  .is_list = Unwrap(kind_text, "list(", ")")};
  bool valid = true;
  if (Unwrap(kind_text, "{", "}")) {
    attr.kind = Kind::kString;
    for (const std::string_view choice : Items(kind_text, ','))
      valid &= ParseItem(choice, attr.choices.emplace_back());
  }
  for (const auto& [spelling, kind] : kKinds) {
    if (kind_text == spelling) attr.kind = kind;
  }
  if (!minimum_text.empty())
    valid &= ParseItem(minimum_text, attr.minimum.emplace());
  if (!default_text.empty()) {
    attr.default_value = ParseDefault(default_text, attr);
    valid &= attr.default_value.has_value();
  }
  if (!valid || attr.kind == Kind::kNone)
    return InvalidArgument("cannot read the attribute '", text, "'");
  return attr;
}

bool Declares(const std::vector<AttrSchema>& attrs, std::string_view name,
              Kind kind) {
  return std::ranges::any_of(attrs, [&](const AttrSchema& attr) {
    return attr.name == name && attr.kind == kind;
  });
}

absl::StatusOr<std::vector<ArgumentSchema>> ParseArguments(
    std::string_view text, const std::vector<AttrSchema>& attrs) {
  if (!Unwrap(text, "(", ")"))
    return InvalidArgument("'", text, "' lacks its parentheses");
  std::vector<ArgumentSchema> arguments;
  for (const std::string_view item : Items(text, ',')) {
    const auto [name, count_and_type] = Cut(item, ":");
    auto [count, type] = Cut(count_and_type, "*");
    if (type.empty()) std::swap(count, type);
    ArgumentSchema& argument = arguments.emplace_back(ArgumentSchema{
        .name = std::string(name), .count_attr = std::string(count)});
    argument.is_reference = Unwrap(type, "Ref(", ")");
    if (Declares(attrs, type, Kind::kType)) argument.type_attr = type;
    if ((argument.type_attr.empty() && !ParseItem(type, argument.dtype)) ||
        (!count.empty() && !Declares(attrs, count, Kind::kInt))) {
      return InvalidArgument("the argument '", item,
                             "' uses an attribute that is not declared");
    }
  }
  return arguments;
}

}  // namespace

absl::StatusOr<OpSchema> OpSchema::Parse(std::string_view signature,
                                         std::string_view attrs) {
  OpSchema schema;
  for (const std::string_view item : Items(attrs, ';')) {
    ASSIGN_OR_RETURN(schema.attrs.emplace_back(), ParseAttr(item));
  }
  const auto [inputs, outputs] = Cut(signature, "->");
  ASSIGN_OR_RETURN(schema.inputs, ParseArguments(inputs, schema.attrs));
  ASSIGN_OR_RETURN(schema.outputs, ParseArguments(outputs, schema.attrs));
  return schema;
}

}  // namespace stepscope
