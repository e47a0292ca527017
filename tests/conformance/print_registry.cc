// Prints the schema of every op that a graph may use, as JSON. With --dtypes it
// prints the dtypes that each op takes on each device instead.

#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "absl/log/absl_log.h"
#include "nlohmann/json.hpp"
#include "runtime/ops/registry.h"
#include "tests/conformance/dtype_probe.h"

namespace stepscope {
namespace {

using Json = nlohmann::json;
using Kind = AttrValue::Kind;

std::string KindName(Kind kind) {
  switch (kind) {
    case Kind::kInt:
      return "int";
    case Kind::kFloat:
      return "float";
    case Kind::kBool:
      return "bool";
    case Kind::kString:
      return "string";
    case Kind::kType:
      return "type";
    case Kind::kShape:
      return "shape";
    case Kind::kTensor:
      return "tensor";
    case Kind::kFunction:
      return "func";
    case Kind::kNone:
      break;
  }
  ABSL_LOG(FATAL) << "a registered attribute has no kind";
}

Json Describe(const AttrValue& value) {
  Json items = Json::array();
  for (const int64_t item : value.values<int64_t>()) items.push_back(item);
  for (const float item : value.values<float>()) items.push_back(item);
  for (const bool item : value.values<bool>()) items.push_back(item);
  for (const std::string& item : value.values<std::string>())
    items.push_back(item);
  for (const DType item : value.values<DType>())
    items.push_back(DTypeName(item));
  for (const Shape& item : value.values<Shape>())
    items.push_back(item.ToString());
  for (const Literal& item : value.values<Literal>())
    items.push_back(item.ToTensor(DefaultAllocator())->values<uint8_t>());
  return value.is_list() ? items : items[0];
}

Json Describe(const AttrSchema& attr) {
  const std::string kind = KindName(attr.kind);
  Json json = {{"name", attr.name},
               {"kind", attr.is_list ? "list(" + kind + ")" : kind}};
  if (attr.default_value) json["default"] = Describe(*attr.default_value);
  if (attr.minimum) json["minimum"] = *attr.minimum;
  if (!attr.choices.empty()) json["choices"] = attr.choices;
  return json;
}

Json Describe(const ArgumentSchema& argument) {
  const std::string count =
      argument.count_attr.empty() ? "" : argument.count_attr + " * ";
  const std::string type = argument.type_attr.empty()
                               ? DTypeName(argument.dtype)
                               : argument.type_attr;
  return argument.name + ": " + count +
         (argument.is_reference ? "Ref(" + type + ")" : type);
}

template <typename T>
Json DescribeEach(const std::vector<T>& items) {
  Json json = Json::array();
  for (const T& item : items) json.push_back(Describe(item));
  return json;
}

Json DescribeSchema(const Op& op) {
  return {{"inputs", DescribeEach(op.schema.inputs)},
          {"outputs", DescribeEach(op.schema.outputs)},
          {"attrs", DescribeEach(op.schema.attrs)},
          {"stateful", op.stateful}};
}

// Returns null for a device without a kernel.
Json Describe(const DeviceSupport& device) {
  if (!device.has_kernel) return nullptr;
  Json json = Json::object();
  for (const auto& [attr, dtypes] : device.dtypes) {
    for (const DType dtype : dtypes) json[attr].push_back(DTypeName(dtype));
  }
  return json;
}

Json DescribeDTypes(const Op& op) {
  const OpSupport support = ProbeDTypes(op);
  return {{"CPU", Describe(support.cpu)},
          {"GPU", Describe(support.gpu)},
          {"was_run", support.was_run}};
}

Json DescribeRegistry(bool dtypes) {
  Json json = Json::object();
  for (const Op* op : AllOps()) {
    if (!op->is_internal())
      json[op->name] = dtypes ? DescribeDTypes(*op) : DescribeSchema(*op);
  }
  return json;
}

}  // namespace
}  // namespace stepscope

int main(int argc, char** argv) {
  const bool dtypes = argc > 1 && std::string_view(argv[1]) == "--dtypes";
  try {
    std::cout << stepscope::DescribeRegistry(dtypes).dump(1) << '\n';
  } catch (const nlohmann::json::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
