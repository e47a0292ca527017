#include "runtime/devices/gpu/libraries/attention_match.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "runtime/devices/gpu/libraries/library_group.h"
#include "runtime/devices/gpu/libraries/matmul_operand.h"
#include "runtime/devices/gpu/program/merge_views.h"

namespace stepscope {
namespace {

using enum ScalarOp;

// The library loads this many elements at a time.
constexpr int kElementsOfLoad = kOperandAlignment / 2;

// Describes matrices [batch..., token, width] with at most two batch axes.
std::optional<ImageDescriptor> DescribeHeads(const GpuProgram& program,
                                             const StridedValue& heads) {
  const GpuValue& base = program[heads.base];
  const int missing = 4 - heads.shape.rank();
  if (missing < 0 || base.num_elements() > kLargestDescribedSize ||
      heads.strides.back() != 1 || heads.shape.back() % kElementsOfLoad != 0 ||
      heads.shape.num_elements() > base.num_elements() ||
      !IsAligned(program, heads))
    return std::nullopt;
  // An axis of size 1 needs a stride too.
  const int all = static_cast<int>(heads.shape.num_elements());
  ImageDescriptor image = {base.dtype, 4, {1, 1, 1, 1}, {all, all, all, 1}};
  for (int axis = 0; axis < heads.shape.rank(); ++axis) {
    if (heads.shape[axis] == 1) continue;
    const int64_t stride = heads.strides[axis];
    if (stride <= 0 || (axis + missing < 3 && stride % kElementsOfLoad != 0))
      return std::nullopt;
    image.sizes[axis + missing] = static_cast<int>(heads.shape[axis]);
    image.strides[axis + missing] = static_cast<int>(stride);
  }
  return image;
}

// Says where the elements of a matmul's operand lie, and adds the values on the
// way there to `members`. It skips a copy that only cuBLASLt would need.
StridedValue FindHeads(const GpuProgram& program, ValueId id,
                       bool is_transposed, std::vector<ValueId>& members) {
  const auto heads_of = [&](ValueId value) {
    StridedValue heads = StridesOf(program, value);
    const int last = heads.shape.rank() - 1;
    if (is_transposed) {
      std::swap(heads.shape[last - 1], heads.shape[last]);
      std::swap(heads.strides[last - 1], heads.strides[last]);
    }
    return heads;
  };
  if (program[id].Is<gpu_op::Store>() &&
      program[program[id].operands[0]].Is<gpu_op::View>() &&
      DescribeHeads(program, heads_of(program[id].operands[0]))) {
    members.push_back(id);
    id = program[id].operands[0];
  }
  if (program[id].Is<gpu_op::View>()) members.push_back(id);
  return heads_of(id);
}

// Walks from the second matmul back to the first.
class Attention {
 public:
  Attention(const GpuProgram& program,
            absl::Span<const std::vector<ValueId>> readers, ValueId second)
      : program_(program),
        readers_(readers),
        second_(second),
        scores_(program[program[second].operands[0]].shape) {}

  bool Match() {
    const ValueId logits = LogitsOf(Unwrapped(program_[second_].operands[0]));
    if (logits == kNoValue) return false;
    first_ = Unwrapped(Unscaled(Unwrapped(logits)));
    inner_.push_back(first_);
    const GpuValue& first = program_[first_];
    return first.Is<gpu_op::MatMul>() && first.shape == scores_ &&
           first.dtype == program_[second_].dtype && !first.is_constant &&
           std::ranges::all_of(inner_,
                               [&](ValueId id) { return IsHidden(id); });
  }

  ValueId first() const { return first_; }

  // With `reordering`, the result is stored in another order of axes.
  std::optional<Group> ToGroup(
      const std::optional<Reordering>& reordering) const {
    std::vector<ValueId> members = inner_;
    members.insert(members.end(), constants_.begin(), constants_.end());
    members.push_back(second_);
    const auto& operands_of_first = program_[first_].operands;
    std::vector<StridedValue> tensors = {
        FindHeads(program_, operands_of_first[0], /*is_transposed=*/false,
                  members),
        FindHeads(program_, operands_of_first[1], /*is_transposed=*/true,
                  members),
        FindHeads(program_, program_[second_].operands[1],
                  /*is_transposed=*/false, members)};
    StridedValue& out = tensors.emplace_back(StridesOf(program_, second_));
    if (reordering) {
      members.insert(members.end(), {reordering->view, reordering->store});
      out.base = reordering->store;
      out.strides = reordering->strides;
    }

    AttentionPlan plan = {.scale = scale_};
    std::vector<LibraryGroup::Operand> operands;
    for (const StridedValue& tensor : tensors) {
      const auto described = DescribeHeads(program_, tensor);
      if (!described) return std::nullopt;
      plan.tensors[operands.size()] = *described;
      operands.push_back({tensor.base, tensor.offset});
    }
    return MakeLibraryGroup(program_, std::move(members), {plan},
                            std::move(operands), AttentionPlan::kOut);
  }

