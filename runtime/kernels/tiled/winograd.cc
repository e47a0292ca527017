#include "runtime/kernels/tiled/winograd.h"

#include <array>

#include "runtime/core/status_macros.h"
#include "runtime/kernels/tiled/panels.h"
#include "runtime/kernels/tiled/squares.h"

namespace stepscope {
namespace {

constexpr int kMaxPoints = 36;
// A block of squares is transformed, and then multiplied by each panel.
constexpr int64_t kMaxBlockSquares = 60;
constexpr int64_t kMinBlockSquares = 24;
constexpr int64_t kBlockFloats = 96 << 10;
// A filter this small stays cached, if the blocks leave room for it.
constexpr int64_t kCachedFilterFloats = 160 << 10;

int64_t PointsOf(int m) { return int64_t{m + 2} * (m + 2); }

// Within a panel, each point's matrix follows the last.
Panels PanelsOf(const Geometry& geometry, int m) {
  return {PointsOf(m) * geometry.input.channels, geometry.output.channels};
}

// What one thread does.
class Worker {
 public:
  Worker(const ConvolutionJob& job, int m, const Panels& panels,
         absl::Span<const int64_t> chosen, int64_t block)
      : job_(job),
        squares_(job.geometry, m),
        chosen_(chosen),
        m_(m),
        panels_(panels),
        loops_(BestWinogradLoops(m)),
        patch_floats_(panels.Padded(job.geometry.input.channels)),
        // The odd vector keeps the points out of one set of the cache.
        patch_stride_(block * patch_floats_ + panels.loops().lanes),
        sum_stride_(block * panels.PaddedColumns(0) + panels.loops().lanes) {}

  int64_t scratch_floats() const {
    return PointsOf(m_) * (patch_stride_ + sum_stride_) + patch_floats_;
  }

  void Run(const Division::Task& task, const float* packed,
           float* scratch) const {
    const Range squares = task.rows;
    float* zeros = scratch;
    float* patches = zeros + patch_floats_;
    float* sums = patches + PointsOf(m_) * patch_stride_;
    std::fill_n(zeros, patch_floats_, 0.0F);
    std::array<const float*, kMaxBlockSquares> rows;
    for (int64_t i = 0; i < squares.size(); ++i) {
      rows[i] = patches + i * patch_floats_;
      if (task.has_new_rows)
        TransformPatch(chosen_[squares.begin + i], zeros,
                       patches + i * patch_floats_);
    }
    const int64_t inputs = job_.geometry.input.channels;
    const int64_t width = panels_.PaddedColumns(task.panel);
    for (int64_t point = 0; point < PointsOf(m_); ++point) {
      const int64_t tap = point * patch_stride_;
      const bool has_next = point + 1 < PointsOf(m_) || task.has_next_panel;
      panels_.loops().multiply(
          {.rows = absl::MakeSpan(rows).first(squares.size()),
           .taps = {&tap, 1},
           .run = inputs,
           .panel =
               packed + panels_.Offset(task.panel) + point * inputs * width,
           .columns = width,
           .output = sums + point * sum_stride_,
           .output_stride = width,
           .prefetch = has_next ? inputs * width : 0});
    }
    for (int64_t i = 0; i < squares.size(); ++i)
      StorePixels(chosen_[squares.begin + i], task.panel, sums + i * width);
  }

 private:
  void TransformPatch(int64_t square, const float* zeros, float* points) const {
    const Squares::Corner corner = squares_.CornerOf(square);
    std::array<const float*, kMaxPoints> pixels;
    for (int y = 0; y < m_ + 2; ++y) {
      for (int x = 0; x < m_ + 2; ++x) {
        const int64_t pixel = squares_.InputPixel(corner, y, x);
        pixels[y * (m_ + 2) + x] =
            pixel < 0 ? zeros
                      : job_.input + pixel * job_.geometry.input.channels;
      }
    }
    loops_.from_patch(pixels.data(), job_.geometry.input.channels, points,
                      patch_stride_);
  }

  void StorePixels(int64_t square, int64_t panel, const float* points) const {
    const Squares::Corner corner = squares_.CornerOf(square);
    std::array<int64_t, kMaxPoints> pixels;
    for (int y = 0; y < m_; ++y) {
      for (int x = 0; x < m_; ++x)
        pixels[y * m_ + x] =
            squares_.OutputPixel(corner, y, x) * job_.geometry.output.channels;
    }
    const int64_t column = panels_.FirstColumn(panel);
    const int64_t columns = panels_.Columns(panel);
    loops_.to_pixels(points, sum_stride_, columns, pixels.data(),
                     job_.output + column, job_.epilogue.At(column, column));
    for (int i = 0; job_.activation.exists() && i < m_ * m_; ++i) {
      if (pixels[i] >= 0)
        job_.activation.Apply(job_.output + pixels[i] + column, columns);
    }
  }

