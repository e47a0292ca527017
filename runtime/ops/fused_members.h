// How a fused node's attributes name the element-wise nodes that it stands for.
// The passes write the attributes, and the kernels of both devices read them.
//
// "ops" has each member's op, and "constants" has the values of the members'
// float attributes, one member after another.

#ifndef STEPSCOPE_RUNTIME_OPS_FUSED_MEMBERS_H_
#define STEPSCOPE_RUNTIME_OPS_FUSED_MEMBERS_H_

#include <array>
#include <string>
#include <vector>

#include "runtime/ops/op.h"
#include "runtime/ops/scalar_expression.h"

namespace stepscope {

// The limits of a _FusedElementwise node. The steps are those of all members'
// programs together, which a GPU's job must hold.
inline constexpr int kMaxFusedMembers = 16;
inline constexpr int kMaxFusedInputs = kMaxFusedMembers + 1;
inline constexpr int kMaxFusedSteps = 64;

class MemberWriter {
 public:
  // The op has an expression, and `attrs` are the member's.
  void Add(const OpDefinition& op, const Attrs& attrs);

  // Adds a member that has no expression, because it computes nothing.
  void AddEmpty() { ops_.emplace_back(); }

  void WriteTo(Attrs& attrs) const;

 private:
  std::vector<std::string> ops_;
  std::vector<float> constants_;
};

// The expression of an empty member is null.
absl::StatusOr<std::vector<BoundExpression>> ReadMembers(const Attrs& attrs);

struct FusedMember {
  BoundExpression bound;
  // The numbers of two values. The node's inputs are numbered first, and then
  // the members' results. A member with one input has that number twice.
  std::array<int, 2> operands;
};

// Reads the members of a _FusedElementwise node, whose attribute "operands" has
// a number for each input of each member. Checks them against the limits.
absl::StatusOr<std::vector<FusedMember>> ReadFusedMembers(const Attrs& attrs);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_FUSED_MEMBERS_H_
