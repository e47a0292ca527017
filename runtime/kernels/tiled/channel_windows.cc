#include "runtime/kernels/tiled/channel_windows.h"

#include "runtime/kernels/tiled/panels.h"

namespace stepscope {
namespace {

// The taps of one output's window, along an axis, that are inside the image.
Range TapsInside(const Geometry& geometry, int axis, int64_t output) {
  const Sweep& sweep = geometry.sweep;
  const int64_t start = output * sweep.stride[axis] - sweep.pad_before[axis];
  const auto taps_before = [&](int64_t place) {
    return std::min(
        CeilDivide(std::max<int64_t>(place - start, 0), sweep.dilation[axis]),
        sweep.window[axis]);
  };
  return {taps_before(0), taps_before(geometry.input.size[axis])};
}

void SlideAlongRow(const ConvolutionJob& job, int64_t row,
                   const WindowLoops& loops) {
  const auto& [input, output, sweep, groups] = job.geometry;
  const int64_t channels = input.channels;
  const int64_t line = input.size[2] * channels;
  const int64_t y = row % output.size[1];
  const Range down = TapsInside(job.geometry, 1, y);
  const int64_t top = row / output.size[1] * input.size[1] +
                      y * sweep.stride[1] - sweep.pad_before[1] +
                      down.begin * sweep.dilation[1];
  const auto run_of = [&](int64_t x, int64_t pixels, int64_t left,
                          Range across) {
    const int64_t element = (row * output.size[2] + x) * channels;
    const bool has_taps = down.size() > 0 && across.size() > 0;
    return WindowRun{
        .input = job.input + (has_taps ? top * line + left * channels : 0),
        .weights =
            has_taps && job.filter.data != nullptr
                ? job.filter.data +
                      (down.begin * sweep.window[2] + across.begin) * channels
                : nullptr,
        .pixels = pixels,
        .channels = channels,
        .pixel_step = sweep.stride[2] * channels,
        .tap_rows = has_taps ? down.size() : 0,
        .tap_columns = across.size(),
        .tap_row_step = sweep.dilation[1] * line,
        .tap_column_step = sweep.dilation[2] * channels,
        .weight_row_step = sweep.window[2] * channels,
        .output = job.output + element,
        .epilogue = job.epilogue.At(element, 0)};
  };
  const bool has_weights = job.filter.data != nullptr;
  if (has_weights && sweep.window[2] == 3 && sweep.dilation[2] == 1 &&
      sweep.stride[2] <= 2 && down.size() >= 1 && down.size() <= 3 &&
      FitsThrees(job.epilogue.steps)) {
    loops.weighted_sum_of_threes(run_of(0, output.size[2], 0, {0, 3}),
                                 {input.size[2], sweep.pad_before[2]});
  } else {
    // The first pixel whose window passes the right edge.
    const int64_t overhanging =
        std::min(output.size[2], (input.size[2] + sweep.pad_before[2] -
                                  (sweep.window[2] - 1) * sweep.dilation[2] -
                                  1) / sweep.stride[2] +
                                     1);
    for (int64_t x = 0, pixels = 0; x < output.size[2]; x += pixels) {
      const Range across = TapsInside(job.geometry, 2, x);
      pixels = across.size() == sweep.window[2] ? overhanging - x : 1;
      const int64_t left = x * sweep.stride[2] - sweep.pad_before[2] +
                           across.begin * sweep.dilation[2];
      (has_weights ? loops.weighted_sum
                   : loops.maximum)(run_of(x, pixels, left, across));
    }
  }
  job.activation.Apply(job.output + row * output.size[2] * channels,
                       output.size[2] * channels);
}

}  // namespace

void SlideWindows(const ConvolutionJob& job, IntraOpPool& pool) {
  const ImageDims& output = job.geometry.output;
  constexpr double kMinShardProducts = 60'000;
  const Range rows = {0, output.batch * output.size[1]};
  const double products =
      static_cast<double>(rows.end * output.size[2] * output.channels) *
      static_cast<double>(job.geometry.sweep.taps());
  const int shards = static_cast<int>(
      std::min<double>({1 + products / kMinShardProducts, 1.0 * pool.width(),
                        kMaxShards, static_cast<double>(rows.end)}));
  constexpr int64_t kMaxTasks = 32;
  const int64_t tasks = std::min(rows.end / shards, kMaxTasks);
  TaskLists lists(shards, [&](int /*shard*/) { return tasks; });
  pool.RunShards(shards, [&](int shard) {
    lists.Work(shard, [&](int list, int64_t task) {
      const Range own = rows.Part(list, shards).Part(task, tasks);
      for (int64_t row = own.begin; row < own.end; ++row)
        SlideAlongRow(job, row, BestWindowLoops());
    });
  });
}

}  // namespace stepscope
