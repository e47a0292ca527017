#include "runtime/devices/gpu/libraries/matmul_match.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>

#include "runtime/devices/gpu/libraries/matmul_operand.h"
#include "runtime/devices/work/library_plans.h"

namespace stepscope {
namespace {

class Matcher {
 public:
  explicit Matcher(const GpuProgram& program)
      : program_(program), readers_(ReadersAndOutputs(program)) {}

  // The groups that could compute the matmul, from the most fused to the least.
  std::vector<Group> Candidates(ValueId matmul) const {
    std::vector<Group> groups;
    const std::optional<BiasedMatMul> bias =
        FindBias(program_, readers_, matmul);
    if (bias && bias->offset * sizeof(float) % kOperandAlignment == 0) {
      AddCandidate(matmul, bias, /*reorders=*/true, groups);
      AddCandidate(matmul, bias, /*reorders=*/false, groups);
    }
    AddCandidate(matmul, std::nullopt, /*reorders=*/true, groups);
    AddCandidate(matmul, std::nullopt, /*reorders=*/false, groups);
    return groups;
  }

 private:
  void AddCandidate(ValueId id, const std::optional<BiasedMatMul>& bias,
                    bool reorders, std::vector<Group>& groups) const {
    const GpuValue& matmul = program_[id];
    std::vector<ValueId> members = {id};
    ValueId result = id;
    if (bias) {
      members.insert(members.end(), {SoleReader(readers_, id), bias->sum});
      if (bias->broadcast != bias->base) members.push_back(bias->broadcast);
      result = bias->sum;
    }
    Dims strides = RowMajorStrides(matmul.shape);
    if (reorders) {
      const auto reordering =
          FindReordering(program_, readers_, result, matmul.shape);
      if (!reordering) return;
      result = reordering->store;
      members.insert(members.end(), {reordering->view, result});
      strides = reordering->strides;
    }
    const StridedValue left = StridesOf(program_, matmul.operands[0]);
    const StridedValue right = StridesOf(program_, matmul.operands[1]);
    const auto a = LayoutOf(right, matmul.dtype);
    const auto b = LayoutOf(left, matmul.dtype);
    const auto d = LayoutOf({result, 0, matmul.shape, strides}, matmul.dtype);
    if (!a || !b || !d || d->is_column_major) return;
    for (const ValueId operand : matmul.operands) {
      if (program_[operand].Is<gpu_op::View>()) members.push_back(operand);
    }

    // The library sees each row-major matrix transposed, so it computes
    // (left right)' = right' left'.
    const MatMulCall call = {.a = a->stored,
                             .b = b->stored,
                             .d = d->stored,
                             .transpose_a = a->is_column_major,
                             .transpose_b = b->is_column_major,
                             .batch = static_cast<int>(matmul.shape.Product(
                                 0, matmul.shape.rank() - 2)),
                             .operand_type = matmul.dtype,
                             .result_type = matmul.dtype,
                             .tf32 = matmul.As<gpu_op::MatMul>()->allows_tf32,
                             .has_bias = bias.has_value()};
    LibraryGroup library = {
        std::make_shared<const LibraryPlan>(LibraryPlan{call}),
        {{right.base, right.offset}, {left.base, left.offset}, {result}}};
    if (bias) library.operands.push_back({bias->base, bias->offset});
    groups.push_back(MakeGroup(program_, std::move(members), {result}));
    groups.back().how = std::move(library);
  }

  const GpuProgram& program_;
  const std::vector<std::vector<ValueId>> readers_;
};

}  // namespace

void AddMatMulGroups(const GpuProgram& program,
                     absl::FunctionRef<bool(const Group&)> accepts,
                     std::vector<Group>& groups) {
  std::vector<bool> is_taken(program.size());
  const auto take = [&](const Group& group) {
    for (const ValueId id : group.members) is_taken[id] = true;
  };
  for (const Group& group : groups) take(group);
  const Matcher matcher(program);
  for (ValueId id = 0; id < program.size(); ++id) {
    if (!program[id].Is<gpu_op::MatMul>() || program[id].is_constant ||
        is_taken[id])
      continue;
    for (Group& candidate : matcher.Candidates(id)) {
      // Two matmuls of one row may each take the other for a bias.
      const bool overlaps =
          std::ranges::any_of(candidate.members, [&](ValueId member) {
            return is_taken[member] && program[member].Is<gpu_op::Map>();
          });
      if (overlaps || !accepts(candidate)) continue;
      take(groups.emplace_back(std::move(candidate)));
      break;
    }
  }
}

}  // namespace stepscope
