#include "runtime/devices/gpu/codegen/row_kernel.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/codegen/reduction.h"

namespace stepscope {
namespace {

// How many elements of a row a thread should keep, and how many it may. A block
// of kMaxKeepingThreads has 128 registers for each thread.
constexpr int64_t kUsualKept = 16;
constexpr int64_t kMaxKept = 32;
constexpr int kMaxKeepingThreads = 512;
constexpr int kMaxThreads = 1024;

// A row is divided into vectors of `width` elements, which `threads` threads
// take in turn, `batch` at a time.
struct RowLayout {
  static RowLayout For(const GpuProgram& program, const FusedLoop& loop) {
    const int64_t width = std::gcd(loop.length, PreferredWidth(program, loop));
    const int64_t vectors = loop.length / width;
    if (loop.length > kMaxKept * kMaxKeepingThreads)
      return {width, kMaxThreads, kUsualKept / width};
    // Eight threads read a whole cache line together.
    int threads = 1;
    while (threads < std::min<int64_t>(vectors, kMaxKeepingThreads) &&
           (threads < 8 || loop.outer * threads < kFewThreads ||
            loop.length >
                threads * (threads == kWarpThreads ? kMaxKept : kUsualKept)))
      threads *= 2;
    return {width, threads, CeilDivide(vectors, threads)};
  }

  int64_t width;
  int threads;
  int64_t batch;
};

class RowKernel {
 public:
  RowKernel(const GpuProgram& program, const FusedLoop& loop,
            const BufferNames& buffers)
      : program_(program),
        loop_(loop),
        layout_(RowLayout::For(program, loop)),
        printer_(program, loop.members, buffers, code_) {}

  absl::StatusOr<KernelBody> Print() && {
    KernelBody body = {.name = "fused_rows"};
    const int64_t all_threads = loop_.outer * layout_.threads;
    body.threads = std::max(layout_.threads, BlockThreadsFor(all_threads));
    body.blocks = CeilDivide(all_threads, body.threads);
    thread_ = code_.Variable("threadIdx.x", body.threads);
    const Index block = code_.Variable("blockIdx.x", body.blocks);
    row_ = Clamped::Below(
        code_, (block * body.threads + thread_) / layout_.threads, loop_.outer);

    std::vector<std::vector<ValueId>> stages;
    const auto depths = ReductionDepths(program_, loop_);
    for (const ValueId id : loop_.members) {
      if (!program_[id].Is<gpu_op::Reduce>()) continue;
      if (depths.at(id) > std::ssize(stages)) stages.emplace_back();
      stages[depths.at(id) - 1].push_back(id);
    }
    for (const std::vector<ValueId>& stage : stages) Reduce(stage);
    WriteOutputs();
    ASSIGN_OR_RETURN(body.statements, std::move(code_).Finish());
    return body;
  }

 private:
  void PassOverRow(absl::FunctionRef<void(absl::Span<const Clamped>)> body) {
    ForEachShare(code_, loop_.length / layout_.width, thread_ % layout_.threads,
                 layout_.threads, layout_.batch, body);
  }

  std::vector<Index> PositionsOf(const Clamped& vector) const {
    std::vector<Index> positions;
    positions.reserve(layout_.width);
    for (int64_t i = 0; i < layout_.width; ++i)
      positions.push_back(row_.index * loop_.length +
                          vector.index * layout_.width + i);
    return positions;
  }

  // Computes Reduces that do not depend on each other.
  void Reduce(absl::Span<const ValueId> ids) {
    Elements accumulators;
    for (const ValueId id : ids)
      accumulators.push_back(
          Reduction::Of(program_[id]).DeclareAccumulator(code_));
    PassOverRow([&](absl::Span<const Clamped> vectors) {
      for (const Clamped& vector : vectors) {
        for (size_t i = 0; i < ids.size(); ++i) {
          const GpuValue& value = program_[ids[i]];
          for (const std::string& term :
               printer_.Read(value.operands[0], PositionsOf(vector)))
            Reduction::Of(value).Join(code_, accumulators[i], term,
                                      vector.is_own);
        }
      }
    });
    JoinThreads(ids, accumulators);
    for (size_t i = 0; i < ids.size(); ++i)
      printer_.Substitute(
          ids[i], [result = accumulators[i]](const Index&) { return result; });
  }

  // Gives each thread of a row the join of all their accumulators.
  void JoinThreads(absl::Span<const ValueId> ids, Elements& accumulators) {
    for (size_t i = 0; i < ids.size(); ++i)
      Reduction::Of(program_[ids[i]])
          .JoinLanes(code_, accumulators[i], 1,
                     std::min(layout_.threads, kWarpThreads));
    const int warps = layout_.threads / kWarpThreads;
    if (warps <= 1) return;
    const Index warp = thread_ / kWarpThreads;
    Elements arrays;
    for (const ValueId id : ids)
      arrays.push_back(code_.DeclareShared(Reduction::Of(program_[id]).type(),
                                           warp.high() + 1));
    code_.If(Condition::Within(thread_ % kWarpThreads, 1), [&] {
      for (size_t i = 0; i < ids.size(); ++i)
        code_.Line(arrays[i], "[", code_.Print(warp), "] = ", accumulators[i],
                   ";");
    });
    code_.Line("__syncthreads();");
    for (size_t i = 0; i < ids.size(); ++i)
      accumulators[i] =
          Reduction::Of(program_[ids[i]])
              .JoinArray(code_, arrays[i], warp / warps * warps, 1, warps);
  }

  void WriteOutputs() {
    const LoopOutputs outputs = OutputsOf(program_, loop_);
    if (!outputs.whole.empty()) {
      PassOverRow([&](absl::Span<const Clamped> vectors) {
        // A load is not moved ahead of a store that may alias it.
        for (const Clamped& vector : vectors) {
          for (const ValueId id : outputs.whole)
            printer_.Read(id, PositionsOf(vector));
        }
        for (const Clamped& vector : vectors)
          printer_.ReadAndWrite(outputs.whole, PositionsOf(vector),
                                row_.is_own & vector.is_own);
      });
    }
    if (outputs.reduced.empty()) return;
    code_.If(row_.is_own & Condition::Within(thread_ % layout_.threads, 1),
             [&] { printer_.ReadAndWrite(outputs.reduced, {row_.index}); });
  }

  const GpuProgram& program_;
  const FusedLoop& loop_;
  const RowLayout layout_;
  CodeWriter code_;
  ValuePrinter printer_;
  Index thread_;
  Clamped row_;
};

}  // namespace

absl::StatusOr<KernelBody> PrintRows(const GpuProgram& program,
                                     const FusedLoop& loop,
                                     const BufferNames& buffers) {
  return RowKernel(program, loop, buffers).Print();
}

bool HasFewLongRows(const FusedLoop& loop) {
  return loop.length > kMaxKept * kMaxKeepingThreads &&
         loop.outer * kMaxThreads < 8 * kFewThreads;
}

}  // namespace stepscope
