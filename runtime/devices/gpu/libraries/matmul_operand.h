// Says whether cuBLASLt can read or write a strided value where it lies. It
// takes matrices with one dense axis, and one stride for the whole batch.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_MATMUL_OPERAND_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_MATMUL_OPERAND_H_

#include <optional>

#include "runtime/devices/gpu/program/builder.h"
#include "runtime/devices/work/library_calls.h"

namespace stepscope {

// With fewer rows, a matmul for each example leaves its tiles mostly empty, and
// one tall matmul and a transposing kernel are faster.
inline constexpr int64_t kFewestRowsInBatch = 32;

// A stack of matrices [batch..., rows, columns], in the terms of cuBLASLt. That
// library is column-major, so it sees a row-major matrix as its transpose.
struct MatrixLayout {
  StoredMatrix stored;
  // Whether the elements of a column, and not those of a row, are neighbours.
  bool is_column_major = false;
};
std::optional<MatrixLayout> LayoutOf(const StridedValue& matrices, DType dtype);

// Returns the same matrices, but only once along the batch axes on which they
// are broadcast.
ValueId WithoutRepeats(ProgramBuilder& builder, ValueId matrices);

// Returns the stack as one matrix, with the rows of all its matrices.
ValueId AllRows(ProgramBuilder& builder, ValueId x);

// Stores x in that order of axes, and returns it in its own order.
ValueId StoredAs(ProgramBuilder& builder, ValueId x, const Dims& order);

// Swaps the last two axes.
ValueId TransposeMatrices(ProgramBuilder& builder, ValueId matrices);

// Multiplies two stacks whose batch axes broadcast to those of `a`.
ValueId AddMatMul(ProgramBuilder& builder, const gpu_op::MatMul& matmul,
                  ValueId a, ValueId b);

// A Store that holds a value in another order of axes, and is its only use.
struct Reordering {
  ValueId view = kNoValue;
  ValueId store = kNoValue;
  // Where the axes of the value, taken in the given shape, lie in the Store.
  Dims strides;
};
std::optional<Reordering> FindReordering(
    const GpuProgram& program, absl::Span<const std::vector<ValueId>> readers,
    ValueId id, const Shape& shape);

// Whether the elements are one dense row of `columns`, over and over.
bool RepeatsOneRow(const StridedValue& value, int64_t columns);

// A value that adds one number to each column of a float32 MatMul, and is the
// only reader of that MatMul, directly or through a reshape.
struct BiasedMatMul {
  ValueId sum = kNoValue;
  // The operand of `sum` that broadcasts the bias, and where the bias lies.
  ValueId broadcast = kNoValue;
  ValueId base = kNoValue;
  int64_t offset = 0;
};
std::optional<BiasedMatMul> FindBias(
    const GpuProgram& program, absl::Span<const std::vector<ValueId>> readers,
    ValueId matmul);

// Like GpuProgram::Readers, but a program's output also has the reader
// kNoValue.
std::vector<std::vector<ValueId>> ReadersAndOutputs(const GpuProgram& program);

// Returns kNoValue unless exactly one value reads `id`, and it is no output.
inline ValueId SoleReader(absl::Span<const std::vector<ValueId>> readers,
                          ValueId id) {
  return readers[id].size() == 1 ? readers[id][0] : kNoValue;
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_LIBRARIES_MATMUL_OPERAND_H_
