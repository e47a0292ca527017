#include "runtime/devices/gpu/codegen/generate.h"

#include <limits>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/codegen/arithmetic.h"
#include "runtime/devices/gpu/codegen/column_kernels.h"
#include "runtime/devices/gpu/codegen/map_kernel.h"
#include "runtime/devices/gpu/codegen/prelude.h"
#include "runtime/devices/gpu/codegen/row_kernel.h"
#include "runtime/devices/gpu/codegen/scan_kernel.h"

namespace stepscope {
namespace {

using enum FusedLoop::Kind;

bool IsDepthwiseFilterGradient(const GpuProgram& program, ValueId id) {
  const auto* convolution = program[id].As<gpu_op::Convolution>();
  return convolution != nullptr &&
         convolution->result == gpu_op::Convolution::Result::kW &&
         convolution->groups == program[program[id].operands[0]].shape.back();
}

// Whether the loop's sizes fit its members and outputs, as schedule.h demands.
// A kernel would otherwise write outside its buffers.
bool HasFittingSizes(const GpuProgram& program, const FusedLoop& loop) {
  int num_reduces = 0;
  for (const ValueId id : loop.members) {
    const auto* reduce = program[id].As<gpu_op::Reduce>();
    if (reduce == nullptr) continue;
    if (*reduce !=
        gpu_op::Reduce{reduce->join, loop.outer, loop.length, loop.inner})
      return false;
    ++num_reduces;
  }
  if (loop.kind == kMap ? loop.length * loop.inner != 1
                        : num_reduces == 0 || loop.length == 1)
    return false;
  const int64_t num_results = loop.outer * loop.inner;
  return absl::c_all_of(loop.outputs, [&](ValueId id) {
    const int64_t size = program[id].num_elements();
    return size == num_results || size == num_results * loop.length;
  });
}

absl::StatusOr<KernelBody> PrintBody(const GpuProgram& program,
                                     absl::Span<const FusedLoop> loops,
                                     const BufferNames& buffers) {
  if (!loops.empty() && absl::c_all_of(loops, [&](const FusedLoop& loop) {
        return loop.kind == kMap && HasFittingSizes(program, loop);
      }))
    return PrintMaps(program, loops, buffers);
  if (loops.size() == 1) {
    const FusedLoop& loop = loops[0];
    if (loop.kind == kScan) return PrintScan(program, loop, buffers);
    if (loop.kind == kDepthwiseFilterGradient && loop.outputs.size() == 1 &&
        IsDepthwiseFilterGradient(program, loop.outputs[0]))
      return PrintDepthwiseFilterGradient(program, loop, buffers);
    if ((loop.kind == kRows || loop.kind == kColumns) &&
        HasFittingSizes(program, loop)) {
      if ((loop.kind == kColumns || HasFewLongRows(loop)) &&
          CanWalkColumns(program, loop))
        return PrintColumns(program, loop, buffers);
      if (loop.inner == 1) return PrintRows(program, loop, buffers);
    }
  }
  return absl::UnimplementedError(
      "no kernel is generated, because its loops have no known form");
}

// Whether no output can be in the input's buffer. The compiler may then move
// its loads past stores. A kMap loop has all of its loads first anyway.
bool IsNeverOverwritten(const GpuProgram& program, const Group& group,
                        ValueId input) {
  return absl::c_none_of(group.outputs, [&](ValueId output) {
    return ReadsInPlace(program, group, input, output);
  });
}

}  // namespace

absl::StatusOr<GeneratedKernel> GenerateKernel(const GpuProgram& program,
                                               const Group& group) {
  const auto* generated = std::get_if<GeneratedGroup>(&group.how);
  if (generated == nullptr)
    return absl::UnimplementedError("the group is not for a generated kernel");

  KernelSource source;
  BufferNames buffers;
  std::vector<std::string> parameters;
  const auto add_buffer = [&](ValueId id, bool is_input) {
    const bool is_restricted = is_input && generated->loops.size() == 1 &&
                               IsNeverOverwritten(program, group, id);
    buffers[id] = absl::StrCat("p", parameters.size());
    parameters.push_back(
        absl::StrCat(is_input ? "const " : "", TypeText(program[id].dtype),
                     is_restricted ? "* __restrict__ " : "* ", buffers[id]));
    source.argument_bytes.push_back(program[id].num_bytes());
  };
  for (const ValueId id : group.inputs) add_buffer(id, /*is_input=*/true);
  for (const ValueId id : group.outputs) add_buffer(id, /*is_input=*/false);

  ASSIGN_OR_RETURN(const KernelBody body,
                   PrintBody(program, generated->loops, buffers));
  if (body.blocks > std::numeric_limits<int32_t>::max())
    return absl::UnimplementedError(
        "no kernel is generated, because it would have too many blocks");
  if (body.scratch_bytes > 0) {
    parameters.emplace_back("char* scratch");
    source.argument_bytes.push_back(body.scratch_bytes);
  }
  if (body.counter_bytes > 0) {
    parameters.emplace_back("unsigned* counters");
    source.argument_bytes.push_back(body.counter_bytes);
  }
  source.name = body.name;
  source.blocks = body.blocks;
  source.threads = body.threads;
  // Asked for only one block on a multiprocessor, the compiler spends registers
  // on issuing a thread's loads together.
  source.text = WithPrelude(absl::StrCat(
      "\nextern \"C\" __global__ void __launch_bounds__(", body.threads,
      ", 1) ", body.name, "(\n    ", absl::StrJoin(parameters, ",\n    "),
      ") {\n", body.statements, "}\n"));
  return GeneratedKernel{std::move(source), body.scratch_bytes,
                         body.counter_bytes};
}

}  // namespace stepscope
