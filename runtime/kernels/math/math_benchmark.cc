// Element-wise loops, softmax and reductions, on 256 KiB that stay in the
// cache.

#include "runtime/ops/op_benchmark.h"

namespace stepscope {
namespace {

const Shape kMatrix = {256, 256};

const OpBenchmarks kBenchmarks = {
    {"elementwise/relu", "Relu", {}, {kMatrix}},
    {"elementwise/tanh", "Tanh", {}, {kMatrix}},
    {"elementwise/add", "AddV2", {}, {kMatrix, kMatrix}},
    {"elementwise/scale_rows", "Mul", {}, {kMatrix, {256, 1}}},
    {"softmax", "Softmax", {}, {kMatrix}},
    {"reduction/sum_of_each_row", "Sum", {}, {kMatrix}, {1}},
    {"reduction/max_of_each_column", "Max", {}, {kMatrix}, {0}},
};

}  // namespace
}  // namespace stepscope
