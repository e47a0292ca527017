#include "runtime/core/dtype.h"

#include <array>
#include <memory>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

struct DTypeFacts {
  std::string_view name;
  int size = 0;
};

constexpr int kPointerBytes = sizeof(std::shared_ptr<void>);

// Indexed by tensorflow.DataType.
constexpr std::array<DTypeFacts, 24> kFacts = {{
    {"invalid"},
    {"float32", 4},
    {"float64", 8},
    {"int32", 4},
    {"uint8", 1},
    {"int16", 2},
    {"int8", 1},
    {"string", sizeof(std::string)},
    {"complex64", 8},
    {"int64", 8},
    {"bool", 1},
    {"qint8", 1},
    {"quint8", 1},
    {"qint32", 4},
    {"bfloat16", 2},
    {"qint16", 2},
    {"quint16", 2},
    {"uint16", 2},
    {"complex128", 16},
    {"float16", 2},
    {"resource", kPointerBytes},
    {"variant", kPointerBytes},
    {"uint32", 4},
    {"uint64", 8},
}};

const DTypeFacts* FactsOf(DType dtype) {
  const auto index = static_cast<size_t>(dtype);
  return index < kFacts.size() ? &kFacts[index] : nullptr;
}

}  // namespace

std::string DTypeName(DType dtype) {
  if (IsReference(dtype) && FactsOf(Dereferenced(dtype)))
    return DTypeName(Dereferenced(dtype)) + "_ref";
  const DTypeFacts* facts = FactsOf(dtype);
  return facts ? std::string(facts->name)
               : absl::StrCat("dtype ", static_cast<int>(dtype));
}

std::optional<DType> DTypeFromName(std::string_view name) {
  for (size_t i = 0; i < kFacts.size(); ++i) {
    if (kFacts[i].name == name) return static_cast<DType>(i);
  }
  return std::nullopt;
}

int DTypeSize(DType dtype) {
  const DTypeFacts* facts = FactsOf(dtype);
  return facts ? facts->size : 0;
}

DType StorageType(DType dtype) {
  switch (dtype) {
    case DType::kQInt8:
      return DType::kInt8;
    case DType::kQUint8:
      return DType::kUint8;
    case DType::kQInt16:
      return DType::kInt16;
    case DType::kQUint16:
      return DType::kUint16;
    case DType::kQInt32:
      return DType::kInt32;
    default:
      return dtype;
  }
}

absl::Status UnsupportedDType(DType dtype) {
  return InvalidArgument("elements of type ", dtype, " are not supported here");
}

}  // namespace stepscope
