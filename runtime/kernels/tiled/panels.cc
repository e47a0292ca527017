#include "runtime/kernels/tiled/panels.h"

#include <limits>

#include "runtime/kernels/array/tile_copy.h"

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

void CopyMatrix(const StridedMatrix& from, float* to, int64_t row_step) {
  constexpr int64_t kBytes = sizeof(float);
  ChooseUnitCopier(DType::kFloat32, kBytes)
      .tile(reinterpret_cast<const std::byte*>(from.data),
            reinterpret_cast<std::byte*>(to),
            {from.rows, from.row_step * kBytes, row_step * kBytes},
            {from.columns, from.column_step * kBytes, kBytes}, kBytes);
}

void Panels::Pack(const float* from, int64_t row_step, int64_t column_step,
                  int64_t first, int64_t count, float* packed) const {
  for (int64_t panel = 0; panel < this->count(); ++panel) {
    const int64_t columns = Columns(panel);
    const int64_t width = PaddedColumns(panel);
    float* target = packed + Offset(panel) + first * width;
    CopyMatrix({from + FirstColumn(panel) * column_step, count, columns,
                row_step, column_step},
               target, width);
    for (int64_t row = 0; row < count && columns < width; ++row)
      std::fill_n(target + row * width + columns, width - columns, 0.0F);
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