  const ConvolutionJob& job_;
  const Squares squares_;
  const absl::Span<const int64_t> chosen_;
  const int m_;
  const Panels& panels_;
  const WinogradLoops& loops_;
  const int64_t patch_floats_;
  // From one point's matrix to the next.
  const int64_t patch_stride_;
  const int64_t sum_stride_;
};

}  // namespace

int WinogradSquare(const Geometry& geometry) {
  const Sweep& sweep = geometry.sweep;
  constexpr Spatial kOnes = {1, 1, 1};
  if (sweep.window != Spatial{1, 3, 3} || sweep.stride != kOnes ||
      sweep.dilation != kOnes)
    return 0;
  // With fewer, the transforms take most of what the products save.
  constexpr int64_t kMinChannels = 32;
  if (std::min(geometry.input.channels, geometry.output.channels) <
      kMinChannels)
    return 0;
  // Costs are in multiply-adds for each pair of channels. With fewer rows than
  // this, a matmul waits for its weights to come from memory.
  constexpr int64_t kFewRows = 14;
  const auto per = [](int64_t channels) {
    return 1 / static_cast<double>(channels);
  };
  const double transforms =
      static_cast<double>(BestMatMulLoops().lanes) *
      (per(geometry.input.channels) + per(geometry.output.channels));
  int best = 0;
  double least =
      9.0 * static_cast<double>(std::max(
                geometry.output.batch * geometry.output.pixels(), kFewRows));
  for (const int m : {2, 4}) {
    const int64_t squares = Squares(geometry, m).count();
    const double cost = static_cast<double>(PointsOf(m)) *
                        (static_cast<double>(std::max(squares, kFewRows)) +
                         transforms * static_cast<double>(squares));
    if (cost < 0.9 * least) {
      least = cost;
      best = m;
    }
  }
  return best;
}

absl::StatusOr<Tensor> PackWinogradFilter(const ConvolutionJob& job, int m,
                                          const StepResources& resources) {
  const Panels panels = PanelsOf(job.geometry, m);
  const int64_t inputs = job.geometry.input.channels;
  const FilterView& filter = job.filter;
  ASSIGN_OR_RETURN(Tensor packed, NewFloats(panels.size(), resources));
  resources.pool.ParallelFor(
      panels.count() * inputs, 2'000, [&](int64_t begin, int64_t end) {
        constexpr int kWidest = 64;
        std::array<std::array<float, kWidest>, 9> gathered;
        std::array<const float*, 9> taps;
        for (int64_t index = begin; index < end; ++index) {
          const int64_t panel = index / inputs;
          const int64_t columns = panels.Columns(panel);
          for (int tap = 0; tap < 9; ++tap) {
            taps[tap] = filter.data + tap * filter.tap_step +
                        index % inputs * filter.input_step +
                        panels.FirstColumn(panel) * filter.output_step;
            if (filter.output_step == 1) continue;
            for (int64_t column = 0; column < columns; ++column)
              gathered[tap][column] = taps[tap][column * filter.output_step];
            taps[tap] = gathered[tap].data();
          }
          const int64_t width = panels.PaddedColumns(panel);
          BestWinogradLoops(m).from_filter(taps.data(), columns,
                                           packed.mutable_data<float>() +
                                               panels.Offset(panel) +
                                               index % inputs * width,
                                           inputs * width);
        }
      });
  return packed;
}

absl::Status ConvolveByWinograd(const ConvolutionJob& job, int m,
                                const Tensor& packed,
                                absl::Span<const int64_t> chosen,
                                const StepResources& resources) {
  const Panels panels = PanelsOf(job.geometry, m);
  const Division division(std::ssize(chosen), panels, resources.pool.width());
  const int64_t most = panels.size() <= kCachedFilterFloats
                           ? kMinBlockSquares / 2
                           : std::clamp(kBlockFloats / panels.depth(),
                                        kMinBlockSquares, kMaxBlockSquares);
  // A few more are better than a second pass over the weights.
  const auto blocks_of = [&](Range squares) {
    return std::max(CeilDivide(squares.size(), kMaxBlockSquares),
                    std::max<int64_t>(1, squares.size() / most));
  };
  int64_t largest = 0;
  for (int shard = 0; shard < division.shards(); ++shard) {
    const Range squares = division.RowsOf(shard);
    largest = std::max(largest, CeilDivide(squares.size(), blocks_of(squares)));
  }
  const Worker worker(job, m, panels, chosen, largest);
  ASSIGN_OR_RETURN(
      Tensor scratch,
      NewFloats(division.shards() * worker.scratch_floats(), resources));
  division.ForEach(resources.pool, blocks_of, [&](const Division::Task& task) {
    worker.Run(
        task, packed.data<float>(),
        scratch.mutable_data<float>() + task.shard * worker.scratch_floats());
  });
  return absl::OkStatus();
}

}  // namespace stepscope
