#include "runtime/formats/node_attrs.h"

#include <algorithm>

#include "proto/tensorflow/node_def.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

template <typename T, typename List, typename Convert>
absl::StatusOr<AttrValue> ConvertList(const List& list,
                                      const Convert& convert) {
  std::vector<T> values;
  for (const auto& item : list) {
    ASSIGN_OR_RETURN(T value, absl::StatusOr<T>(convert(item)));
    values.push_back(std::move(value));
  }
  return AttrValue(std::move(values));
}

absl::StatusOr<AttrValue> ImportList(
    const tensorflow::AttrValue::ListValue& list, Allocator& allocator) {
  if (list.i_size() > 0)
    return AttrValue(std::vector<int64_t>(list.i().begin(), list.i().end()));
  if (list.f_size() > 0)
    return AttrValue(std::vector<float>(list.f().begin(), list.f().end()));
  if (list.b_size() > 0)
    return AttrValue(std::vector<bool>(list.b().begin(), list.b().end()));
  if (list.s_size() > 0)
    return AttrValue(
        std::vector<std::string>(list.s().begin(), list.s().end()));
  if (list.shape_size() > 0)
    return ConvertList<Shape>(list.shape(), ShapeFromProto);
  if (list.type_size() > 0) {
    return ConvertList<DType>(list.type(), [](int type) {
      return DTypeFromProto(static_cast<tensorflow::DataType>(type));
    });
  }
  if (list.tensor_size() > 0) {
    return ConvertList<Literal>(list.tensor(), [&](const auto& tensor) {
      return LiteralFromProto(tensor, allocator);
    });
  }
  if (list.func_size() > 0) {
    return ConvertList<AttrValue::Function>(
        list.func(), [](const auto& function) {
          return AttrValue::Function{function.name()};
        });
  }
  return AttrValue();
}

absl::StatusOr<AttrValue> ImportAttr(const tensorflow::AttrValue& value,
                                     Allocator& allocator) {
  using Proto = tensorflow::AttrValue;
  switch (value.value_case()) {
    case Proto::kI:
      return AttrValue(value.i());
    case Proto::kF:
      return AttrValue(value.f());
    case Proto::kB:
      return AttrValue(value.b());
    case Proto::kS:
      return AttrValue(value.s());
    case Proto::kType:
      return AttrValue(DTypeFromProto(value.type()));
    case Proto::kShape:
      return ShapeFromProto(value.shape());
    case Proto::kTensor:
      return LiteralFromProto(value.tensor(), allocator);
    case Proto::kFunc:
      return AttrValue(AttrValue::Function{value.func().name()});
    case Proto::kList:
      return ImportList(value.list(), allocator);
    // The first graphs wrote an empty list as no value at all.
    case Proto::VALUE_NOT_SET:
      return AttrValue();
    case Proto::kPlaceholder:
      break;
  }
  return Unimplemented(
      "attributes that a function's caller fills in are not supported");
}

}  // namespace

absl::StatusOr<Attrs> ImportNodeAttrs(const tensorflow::NodeDef& node,
                                      Allocator& allocator) {
  // In order of name, so that each one is appended.
  std::vector<std::pair<std::string_view, const tensorflow::AttrValue*>> sorted;
  for (const auto& [name, value] : node.attr()) {
    // The shapes that the author saw need not be those of our feeds.
    if (name != "_output_shapes") sorted.emplace_back(name, &value);
  }
  std::ranges::sort(sorted);
  Attrs attrs;
  for (const auto& [name, value] : sorted) {
    absl::StatusOr<AttrValue> imported = ImportAttr(*value, allocator);
    if (!imported.ok())
      return WithContext(imported.status(),
                         absl::StrCat("the attribute '", name, "'"));
    attrs.Set(name, *std::move(imported));
  }
  return attrs;
}

}  // namespace stepscope
