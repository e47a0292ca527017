#include "runtime/passes/precision/choose_methods.h"

#include "runtime/ops/contraction_method.h"

namespace stepscope {
namespace {

bool IsMatMul(const StepNode& node) {
  return node.Is("MatMul") || node.Is("_MatMulWithEpilogue");
}

bool IsConvolution(const StepNode& node) {
  return node.Is("Conv2D") || node.Is("_Conv2DWithEpilogue");
}

bool CanBeTiled(const StepGraph& graph, const StepNode& node) {
  // Packing the weights in every step would cost as much as a thin product.
  if (IsMatMul(node))
    return graph.ConstantOf(node.inputs[1]) != nullptr &&
           !node.attrs.Bool("transpose_a");
  return (IsConvolution(node) || node.Is("DepthwiseConv2dNative") ||
          node.Is("_DepthwiseConv2dNativeWithEpilogue") ||
          node.Is("Conv2DBackpropInput") || node.Is("MaxPool")) &&
         node.attrs.String("data_format") == "NHWC";
}

}  // namespace

void ChooseMethods(const PassOptions& options, absl::Span<const Device> devices,
                   StepGraph& graph) {
  for (StepNode& node : graph.nodes) {
    if (node.outputs.size() != 1 || node.outputs[0].dtype != DType::kFloat32 ||
        devices[node.placement.device].is_gpu())
      continue;
    const auto choose = [&](ContractionMethod method) {
      node.attrs.Set(kMethodAttr, static_cast<int64_t>(method));
    };
    if (options.bfloat16_matmuls &&
        (IsMatMul(node) || IsConvolution(node) || node.Is("BatchMatMul") ||
         node.Is("BatchMatMulV2"))) {
      choose(ContractionMethod::kBFloat16);
      node.notes.emplace_back("its operands are rounded to bfloat16");
    } else if (options.tiled_kernels && CanBeTiled(graph, node)) {
      choose(options.winograd ? ContractionMethod::kTiledOrTransformed
                              : ContractionMethod::kTiled);
    }
  }
}

}  // namespace stepscope
