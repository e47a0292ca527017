// A tensor as batch normalisation sees it, and the passes over its channels.

#ifndef STEPSCOPE_RUNTIME_KERNELS_NN_CHANNEL_LAYOUT_H_
#define STEPSCOPE_RUNTIME_KERNELS_NN_CHANNEL_LAYOUT_H_

#include <algorithm>
#include <cstdint>

#include "runtime/ops/kernel.h"

namespace stepscope {

// [outer, channels, inner].
struct ChannelLayout {
  static ChannelLayout Of(const Shape& shape, int channel_axis) {
    return {shape.Product(0, channel_axis), shape[channel_axis],
            shape.Product(channel_axis + 1, shape.rank())};
  }

  // The elements of one channel.
  double count() const { return static_cast<double>(outer * inner); }

  // Calls `visit(element, channel)` on every element.
  template <typename Visit>
  void ForEach(IntraOpPool& pool, const Visit& visit) const {
    pool.ParallelFor(
        outer, static_cast<double>(channels * inner),
        [&](int64_t begin, int64_t end) { ForRange(begin, end, visit); });
  }

  // For each channel, the float64 sum of `term(element, channel)`.
  template <typename Term>
  absl::StatusOr<Tensor> Sum(const KernelContext& context,
                             const Term& term) const {
    constexpr int64_t kMinShardElements = 30'000;
    const int64_t shards = std::max<int64_t>(
        1, std::min<int64_t>({outer * channels * inner / kMinShardElements,
                              outer, context.pool().width()}));
    // A gap keeps each shard's sums on cache lines of their own.
    const int64_t stride = channels + 8;
    ASSIGN_OR_RETURN(Tensor partial, context.AllocateTemporary(
                                         DType::kFloat64, {shards, stride}));
    std::ranges::fill(partial.mutable_values<double>(), 0);
    auto* totals = partial.mutable_data<double>();
    context.pool().RunShards(static_cast<int>(shards), [&](int shard) {
      double* sums = totals + shard * stride;
      ForRange(outer * shard / shards, outer * (shard + 1) / shards,
               [&](int64_t i, int64_t c) { sums[c] += term(i, c); });
    });
    for (int64_t shard = 1; shard < shards; ++shard) {
      for (int64_t c = 0; c < channels; ++c)
        totals[c] += totals[shard * stride + c];
    }
    return partial.View(0, {channels});
  }

  // Visits a range of the outer axis, in memory order.
  template <typename Visit>
  void ForRange(int64_t begin, int64_t end, const Visit& visit) const {
    if (channels == 0 || inner == 0) return;
    for (int64_t row = begin * channels; row < end * channels;
         row += channels) {
      if (inner == 1) {
        for (int64_t c = 0; c < channels; ++c) visit(row + c, c);
      } else {
        for (int64_t c = 0; c < channels; ++c) {
          for (int64_t i = 0; i < inner; ++i) visit((row + c) * inner + i, c);
        }
      }
    }
  }

  int64_t outer;
  int64_t channels;
  int64_t inner;
};

// For an input with one value for each channel.
inline absl::Status CheckChannelVector(const Shape& shape, int64_t channels,
                                       std::string_view what) {
  ASSIGN_OR_RETURN(const Shape vector, WithRank(shape, 1, what));
  if (DimsAgree(vector[0], channels)) return absl::OkStatus();
  return InvalidArgument("the input has ", channels, " channels but ", what,
                         " has ", vector[0]);
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_NN_CHANNEL_LAYOUT_H_
