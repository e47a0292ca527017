#include "runtime/kernels/gpu/fused_steps.h"

#include <numeric>

#include "runtime/ops/fused_members.h"

namespace stepscope {
namespace {

// Appends `program` to `steps`, which have `num_inputs` inputs. `operands` are
// the numbers of the values that the program takes as its inputs.
void AppendProgram(const ScalarProgram& program, absl::Span<const int> operands,
                   int num_inputs, std::vector<ScalarStep>& steps) {
  const int first = num_inputs + static_cast<int>(steps.size());
  for (ScalarStep step : program) {
    for (uint8_t& operand : step.operands) {
      if (operand == kImmediate) continue;
      operand = operand < program.num_inputs
                    ? operands[operand]
                    : first + operand - program.num_inputs;
    }
    steps.push_back(step);
  }
}

}  // namespace

absl::StatusOr<std::vector<ScalarStep>> FusedSteps(const Attrs& attrs) {
  ASSIGN_OR_RETURN(const std::vector<FusedMember> members,
                   ReadFusedMembers(attrs));
  const int num_inputs = static_cast<int>(attrs.Int("N"));
  // For each of the node's inputs and members, its value among the steps'.
  std::vector<int> values(num_inputs);
  std::iota(values.begin(), values.end(), 0);
  std::vector<ScalarStep> steps;
  for (const FusedMember& member : members) {
    AppendProgram(member.bound.Program(),
                  {values[member.operands[0]], values[member.operands[1]]},
                  num_inputs, steps);
    steps.back().rounds = DTypeSize(attrs.Type("T")) < sizeof(float);
    values.push_back(num_inputs + static_cast<int>(steps.size()) - 1);
  }
  return steps;
}

std::vector<ScalarStep> EpilogueProgram(const Epilogue& epilogue) {
  const int num_steps = static_cast<int>(epilogue.steps.size());
  const int num_inputs = 1 + num_steps + (epilogue.has_addend ? 1 : 0);
  // Sums in a wider type are first rounded, as the unfused node's result is.
  std::vector<ScalarStep> program = {{.operands = {}, .rounds = true}};
  const auto last = [&] {
    return num_inputs + static_cast<int>(program.size()) - 1;
  };
  for (int input = 1; input < num_inputs; ++input) {
    const int step = input - 1;
    const char kind = step < num_steps ? epilogue.steps[step] : '+';
    program.push_back(
        {.op = kind == '+'   ? ScalarOp::kAdd
               : kind == '*' ? ScalarOp::kMul
                             : ScalarOp::kDiv,
         .operands = {static_cast<uint8_t>(last()),
                      static_cast<uint8_t>(input)},
         .rounds = step == num_steps || epilogue.RoundsAfter(step)});
  }
  if (epilogue.activation)
    AppendProgram(epilogue.activation->Program(), {last()}, num_inputs,
                  program);
  return program;
}

}  // namespace stepscope
