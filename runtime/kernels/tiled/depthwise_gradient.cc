#include "runtime/kernels/tiled/depthwise_gradient.h"

#include <algorithm>

#include "runtime/kernels/nn/tap_runs.h"
#include "runtime/kernels/tiled/convolution_job.h"
#include "runtime/kernels/tiled/panels.h"

namespace stepscope {

absl::Status DepthwiseFilterGradient(const Geometry& geometry,
                                     const float* image, const float* gradient,
                                     Tensor& result,
                                     const StepResources& resources) {
  constexpr int64_t kMinShardProducts = 100'000;
  const int64_t channels = geometry.input.channels;
  const int64_t size = result.num_elements();
  const Range rows = {0, geometry.output.batch * geometry.output.rows()};
  const int64_t shards = std::min<int64_t>(
      {1 + rows.end * geometry.output.size[2] * size / kMinShardProducts,
       resources.pool.width(), rows.end});
  // Each shard sums over its own rows.
  ASSIGN_OR_RETURN(Tensor parts, NewFloats(shards * size, resources));
  resources.pool.RunShards(static_cast<int>(shards), [&](int shard) {
    const auto add_products = BestWindowLoops().add_products;
    float* sums = parts.mutable_data<float>() + shard * size;
    std::fill_n(sums, size, 0.0F);
    const Range own = rows.Part(shard, shards);
    ForEachRun(geometry, own.begin, own.end, [&](const TapRun& run) {
      add_products(image + run.input * channels, run.step * channels,
                   gradient + run.output * channels, run.count, channels,
                   sums + run.tap * channels);
    });
  });
  auto* total = result.mutable_data<float>();
  std::copy_n(parts.data<float>(), size, total);
  for (int64_t shard = 1; shard < shards; ++shard)
    std::transform(total, total + size, parts.data<float>() + shard * size,
                   total, std::plus<>());
  return absl::OkStatus();
}

}  // namespace stepscope
