#include "runtime/devices/gpu/codegen/map_tile.h"

#include <cstdlib>
#include <optional>

#include "runtime/devices/gpu/codegen/kernel_body.h"

namespace stepscope {
namespace {

// A smaller loop has a thread for each element, which compiles fastest.
constexpr int64_t kMinTiledElements = 1024;

// Returns the first of the candidates that divides the size.
int64_t FirstDivisor(int64_t size, std::initializer_list<int64_t> candidates,
                     int64_t otherwise = 1) {
  for (const int64_t candidate : candidates) {
    if (size % candidate == 0) return candidate;
  }
  return otherwise;
}

// A thread takes several channels of several neighbouring pixels, whose windows
// overlap.
MapTile TileForWindows(const Shape& image) {
  MapTile tile = {.rows = image[image.rank() - 2], .columns = image.back()};
  tile.width = FirstDivisor(tile.columns, {4, 2, 3});
  tile.abreast = tile.columns / tile.width;
  if (image.num_elements() / tile.width >= 2 * kFewThreads)
    tile.height = FirstDivisor(tile.rows, {4, 2, 3, 5, 7});
  return tile;
}

// If the view's source is contiguous along another axis than the last, a thread
// takes a square, which it reads by columns and writes by rows.
std::optional<MapTile> TileForTranspose(const Shape& shape,
                                        const gpu_op::View& view) {
  const std::vector<StridedAxis> axes = JoinAxes(shape.dims(), view.strides);
  if (std::abs(axes.back().stride) <= 1) return std::nullopt;
  MapTile tile = {.columns = axes.back().size};
  for (int axis = static_cast<int>(axes.size()) - 2; axis >= 0; --axis) {
    if (axes[axis].stride != 1) {
      tile.between *= axes[axis].size;
      continue;
    }
    tile.rows = axes[axis].size;
    tile.height = FirstDivisor(tile.rows, {4, 7, 5, 3, 2});
    tile.width = FirstDivisor(tile.columns, {4, 2, 3});
    const int64_t across = tile.columns / tile.width;
    tile.abreast = FirstDivisor(across, {8, 7, 6, 5, 4}, across);
    return tile;
  }
  return std::nullopt;
}

}  // namespace

MapTile MapTile::For(const GpuProgram& program, const FusedLoop& loop) {
  if (loop.outer < kMinTiledElements) return {};
  std::optional<MapTile> transposing;
  for (const ValueId id : loop.members) {
    const GpuValue& member = program[id];
    if (member.num_elements() != loop.outer) continue;
    if (member.Is<gpu_op::Convolution, gpu_op::Pool>())
      return TileForWindows(member.shape);
    if (member.Is<gpu_op::View>() && !transposing)
      transposing = TileForTranspose(member.shape, *member.As<gpu_op::View>());
  }
  return transposing.value_or(MapTile{.width = PreferredWidth(program, loop)});
}

std::vector<Index> MapTile::PositionsOf(const Index& thread) const {
  const int64_t row_stride = between * columns;
  Index first = thread * width;
  if (height > 1) {
    const auto [below, beside] = thread.Divide(abreast);
    const auto [further, row] = below.Divide(rows / height);
    const auto [any, column] = further.Divide(row_stride / width / abreast);
    first = (any * rows + row * height) * row_stride +
            (column * abreast + beside) * width;
  }
  std::vector<Index> positions;
  for (int64_t row = 0; row < height; ++row) {
    for (int64_t column = 0; column < width; ++column)
      positions.push_back(first + row * row_stride + column);
  }
  return positions;
}

}  // namespace stepscope
