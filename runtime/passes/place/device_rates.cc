#include "runtime/passes/place/device_rates.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// The rates are per microsecond. Those of the CPU are for one Zen 4 core, on
// the workloads of docs/performance.md. A contraction's operands are mostly in
// the cache.
constexpr double kCpuNodeMicros = 0.15;
constexpr double kCpuContractionFlops = 80e3;
constexpr double kCpuContractionBytes = 50e3;
constexpr double kCpuFlops = 8e3;
constexpr double kCpuBytes = 12e3;
constexpr double kCpuTileWidth = 8;
// A kernel takes a further thread for this much work, and n threads run it
// n^0.8 times as fast.
constexpr double kMicrosPerThread = 10;
constexpr double kThreadScaling = 0.8;

// Those of the GPU are an H200's, on the workloads of docs/gpu.md, with float32
// operands that are not split, and at half of the memory's peak.
constexpr double kGpuFlops = 23e6;
constexpr double kGpuBytes = 2e6;
constexpr double kGpuTileWidth = 64;
// A copy is staged in pinned memory.
constexpr double kCopyMicros = 5;
constexpr double kCopyBytes = 12e3;

// No tensor is larger, and products of such sizes stay finite.
constexpr double kMaxElements = 1e18;

NodeWork ExactWork(const StepGraph& graph, const StepNode& node,
                   absl::Span<const TensorGuess* const> inputs,
                   const NodeGuess& guess) {
  absl::InlinedVector<TensorType, 4> taken;
  absl::InlinedVector<TensorType, 2> given;
  for (size_t i = 0; i < inputs.size(); ++i)
    taken.push_back({graph.TypeOf(node.inputs[i]).dtype, inputs[i]->shape});
  for (size_t port = 0; port < node.outputs.size(); ++port)
    given.push_back({node.outputs[port].dtype, guess.outputs[port].shape});
  const Cost cost = node.op->cost({node.attrs, taken, given});
  return {static_cast<double>(cost.flops), static_cast<double>(cost.bytes)};
}

NodeWork RoughWork(const StepNode& node,
                   absl::Span<const TensorGuess* const> inputs,
                   const NodeGuess& guess, double unknown_size) {
  if (node.op->cost == NoCost) return {};
  double elements = 0;
  for (const TensorGuess& output : guess.outputs)
    elements += CountElements(output.shape, unknown_size);
  NodeWork work = {.flops = elements};
  if (node.Has(op_traits::kContraction)) {
    // Each row of the result reads all of the second operand.
    const Shape& result = guess.outputs[0].shape;
    const double rows = result.rank() > 0 && result.back() > 0
                            ? elements / static_cast<double>(result.back())
                            : elements;
    work.flops =
        2 * rows * CountElements(inputs[inputs.size() > 1 ? 1 : 0]->shape, 1);
  }
  if (!node.Has(op_traits::kSelectsElements)) {
    for (const TensorGuess* input : inputs)
      elements += CountElements(input->shape, unknown_size);
  }
  work.bytes = elements * sizeof(float);
  return work;
}

}  // namespace

double CountElements(const Shape& shape, double unknown_size) {
  double elements = shape.IsFullyKnown() ? 1 : unknown_size;
  for (const int64_t dim : shape.dims()) {
    if (dim >= 0)
      elements = std::min(elements * static_cast<double>(dim), kMaxElements);
  }
  return elements;
}

NodeWork WorkOf(const StepGraph& graph, const StepNode& node,
                absl::Span<const TensorGuess* const> inputs,
                const NodeGuess& guess, double unknown_size) {
  NodeWork work = guess.is_exact ? ExactWork(graph, node, inputs, guess)
                                 : RoughWork(node, inputs, guess, unknown_size);
  work.is_contraction = node.Has(op_traits::kContraction);
  if (work.is_contraction) {
    const Shape& result = guess.outputs[0].shape;
    work.width = result.rank() > 0 && result.back() > 0
                     ? static_cast<double>(result.back())
                     : kGpuTileWidth;
  }
  return work;
}

double CpuMicros(const NodeWork& work, int threads) {
  double alone = work.flops / kCpuFlops;
  if (work.is_contraction) {
    alone = std::max(work.flops / kCpuContractionFlops *
                         std::max(1., kCpuTileWidth / work.width),
                     work.bytes / kCpuContractionBytes);
  } else if (!work.is_fused) {
    alone = std::max(alone, work.bytes / kCpuBytes);
  }
  const double busy = std::clamp<double>(alone / kMicrosPerThread, 1, threads);
  return kCpuNodeMicros + alone / std::pow(busy, kThreadScaling);
}

double GpuMicros(const NodeWork& work, double launch_micros) {
  const double computing = work.flops / kGpuFlops;
  if (work.is_fused) return computing;
  const double moving = work.bytes / kGpuBytes;
  if (!work.is_contraction) return launch_micros + std::max(computing, moving);
  // A library's shortest call takes as long as two kernels.
  return 2 * launch_micros +
         std::max(computing * std::max(1., kGpuTileWidth / work.width), moving);
}

double CopyMicros(double bytes) { return kCopyMicros + bytes / kCopyBytes; }

}  // namespace stepscope
