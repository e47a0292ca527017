// The tiled kernels on layers of common networks, beside oneDNN on the same.

#include "runtime/ops/contraction_method.h"
#include "runtime/ops/op_benchmark.h"

namespace stepscope {
namespace {

using enum ContractionMethod;

// With a bias and a Relu. MatMul ignores the attributes of a window.
OpBenchmark Layer(std::string name, std::string op, ContractionMethod method,
                  std::vector<Shape> inputs) {
  Attrs attrs = {{"activation", "Relu"},
                 {"strides", std::vector<int64_t>{1, 1, 1, 1}},
                 {"padding", "SAME"}};
  SetMethod(method, attrs);
  return {std::move(name), std::move(op), std::move(attrs), std::move(inputs)};
}

OpBenchmark MatMul(std::string name, ContractionMethod method, int64_t rows) {
  return Layer(std::move(name), "_MatMulWithEpilogue", method,
               {{rows, 768}, {768, 768}, {768}});
}

OpBenchmark Convolution(std::string name, ContractionMethod method) {
  return Layer(std::move(name), "_Conv2DWithEpilogue", method,
               {{1, 28, 28, 128}, {3, 3, 128, 128}, {128}});
}

OpBenchmark Depthwise(std::string name, ContractionMethod method) {
  return Layer(std::move(name), "_DepthwiseConv2dNativeWithEpilogue", method,
               {{1, 56, 56, 144}, {3, 3, 144, 1}, {144}});
}

const OpBenchmarks kBenchmarks = {
    MatMul("matmul/1_row/tiled", kTiled, 1),
    MatMul("matmul/1_row/onednn", kOneDnn, 1),
    MatMul("matmul/128_rows/tiled", kTiled, 128),
    MatMul("matmul/128_rows/onednn", kOneDnn, 128),
    Convolution("convolution/tiled", kTiled),
    Convolution("convolution/winograd", kTiledOrTransformed),
    Convolution("convolution/onednn", kOneDnn),
    Depthwise("depthwise/tiled", kTiled),
    Depthwise("depthwise/onednn", kOneDnn),
};

}  // namespace
}  // namespace stepscope
