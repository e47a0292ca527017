#include "runtime/executor/tracing/peak_rates.h"

#include <algorithm>
#include <limits>

#include "runtime/core/host_allocator.h"
#include "runtime/core/machine.h"
#include "runtime/executor/tracing/trace_buffers.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

// The best of a few tries, in microseconds, or infinity if the op fails.
double Fastest(std::string_view op, const Shape& shape, int num_inputs) {
  constexpr int kTries = 4;
  double best = std::numeric_limits<double>::infinity();
  HostAllocator allocator(UsableMemoryBytes());
  const auto pool = IntraOpPool::Create(1);
  absl::StatusOr<Tensor> x = Tensor::Create(DType::kFloat32, shape, allocator);
  const auto kernel =
      MakeKernel(op, {}, std::vector(num_inputs, DType::kFloat32));
  if (!pool.ok() || !x.ok() || !kernel.ok()) return best;
  std::ranges::fill(x->mutable_values<float>(), 1);
  Cancellation never;
  for (int i = 0; i < kTries; ++i) {
    const int64_t start = SteadyNanos();
    if (RunKernel(**kernel, std::vector(num_inputs, *x), 1,
                  {allocator, **pool, never})
            .ok())
      best = std::min(best, static_cast<double>(SteadyNanos() - start) / 1000);
  }
  return best;
}

PeakRates MeasureOneThread() {
  constexpr int64_t kSide = 256;
  constexpr int64_t kElements = 4 << 20;
  return {2 * kSide * kSide * kSide / Fastest("MatMul", {kSide, kSide}, 2),
          2 * sizeof(float) * kElements / Fastest("Neg", {kElements}, 1)};
}

}  // namespace

PeakRates PeakRatesFor(int threads) {
  static const PeakRates kOne = MeasureOneThread();
  static const int kCores = UsableCores();
  return {kOne.flops_per_micro * std::min(threads, kCores),
          kOne.bytes_per_micro};
}

}  // namespace stepscope
