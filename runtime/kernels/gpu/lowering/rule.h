// How one node becomes values of a GpuProgram. A family's file ends with a
// table of rules:
//
//   absl::Status Softmax(RuleContext& node) { ... }
//   const RuleRegistration kRules = {{"Softmax", Softmax}};
//
// An op with a scalar expression needs no entry. Nor do layout ops, lists,
// reads of variables and control flow, which executor/regions/lower_graph.h
// handles itself.

#ifndef STEPSCOPE_RUNTIME_KERNELS_GPU_LOWERING_RULE_H_
#define STEPSCOPE_RUNTIME_KERNELS_GPU_LOWERING_RULE_H_

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "runtime/devices/gpu/gpu_settings.h"
#include "runtime/devices/gpu/program/builder.h"
#include "runtime/ops/registry.h"

namespace stepscope {

// One node with known shapes. The op's shape function has accepted its inputs.
// Any error leaves the region to the simple kernels, which then report what is
// wrong with the user's graph.
class RuleContext {
 public:
  virtual ~RuleContext() = default;

  virtual const Op& op() const = 0;
  virtual const Attrs& attrs() const = 0;
  virtual MatMulPrecision precision() const = 0;
  virtual ProgramBuilder& builder() = 0;

  virtual int num_inputs() const = 0;
  virtual TensorType InputType(int index) const = 0;
  // The shape is what the op's shape function made of the inputs' shapes, and
  // of the values of those that the GPU kernel wants on the host.
  virtual TensorType OutputType(int port) const = 0;

  // Fails for an empty tensor.
  virtual absl::StatusOr<ValueId> Input(int index) = 0;
  // Fails if the GPU computes the input.
  virtual absl::StatusOr<Tensor> HostInput(int index) = 0;

  // The input is a handle or a reference. A read sees the earlier writes of the
  // same step. A write cannot change the variable's shape.
  virtual absl::StatusOr<ValueId> ReadVariable(int index, DType dtype) = 0;
  virtual absl::Status WriteVariable(int index, ValueId value) = 0;

  // Returns the operand of a gpu_op::Random for a stateful random op, which
  // takes that many blocks of its stream in each step.
  virtual absl::StatusOr<ValueId> ReserveRandom(int64_t blocks) = 0;

  virtual void SetOutput(int port, ValueId value) = 0;
  // For a result that is known already, such as an empty tensor.
  virtual void SetHostOutput(int port, Tensor tensor) = 0;
  // The output is that input as it is, as the reference of an Assign is.
  virtual void PassInput(int index, int port) = 0;
};

using Rule = absl::Status (*)(RuleContext&);

// Adds rules to the registry, before main() starts.
struct RuleRegistration {
  struct Entry {
    std::string_view op;
    Rule rule;
  };

  RuleRegistration(std::initializer_list<Entry> entries);
  // Sets the rule of every op that has a scalar expression and no entry.
  explicit RuleRegistration(Rule of_expressions);
};

// Returns null if the op has no rule.
Rule FindRule(const Op& op);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_GPU_LOWERING_RULE_H_
