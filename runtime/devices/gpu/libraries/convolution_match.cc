#include "runtime/devices/gpu/libraries/convolution_match.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "runtime/devices/gpu/libraries/convolution_epilogue.h"
#include "runtime/devices/gpu/libraries/convolution_tensors.h"
#include "runtime/devices/gpu/libraries/library_group.h"
#include "runtime/devices/gpu/libraries/matmul_operand.h"

namespace stepscope {
namespace {

using Operand = ConvolutionPlan::Operand;
using Result = gpu_op::Convolution::Result;

// Describes a dense tensor [outermost, spatial..., channels].
ImageDescriptor ChannelsLast(DType dtype, const Shape& shape) {
  const Dims strides = RowMajorStrides(shape);
  ImageDescriptor image = {dtype, shape.rank()};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const int place = axis == 0 ? 0 : axis == shape.rank() - 1 ? 1 : axis + 1;
    image.sizes[place] = static_cast<int>(shape[axis]);
    image.strides[place] = static_cast<int>(strides[axis]);
  }
  return image;
}

// The same elements, with the axes in cuDNN's order.
StridedValue OutputsFirst(const StridedValue& filter) {
  StridedValue turned = {filter.base, filter.offset};
  for (const int64_t axis : CudnnFilterOrder(filter.shape.rank())) {
    turned.shape.Append(filter.shape[static_cast<int>(axis)]);
    turned.strides.push_back(filter.strides[axis]);
  }
  return turned;
}

// Returns the padding at the end of the axis. More of cuDNN's engines take a
// padding that is the same at both ends, so that one is tried first.
std::optional<int64_t> PaddingAfter(const gpu_op::WindowAxis& axis,
                                    int64_t inputs, int64_t outputs) {
  const int64_t least = (outputs - 1) * axis.stride +
                        (axis.size - 1) * axis.dilation + 1 - inputs -
                        axis.pad_before;
  for (const int64_t after : {axis.pad_before, std::max<int64_t>(least, 0)}) {
    if (after >= least && after < least + axis.stride) return after;
  }
  return std::nullopt;
}

std::optional<ConvolutionPlan> PlanOf(const GpuProgram& program, ValueId id) {
  const auto& op = *program[id].As<gpu_op::Convolution>();
  const DType dtype = program[id].dtype;
  const auto [x, w, y] = TensorsOf(program, id);
  if (std::max({program[x].num_elements(), program[w].num_elements(),
                program[y].num_elements()}) > kLargestDescribedSize)
    return std::nullopt;
  ConvolutionPlan plan = {
      .result = op.result == Result::kY   ? Operand::kY
                : op.result == Result::kX ? Operand::kX
                                          : Operand::kW,
      .x = ChannelsLast(dtype, program[x].shape),
      .w = ChannelsLast(dtype, OutputsFirst(StridesOf(program, w)).shape),
      .y = ChannelsLast(dtype, program[y].shape),
      .tf32 = op.allows_tf32 && dtype == DType::kFloat32};
  for (int i = 0; i < std::ssize(op.window); ++i) {
    const gpu_op::WindowAxis& axis = op.window[i];
    if (std::max({axis.stride, axis.dilation, axis.pad_before}) >
        kLargestDescribedSize)
      return std::nullopt;
    const std::optional<int64_t> after =
        PaddingAfter(axis, program[x].shape[i + 1], program[y].shape[i + 1]);
    if (!after || program[x].shape[i + 1] + axis.pad_before + *after >
                      kLargestDescribedSize)
      return std::nullopt;
    plan.padding_before[i] = static_cast<int>(axis.pad_before);
    plan.padding_after[i] = static_cast<int>(*after);
    plan.stride[i] = static_cast<int>(axis.stride);
    plan.dilation[i] = static_cast<int>(axis.dilation);
  }
  return plan;
}

// A group whose plan and members may still grow.
struct Candidate {
  void Append(const FoundStep& found) {
    plan.epilogue.push_back(found.step);
    operands.push_back(found.operand);
    members.insert(members.end(), found.members.begin(), found.members.end());
    operands[Operand::kY] = {members.back()};
  }

