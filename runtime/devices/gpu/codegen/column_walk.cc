#include "runtime/devices/gpu/codegen/column_walk.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// This fills whole waves if a multiprocessor holds two, three or six blocks.
constexpr int64_t kWantedBlocks = 6 * kMultiprocessors;

// The most parts that one thread of the last block loads.
constexpr int64_t kMaxPartsPerThread = 8;

// The fewest chunks that make another thread in a column worth while.
constexpr int64_t kMinChunksPerThread = 4;

// A chunk is `run` rows of `width` columns. A block is `across` threads wide
// and `down` threads high, and `parts` blocks share each of the `tiles`.
struct ColumnLayout {
  explicit ColumnLayout(const ColumnWalk& walk) {
    // Rows of fewer than four elements are loaded several at a time.
    width = walk.inner < 4 ? walk.inner : std::gcd(walk.inner, walk.width);
    run = walk.inner < 4 ? std::gcd(walk.length, walk.width) : 1;
    groups = walk.outer * walk.inner / width;
    chunks = walk.length / run;
    // Eight threads read a whole cache line together.
    const uint64_t min_across =
        std::min<uint64_t>(8, std::bit_ceil<uint64_t>(walk.inner / width));
    down = static_cast<int>(std::clamp<uint64_t>(
        std::bit_floor<uint64_t>(chunks / kMinChunksPerThread), 1,
        kBlockThreads / min_across));
    across = kBlockThreads / down;
    tiles = CeilDivide(groups, across);
    parts = std::max<int64_t>(
        1, std::min({kWantedBlocks / tiles, kMaxPartsPerThread * down,
                     chunks / (down * kMinChunksPerThread)}));
  }

  int64_t tile_columns() const { return across * width; }

  int64_t width;
  int64_t run;
  // The groups of `width` columns in all, and the chunks in each group.
  int64_t groups;
  int64_t chunks;
  int across;
  int down;
  int64_t tiles;
  int64_t parts;
};

class ColumnKernel {
 public:
  ColumnKernel(const ColumnWalk& walk, CodeWriter& code)
      : walk_(walk), layout_(walk), code_(code) {}

  absl::StatusOr<KernelBody> Print(std::string_view name) && {
    KernelBody body = {.name = name, .blocks = layout_.tiles * layout_.parts};
    thread_ = code_.Variable("threadIdx.x", kBlockThreads);
    std::tie(part_, tile_) =
        code_.Variable("blockIdx.x", body.blocks).Divide(layout_.tiles);
    for (const Reduction& reduction : walk_.reductions)
      shared_.push_back(code_.DeclareShared(
          reduction.type(), shared_rows() * layout_.tile_columns()));

    std::vector<Elements> accumulators = Accumulate();
    if (layout_.parts > 1) {
      const Elements arrays = DeclareParts(body.scratch_bytes);
      JoinBlock(accumulators, [&](const Index& column, const Elements& sums) {
        const std::string place = code_.Print(PlaceOfPart(part_, column));
        for (size_t i = 0; i < arrays.size(); ++i)
          code_.Line(arrays[i], "[", place, "] = ", sums[i], ";");
      });
      body.counter_bytes = layout_.tiles * int64_t{sizeof(uint32_t)};
      ReturnUnlessLast();
      accumulators = AccumulateParts(arrays);
    }
    JoinBlock(accumulators, walk_.finish);
    ASSIGN_OR_RETURN(body.statements, std::move(code_).Finish());
    return body;
  }

 private:
  // Shuffles leave this many rows of a block's threads to be joined.
  int shared_rows() const {
    return kBlockThreads / std::max(layout_.across, kWarpThreads);
  }

  Clamped OwnGroup() {
    return Clamped::Below(code_,
                          tile_ * layout_.across + thread_ % layout_.across,
                          layout_.groups);
  }

  std::vector<Elements> DeclareAccumulators() {
    std::vector<Elements> accumulators;
    for (const Reduction& reduction : walk_.reductions) {
      for (std::string& name : accumulators.emplace_back(layout_.width))
        name = reduction.DeclareAccumulator(code_);
    }
    return accumulators;
  }

  std::vector<Elements> Accumulate() {
    std::vector<Elements> accumulators = DeclareAccumulators();
    const Clamped group = OwnGroup();
    const auto [outer, column] =
        (group.index * layout_.width).Divide(walk_.inner);
    const Index top = outer * walk_.length * walk_.inner + column;
    ForEachShare(code_, layout_.chunks,
                 part_ * layout_.down + thread_ / layout_.across,
                 layout_.parts * layout_.down, walk_.batch,
                 [&](absl::Span<const Clamped> rows) {
                   std::vector<ColumnChunk> chunks;
                   for (const Clamped& row : rows) {
                     chunks.push_back({.is_own = group.is_own & row.is_own});
                     for (int64_t i = 0; i < layout_.run * layout_.width; ++i)
                       chunks.back().positions.push_back(
                           top + row.index * layout_.run * walk_.inner + i);
                   }
                   walk_.accumulate(chunks, accumulators);
                 });
    return accumulators;
  }

