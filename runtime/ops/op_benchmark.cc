#include "runtime/ops/op_benchmark.h"

#include <random>

#include "benchmark/benchmark.h"
#include "runtime/core/denormal_mode.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/registry.h"

namespace stepscope {
namespace {

absl::StatusOr<std::vector<Tensor>> InputsOf(const OpBenchmark& entry) {
  std::mt19937 random(1);
  std::vector<Tensor> inputs;
  for (const Shape& shape : entry.inputs) {
    ASSIGN_OR_RETURN(Tensor input, Tensor::Create(DType::kFloat32, shape));
    for (float& value : input.mutable_values<float>())
      value = std::uniform_real_distribution<float>(-1, 1)(random);
    inputs.push_back(std::move(input));
  }
  if (!entry.integers.empty()) inputs.push_back(Tensor::Vector(entry.integers));
  return inputs;
}

absl::Status Measure(const OpBenchmark& entry, benchmark::State& state) {
  const Op* op = FindOp(entry.op);
  if (op == nullptr) return NotFound("there is no op ", entry.op);
  ASSIGN_OR_RETURN(const std::vector<Tensor> inputs, InputsOf(entry));
  std::vector<DType> dtypes;
  std::vector<TensorType> input_types;
  std::vector<const Tensor*> constants;
  for (const Tensor& input : inputs) {
    dtypes.push_back(input.dtype());
    input_types.push_back({input.dtype(), input.shape()});
    constants.push_back(constants.empty() ? nullptr : &input);
  }
  ASSIGN_OR_RETURN(BoundNode node, op->schema.Bind(entry.attrs, dtypes));
  // Binding drops the attributes that the schema lacks.
  for (const auto& [name, value] : entry.attrs.entries())
    node.attrs.Set(name, value);
  ASSIGN_OR_RETURN(const auto kernel, op->cpu({node.attrs, constants}));

  ASSIGN_OR_RETURN(const auto pool, IntraOpPool::Create(1));
  Cancellation cancellation;
  const DenormalMode mode(/*flush=*/true);
  const auto run = [&] {
    return RunKernel(*kernel, inputs,
                     static_cast<int>(node.output_types.size()),
                     {DefaultAllocator(), *pool, cancellation});
  };
  // The first run packs the weights, and is not timed.
  ASSIGN_OR_RETURN(const std::vector<Tensor> outputs, run());
  while (state.KeepRunning()) RETURN_IF_ERROR(run().status());

  std::vector<TensorType> output_types;
  output_types.reserve(outputs.size());
  for (const Tensor& output : outputs)
    output_types.push_back({output.dtype(), output.shape()});
  const Cost cost = op->cost({node.attrs, input_types, output_types});
  state.SetBytesProcessed(cost.bytes * state.iterations());
  state.counters["flops"] = {static_cast<double>(cost.flops),
                             benchmark::Counter::kIsIterationInvariantRate};
  return absl::OkStatus();
}

bool has_failed = false;

}  // namespace

OpBenchmarks::OpBenchmarks(std::initializer_list<OpBenchmark> benchmarks) {
  for (const OpBenchmark& entry : benchmarks) {
    benchmark::RegisterBenchmark(entry.name, [entry](benchmark::State& state) {
      const absl::Status status = Measure(entry, state);
      if (status.ok()) return;
      state.SkipWithError(status.ToString());
      has_failed = true;
    })->Unit(benchmark::kMicrosecond);
  }
}

}  // namespace stepscope

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  return stepscope::has_failed ? 1 : 0;
}