  std::optional<Group> ToGroup(const GpuProgram& program) const {
    return MakeLibraryGroup(program, members, {plan}, operands, plan.result);
  }

  ConvolutionPlan plan;
  std::vector<ValueId> members;
  std::vector<LibraryGroup::Operand> operands;
};

// Returns the Store that holds a filter in cuDNN's order, or kNoValue.
ValueId StoredFilter(const GpuProgram& program, ValueId filter,
                     std::vector<ValueId>& members) {
  const StridedValue stored = OutputsFirst(StridesOf(program, filter));
  if (stored.offset != 0 || !stored.IsContiguous()) return kNoValue;
  if (stored.base != filter) members.push_back(filter);
  return stored.base;
}

// Returns the Store that takes a filter's gradient in cuDNN's order, or
// kNoValue.
ValueId StoredGradient(const GpuProgram& program,
                       absl::Span<const std::vector<ValueId>> readers,
                       ValueId gradient, std::vector<ValueId>& members) {
  const Shape& shape = program[gradient].shape;
  if (OutputsFirst(StridesOf(program, gradient)).IsContiguous())
    return gradient;
  const auto reordering = FindReordering(program, readers, gradient, shape);
  if (!reordering ||
      !OutputsFirst({.shape = shape, .strides = reordering->strides})
           .IsContiguous())
    return kNoValue;
  members.insert(members.end(), {reordering->view, reordering->store});
  return reordering->store;
}

std::optional<Candidate> BareCandidate(
    const GpuProgram& program, absl::Span<const std::vector<ValueId>> readers,
    ValueId id) {
  std::optional<ConvolutionPlan> plan = PlanOf(program, id);
  if (!plan) return std::nullopt;
  const auto [x, w, y] = TensorsOf(program, id);
  std::vector<ValueId> members = {id};
  const ValueId filter = w == id ? StoredGradient(program, readers, w, members)
                                 : StoredFilter(program, w, members);
  if (filter == kNoValue) return std::nullopt;
  std::vector<LibraryGroup::Operand> operands = {
      DenseOperand(program, x, members),
      {filter},
      DenseOperand(program, y, members)};
  return Candidate{*std::move(plan), std::move(members), std::move(operands)};
}

}  // namespace

std::vector<Group> MatchConvolutions(
    const GpuProgram& program, absl::FunctionRef<bool(const Group&)> accepts) {
  const std::vector<std::vector<ValueId>> readers = ReadersAndOutputs(program);
  // Two convolutions may meet in one residual add, which goes to the first.
  std::vector<bool> is_taken(program.size());
  std::vector<Group> groups;
  for (ValueId id = 0; id < program.size(); ++id) {
    const GpuValue& value = program[id];
    if (!value.Is<gpu_op::Convolution>() || value.is_constant ||
        value.dtype == DType::kFloat64 || IsDepthwise(program, id))
      continue;
    std::optional<Candidate> candidate = BareCandidate(program, readers, id);
    if (!candidate) continue;
    std::vector<std::optional<Group>> by_length = {candidate->ToGroup(program)};
    if (candidate->plan.result == Operand::kY) {
      for (const FoundStep& step :
           FindEpilogue(program, readers, is_taken, id)) {
        candidate->Append(step);
        by_length.push_back(candidate->ToGroup(program));
      }
    }
    const auto chosen = std::find_if(
        by_length.rbegin(), by_length.rend(),
        [&](const auto& group) { return group && accepts(*group); });
    if (chosen == by_length.rend()) continue;
    groups.push_back(**chosen);
    for (const ValueId member : groups.back().members) is_taken[member] = true;
  }
  return groups;
}

}  // namespace stepscope
