// Many nodes on tiny float32 tensors as one kernel; passes/fuse_small_ops.h
// makes it, for shapes that it knows.
//
// The inputs, and then each instruction's result, follow each other in one
// array. An element-wise instruction has the places of its one or two operands.
// One without an op gathers, and has a place for each element.

#include <algorithm>

#include "runtime/kernels/math/named_loops.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

class SmallProgram final : public Kernel {
 public:
  explicit SmallProgram(const KernelSpec& spec)
      : operands_(spec.attrs.Ints("operands")),
        floats_(spec.attrs.Int("floats")),
        shape_(spec.attrs.Find("shape")->values<Shape>()[0]),
        input_floats_(floats_) {
    const std::vector<std::string>& ops = spec.attrs.Strings("ops");
    for (size_t i = 0; i < ops.size(); ++i) {
      const NamedLoop loop = FindLoop(ops[i]);
      program_.push_back(
          {loop.unary, loop.binary.vector_vector, spec.attrs.Ints("sizes")[i]});
      input_floats_ -= program_.back().size;
    }
  }

  absl::Status Run(KernelContext& context) const override {
    int64_t given = 0;
    for (int i = 0; i < context.num_inputs(); ++i)
      given += context.input(i).num_elements();
    if (given != input_floats_)
      return InvalidArgument(
          "its inputs lack the shapes that the graph declares");
    ASSIGN_OR_RETURN(Tensor memory,
                     context.AllocateTemporary(DType::kFloat32, {floats_}));
    float* const values = memory.mutable_data<float>();
    float* result = values;
    for (int i = 0; i < context.num_inputs(); ++i)
      result = std::ranges::copy(context.input(i).values<float>(), result).out;
    const int64_t* operand = operands_.data();
    for (const auto [unary, binary, size] : program_) {
      if (unary != nullptr) {
        unary(values + *operand++, result, size);
      } else if (binary != nullptr) {
        binary(values + operand[0], values + operand[1], result, size);
        operand += 2;
      } else {
        for (int64_t i = 0; i < size; ++i) result[i] = values[*operand++];
      }
      result += size;
    }
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, DType::kFloat32, shape_));
    std::copy(result - output->num_elements(), result,
              output->mutable_data<float>());
    return absl::OkStatus();
  }

 private:
  struct Instruction {
    UnaryLoop unary;
    BinaryLoop binary;
    int64_t size;
  };

  const std::vector<int64_t> operands_;
  const int64_t floats_;
  const Shape shape_;
  int64_t input_floats_;
  std::vector<Instruction> program_;
};

absl::Status ProgramShape(const ShapeContext& context) {
  context.outputs[0] = context.attrs.Find("shape")->values<Shape>()[0];
  return absl::OkStatus();
}

Cost ProgramCost(const CostContext& context) {
  Cost cost{.bytes = context.TotalBytes()};
  const std::vector<std::string>& ops = context.attrs.Strings("ops");
  const std::vector<int64_t>& sizes = context.attrs.Ints("sizes");
  for (size_t i = 0; i < ops.size(); ++i)
    cost.flops += ops[i].empty() ? 0 : sizes[i];
  return cost;
}

const OpRegistration kOps = {
    {.name = "_SmallProgram",
     .signature = "(inputs: N * float32) -> (output: float32)",
     .attrs = "N: int >= 1; ops: list(string); sizes: list(int); operands: "
              "list(int); floats: int; shape: shape",
     .shape = ProgramShape,
     .cost = ProgramCost,
     .cpu = Construct<SmallProgram>},
};

}  // namespace
}  // namespace stepscope
