#include "runtime/kernels/array/strided_copy.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#include "runtime/kernels/array/device_copier.h"
#include "runtime/kernels/array/tile_copy.h"

namespace stepscope {
namespace {

// A tile and its source fit in the first-level cache together.
constexpr int64_t kTileBytes = 16 << 10;
// How many source rows a transposing tile reads at once.
constexpr int64_t kTransposeWidth = 32;
// A contiguous run up to this size moves as one unit. A longer one stays a
// loop, so that threads can share it.
constexpr int64_t kMaxUnitBytes = 1 << 10;

using Loops = absl::InlinedVector<CopyLoop, 12>;

// The fewest loops that do the copy, outermost first.
Loops CollapseLoops(const Region& from, const Region& to,
                    int64_t element_bytes) {
  Loops loops;
  for (size_t i = 0; i < to.axes.size(); ++i) {
    if (to.axes[i].size == 1) continue;
    const CopyLoop inner = {to.axes[i].size,
                            from.axes[i].stride * element_bytes,
                            to.axes[i].stride * element_bytes};
    if (!loops.empty() &&
        loops.back().from_stride == inner.from_stride * inner.size &&
        loops.back().to_stride == inner.to_stride * inner.size) {
      loops.back() = {loops.back().size * inner.size, inner.from_stride,
                      inner.to_stride};
    } else {
      loops.push_back(inner);
    }
  }
  return loops;
}

CopyLoop TakeInnermost(Loops& loops) {
  if (loops.empty()) return {};
  const CopyLoop loop = loops.back();
  loops.pop_back();
  return loop;
}

// A copy as two inner loops, cut into tiles, under any number of outer loops.
class TiledCopy {
 public:
  TiledCopy(Loops loops, DType dtype)
      : outer_(std::move(loops)), unit_bytes_(DTypeSize(dtype)) {
    columns_ = TakeInnermost(outer_);
    if (columns_.from_stride == unit_bytes_ &&
        columns_.to_stride == unit_bytes_ &&
        columns_.size * unit_bytes_ <= kMaxUnitBytes) {
      unit_bytes_ *= columns_.size;
      columns_ = TakeInnermost(outer_);
    }
    copier_ = ChooseUnitCopier(dtype, unit_bytes_);

    // The columns are the target's fastest loop. If the source's fastest loop
    // is a different loop, tiling the two together uses each cache line fully
    // on both sides.
    const bool transposes = TakeFastestSourceLoopAsRows();
    if (!transposes) rows_ = TakeInnermost(outer_);
    const int64_t units = kTileBytes / unit_bytes_;
    const int64_t width =
        std::min({columns_.size, units, transposes ? kTransposeWidth : units});
    tile_rows_ = std::min(rows_.size, units / width);
    tile_columns_ = std::min(columns_.size, units / tile_rows_);
    outer_.push_back(OverTiles(rows_, tile_rows_));
    outer_.push_back(OverTiles(columns_, tile_columns_));
  }

  void Run(const std::byte* from, std::byte* to, IntraOpPool& pool) const {
    int64_t tiles = 1;
    for (const CopyLoop& loop : outer_) tiles *= loop.size;
    if (tiles == 1) {
      copier_.tile(from, to, rows_, columns_, unit_bytes_);
      return;
    }
    const auto tile_bytes =
        static_cast<double>(tile_rows_ * tile_columns_ * unit_bytes_);
    pool.ParallelFor(
        tiles, tile_bytes * kCopyCyclesPerByte,
        [&](int64_t begin, int64_t end) { CopyTiles(from, to, begin, end); });
  }

 private:
  static CopyLoop OverTiles(const CopyLoop& loop, int64_t tile_size) {
    return {(loop.size + tile_size - 1) / tile_size,
            loop.from_stride * tile_size, loop.to_stride * tile_size};
  }

  bool TakeFastestSourceLoopAsRows() {
    const CopyLoop* fastest = &columns_;
    for (const CopyLoop& loop : outer_) {
      if (loop.from_stride != 0 &&
          std::abs(loop.from_stride) < std::abs(fastest->from_stride))
        fastest = &loop;
    }
    if (fastest == &columns_) return false;
    rows_ = *fastest;
    outer_.erase(fastest);
    return true;
  }

