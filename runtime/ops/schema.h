// An op's arguments and attributes, and the check of a node against them.

#ifndef STEPSCOPE_RUNTIME_OPS_SCHEMA_H_
#define STEPSCOPE_RUNTIME_OPS_SCHEMA_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "runtime/graph/attrs.h"

namespace stepscope {

// Without this limit, a tiny graph with a huge count attribute could make us
// allocate without bound.
inline constexpr int64_t kMaxTensorsPerArgument = 1 << 20;

struct AttrSchema {
  std::string name;
  AttrValue::Kind kind = AttrValue::Kind::kNone;
  bool is_list = false;
  std::optional<AttrValue> default_value;
  // The least value of an int attribute, or the least length of a list.
  std::optional<int64_t> minimum;
  // The values that a string attribute may have, or empty if it may have any.
  std::vector<std::string> choices;
};

struct ArgumentSchema {
  std::string name;
  // An argument has either a fixed `dtype`, or a `type_attr`: the name of the
  // attribute that holds its dtype or its list of dtypes.
  DType dtype = DType::kInvalid;
  std::string type_attr;
  // The attribute that says how often the argument repeats, if any.
  std::string count_attr;
  bool is_reference = false;
};

// A node that agrees with its schema.
struct BoundNode {
  // Every attribute that the schema declares, and no other.
  Attrs attrs;
  std::vector<DType> output_types;
};

struct OpSchema {
  std::vector<ArgumentSchema> inputs;
  std::vector<ArgumentSchema> outputs;
  std::vector<AttrSchema> attrs;

  // Takes the notation of OpDefinition (op.h).
  static absl::StatusOr<OpSchema> Parse(std::string_view signature,
                                        std::string_view attrs);

  // Checks a node against the schema. An attribute that the node leaves out is
  // inferred from the input types, or else takes its default. An attribute that
  // the schema does not declare is dropped.
  absl::StatusOr<BoundNode> Bind(const Attrs& given,
                                 absl::Span<const DType> input_types) const;

  // Both work out dtypes from the attributes alone. Use them for a node whose
  // inputs are not available, such as a node that is fed.
  absl::StatusOr<std::vector<DType>> InputTypes(const Attrs& given) const;
  absl::StatusOr<std::vector<DType>> OutputTypes(const Attrs& given) const;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_SCHEMA_H_
