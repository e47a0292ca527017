#include "runtime/passes/precision/choose_methods.h"

#include "runtime/ops/contraction.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

bool CanBeTiled(const StepGraph& graph, const StepNode& node) {
  if (!node.Has(op_traits::kHasTiledKernel)) return false;
  // Packing the weights in every step would cost as much as a thin matmul.
  if (node.Has(op_traits::kMatMul))
    return graph.ConstantOf(node.inputs[1]) != nullptr &&
           !Transposes::Of(node.attrs).input;
  return node.attrs.String("data_format") == "NHWC";
}

}  // namespace

void ChooseMethods(const PassOptions& options, absl::Span<const Device> devices,
                   StepGraph& graph) {
  for (StepNode& node : graph.nodes) {
    if (node.outputs.size() != 1 ||
        ComputeType(node.outputs[0].dtype) != DType::kFloat32 ||
        devices[node.placement.device].is_gpu())
      continue;
    if (options.bfloat16_matmuls && node.outputs[0].dtype == DType::kFloat32 &&
        node.Has(op_traits::kMatMul | op_traits::kBatchMatMul |
                 op_traits::kConvolution)) {
      ContractionDescriptor::SetOperandType(DType::kBFloat16, node.attrs);
      node.notes.emplace_back("its operands are rounded to bfloat16");
    } else if (options.tiled_kernels && CanBeTiled(graph, node)) {
      SetMethod(options.winograd ? ContractionMethod::kTiledOrTransformed
                                 : ContractionMethod::kTiled,
                node.attrs);
    } else if (options.tiled_kernels && node.Has(op_traits::kMatMul)) {
      SetMethod(ContractionMethod::kTiledInPlace, node.attrs);
    }
  }
}

}  // namespace stepscope
