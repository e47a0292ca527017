#include "runtime/devices/gpu/checks/compare_outputs.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/gpu_queue.h"
#include "runtime/devices/work/work.h"

namespace stepscope {
namespace {

// Each index of a TallyJob ends with atomic additions.
constexpr int64_t kLeastElementsPerIndex = 16;
constexpr int64_t kMostIndices = 1 << 17;

struct Tallies {
  // This finds the typical magnitude, which the other two use.
  Tally first;
  Tally usual;
  Tally rare;
};

absl::Status CountDifferences(GpuQueue& queue, const Tensor& expected,
                              const Tensor& actual, const Tolerance& tolerance,
                              const Tallies* on_device) {
  TallyJob job = {
      .count = std::clamp<int64_t>(
          expected.num_elements() / kLeastElementsPerIndex, 1, kMostIndices),
      .elements = expected.num_elements(),
      .expected = {expected.bytes(), expected.dtype()},
      .actual = {actual.bytes(), actual.dtype()},
      .tolerance = tolerance.usual,
      .least_error = tolerance.least_error,
      .tells_nan_from_infinity = tolerance.tells_nan_from_infinity,
      .tally = &on_device->first};
  RETURN_IF_ERROR(queue.Launch(WorkOf(job)));
  job.earlier = &on_device->first;
  job.tally = &on_device->usual;
  RETURN_IF_ERROR(queue.Launch(WorkOf(job)));
  if (tolerance.rare == tolerance.usual || std::isinf(tolerance.rare))
    return absl::OkStatus();
  job.tolerance = tolerance.rare;
  job.tally = &on_device->rare;
  return queue.Launch(WorkOf(job));
}

}  // namespace

absl::StatusOr<std::vector<OutputComparison>> CompareOutputs(
    Gpu& gpu, absl::Span<const Tensor> expected,
    absl::Span<const Tensor> actual, absl::Span<const Tolerance> tolerances) {
  GpuQueue queue(gpu, nullptr);
  const auto numbers =
      static_cast<int64_t>(expected.size() * sizeof(Tallies) / sizeof(double));
  ASSIGN_OR_RETURN(Tensor counts, Tensor::Create(DType::kFloat64, {numbers},
                                                 queue.allocator()));
  RETURN_IF_ERROR(queue.Launch(
      WorkOf(SeedJob{.count = numbers,
                     .high = 0,
                     .output = {counts.bytes(), counts.dtype()}})));
  for (size_t i = 0; i < expected.size(); ++i) {
    RETURN_IF_ERROR(CountDifferences(queue, expected[i], actual[i],
                                     tolerances[i],
                                     counts.data<Tallies>() + i));
  }
  ASSIGN_OR_RETURN(counts, counts.OnHost());
  std::vector<OutputComparison> comparisons;
  for (size_t i = 0; i < expected.size(); ++i) {
    const Tallies& tallies = counts.data<Tallies>()[i];
    const auto elements = static_cast<double>(expected[i].num_elements());
    const double allowed = tolerances[i].rare > tolerances[i].usual
                               ? elements / Tolerance::kRarity
                               : 0;
    comparisons.push_back(
        {.agrees = tallies.usual.misplaced == 0 &&
                   tallies.usual.distant <= allowed &&
                   tallies.rare.distant == 0,
         .is_informative = tallies.usual.not_finite <= 0.75 * elements});
  }
  return comparisons;
}

}  // namespace stepscope
