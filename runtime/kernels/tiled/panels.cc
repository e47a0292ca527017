#include "runtime/kernels/tiled/panels.h"

#include <limits>

namespace stepscope {
namespace {

// Costs are in cycles, of which a vector's multiply-add takes about one.
constexpr double kHandOver = 8'000;
// For a vector of weights, from the second-level cache and from beyond it.
constexpr double kCachedLoad = 2;
constexpr double kFarLoad = 8;
constexpr int64_t kCachedFloats = 128 << 10;

}  // namespace

Panels::Panels(int64_t depth, int64_t columns)
    : loops_(BestMatMulLoops()),
      depth_(depth),
      columns_(columns),
      width_(Padded(
          CeilDivide(columns, CeilDivide(columns, loops_.max_columns)))) {}

void Panels::Pack(const float* from, int64_t row_step, int64_t column_step,
                  int64_t first, int64_t count, float* packed) const {
  for (int64_t panel = 0; panel < this->count(); ++panel) {
    const int64_t columns = Columns(panel);
    const int64_t width = PaddedColumns(panel);
    for (int64_t row = 0; row < count; ++row) {
      const float* source =
          from + row * row_step + FirstColumn(panel) * column_step;
      float* target = packed + Offset(panel) + (first + row) * width;
      if (column_step == 1) {
        std::copy_n(source, columns, target);
      } else {
        for (int64_t column = 0; column < columns; ++column)
          target[column] = source[column * column_step];
      }
      std::fill(target + columns, target + width, 0.0F);
    }
  }
}

Division::Division(int64_t rows, const Panels& panels, int threads)
    : rows_{0, rows}, panels_{0, panels.count()} {
  threads = std::min(threads, kMaxShards);
  const double load = panels.size() > kCachedFloats ? kFarLoad : kCachedLoad;
  const double vectors = static_cast<double>(panels.depth()) /
                         static_cast<double>(panels.loops().lanes);
  double least = std::numeric_limits<double>::infinity();
  for (int64_t across = 1; across <= std::min<int64_t>(threads, panels_.end);
       ++across) {
    const auto columns = static_cast<double>(
        panels.Padded(panels.FirstColumn(CeilDivide(panels_.end, across))));
    const int64_t most = std::min(threads / across, rows);
    for (int64_t down = 1;; down = std::min(2 * down, most)) {
      const auto height = static_cast<double>(CeilDivide(rows, down));
      // Rows that another core wrote come slowly too.
      const double cycles =
          vectors * (columns * (height + load) +
                     (across > 1 ? height * kFarLoad : 0)) +
          (down * across > 1
               ? kHandOver + 200.0 * static_cast<double>(down * across)
               : 0);
      if (cycles < least) {
        least = cycles;
        row_parts_ = down;
        panel_parts_ = across;
      }
      if (down == most) break;
    }
  }
}

}  // namespace stepscope
