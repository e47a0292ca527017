#include "runtime/devices/gpu/program/program.h"

#include <array>
#include <bit>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace stepscope {
namespace {

// In the order of GpuOperation.
constexpr std::array<std::string_view, std::variant_size_v<GpuOperation>>
    kOperationNames = {
        "parameter", "constant", "literal",     "iota",    "view", "store",
        "assemble",  "gather",   "map",         "convert", "tf32", "reduce",
        "random",    "matmul",   "convolution", "pool",    "jobs", "if",
        "while",     "scan",     "result"};

std::string DetailsOf(const GpuValue& value) {
  if (const auto* view = value.As<gpu_op::View>())
    return absl::StrCat(" at ", view->offset, " by ",
                        absl::StrJoin(view->strides, ","));
  if (const auto* map = value.As<gpu_op::Map>())
    return absl::StrCat(" op ", static_cast<int>(map->op));
  if (const auto* literal = value.As<gpu_op::Literal>())
    return absl::StrCat(" ", literal->real, " ", literal->integer);
  if (const auto* reduce = value.As<gpu_op::Reduce>())
    return absl::StrCat(" op ", static_cast<int>(reduce->join), " over ",
                        reduce->outer, ",", reduce->length, ",", reduce->inner);
  return "";
}

}  // namespace

bool gpu_op::Literal::operator==(const Literal& other) const {
  return std::bit_cast<uint64_t>(real) == std::bit_cast<uint64_t>(other.real) &&
         integer == other.integer;
}

std::vector<std::vector<ValueId>> GpuProgram::Readers() const {
  std::vector<std::vector<ValueId>> readers(size());
  for (ValueId id = 0; id < size(); ++id) {
    for (const ValueId operand : values[id].operands) {
      if (readers[operand].empty() || readers[operand].back() != id)
        readers[operand].push_back(id);
    }
  }
  return readers;
}

std::string GpuProgram::ToString() const {
  std::string text;
  for (ValueId id = 0; id < size(); ++id) {
    const GpuValue& value = values[id];
    absl::StrAppend(&text, id, ": ", value.dtype, value.shape, " = ",
                    kOperationNames[value.operation.index()], "(",
                    absl::StrJoin(value.operands, ", "), ")", DetailsOf(value),
                    "\n");
  }
  for (const ProgramOutput& output : outputs)
    absl::StrAppend(&text, "output ", output.value, "\n");
  return text;
}

bool StridedValue::IsContiguous() const {
  int64_t expected = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

StridedValue StridesOf(const GpuProgram& program, ValueId id) {
  const GpuValue& value = program[id];
  if (const auto* view = value.As<gpu_op::View>())
    return {value.operands[0], view->offset, value.shape, view->strides};
  return {id, 0, value.shape, RowMajorStrides(value.shape)};
}

bool IsReshape(const GpuProgram& program, ValueId id) {
  const StridedValue strided = StridesOf(program, id);
  return strided.base != id && strided.IsContiguous() &&
         program[strided.base].num_elements() == program[id].num_elements();
}

ValueId SkipReshape(const GpuProgram& program, ValueId id) {
  return IsReshape(program, id) ? program[id].operands[0] : id;
}

}  // namespace stepscope
