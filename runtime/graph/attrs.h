// A node's attributes, free of protobuf.

#ifndef STEPSCOPE_RUNTIME_GRAPH_ATTRS_H_
#define STEPSCOPE_RUNTIME_GRAPH_ATTRS_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "runtime/graph/literal.h"

namespace stepscope {

// One value or a list of values, all of one kind.
class AttrValue {
 public:
  enum class Kind {
    kNone,
    kInt,
    kFloat,
    kBool,
    kString,
    kType,
    kShape,
    kTensor,
    kFunction
  };

  // The name of a function in the graph's library.
  struct Function {
    std::string name;
    bool operator==(const Function&) const = default;
  };

  // Makes an empty list, which is accepted as a list of any kind.
  AttrValue();

  // NOLINTBEGIN(google-explicit-constructor): lets `{{"axis", 1}}` be an Attrs.
  AttrValue(int value);
  AttrValue(int64_t value);
  AttrValue(float value);
  AttrValue(bool value);
  AttrValue(const char* value);
  AttrValue(std::string value);
  AttrValue(DType value);
  AttrValue(Shape value);
  AttrValue(Literal value);
  AttrValue(Function value);
  AttrValue(std::vector<int64_t> list);
  AttrValue(std::vector<float> list);
  AttrValue(std::vector<bool> list);
  AttrValue(std::vector<std::string> list);
  AttrValue(std::vector<DType> list);
  AttrValue(std::vector<Shape> list);
  AttrValue(std::vector<Literal> list);
  AttrValue(std::vector<Function> list);
  // NOLINTEND(google-explicit-constructor)

  AttrValue(const AttrValue&);
  AttrValue(AttrValue&&) noexcept;
  AttrValue& operator=(const AttrValue&);
  AttrValue& operator=(AttrValue&&) noexcept;
  ~AttrValue();

  Kind kind() const { return static_cast<Kind>(values_.index()); }
  bool is_list() const { return is_list_; }

  // Returns the values: a single value unless is_list(), and no values if T is
  // not the type of kind().
  template <typename T>
  const std::vector<T>& values() const {
    static const std::vector<T> kNone;
    const auto* values = std::get_if<std::vector<T>>(&values_);
    return values != nullptr ? *values : kNone;
  }

  bool operator==(const AttrValue& other) const;

 private:
  // The alternatives are in the order of Kind.
  std::variant<std::monostate, std::vector<int64_t>, std::vector<float>,
               std::vector<bool>, std::vector<std::string>, std::vector<DType>,
               std::vector<Shape>, std::vector<Literal>, std::vector<Function>>
      values_;
  bool is_list_ = true;
};

// Attributes by name.
class Attrs {
 public:
  using Entry = std::pair<std::string, AttrValue>;

  Attrs() = default;
  Attrs(std::initializer_list<Entry> entries);

  const AttrValue* Find(std::string_view name) const;
  void Set(std::string_view name, AttrValue value);
  void Erase(std::string_view name);

  // Sorted by name.
  const std::vector<Entry>& entries() const { return entries_; }

  // These getters are for attributes that the op's schema declares. They cannot
  // fail, because a node is checked against its schema before a kernel or a
  // shape function sees its attributes.
  int64_t Int(std::string_view name) const;
  float Float(std::string_view name) const;
  bool Bool(std::string_view name) const;
  const std::string& String(std::string_view name) const;
  DType Type(std::string_view name) const;
  const Shape& ShapeOf(std::string_view name) const;
  const Literal& LiteralOf(std::string_view name) const;
  const std::vector<int64_t>& Ints(std::string_view name) const;
  const std::vector<float>& Floats(std::string_view name) const;
  const std::vector<std::string>& Strings(std::string_view name) const;
  const std::vector<DType>& TypeList(std::string_view name) const;
  const std::vector<Shape>& Shapes(std::string_view name) const;

  bool operator==(const Attrs&) const = default;

 private:
  template <typename T>
  const std::vector<T>& Declared(std::string_view name, bool is_list) const;

  std::vector<Entry> entries_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_GRAPH_ATTRS_H_
