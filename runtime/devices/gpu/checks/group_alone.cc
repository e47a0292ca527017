#include "runtime/devices/gpu/checks/group_alone.h"

#include <algorithm>
#include <type_traits>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "runtime/devices/work/library_plans.h"

namespace stepscope {
namespace {

// Lists every field of a plan. The structured bindings stop compiling when a
// field is added, so that two plans never share the result of a check.
class PlanWriter {
 public:
  explicit PlanWriter(std::string& text) : text_(text) {}

  void operator()(const MatMulCall& call) {
    const auto& [a, b, d, transpose_a, transpose_b, batch, operand_type,
                 result_type, tf32, has_bias] = call;
    All(a, b, d, transpose_a, transpose_b, batch, operand_type, result_type,
        tf32, has_bias);
  }
  void operator()(const ConvolutionPlan& plan) {
    const auto& [result, x, w, y, before, after, stride, dilation, tf32,
                 epilogue] = plan;
    All(result, x, w, y, before, after, stride, dilation, tf32, epilogue);
  }
  void operator()(const AttentionPlan& plan) {
    const auto& [tensors, scale] = plan;
    All(tensors, scale);
  }

 private:
  void operator()(const StoredMatrix& matrix) {
    const auto& [rows, columns, batch_stride, gap] = matrix;
    All(rows, columns, batch_stride, gap);
  }
  void operator()(const ImageDescriptor& image) {
    const auto& [dtype, rank, sizes, strides] = image;
    All(dtype, rank, sizes, strides);
  }
  void operator()(const EpilogueStep& step) {
    const auto& [kind, lower, upper] = step;
    All(kind, lower, upper);
  }

  template <typename Field>
  void operator()(const Field& field) {
    if constexpr (std::ranges::range<Field>) {
      for (const auto& element : field) All(element);
    } else if constexpr (std::is_floating_point_v<Field>) {
      absl::StrAppendFormat(&text_, "%a", field);
    } else {
      absl::StrAppend(&text_, static_cast<int64_t>(field));
    }
  }

  template <typename... Fields>
  void All(const Fields&... fields) {
    text_ += '(';
    (((*this)(fields), text_ += ' '), ...);
    text_ += ')';
  }

  std::string& text_;
};

}  // namespace

GpuProgram ProgramOfGroup(const GpuProgram& program, const Group& group) {
  GpuProgram alone;
  absl::flat_hash_map<ValueId, ValueId> new_ids;
  for (const ValueId id : group.inputs) {
    alone.parameters.push_back(new_ids[id] = alone.size());
    alone.values.push_back({gpu_op::Parameter{alone.size()},
                            {},
                            program[id].dtype,
                            program[id].shape});
  }
  for (const ValueId id : group.members) {
    new_ids[id] = alone.size();
    GpuValue& value = alone.values.emplace_back(program[id]);
    for (ValueId& operand : value.operands) {
      operand = new_ids.at(operand);
      value.is_constant &= alone[operand].is_constant;
    }
  }
  for (const ValueId id : group.outputs)
    alone.outputs.push_back({new_ids.at(id)});
  return alone;
}

std::string DescribeLibraryGroup(const GpuProgram& program,
                                 const Group& group) {
  const auto& library = std::get<LibraryGroup>(group.how);
  std::string text = ProgramOfGroup(program, group).ToString();
  std::visit(PlanWriter(text), library.plan->what);
  for (const auto [value, offset] : library.operands) {
    absl::StrAppend(
        &text, " ",
        std::ranges::find(group.inputs, value) - group.inputs.begin(), "+",
        offset);
  }
  return text;
}

}  // namespace stepscope
