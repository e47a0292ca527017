#include "runtime/executor/tracing/peak_rates.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <mutex>

#include "runtime/core/host_allocator.h"
#include "runtime/core/machine.h"
#include "runtime/executor/tracing/trace_buffers.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

// The best of a few tries, in microseconds, or infinity if the op fails.
double Fastest(std::string_view op, const Shape& shape, int num_inputs,
               int threads) {
  constexpr int kTries = 8;
  double best = std::numeric_limits<double>::infinity();
  HostAllocator allocator(UsableMemoryBytes());
  const auto pool = IntraOpPool::Create(threads);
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

PeakRates Measure(int threads) {
  // Each thread gets about a millisecond of arithmetic.
  const int64_t side = 96 * std::lround(4 * std::cbrt(threads));
  constexpr int64_t kElements = 4 << 20;
  return {
      2 * static_cast<double>(side * side * side) /
          Fastest("MatMul", {side, side}, 2, threads),
      2 * sizeof(float) * kElements / Fastest("Neg", {kElements}, 1, threads)};
}

}  // namespace

PeakRates PeakRatesFor(int threads) {
  static std::mutex mutex;
  static auto& measured = *new std::map<int, PeakRates>;
  threads = std::clamp(threads, 1, UsableCores());
  const std::lock_guard lock(mutex);
  const auto [rates, is_new] = measured.try_emplace(threads);
  if (is_new) rates->second = Measure(threads);
  return rates->second;
}

}  // namespace stepscope
