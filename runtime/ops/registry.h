// The ops that this program was linked with.

#ifndef STEPSCOPE_RUNTIME_OPS_REGISTRY_H_
#define STEPSCOPE_RUNTIME_OPS_REGISTRY_H_

#include <string_view>
#include <vector>

#include "runtime/ops/op.h"
#include "runtime/ops/schema.h"

namespace stepscope {

struct Op : OpDefinition {
  OpSchema schema;

  // Our own ops, which only passes create, start with an underscore.
  bool is_internal() const { return name.starts_with('_'); }
};

// The registry is complete before main() starts, so these are thread-safe, and
// the pointers stay valid.

// Returns null if there is no such op.
const Op* FindOp(std::string_view name);

// Sorted by name.
std::vector<const Op*> AllOps();

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_REGISTRY_H_