  void CopyTiles(const std::byte* from, std::byte* to, int64_t begin,
                 int64_t end) const {
    const int depth = static_cast<int>(outer_.size());
    absl::InlinedVector<int64_t, 12> position(depth);
    int64_t from_offset = 0;
    int64_t to_offset = 0;
    const auto move = [&](int loop, int64_t steps) {
      position[loop] += steps;
      from_offset += steps * outer_[loop].from_stride;
      to_offset += steps * outer_[loop].to_stride;
    };
    int64_t rest = begin;
    for (int loop = depth - 1; rest > 0; rest /= outer_[loop--].size)
      move(loop, rest % outer_[loop].size);

    CopyLoop rows = rows_;
    CopyLoop columns = columns_;
    for (int64_t tile = begin; tile < end; ++tile) {
      rows.size =
          std::min(tile_rows_, rows_.size - position[depth - 2] * tile_rows_);
      columns.size = std::min(
          tile_columns_, columns_.size - position[depth - 1] * tile_columns_);
      copier_.tile(from + from_offset, to + to_offset, rows, columns,
                   unit_bytes_);
      int loop = depth - 1;
      for (; loop > 0 && position[loop] + 1 == outer_[loop].size; --loop)
        move(loop, -position[loop]);
      move(loop, 1);
    }
  }

  // The last two of these loops step from tile to tile.
  Loops outer_;
  CopyLoop rows_;
  CopyLoop columns_;
  int64_t tile_rows_;
  int64_t tile_columns_;
  int64_t unit_bytes_;
  UnitCopier copier_;
};

// What copies of the strings on this walk take from the heap.
double TextUnder(const std::string* first,
                 absl::Span<const Region::Axis> axes) {
  if (axes.empty()) return static_cast<double>(TextBytes({first, 1}));
  const auto [size, stride] = axes.front();
  if (stride == 0)
    return static_cast<double>(size) * TextUnder(first, axes.subspan(1));
  double total = 0;
  for (int64_t i = 0; i < size; ++i)
    total += TextUnder(first + i * stride, axes.subspan(1));
  return total;
}

void Copy(const std::byte* source, const Region& from, Tensor& target,
          const Region& to, IntraOpPool& pool) {
  for (const Region::Axis& axis : to.axes) {
    if (axis.size == 0) return;
  }
  if (target.dtype() == DType::kString &&
      !target.ReserveText(
          TextUnder(reinterpret_cast<const std::string*>(source) + from.first,
                    from.axes)))
    return;
  const int64_t element_bytes = DTypeSize(target.dtype());
  TiledCopy(CollapseLoops(from, to, element_bytes), target.dtype())
      .Run(source + from.first * element_bytes,
           target.mutable_bytes() + to.first * element_bytes, pool);
}

}  // namespace

void CopyRegion(const Tensor& source, const Region& from, Tensor& target,
                const Region& to, const StepResources& resources) {
  if (target.device() != nullptr)
    return resources.device_copier->Copy(&source, from, target, to);
  Copy(source.bytes(), from, target, to, resources.pool);
}

void FillRegion(const Tensor* value, Tensor& target, const Region& to,
                const StepResources& resources) {
  static constexpr std::array<std::byte, sizeof(Complex128)> kZero = {};
  const std::string empty;
  const ObjectElement null;
  const std::byte* element = kZero.data();
  if (value != nullptr) {
    element = value->bytes();
  } else if (target.dtype() == DType::kString) {
    element = reinterpret_cast<const std::byte*>(&empty);
  } else if (HoldsObject(target.dtype())) {
    element = reinterpret_cast<const std::byte*>(&null);
  }
  Region repeated{.axes = to.axes};
  for (Region::Axis& axis : repeated.axes) axis.stride = 0;
  if (target.device() != nullptr)
    return resources.device_copier->Copy(value, repeated, target, to);
  Copy(element, repeated, target, to, resources.pool);
}

absl::Status SetOutputToRegion(KernelContext& context, int index,
                               const Tensor& source, const Region& region,
                               const Shape& shape) {
  RETURN_IF_ERROR(shape.Validate());
  if (shape.num_elements() == 0 || region.IsContiguous()) {
    context.SetOutput(index, source.View(region.first, shape));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(index, source.dtype(), shape));
  CopyRegion(source, region, *output, region.Packed(), context.resources());
  return absl::OkStatus();
}

void CopyRuns(const Tensor& source, absl::Span<const int64_t> offsets,
              int64_t run, Tensor& target, int64_t first) {
  const int64_t element_bytes = DTypeSize(target.dtype());
  const int64_t unit_bytes = run * element_bytes;
  if (target.dtype() == DType::kString) {
    double text = 0;
    for (const int64_t offset : offsets)
      text += TextUnder(source.data<std::string>() + offset, {{run, 1}});
    if (!target.ReserveText(text)) return;
  }
  ChooseUnitCopier(target.dtype(), unit_bytes)
      .gather(source.bytes(), offsets, element_bytes,
              target.mutable_bytes() + first * element_bytes, unit_bytes);
}

}  // namespace stepscope
