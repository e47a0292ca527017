// Many nodes on tiny tensors of one float type as one kernel. The pass
// FuseSmallOps makes it, for shapes that it knows.
//
// The inputs, and then each instruction's result, follow each other in one
// array. The instructions are members, as in ops/fused_members.h. For an
// element-wise instruction, "operands" has the places in that array where its
// one or two operands start. An instruction without an op gathers, and has a
// place for each element.

#include <algorithm>
#include <optional>

#include "runtime/kernels/math/element_function.h"
#include "runtime/ops/fused_members.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

struct Instruction {
  // Empty if the instruction gathers.
  std::optional<ElementFunction> function;
  // Where the function's operands start.
  int64_t x = 0;
  int64_t y = 0;
  int64_t size = 0;
};

// A Word is as large as an element.
template <typename Word>
class SmallProgram final : public Kernel {
 public:
  SmallProgram(const Attrs& attrs, std::vector<Instruction> program,
               std::vector<int64_t> gathered)
      : program_(std::move(program)),
        gathered_(std::move(gathered)),
        dtype_(attrs.Type("T")),
        shape_(attrs.ShapeOf("shape")),
        num_elements_(attrs.Int("elements")),
        input_elements_(num_elements_) {
    for (const Instruction& instruction : program_)
      input_elements_ -= instruction.size;
  }

  absl::Status Run(KernelContext& context) const override {
    int64_t given = 0;
    for (int i = 0; i < context.num_inputs(); ++i)
      given += context.input(i).num_elements();
    if (given != input_elements_)
      return InvalidArgument(
          "its inputs lack the shapes that the graph declares");
    ASSIGN_OR_RETURN(Tensor memory,
                     context.AllocateTemporary(dtype_, {num_elements_}));
    Word* const values = reinterpret_cast<Word*>(memory.mutable_bytes());
    Word* result = values;
    for (int i = 0; i < context.num_inputs(); ++i) {
      const Tensor& input = context.input(i);
      result = std::copy_n(reinterpret_cast<const Word*>(input.bytes()),
                           input.num_elements(), result);
    }
    const int64_t* place = gathered_.data();
    for (const Instruction& instruction : program_) {
      const auto& function = instruction.function;
      const int64_t size = instruction.size;
      const Word* x = values + instruction.x;
      const Word* y = values + instruction.y;
      if (!function.has_value()) {
        for (int64_t i = 0; i < size; ++i) result[i] = values[*place++];
      } else if constexpr (sizeof(Word) < sizeof(float)) {
        function->Apply(OperandForm::kVectorVector, x, y, result, size);
      } else {
        function->ApplyDirectly(OperandForm::kVectorVector, x, y, result, size);
      }
      result += size;
    }
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, dtype_, shape_));
    std::copy(result - output->num_elements(), result,
              reinterpret_cast<Word*>(output->mutable_bytes()));
    return absl::OkStatus();
  }

 private:
  const std::vector<Instruction> program_;
  // The place of each element that an instruction gathers.
  const std::vector<int64_t> gathered_;
  const DType dtype_;
  const Shape shape_;
  const int64_t num_elements_;
  int64_t input_elements_;
};

absl::StatusOr<std::unique_ptr<Kernel>> MakeSmallProgram(
    const KernelSpec& spec) {
  const DType dtype = spec.attrs.Type("T");
  ASSIGN_OR_RETURN(const std::vector<BoundExpression> members,
                   ReadMembers(spec.attrs));
  std::vector<Instruction> program(members.size());
  std::vector<int64_t> gathered;
  const int64_t* operand = spec.attrs.Ints("operands").data();
  for (size_t i = 0; i < members.size(); ++i) {
    Instruction& instruction = program[i];
    instruction.size = spec.attrs.Ints("sizes")[i];
    if (members[i].expression == nullptr) {
      gathered.insert(gathered.end(), operand, operand + instruction.size);
      operand += instruction.size;
      continue;
    }
    instruction.x = *operand++;
    instruction.y =
        members[i].expression->num_inputs() == 2 ? *operand++ : instruction.x;
    ASSIGN_OR_RETURN(instruction.function,
                     ElementFunction::Create(members[i], dtype));
  }
  if (dtype == DType::kFloat32)
    return std::make_unique<SmallProgram<float>>(spec.attrs, program, gathered);
  if (dtype == DType::kFloat64)
    return std::make_unique<SmallProgram<double>>(spec.attrs, program,
                                                  gathered);
  if (!kFloatTypes.Contains(dtype)) return UnsupportedDType(dtype);
  return std::make_unique<SmallProgram<uint16_t>>(spec.attrs, program,
                                                  gathered);
}

absl::Status ProgramShape(const ShapeContext& context) {
  context.outputs[0] = context.attrs.ShapeOf("shape");
  return absl::OkStatus();
}

Cost ProgramCost(const CostContext& context) {
  Cost cost{.bytes = context.TotalBytes()};
  const auto members = ReadMembers(context.attrs);
  for (size_t i = 0; members.ok() && i < members->size(); ++i) {
    if (const ScalarExpression* expression = (*members)[i].expression)
      cost.flops += expression->program().num_operations() *
                    context.attrs.Ints("sizes")[i];
  }
  return cost;
}

const OpRegistration kOps = {
    {.name = "_SmallProgram",
     .signature = "(inputs: N * T) -> (output: T)",
     .attrs = "N: int >= 1; T: type; ops: list(string); "
              "constants: list(float); sizes: list(int); operands: list(int); "
              "elements: int; shape: shape",
     .shape = ProgramShape,
     .cost = ProgramCost,
     .cpu = MakeSmallProgram},
};

}  // namespace
}  // namespace stepscope
