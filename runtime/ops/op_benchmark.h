// Makes a micro-benchmark of an op's CPU kernel one table entry:
//
//   const OpBenchmarks kBenchmarks = {
//       {.name = "softmax/512x1000", .op = "Softmax", .inputs = {{512, 1000}}},
//   };
//
// Each runs on one thread, and reports FLOP/s and bytes/s from the op's cost
// function. //runtime/kernels:benchmarks links all the tables.

#ifndef STEPSCOPE_RUNTIME_OPS_OP_BENCHMARK_H_
#define STEPSCOPE_RUNTIME_OPS_OP_BENCHMARK_H_

#include <initializer_list>
#include <string>
#include <vector>

#include "runtime/core/tensor.h"
#include "runtime/graph/attrs.h"

namespace stepscope {

struct OpBenchmark {
  std::string name;
  std::string op;
  // These may include the attributes that a pass adds, such as the method.
  Attrs attrs;
  // The shapes of the first inputs, which are filled with random float32
  // values. All but the first are constants, so a kernel may pack them once.
  std::vector<Shape> inputs;
  // If not empty, a last input of int32 values, such as axes.
  std::vector<int32_t> integers;
};

// Adds benchmarks before main() starts. Its cc_library needs `alwayslink`.
struct OpBenchmarks {
  OpBenchmarks(std::initializer_list<OpBenchmark> benchmarks);
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_OP_BENCHMARK_H_
