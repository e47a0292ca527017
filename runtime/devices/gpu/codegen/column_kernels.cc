#include "runtime/devices/gpu/codegen/column_kernels.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "runtime/devices/gpu/codegen/column_walk.h"
#include "runtime/devices/gpu/codegen/window_taps.h"
#include "runtime/devices/gpu/codegen/window_values.h"

namespace stepscope {
namespace {

// The most places of a filter whose sums one thread keeps in registers.
constexpr int64_t kMaxPlacesPerThread = 9;

// The sum for a place of the window and a channel runs over the pixels of dy.
// Each thread takes a run of places, which share their loads of dy, and the
// runs are the walk's outer axis.
class FilterGradient {
 public:
  FilterGradient(const GpuProgram& program, const FusedLoop& loop,
                 const BufferNames& buffers)
      : output_(loop.outputs[0]),
        value_(program[output_]),
        geometry_{program[value_.operands[0]].shape,
                  program[value_.operands[1]].shape,
                  value_.As<gpu_op::Convolution>()->window},
        printer_(program, loop.members, buffers, code_) {
    const int64_t places = value_.num_elements() / channels();
    while (places % run_ != 0) --run_;
  }

  absl::StatusOr<KernelBody> Print() && {
    const ColumnWalk walk = {
        .outer = value_.num_elements() / channels() / run_,
        .length = geometry_.y.num_elements() / channels(),
        .inner = channels(),
        .batch = 1,
        .reductions = std::vector<Reduction>(
            run_, {ScalarOp::kAdd, SumTypeOf(value_.dtype)}),
        .accumulate =
            [&](absl::Span<const ColumnChunk> chunks,
                absl::Span<const Elements> sums) {
              code_.If(chunks[0].is_own,
                       [&] { Accumulate(chunks[0].positions, sums); });
            },
        .finish = [&](const Index& column,
                      const Elements& sums) { Finish(column, sums); }};
    return PrintColumnWalk("depthwise_filter_gradient", walk, code_);
  }

 private:
  int64_t channels() const { return geometry_.y.back(); }

  void Accumulate(Positions positions, absl::Span<const Elements> sums) {
    const Index first_place = positions[0] / geometry_.y.num_elements() * run_;
    std::vector<Index> in_y;
    for (const Index& position : positions)
      in_y.push_back(position % geometry_.y.num_elements());
    std::vector<Tap> taps;
    for (int64_t i = 0; i < run_; ++i) {
      const std::vector<Index> place =
          Coordinates(first_place + i, geometry_.WindowSizes());
      for (int owner = 0; owner < std::ssize(in_y); ++owner) {
        taps.push_back(geometry_.FromY(in_y[owner], place));
        taps.back().owner = owner;
      }
    }
    const TapRow row(code_, std::move(taps));
    const Elements dy = ReadFactors(printer_, value_.operands[1], in_y);
    const Elements x = ReadFactors(printer_, value_.operands[0], row);
    for (size_t i = 0; i < x.size(); ++i) {
      const Tap& tap = row.taps()[i];
      const Elements& of_place = sums[i / in_y.size()];
      AddProduct(code_, SumTypeOf(value_.dtype),
                 of_place[tap.owner % of_place.size()], x[i], dy[tap.owner],
                 tap.is_inside);
    }
  }

  void Finish(const Index& column, const Elements& sums) {
    const auto [outer, channel] = column.Divide(channels());
    for (int64_t i = 0; i < run_; ++i)
      printer_.Write(output_, {(outer * run_ + i) * channels() + channel},
                     {FinishSum(code_, value_.dtype, sums[i])});
  }

  const ValueId output_;
  const GpuValue& value_;
  const WindowGeometry geometry_;
  int64_t run_ = kMaxPlacesPerThread;
  CodeWriter code_;
  ValuePrinter printer_;
};

}  // namespace

bool CanWalkColumns(const GpuProgram& program, const FusedLoop& loop) {
  const auto depths = ReductionDepths(program, loop);
  return absl::c_all_of(loop.members,
                        [&](ValueId id) { return depths.at(id) <= 1; }) &&
         absl::c_all_of(OutputsOf(program, loop).whole,
                        [&](ValueId id) { return depths.at(id) == 0; });
}

absl::StatusOr<KernelBody> PrintColumns(const GpuProgram& program,
                                        const FusedLoop& loop,
                                        const BufferNames& buffers) {
  CodeWriter code;
  ValuePrinter printer(program, loop.members, buffers, code);
  const LoopOutputs outputs = OutputsOf(program, loop);
  ColumnWalk walk = {loop.outer, loop.length, loop.inner,
                     PreferredWidth(program, loop)};
  std::vector<ValueId> reduces;
  for (const ValueId id : loop.members) {
    if (!program[id].Is<gpu_op::Reduce>()) continue;
    reduces.push_back(id);
    walk.reductions.push_back(Reduction::Of(program[id]));
  }
  // Each large input keeps a thread's loads in flight, and takes registers.
  const int64_t num_streams =
      absl::c_count_if(InputsOf(program, loop), [&](ValueId id) {
        return program[id].num_elements() > loop.outer * loop.inner;
      });
  walk.batch = num_streams > 2 ? 2 : 4;

  walk.accumulate = [&](absl::Span<const ColumnChunk> chunks,
                        absl::Span<const Elements> accumulators) {
    // All loads come before the first store.
    for (const ColumnChunk& chunk : chunks) {
      for (const ValueId id : outputs.whole) printer.Read(id, chunk.positions);
      for (size_t i = 0; i < reduces.size(); ++i) {
        const Elements terms =
            printer.Read(program[reduces[i]].operands[0], chunk.positions);
        for (size_t j = 0; j < terms.size(); ++j)
          walk.reductions[i].Join(code,
                                  accumulators[i][j % accumulators[i].size()],
                                  terms[j], chunk.is_own);
      }
    }
    for (const ColumnChunk& chunk : chunks)
      printer.ReadAndWrite(outputs.whole, chunk.positions, chunk.is_own);
  };
  walk.finish = [&](const Index& column, const Elements& results) {
    for (size_t i = 0; i < reduces.size(); ++i)
      printer.Substitute(
          reduces[i], [result = results[i]](const Index&) { return result; });
    printer.ReadAndWrite(outputs.reduced, {column});
  };
  return PrintColumnWalk("fused_columns", walk, code);
}

absl::StatusOr<KernelBody> PrintDepthwiseFilterGradient(
    const GpuProgram& program, const FusedLoop& loop,
    const BufferNames& buffers) {
  return FilterGradient(program, loop, buffers).Print();
}

}  // namespace stepscope
