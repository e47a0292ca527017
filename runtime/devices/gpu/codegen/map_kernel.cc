#include "runtime/devices/gpu/codegen/map_kernel.h"

#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/codegen/arithmetic.h"
#include "runtime/devices/gpu/codegen/map_tile.h"

namespace stepscope {
namespace {

// Blocks that run the threads [begin, end) of one loop.
struct Segment {
  // The kernel's parameters that the routine's pointers stand for.
  std::vector<std::string> arguments;
  int64_t begin = 0;
  int64_t end = 0;
  int64_t first_block = 0;
};

// Text that computes the tile of `thread`, through the pointers a0, a1 ...
struct Routine {
  std::string declarations;
  std::string statements;
  std::vector<Segment> segments;
};

class MapKernel {
 public:
  MapKernel(const GpuProgram& program, const BufferNames& buffers)
      : program_(program), buffers_(buffers) {}

  absl::Status AddLoop(const FusedLoop& loop) {
    const MapTile tile = MapTile::For(program_, loop);
    const int64_t num_tiles = loop.outer / tile.size();
    RETURN_IF_ERROR(AddSegment(loop, tile, 0, num_tiles));
    if (num_tiles * tile.size() == loop.outer) return absl::OkStatus();
    return AddSegment(loop, MapTile(), num_tiles * tile.size(), loop.outer);
  }

  KernelBody Finish() && {
    block_threads_ = BlockThreadsFor(all_threads_);
    KernelBody body = {
        .name = "fused_map", .blocks = 0, .threads = block_threads_};
    bool is_wide = false;
    for (Routine& routine : routines_) {
      for (Segment& segment : routine.segments) {
        segment.first_block = body.blocks;
        body.blocks += CeilDivide(segment.end - segment.begin, block_threads_);
        is_wide |= Index(segment.end + block_threads_).IsWide();
      }
    }
    // Only a block's number within its segment is multiplied, so that the size
    // of the whole grid does not matter.
    const std::string_view type = is_wide ? "long long" : "int";
    text_ = absl::StrCat("  ", type, " thread, end;\n");
    for (size_t i = 0; i < routines_.size(); ++i) {
      const Routine& routine = routines_[i];
      if (i + 1 < routines_.size())
        absl::StrAppend(&text_, "  if (blockIdx.x < ",
                        routines_[i + 1].segments[0].first_block, ") {\n");
      text_ += routine.declarations;
      ChooseSegment(routine.segments, type);
      absl::StrAppend(&text_, "  if (thread >= end) return;\n",
                      routine.statements);
      if (i + 1 < routines_.size()) text_ += "  return;\n  }\n";
    }
    body.statements = std::move(text_);
    return body;
  }

 private:
  absl::Status AddSegment(const FusedLoop& loop, const MapTile& tile,
                          int64_t begin, int64_t end) {
    Routine routine;
    Segment segment = {.begin = begin, .end = end};
    all_threads_ += end - begin;
    BufferNames pointers;
    const auto add_pointer = [&](ValueId id, std::string_view qualifier) {
      const auto buffer = buffers_.find(id);
      if (buffer == buffers_.end()) return;
      pointers[id] = absl::StrCat("a", segment.arguments.size());
      segment.arguments.push_back(buffer->second);
      absl::StrAppend(&routine.declarations, "  ", qualifier,
                      TypeText(program_[id].dtype), "* ", pointers[id], ";\n");
    };
    for (const ValueId id : InputsOf(program_, loop)) add_pointer(id, "const ");
    for (const ValueId id : loop.outputs) add_pointer(id, "");

    CodeWriter code;
    ValuePrinter(program_, loop.members, std::move(pointers), code)
        .ReadAndWrite(loop.outputs,
                      tile.PositionsOf(code.Variable("thread", end)));
    ASSIGN_OR_RETURN(routine.statements, std::move(code).Finish());
    const auto [known, is_new] = routine_by_text_.try_emplace(
        routine.declarations + routine.statements, routines_.size());
    if (is_new) routines_.push_back(std::move(routine));
    routines_[known->second].segments.push_back(std::move(segment));
    return absl::OkStatus();
  }

  // Prints a binary search that sets the pointers, `thread` and `end`.
  void ChooseSegment(absl::Span<const Segment> segments,
                     std::string_view type) {
    if (segments.size() > 1) {
      const size_t half = segments.size() / 2;
      absl::StrAppend(&text_, "  if (blockIdx.x < ", segments[half].first_block,
                      ") {\n");
      ChooseSegment(segments.first(half), type);
      text_ += "  } else {\n";
      ChooseSegment(segments.subspan(half), type);
      text_ += "  }\n";
      return;
    }
    const Segment& segment = segments[0];
    for (size_t i = 0; i < segment.arguments.size(); ++i)
      absl::StrAppend(&text_, "  a", i, " = ", segment.arguments[i], ";\n");
    absl::StrAppend(&text_, "  thread = (", type, ")(blockIdx.x - ",
                    segment.first_block, ") * ", block_threads_,
                    " + threadIdx.x + ", segment.begin, ";\n",
                    "  end = ", segment.end, ";\n");
  }

  const GpuProgram& program_;
  const BufferNames& buffers_;
  std::vector<Routine> routines_;
  absl::flat_hash_map<std::string, size_t> routine_by_text_;
  int64_t all_threads_ = 0;
  int block_threads_ = 0;
  std::string text_;
};

}  // namespace

absl::StatusOr<KernelBody> PrintMaps(const GpuProgram& program,
                                     absl::Span<const FusedLoop> loops,
                                     const BufferNames& buffers) {
  MapKernel kernel(program, buffers);
  for (const FusedLoop& loop : loops) RETURN_IF_ERROR(kernel.AddLoop(loop));
  return std::move(kernel).Finish();
}

}  // namespace stepscope
