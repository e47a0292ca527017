// What a GPU region computes for known shapes, as a list of values. Each value
// is a dense row-major tensor that one operation makes from earlier values.
// Nothing here says which values get memory, or how many kernels there are: a
// Schedule decides that. ProgramBuilder makes programs.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_PROGRAM_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_PROGRAM_H_

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/devices/gpu/program/operations.h"

namespace stepscope {

// An index into GpuProgram::values.
using ValueId = int32_t;
inline constexpr ValueId kNoValue = -1;

struct GpuValue {
  template <typename Operation>
  const Operation* As() const {
    return std::get_if<Operation>(&operation);
  }
  template <typename... Operations>
  bool Is() const {
    return (std::holds_alternative<Operations>(operation) || ...);
  }

  int64_t num_elements() const { return shape.num_elements(); }
  int64_t num_bytes() const { return num_elements() * DTypeSize(dtype); }

  GpuOperation operation;
  absl::InlinedVector<ValueId, 3> operands;
  DType dtype = DType::kFloat32;
  // No value is empty.
  Shape shape;
  // The plan's node that the value comes from, for traces and messages. It is a
  // StepNode, or null in a program that no graph gave.
  const void* node = nullptr;
  // Whether the value is the same in every step. The builder sets this.
  bool is_constant = false;
};

struct ProgramOutput {
  ValueId value = kNoValue;
  // If this is not negative, the value replaces the contents of that parameter,
  // which has its size and dtype. Every reader of the parameter still sees the
  // old contents.
  int updated_parameter = -1;
};

struct GpuProgram {
  const GpuValue& operator[](ValueId id) const { return values[id]; }
  ValueId size() const { return static_cast<ValueId>(values.size()); }

  // For each value, the values that read it, each once and in order.
  std::vector<std::vector<ValueId>> Readers() const;

  // One line for each value, for tests and for finding faults.
  std::string ToString() const;

  // Every value comes after its operands.
  std::vector<GpuValue> values;
  // The Parameter values, by their index. They stay even if nothing reads them.
  std::vector<ValueId> parameters;
  std::vector<ProgramOutput> outputs;
};

// Where a value's elements are among those of `base`, which is no View unless
// two views could not be merged. A value that is no View is its own base.
struct StridedValue {
  // Whether the elements lie in order and without gaps, from `offset` on.
  bool IsContiguous() const;

  ValueId base = kNoValue;
  int64_t offset = 0;
  Shape shape;
  Dims strides;
};
StridedValue StridesOf(const GpuProgram& program, ValueId id);

// Whether the value is a View of all of its operand's elements, in their order.
bool IsReshape(const GpuProgram& program, ValueId id);

// Returns the operand of a reshape, and any other value as it is.
ValueId SkipReshape(const GpuProgram& program, ValueId id);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_PROGRAM_H_
