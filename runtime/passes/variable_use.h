// How much a plan takes for granted about the variables that its step reads.

#ifndef STEPSCOPE_RUNTIME_PASSES_VARIABLE_USE_H_
#define STEPSCOPE_RUNTIME_PASSES_VARIABLE_USE_H_

namespace stepscope {

// A plan must be made again when what it took has changed.
enum class VariableUse {
  kNothing,
  // The shapes of the variables that the step does not assign.
  kShapes,
  // Those, and the values of the variables that the step only reads.
  kValues,
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_VARIABLE_USE_H_
