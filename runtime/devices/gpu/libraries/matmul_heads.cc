#include "runtime/devices/gpu/libraries/matmul_heads.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "runtime/devices/gpu/libraries/matmul_operand.h"

namespace stepscope {
namespace {

// A matmul of two plain matrices, with its bias if that can go with it.
struct Projection {
  ValueId matmul = kNoValue;
  std::optional<BiasedMatMul> bias;

  ValueId result() const { return bias ? bias->sum : matmul; }
};

// How a reader divides a projection's rows into examples and its columns into
// heads. `tokens` is 0 if no reader does.
struct Heads {
  auto operator<=>(const Heads&) const = default;

  int64_t tokens = 0;
  int64_t width = 0;
};

Heads HeadsOf(const GpuProgram& program,
              absl::Span<const std::vector<ValueId>> readers,
              const Projection& projection) {
  const int64_t rows = program[projection.matmul].shape[0];
  const int64_t columns = program[projection.matmul].shape[1];
  for (const ValueId id : readers[projection.result()]) {
    if (id == kNoValue) continue;
    const auto [base, offset, shape, strides] = StridesOf(program, id);
    const bool is_operand = std::ranges::any_of(readers[id], [&](ValueId next) {
      return next != kNoValue && program[next].Is<gpu_op::MatMul>();
    });
    if (!is_operand || shape.rank() != 4 || shape[0] == 1 || shape[1] == 1 ||
        rows % shape[0] != 0)
      continue;
    const Heads heads = {rows / shape[0], strides[1]};
    if (strides[0] == heads.tokens * columns &&
        shape[1] * heads.width == columns && heads.tokens >= kFewestRowsInBatch)
      return heads;
  }
  return {};
}

// Joins the columns of the parts, head by head.
ValueId Interleave(ProgramBuilder& builder, std::vector<ValueId> parts,
                   int64_t num_heads) {
  const int64_t rows = builder.shape(parts[0])[0];
  for (ValueId& part : parts)
    part = builder.Reshape(
        part, {rows, num_heads, builder.shape(part)[1] / num_heads});
  const ValueId joined = builder.Concat(parts, 2);
  return builder.Reshape(joined,
                         {rows, builder.shape(joined).num_elements() / rows});
}

// The projections of one input that become one matmul.
struct Merger {
  // Returns the new value of each part's result.
  std::vector<ValueId> Build(const GpuProgram& program, ProgramBuilder& builder,
                             absl::Span<const ValueId> new_ids) const {
    const GpuValue& first = program[parts[0].matmul];
    std::vector<ValueId> weights;
    std::vector<ValueId> biases;
    for (const Projection& part : parts) {
      weights.push_back(new_ids[program[part.matmul].operands[1]]);
      if (!part.bias) continue;
      const int64_t columns = program[part.matmul].shape[1];
      biases.push_back(builder.View(new_ids[part.bias->base], {1, columns},
                                    {0, 1}, part.bias->offset));
    }
    const bool has_heads = heads.tokens > 0;
    const int64_t rows = first.shape[0];
    const int64_t tokens = has_heads ? heads.tokens : rows;
    const int64_t num_heads = has_heads ? first.shape[1] / heads.width : 1;
    ValueId x = new_ids[first.operands[0]];
    builder.set_node(first.node);
    if (has_heads)
      x = builder.Reshape(x, {rows / tokens, tokens, builder.shape(x)[1]});
    ValueId all = AddMatMul(builder, *first.As<gpu_op::MatMul>(), x,
                            Interleave(builder, weights, num_heads));
    if (!biases.empty())
      all = builder.Map(ScalarOp::kAdd,
                        {all, Interleave(builder, biases, num_heads)});
    if (has_heads) all = StoredAs(builder, all, {1, 0, 2});
    all = builder.Reshape(all, {rows / tokens, tokens, num_heads,
                                builder.shape(all).back() / num_heads});
    std::vector<ValueId> results;
    int64_t begin = 0;
    for (const Projection& part : parts) {
      const int64_t width = program[part.matmul].shape[1] / num_heads;
      results.push_back(builder.Reshape(builder.Slice(all, 3, begin, width),
                                        program[part.result()].shape));
      begin += width;
    }
    return results;
  }

