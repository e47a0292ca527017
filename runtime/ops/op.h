// Declares ops. A family's file ends with one table of them:
//
//   const OpRegistration kOps = {
//       {.name = "Relu",
//        .signature = "(features: T) -> (activations: T)",
//        .attrs = "T: type",
//        .shape = SameShapeAsInput,
//        .cost = FlopsPerOutput<1>,
//        .cpu = FromFunction<Relu>},
//   };
//
// Its cc_library needs `alwayslink`, because nothing refers to the table.

#ifndef STEPSCOPE_RUNTIME_OPS_OP_H_
#define STEPSCOPE_RUNTIME_OPS_OP_H_

#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "runtime/ops/kernel.h"

namespace stepscope {

// What is known of a node before any step.
struct ShapeContext {
  const Attrs& attrs;
  // Dimensions and ranks may be unknown.
  absl::Span<const Shape> inputs;
  // For each input, its value if that is known, or else null.
  absl::Span<const Tensor* const> constants;
  // To be filled in. They start with an unknown rank, which is always right.
  absl::Span<Shape> outputs;
};

// Fails only if the kernel is sure to.
using ShapeFunction = absl::Status (*)(const ShapeContext&);

absl::Status SameShapeAsInput(const ShapeContext& context);
absl::Status ScalarShape(const ShapeContext& context);
absl::Status BroadcastShapeOfInputs(const ShapeContext& context);
absl::Status UnknownShape(const ShapeContext& context);

struct TensorType {
  DType dtype = DType::kInvalid;
  Shape shape;

  int64_t num_bytes() const { return shape.num_elements() * DTypeSize(dtype); }
};

// A node that has run, so its shapes are fully known and valid for the op.
struct CostContext {
  const Attrs& attrs;
  absl::Span<const TensorType> inputs;
  absl::Span<const TensorType> outputs;

  // The size of every input and output.
  int64_t TotalBytes() const;
};

// The least work that a node takes. A multiply-add is two operations.
struct Cost {
  int64_t flops = 0;
  int64_t bytes = 0;
};

using CostFunction = Cost (*)(const CostContext&);

// For an op that shares its input's elements, or reads only its shape.
Cost NoCost(const CostContext& context);
// For an op that reads and writes each output element once.
Cost CopyCost(const CostContext& context);

// For an op that reads its inputs and writes its outputs, and whose arithmetic
// does not follow from their shapes.
Cost TrafficCost(const CostContext& context);

template <int kFlops>
Cost FlopsPerOutput(const CostContext& context) {
  return {kFlops * context.outputs[0].shape.num_elements(),
          context.TotalBytes()};
}

template <int kFlops>
Cost FlopsPerInput(const CostContext& context) {
  return {kFlops * context.inputs[0].shape.num_elements(),
          context.TotalBytes()};
}

// A set of facts about an op, which passes ask for in place of its name.
// op_traits.h names each fact.
struct OpTraits {
  uint64_t bits = 0;

  // Whether the set has at least one of `any`.
  constexpr bool Has(OpTraits any) const { return (bits & any.bits) != 0; }
  constexpr OpTraits operator|(OpTraits other) const {
    return {bits | other.bits};
  }
};

class ScalarExpression;

struct OpDefinition {
  // Returns this definition with more traits, for an entry that a function
  // made.
  constexpr OpDefinition With(OpTraits more) const {
    OpDefinition result = *this;
    result.traits = traits | more;
    return result;
  }

  // Whether the op has at least one of the traits.
  constexpr bool Has(OpTraits any) const { return traits.Has(any); }

  std::string_view name;

  // "(x: T, axis: int32) -> (y: T)", with TensorFlow's argument names. A type
  // is a dtype, a `type` attribute, a `list(type)` attribute, or "N * T" with
  // an `int` attribute. "Ref(T)" is an old-style variable that holds a T.
  std::string_view signature;

  // "T: type; N: int >= 2; axis: int = 0; mode: {'A', 'B'} = 'A';
  // strides: list(int) = [1, 1]; out_type: type = int32; shape: shape =
  // unknown". The kinds are int, float, bool, string, type, shape, tensor and
  // func, and lists of them. The kernel, not the schema, refuses a dtype that
  // it lacks.
  std::string_view attrs;

  ShapeFunction shape = nullptr;
  CostFunction cost = nullptr;
  KernelFactory cpu = nullptr;

  // Whether two runs with the same inputs may differ, or a run has an effect
  // beyond its outputs. Such a node is never folded or merged.
  bool stateful = false;

  // Whether a `type` attribute may be resource or variant. Other kernels see
  // such tensors only where the signature names those dtypes.
  bool generic_over_objects = false;

  // A tensor on the untaken side of a Switch is dead: it holds nothing. A node
  // is skipped, and dead too, if anything that it waits for is. With this set,
  // that takes all of its inputs being dead.
  bool accepts_dead_inputs = false;

  OpTraits traits;

  // What an element-wise op computes from one element of each input, or null.
  // See scalar_expression.h.
  const ScalarExpression* expression = nullptr;
};

// An op that passes on tensors of any kind, and of whose shapes and cost the
// planner knows nothing.
constexpr OpDefinition OpaqueOp(std::string_view name,
                                std::string_view signature,
                                std::string_view attrs, KernelFactory cpu,
                                bool stateful = true) {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = UnknownShape,
          .cost = NoCost,
          .cpu = cpu,
          .stateful = stateful,
          .generic_over_objects = true};
}

// An op without state that costs its traffic, and whose shapes may be unknown
// until it runs.
constexpr OpDefinition PureOp(std::string_view name, std::string_view signature,
                              std::string_view attrs, KernelFactory cpu,
                              ShapeFunction shape = UnknownShape) {
  return {name, signature, attrs, shape, TrafficCost, cpu};
}

// The same for an op with state.
constexpr OpDefinition StatefulOp(std::string_view name,
                                  std::string_view signature,
                                  std::string_view attrs, KernelFactory cpu,
                                  ShapeFunction shape = UnknownShape) {
  return {name, signature, attrs, shape, TrafficCost, cpu, /*stateful=*/true};
}

// Adds ops to the registry, before main() starts.
struct OpRegistration {
  OpRegistration(std::initializer_list<OpDefinition> ops);
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_OP_H_
