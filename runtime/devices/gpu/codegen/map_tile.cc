#include "runtime/devices/gpu/codegen/map_tile.h"

#include <cstdlib>
#include <numeric>
#include <optional>

#include "runtime/devices/gpu/codegen/kernel_body.h"

namespace stepscope {
namespace {

// A smaller loop has a thread for each element, which compiles fastest.
constexpr int64_t kMinTiledElements = 1024;

constexpr int64_t kMaxPiecesPerThread = 4;

// Returns the first of the candidates that divides the size.
int64_t FirstDivisor(int64_t size, std::initializer_list<int64_t> candidates,
                     int64_t otherwise = 1) {
  for (const int64_t candidate : candidates) {
    if (size % candidate == 0) return candidate;
  }
  return otherwise;
}

// In a gradient, which places of the window reach a pixel repeats with the
// stride. A tile of whole periods knows those places before it runs.
int64_t PeriodOf(const GpuValue& value) {
  if (const auto* convolution = value.As<gpu_op::Convolution>()) {
    return convolution->result == gpu_op::Convolution::Result::kX
               ? convolution->window.back().stride
               : 1;
  }
  const gpu_op::Pool& pool = *value.As<gpu_op::Pool>();
  return pool.kind >= gpu_op::Pool::Kind::kMaxGradient
             ? pool.window.back().stride
             : 1;
}

// A thread takes several channels of several neighbouring pixels, whose windows
// overlap. A block takes about one cache line of each pixel, and so reaches
// over several rows of the image, which share their loads through its cache.
MapTile TileForWindows(const GpuValue& value) {
  const Shape& image = value.shape;
  MapTile tile = {.rows = image.Product(1, image.rank() - 1),
                  .columns = image.back()};
  tile.width = FirstDivisor(tile.columns, {4, 2, 3});
  const int64_t across = tile.columns / tile.width;
  tile.abreast = tile.width == 4
                     ? FirstDivisor(across, {8, 12, 10, 14, 6}, across)
                     : across;
  for (const int64_t height : {4, 7, 6, 5, 3, 2}) {
    if (image[image.rank() - 2] % height == 0 &&
        height % PeriodOf(value) == 0 &&
        image.num_elements() / (tile.width * height) >= kFewThreads) {
      tile.height = height;
      break;
    }
  }
  return tile;
}

// If a few pieces of one size lie side by side, a thread takes the same place
// in each. It then needs no branch, and computes once what the pieces share.
std::optional<MapTile> TileForPieces(const GpuProgram& program,
                                     const GpuValue& value, int64_t width) {
  const int64_t count = std::ssize(value.operands) - 1;
  if (count < 2 || count > kMaxPiecesPerThread) return std::nullopt;
  const Shape& piece = program[value.operands[1]].shape;
  for (int axis = 0; axis < piece.rank(); ++axis) {
    if (piece[axis] * count != value.shape[axis]) continue;
    const int64_t columns = piece.Product(axis, piece.rank());
    width = std::gcd(width, columns);
    return MapTile{.width = width,
                   .height = count,
                   .rows = count,
                   .columns = columns,
                   .abreast = columns / width};
  }
  return std::nullopt;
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
  const int width = PreferredWidth(program, loop);
  std::optional<MapTile> tile;
  for (const ValueId id : loop.members) {
    const GpuValue& member = program[id];
    if (member.num_elements() != loop.outer) continue;
    if (member.Is<gpu_op::Convolution, gpu_op::Pool>())
      return TileForWindows(member);
    if (!tile && member.Is<gpu_op::View>())
      tile = TileForTranspose(member.shape, *member.As<gpu_op::View>());
    if (!tile && member.Is<gpu_op::Assemble>())
      tile = TileForPieces(program, member, width);
  }
  return tile.value_or(MapTile{.width = width});
}

std::vector<Index> MapTile::PositionsOf(const Index& thread) const {
  const int64_t row_stride = between * columns;
  Index first = thread * width;
  if (rows > 1) {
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