 private:
  bool IsMap(ValueId id, ScalarOp op) const {
    const auto* map = program_[id].As<gpu_op::Map>();
    return map != nullptr && map->op == op &&
           program_[id].dtype == DType::kFloat32;
  }

  // Steps over reshapes, and over the conversions to and from float32.
  ValueId Unwrapped(ValueId id) {
    while (IsReshape(program_, id) || program_[id].Is<gpu_op::Convert>()) {
      const DType dtype = program_[id].dtype;
      if (dtype != DType::kFloat32 && dtype != program_[second_].dtype) break;
      inner_.push_back(id);
      id = program_[id].operands[0];
    }
    return id;
  }

  // Whether `id` repeats, along each row of `x`, the join of that row.
  bool IsRowReduction(ValueId id, ScalarOp join, ValueId x) {
    const StridedValue read = StridesOf(program_, id);
    const int64_t keys = scores_.back();
    const int64_t rows = scores_.num_elements() / keys;
    const auto* reduce = program_[read.base].As<gpu_op::Reduce>();
    if (reduce == nullptr || *reduce != gpu_op::Reduce{join, rows, keys, 1} ||
        program_[read.base].operands[0] != x)
      return false;
    inner_.insert(inner_.end(), {id, read.base});
    return MergeViews({rows, keys}, {0, {keys, 1}}, read.shape,
                      {read.offset, read.strides}) ==
           gpu_op::View{0, {rows > 1 ? 1 : 0, 0}};
  }

  // Returns the x of which `weights` is exp(x - max) / sum, or kNoValue.
  ValueId LogitsOf(ValueId weights) {
    if (!IsMap(weights, kDiv)) return kNoValue;
    const ValueId powers = program_[weights].operands[0];
    if (!IsMap(powers, kExp)) return kNoValue;
    const ValueId shifted = program_[powers].operands[0];
    if (!IsMap(shifted, kSub)) return kNoValue;
    const ValueId x = program_[shifted].operands[0];
    inner_.insert(inner_.end(), {weights, powers, shifted});
    return IsRowReduction(program_[weights].operands[1], kAdd, powers) &&
                   IsRowReduction(program_[shifted].operands[1], kMaximum, x)
               ? x
               : kNoValue;
  }

  // Steps over one multiplication or division by a positive number.
  ValueId Unscaled(ValueId id) {
    const bool divides = IsMap(id, kDiv);
    if (!divides && !IsMap(id, kMul)) return id;
    const auto& operands = program_[id].operands;
    const int side = !divides && program_[operands[0]].is_constant ? 0 : 1;
    ValueId number = operands[side];
    for (; program_[number].Is<gpu_op::View, gpu_op::Convert>() &&
           program_[number].dtype == DType::kFloat32;
         number = program_[number].operands[0])
      constants_.push_back(number);
    const auto* literal = program_[number].As<gpu_op::Literal>();
    if (literal == nullptr) return id;
    scale_ = static_cast<float>(divides ? 1 / literal->real : literal->real);
    if (!std::isnormal(scale_) || scale_ < 0) return id;
    constants_.push_back(number);
    inner_.push_back(id);
    return operands[1 - side];
  }

  bool IsHidden(ValueId id) const {
    return std::ranges::all_of(readers_[id], [&](ValueId reader) {
      return reader == second_ || std::ranges::count(inner_, reader) > 0;
    });
  }

  const GpuProgram& program_;
  const absl::Span<const std::vector<ValueId>> readers_;
  const ValueId second_;
  // [batch..., queries, keys].
  const Shape& scores_;
  ValueId first_ = kNoValue;
  float scale_ = 1;
  // The values that the library never stores, and those that give the scale.
  std::vector<ValueId> inner_;
  std::vector<ValueId> constants_;
};

}  // namespace

std::vector<Group> MatchAttention(
    const GpuProgram& program, absl::FunctionRef<bool(const Group&)> accepts) {
  const std::vector<std::vector<ValueId>> readers = ReadersAndOutputs(program);
  // One attention's result may be the scores of the next.
  std::vector<bool> is_taken(program.size());
  std::vector<Group> groups;
  for (ValueId id = 0; id < program.size(); ++id) {
    const GpuValue& value = program[id];
    if (!value.Is<gpu_op::MatMul>() ||
        (value.dtype != DType::kFloat16 && value.dtype != DType::kBFloat16))
      continue;
    Attention attention(program, readers, id);
    if (!attention.Match() || is_taken[attention.first()]) continue;
    std::optional<Group> group =
        attention.ToGroup(FindReordering(program, readers, id, value.shape));
    if (!group) group = attention.ToGroup(std::nullopt);
    if (!group || !accepts(*group)) continue;
    is_taken[id] = true;
    groups.push_back(*std::move(group));
  }
  return groups;
}

}  // namespace stepscope
