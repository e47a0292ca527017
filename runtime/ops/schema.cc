#include "runtime/ops/schema.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

using Kind = AttrValue::Kind;

size_t ListLength(const AttrValue& value) {
  return value.values<int64_t>().size() + value.values<float>().size() +
         value.values<bool>().size() + value.values<std::string>().size() +
         value.values<DType>().size() + value.values<Shape>().size() +
         value.values<Literal>().size() +
         value.values<AttrValue::Function>().size();
}

absl::Status CheckValue(const AttrSchema& attr, const AttrValue& value) {
  if (value.is_list() != attr.is_list ||
      (value.kind() != attr.kind && value.kind() != Kind::kNone)) {
    return InvalidArgument("the attribute '", attr.name,
                           "' has the wrong kind of value");
  }
  if (attr.minimum) {
    const auto size = attr.is_list ? static_cast<int64_t>(ListLength(value))
                                   : value.values<int64_t>()[0];
    if (size < *attr.minimum) {
      return InvalidArgument(
          attr.is_list ? "the length of " : "", "the attribute '", attr.name,
          "' must be at least ", *attr.minimum, ", not ", size);
    }
  }
  for (const std::string& text : value.values<std::string>()) {
    if (!attr.choices.empty() &&
        std::ranges::find(attr.choices, text) == attr.choices.end()) {
      return InvalidArgument("the attribute '", attr.name, "' must be one of ",
                             absl::StrJoin(attr.choices, ", "), ", not '", text,
                             "'");
    }
  }
  return absl::OkStatus();
}

// The declared attributes that `given` has.
absl::StatusOr<Attrs> KeepDeclared(const OpSchema& schema, const Attrs& given) {
  Attrs kept;
  for (const AttrSchema& attr : schema.attrs) {
    if (const AttrValue* value = given.Find(attr.name)) {
      RETURN_IF_ERROR(CheckValue(attr, *value));
      kept.Set(attr.name, *value);
    }
  }
  return kept;
}

absl::Status FillDefaults(const OpSchema& schema, Attrs& attrs) {
  for (const AttrSchema& attr : schema.attrs) {
    if (const AttrValue* value = attrs.Find(attr.name)) {
      RETURN_IF_ERROR(CheckValue(attr, *value));
    } else if (attr.default_value) {
      attrs.Set(attr.name, *attr.default_value);
    } else {
      return InvalidArgument("the attribute '", attr.name, "' is missing");
    }
  }
  return absl::OkStatus();
}

bool IsTypeList(const OpSchema& schema, const ArgumentSchema& argument) {
  return std::ranges::any_of(schema.attrs, [&](const AttrSchema& attr) {
    return attr.is_list && attr.name == argument.type_attr;
  });
}

// Sets the count and type attributes that are missing and that the inputs
// decide.
void InferFromInputs(const OpSchema& schema, absl::Span<const DType> types,
                     Attrs& attrs) {
  const auto varies = [&](const ArgumentSchema& argument) {
    return !argument.count_attr.empty() || IsTypeList(schema, argument);
  };
  const int64_t num_varying = std::ranges::count_if(schema.inputs, varies);
  const int64_t spare =
      std::ssize(types) - (std::ssize(schema.inputs) - num_varying);
  for (const ArgumentSchema& argument : schema.inputs) {
    const bool is_list = IsTypeList(schema, argument);
    // Arguments of unknown length share the spare inputs evenly.
    int64_t count = varies(argument) ? spare / num_varying : 1;
    if (!argument.count_attr.empty()) {
      if (attrs.Find(argument.count_attr) == nullptr)
        attrs.Set(argument.count_attr, count);
      count = attrs.Int(argument.count_attr);
    } else if (is_list && attrs.Find(argument.type_attr) != nullptr) {
      count = std::ssize(attrs.TypeList(argument.type_attr));
    }
    if (count < 0 || count > std::ssize(types)) return;
    if (!argument.type_attr.empty() &&
        attrs.Find(argument.type_attr) == nullptr) {
      if (is_list) {
        attrs.Set(argument.type_attr,
                  std::vector<DType>(types.begin(), types.begin() + count));
      } else if (count > 0) {
        attrs.Set(argument.type_attr, Dereferenced(types[0]));
      }
    }
    types.remove_prefix(count);
  }
}

// Appends the dtype of each tensor that the argument stands for.
absl::Status AppendTypes(const ArgumentSchema& argument, const Attrs& attrs,
                         std::vector<DType>& types) {
  for (const std::string& name : {argument.count_attr, argument.type_attr}) {
    if (!name.empty() && attrs.Find(name) == nullptr)
      return InvalidArgument("the attribute '", name, "' is missing");
  }
  const int64_t count =
      argument.count_attr.empty() ? 1 : attrs.Int(argument.count_attr);
  if (count < 0 || count > kMaxTensorsPerArgument) {
    return InvalidArgument("the attribute '", argument.count_attr,
                           "' must be between 0 and ", kMaxTensorsPerArgument,
                           ", not ", count);
  }
  for (int64_t i = 0; i < count; ++i) {
    if (argument.type_attr.empty()) {
      types.push_back(argument.dtype);
    } else {
      const std::vector<DType>& listed =
          attrs.Find(argument.type_attr)->values<DType>();
      types.insert(types.end(), listed.begin(), listed.end());
    }
    if (argument.is_reference && !types.empty())
      types.back() = ReferenceTo(types.back());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<DType>> TypesOf(
    const std::vector<ArgumentSchema>& arguments, const Attrs& attrs) {
  std::vector<DType> types;
  for (const ArgumentSchema& argument : arguments)
    RETURN_IF_ERROR(AppendTypes(argument, attrs, types));
  return types;
}

absl::StatusOr<std::vector<DType>> TypesFromAttrs(
    const OpSchema& schema, const std::vector<ArgumentSchema>& arguments,
    const Attrs& given) {
  ASSIGN_OR_RETURN(Attrs kept, KeepDeclared(schema, given));
  for (const AttrSchema& attr : schema.attrs) {
    if (attr.default_value && kept.Find(attr.name) == nullptr)
      kept.Set(attr.name, *attr.default_value);
  }
  return TypesOf(arguments, kept);
}

}  // namespace

absl::StatusOr<BoundNode> OpSchema::Bind(
    const Attrs& given, absl::Span<const DType> input_types) const {
  BoundNode node;
  ASSIGN_OR_RETURN(node.attrs, KeepDeclared(*this, given));
  InferFromInputs(*this, input_types, node.attrs);
  RETURN_IF_ERROR(FillDefaults(*this, node.attrs));

  ASSIGN_OR_RETURN(const std::vector<DType> expected,
                   TypesOf(inputs, node.attrs));
  if (expected.size() != input_types.size()) {
    return InvalidArgument("the op takes ", expected.size(),
                           " inputs, but the node has ", input_types.size());
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    if (expected[i] != input_types[i]) {
      return InvalidArgument("input ", i, " must be ", expected[i],
                             ", but it is ", input_types[i]);
    }
  }
  ASSIGN_OR_RETURN(node.output_types, TypesOf(outputs, node.attrs));
  return node;
}

absl::StatusOr<std::vector<DType>> OpSchema::InputTypes(
    const Attrs& given) const {
  return TypesFromAttrs(*this, inputs, given);
}

absl::StatusOr<std::vector<DType>> OpSchema::OutputTypes(
    const Attrs& given) const {
  return TypesFromAttrs(*this, outputs, given);
}

}  // namespace stepscope
