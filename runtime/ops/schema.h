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

// Bounds what a few bytes of attribute can make us allocate.
inline constexpr int64_t kMaxTensorsPerArgument = 1 << 20;

struct AttrSchema {
  std::string name;
  AttrValue::Kind kind = AttrValue::Kind::kNone;
  bool is_list = false;
  std::optional<AttrValue> default_value;
  // Of an int, or of a list's length.
  std::optional<int64_t> minimum;
  // Of a string; empty if any will do.
  std::vector<std::string> choices;
};

struct ArgumentSchema {
  std::string name;
  // Either a fixed dtype, or the attribute that holds one or a list of them.
  DType dtype = DType::kInvalid;
  std::string type_attr;
  // The attribute that says how often the argument repeats, if any.
  std::string count_attr;
  bool is_reference = false;
};

// A node that agrees with its schema.
struct BoundNode {
  // Exactly the declared attributes.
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

  // Checks a node. An attribute that it leaves out comes from the input types,
  // or else from the default; one that the schema lacks is dropped.
  absl::StatusOr<BoundNode> Bind(const Attrs& given,
                                 absl::Span<const DType> input_types) const;

  // The types that the attributes alone call for. For a node whose inputs are
  // not at hand, such as one that is fed.
  absl::StatusOr<std::vector<DType>> InputTypes(const Attrs& given) const;
  absl::StatusOr<std::vector<DType>> OutputTypes(const Attrs& given) const;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_SCHEMA_H_