  Heads heads;
  std::vector<Projection> parts;
};

std::vector<Merger> FindMergers(const GpuProgram& program) {
  const std::vector<std::vector<ValueId>> readers = ReadersAndOutputs(program);
  // The input, the matmul itself if it must stay alone, and what must agree.
  using Key = std::tuple<ValueId, ValueId, Heads, int64_t, bool, bool>;
  std::map<Key, Merger> by_input;
  for (ValueId id = 0; id < program.size(); ++id) {
    const GpuValue& value = program[id];
    if (!value.Is<gpu_op::MatMul>() || value.is_constant ||
        value.shape.rank() != 2)
      continue;
    Projection projection = {id, FindBias(program, readers, id)};
    // With one row, the "bias" may be any tensor, even another matmul.
    if (projection.bias && value.shape[0] == 1 &&
        !program[projection.bias->base].is_constant)
      projection.bias.reset();
    const Heads heads = HeadsOf(program, readers, projection);
    const bool can_merge =
        program[value.operands[1]].is_constant &&
        (!projection.bias || program[projection.bias->base].is_constant) &&
        value.shape[1] * DTypeSize(value.dtype) % kOperandAlignment == 0;
    Merger& merger = by_input[{value.operands[0], can_merge ? kNoValue : id,
                               heads, heads.tokens > 0 ? value.shape[1] : 0,
                               projection.bias.has_value(),
                               value.As<gpu_op::MatMul>()->allows_tf32}];
    merger.heads = heads;
    merger.parts.push_back(projection);
  }
  std::vector<Merger> mergers;
  for (auto& [key, merger] : by_input) {
    if (merger.parts.size() > 1 || merger.heads.tokens > 0)
      mergers.push_back(std::move(merger));
  }
  return mergers;
}

GpuProgram WithConstantsFirst(const GpuProgram& program) {
  std::vector<ValueId> order(program.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(
      order, [&](ValueId id) { return program[id].is_constant; });
  std::vector<ValueId> new_ids(program.size());
  GpuProgram sorted = {{}, program.parameters, program.outputs};
  for (const ValueId id : order) {
    new_ids[id] = sorted.size();
    for (ValueId& operand : sorted.values.emplace_back(program[id]).operands)
      operand = new_ids[operand];
  }
  for (ValueId& id : sorted.parameters) id = new_ids[id];
  for (ProgramOutput& output : sorted.outputs)
    output.value = new_ids[output.value];
  return sorted;
}

}  // namespace

GpuProgram MergeProjections(const GpuProgram& original) {
  // The first projection needs the weights of the last.
  const GpuProgram program = WithConstantsFirst(original);
  const std::vector<Merger> mergers = FindMergers(program);
  absl::flat_hash_map<ValueId, const Merger*> merger_of;
  for (const Merger& merger : mergers) {
    for (const Projection& part : merger.parts)
      merger_of[part.result()] = &merger;
  }
  absl::flat_hash_map<ValueId, ValueId> built;
  return RewriteProgram(program, [&](ProgramBuilder& builder, ValueId id,
                                     absl::Span<const ValueId> new_ids) {
    if (!merger_of.contains(id)) return kNoValue;
    if (!built.contains(id)) {
      const Merger& merger = *merger_of[id];
      const std::vector<ValueId> results =
          merger.Build(program, builder, new_ids);
      for (size_t i = 0; i < results.size(); ++i)
        built[merger.parts[i].result()] = results[i];
    }
    return built[id];
  });
}

GpuProgram StoreRowsFirst(const GpuProgram& program) {
  const std::vector<std::vector<ValueId>> readers = ReadersAndOutputs(program);
  return RewriteProgram(program, [&](ProgramBuilder& builder, ValueId id,
                                     absl::Span<const ValueId> new_ids) {
    const GpuValue& value = program[id];
    if (!value.Is<gpu_op::MatMul>() || value.shape.rank() != 4 ||
        value.is_constant)
      return kNoValue;
    const auto& size = value.shape;
    const bool is_read_rows_first =
        std::ranges::any_of(readers[id], [&](ValueId reader) {
          if (reader == kNoValue || !program[reader].Is<gpu_op::View>())
            return false;
          const StridedValue view = StridesOf(program, reader);
          const auto head = std::ranges::find(view.strides, size[2] * size[3]);
          return head != view.strides.end() &&
                 std::find(view.strides.begin(), head, size[3]) != head;
        });
    if (!is_read_rows_first || size[1] == 1 ||
        (size[0] > 1 && size[2] < kFewestRowsInBatch) ||
        size[3] * DTypeSize(value.dtype) % kOperandAlignment != 0)
      return kNoValue;
    return StoredAs(
        builder,
        AddMatMul(builder, *value.As<gpu_op::MatMul>(),
                  new_ids[value.operands[0]], new_ids[value.operands[1]]),
        {2, 0, 1, 3});
  });
}

}  // namespace stepscope
