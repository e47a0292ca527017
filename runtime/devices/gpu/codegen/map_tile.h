// Which elements of a kMap loop each thread computes. Any choice gives the same
// results, so this only decides how well loads are shared and coalesced.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_MAP_TILE_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_MAP_TILE_H_

#include <cstdint>
#include <vector>

#include "runtime/devices/gpu/codegen/index.h"
#include "runtime/devices/gpu/program/schedule.h"

namespace stepscope {

// Takes the loop's elements as [any, rows, between, columns]. A thread has
// `height` neighbouring rows and `width` neighbouring columns, which divide
// their axes. If `rows` is 1, the threads simply follow the elements' order,
// and a remainder of less than `width` elements is left over.
struct MapTile {
  static MapTile For(const GpuProgram& program, const FusedLoop& loop);

  int64_t size() const { return height * width; }
  std::vector<Index> PositionsOf(const Index& thread) const;

  int64_t width = 1;
  int64_t height = 1;
  int64_t rows = 1;
  int64_t between = 1;
  int64_t columns = 1;
  // This many neighbouring threads lie side by side, and the next are below
  // them. It divides columns / width.
  int64_t abreast = 1;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_MAP_TILE_H_