  // Joins the block's accumulators, and hands each column to one thread.
  void JoinBlock(absl::Span<const Elements> accumulators,
                 absl::FunctionRef<void(const Index&, const Elements&)> take) {
    const int64_t columns = layout_.tile_columns();
    const auto [row, lane] = thread_.Divide(kBlockThreads / shared_rows());
    for (size_t i = 0; i < accumulators.size(); ++i) {
      for (const std::string& accumulator : accumulators[i])
        walk_.reductions[i].JoinLanes(code_, accumulator, layout_.across,
                                      kWarpThreads);
    }
    const Index first = row * columns + lane * layout_.width;
    code_.If(Condition::Within(lane, layout_.across), [&] {
      for (size_t i = 0; i < accumulators.size(); ++i) {
        for (int64_t j = 0; j < layout_.width; ++j)
          code_.Line(shared_[i], "[", code_.Print(first + j),
                     "] = ", accumulators[i][j], ";");
      }
    });
    code_.Line("__syncthreads();");
    code_.For(CeilDivide(columns, kBlockThreads), CodeWriter::Unrolling::kNever,
              [&](const Index& turn) {
                TakeColumn(turn * kBlockThreads + thread_, take);
              });
  }

  void TakeColumn(const Index& in_tile,
                  absl::FunctionRef<void(const Index&, const Elements&)> take) {
    const int64_t columns = layout_.tile_columns();
    const int64_t all_columns = walk_.outer * walk_.inner;
    const Index column = tile_ * columns + in_tile;
    const Condition exists = Condition::Within(in_tile, columns) &
                             Condition::Within(column, all_columns);
    code_.If(exists, [&] {
      Elements results;
      for (size_t i = 0; i < shared_.size(); ++i)
        results.push_back(walk_.reductions[i].JoinArray(
            code_, shared_[i], in_tile, columns, shared_rows()));
      take(code_.Variable(code_.Print(column), all_columns), results);
    });
  }

  // Each reduction has an array [parts, outer * inner] in scratch memory.
  Elements DeclareParts(int64_t& bytes) {
    Elements arrays;
    for (const Reduction& reduction : walk_.reductions) {
      const std::string type = absl::StrCat(reduction.type(), "*");
      arrays.push_back(code_.Declare(
          type, absl::StrCat("(", type, ")(scratch + ", bytes, ")")));
      const int64_t count = layout_.parts * walk_.outer * walk_.inner;
      bytes += CeilDivide(count * DTypeSize(reduction.dtype), 16) * 16;
    }
    return arrays;
  }

  Index PlaceOfPart(const Index& part, const Index& column) const {
    return part * walk_.outer * walk_.inner + column;
  }

  // The fences make each block's part visible before its count, and the count
  // before the last block's loads. The counter wraps around to zero.
  void ReturnUnlessLast() {
    const std::string finished = code_.DeclareShared("int", 1) + "[0]";
    code_.Line("__threadfence();");
    code_.Line("__syncthreads();");
    code_.If(Condition::Within(thread_, 1), [&] {
      code_.Line(finished, " = atomicInc(&counters[", code_.Print(tile_), "], ",
                 layout_.parts - 1, "u);");
    });
    code_.Line("__syncthreads();");
    code_.Line("if (", finished, " != ", layout_.parts - 1, ") return;");
    code_.Line("__threadfence();");
  }

  std::vector<Elements> AccumulateParts(const Elements& arrays) {
    std::vector<Elements> accumulators = DeclareAccumulators();
    const Index column = OwnGroup().index * layout_.width;
    const auto add_part = [&](const Clamped& part) {
      for (size_t i = 0; i < arrays.size(); ++i) {
        const Reduction& reduction = walk_.reductions[i];
        for (int64_t j = 0; j < layout_.width; ++j) {
          // The multiprocessor's own cache may be stale.
          const std::string term = code_.Declare(
              reduction.type(),
              absl::StrCat("__ldcg(&", arrays[i], "[",
                           code_.Print(PlaceOfPart(part.index, column + j)),
                           "])"));
          reduction.Join(code_, accumulators[i][j], term, part.is_own);
        }
      }
    };
    ForEachShare(code_, layout_.parts, thread_ / layout_.across, layout_.down,
                 CeilDivide(kMaxPartsPerThread, std::ssize(arrays)),
                 [&](absl::Span<const Clamped> parts) {
                   for (const Clamped& part : parts) add_part(part);
                 });
    return accumulators;
  }

  const ColumnWalk& walk_;
  const ColumnLayout layout_;
  CodeWriter& code_;
  Index thread_;
  Index tile_;
  Index part_;
  // For each reduction, an array [shared_rows, tile_columns].
  Elements shared_;
};

}  // namespace

absl::StatusOr<KernelBody> PrintColumnWalk(std::string_view name,
                                           const ColumnWalk& walk,
                                           CodeWriter& code) {
  return ColumnKernel(walk, code).Print(name);
}

}  // namespace stepscope
