// The strided copy, through layout ops that walk memory in different ways.

#include "runtime/ops/op_benchmark.h"

namespace stepscope {
namespace {

const OpBenchmarks kBenchmarks = {
    {"strided_copy/transpose", "Transpose", {}, {{512, 512}}, {1, 0}},
    {"strided_copy/channels_last",
     "Transpose",
     {},
     {{1, 3, 224, 224}},
     {0, 2, 3, 1}},
    {"strided_copy/split_heads", "Transpose", {}, {{128, 12, 64}}, {1, 0, 2}},
    {"strided_copy/reverse", "ReverseV2", {}, {{512, 512}}, {1}},
};

}  // namespace
}  // namespace stepscope
