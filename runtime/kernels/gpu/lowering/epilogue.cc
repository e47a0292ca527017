#include "runtime/kernels/gpu/lowering/epilogue.h"

#include "runtime/kernels/gpu/fused_steps.h"

namespace stepscope {

absl::Status SetContractionResult(RuleContext& node, Symbolic sums) {
  ASSIGN_OR_RETURN(const ContractionDescriptor descriptor,
                   ContractionDescriptor::Parse(node.attrs()));
  if (!descriptor.epilogue) return SetResult(node, sums);
  const Epilogue& epilogue = *descriptor.epilogue;
  std::vector<Symbolic> inputs = {sums};
  if (const int64_t count = std::ssize(epilogue.steps); count > 0) {
    ASSIGN_OR_RETURN(const Symbolic operands,
                     InputOf(node, Epilogue::kOperandsInput));
    const int64_t channels = sums.shape().back();
    if (operands.shape().num_elements() != count * channels)
      return InvalidArgument("the operands do not fit the steps");
    for (int64_t step = 0; step < count; ++step)
      inputs.push_back(sums.With(node.builder().View(operands.id(), {channels},
                                                     {1}, step * channels)));
  }
  if (epilogue.has_addend) {
    ASSIGN_OR_RETURN(inputs.emplace_back(),
                     InputOf(node, Epilogue::kAddendInput));
  }
  return SetResult(node, ApplySteps(EpilogueProgram(epilogue), inputs,
                                    descriptor.result_type));
}

}  // namespace stepscope
