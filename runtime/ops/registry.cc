#include "runtime/ops/registry.h"

#include <algorithm>

#include "absl/container/node_hash_map.h"
#include "absl/log/absl_check.h"

namespace stepscope {
namespace {

// Hashed, because passes look up the traits of every node of a graph by name.
absl::node_hash_map<std::string_view, Op>& Registry() {
  static auto* const ops = new absl::node_hash_map<std::string_view, Op>();
  return *ops;
}

}  // namespace

OpRegistration::OpRegistration(std::initializer_list<OpDefinition> ops) {
  for (const OpDefinition& op : ops) {
    absl::StatusOr<OpSchema> schema = OpSchema::Parse(op.signature, op.attrs);
    ABSL_CHECK_OK(schema.status()) << op.name;
    ABSL_CHECK(op.shape && op.cost && op.cpu) << op.name << " lacks a function";
    ABSL_CHECK(Registry().emplace(op.name, Op{op, *std::move(schema)}).second)
        << op.name << " is declared twice";
  }
}

const Op* FindOp(std::string_view name) {
  const auto found = Registry().find(name);
  return found != Registry().end() ? &found->second : nullptr;
}

std::vector<const Op*> AllOps() {
  std::vector<const Op*> ops;
  for (const auto& [name, op] : Registry()) ops.push_back(&op);
  std::ranges::sort(ops, {}, &Op::name);
  return ops;
}

}  // namespace stepscope
