// The traits of an op by its name, for code that reads a user's Graph, whose
// nodes name their ops. A StepNode points to its op, and has StepNode::Has.

#ifndef STEPSCOPE_RUNTIME_OPS_TRAITS_OF_H_
#define STEPSCOPE_RUNTIME_OPS_TRAITS_OF_H_

#include <string_view>

#include "runtime/ops/op_traits.h"
#include "runtime/ops/registry.h"

namespace stepscope {

// Returns the empty set for a function's name, or for an op that we lack.
inline OpTraits TraitsOf(std::string_view op) {
  const Op* found = FindOp(op);
  return found != nullptr ? found->traits : OpTraits();
}

// Whether the op is a placeholder without a default value.
inline bool MustBeFed(std::string_view op) {
  const OpTraits traits = TraitsOf(op);
  return traits.Has(op_traits::kPlaceholder) &&
         !traits.Has(op_traits::kIdentity);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_TRAITS_OF_H_
