#include "runtime/graph/attrs.h"

#include <algorithm>

#include "absl/log/absl_check.h"

namespace stepscope {
namespace {

template <typename Entries>
auto LowerBound(Entries& entries, std::string_view name) {
  return std::ranges::lower_bound(entries, name, std::less<>(),
                                  &Attrs::Entry::first);
}

}  // namespace

AttrValue::AttrValue() = default;
AttrValue::AttrValue(int value) : AttrValue(int64_t{value}) {}
AttrValue::AttrValue(const char* value) : AttrValue(std::string(value)) {}
AttrValue::AttrValue(int64_t value)
    : values_(std::vector<int64_t>{value}), is_list_(false) {}
AttrValue::AttrValue(float value)
    : values_(std::vector<float>{value}), is_list_(false) {}
AttrValue::AttrValue(bool value)
    : values_(std::vector<bool>{value}), is_list_(false) {}
AttrValue::AttrValue(DType value)
    : values_(std::vector<DType>{value}), is_list_(false) {}
AttrValue::AttrValue(std::string value)
    : values_(std::vector<std::string>{std::move(value)}), is_list_(false) {}
AttrValue::AttrValue(Shape value)
    : values_(std::vector<Shape>{std::move(value)}), is_list_(false) {}
AttrValue::AttrValue(Literal value)
    : values_(std::vector<Literal>{std::move(value)}), is_list_(false) {}
AttrValue::AttrValue(Function value)
    : values_(std::vector<Function>{std::move(value)}), is_list_(false) {}
AttrValue::AttrValue(std::vector<int64_t> list) : values_(std::move(list)) {}
AttrValue::AttrValue(std::vector<float> list) : values_(std::move(list)) {}
AttrValue::AttrValue(std::vector<bool> list) : values_(std::move(list)) {}
AttrValue::AttrValue(std::vector<std::string> list)
    : values_(std::move(list)) {}
AttrValue::AttrValue(std::vector<DType> list) : values_(std::move(list)) {}
AttrValue::AttrValue(std::vector<Shape> list) : values_(std::move(list)) {}
AttrValue::AttrValue(std::vector<Literal> list) : values_(std::move(list)) {}
AttrValue::AttrValue(std::vector<Function> list) : values_(std::move(list)) {}

AttrValue::AttrValue(const AttrValue&) = default;
AttrValue::AttrValue(AttrValue&&) noexcept = default;
AttrValue& AttrValue::operator=(const AttrValue&) = default;
AttrValue& AttrValue::operator=(AttrValue&&) noexcept = default;
AttrValue::~AttrValue() = default;
bool AttrValue::operator==(const AttrValue& other) const = default;

Attrs::Attrs(std::initializer_list<Entry> entries) {
  for (const auto& [name, value] : entries) Set(name, value);
}

const AttrValue* Attrs::Find(std::string_view name) const {
  const auto found = LowerBound(entries_, name);
  return found != entries_.end() && found->first == name ? &found->second
                                                         : nullptr;
}

void Attrs::Set(std::string_view name, AttrValue value) {
  const auto found = LowerBound(entries_, name);
  if (found != entries_.end() && found->first == name) {
    found->second = std::move(value);
  } else {
    entries_.emplace(found, name, std::move(value));
  }
}

void Attrs::Erase(std::string_view name) {
  std::erase_if(entries_,
                [&](const Entry& entry) { return entry.first == name; });
}

template <typename T>
const std::vector<T>& Attrs::Declared(std::string_view name,
                                      bool is_list) const {
  const AttrValue* value = Find(name);
  ABSL_CHECK(value != nullptr && value->is_list() == is_list &&
             (is_list || value->values<T>().size() == 1))
      << "the op's schema does not declare '" << name << "' with this kind";
  return value->values<T>();
}

int64_t Attrs::Int(std::string_view name) const {
  return Declared<int64_t>(name, /*is_list=*/false)[0];
}

float Attrs::Float(std::string_view name) const {
  return Declared<float>(name, /*is_list=*/false)[0];
}

bool Attrs::Bool(std::string_view name) const {
  return Declared<bool>(name, /*is_list=*/false)[0];
}

const std::string& Attrs::String(std::string_view name) const {
  return Declared<std::string>(name, /*is_list=*/false)[0];
}

DType Attrs::Type(std::string_view name) const {
  return Declared<DType>(name, /*is_list=*/false)[0];
}

const Shape& Attrs::ShapeOf(std::string_view name) const {
  return Declared<Shape>(name, /*is_list=*/false)[0];
}

const Literal& Attrs::LiteralOf(std::string_view name) const {
  return Declared<Literal>(name, /*is_list=*/false)[0];
}

const std::vector<int64_t>& Attrs::Ints(std::string_view name) const {
  return Declared<int64_t>(name, /*is_list=*/true);
}

const std::vector<float>& Attrs::Floats(std::string_view name) const {
  return Declared<float>(name, /*is_list=*/true);
}

const std::vector<std::string>& Attrs::Strings(std::string_view name) const {
  return Declared<std::string>(name, /*is_list=*/true);
}

const std::vector<Shape>& Attrs::Shapes(std::string_view name) const {
  return Declared<Shape>(name, /*is_list=*/true);
}

const std::vector<DType>& Attrs::TypeList(std::string_view name) const {
  return Declared<DType>(name, /*is_list=*/true);
}

}  // namespace stepscope
