// Makes a GpuProgram. The builder merges views of views, reuses a value that it
// has made before, and drops the values that no output needs. The arguments are
// trusted: callers check the user's shapes first.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_BUILDER_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_BUILDER_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "runtime/devices/gpu/program/program.h"

namespace stepscope {

class ProgramBuilder {
 public:
  // The program so far. Adding a value invalidates references into it.
  const GpuProgram& program() const { return program_; }
  Shape shape(ValueId id) const { return program_[id].shape; }
  DType dtype(ValueId id) const { return program_[id].dtype; }

  // Later values come from this node; see GpuValue::node.
  void set_node(const void* node) { node_ = node; }

  // Adds any operation that has one result.
  ValueId Add(GpuOperation operation, absl::Span<const ValueId> operands,
              DType dtype, Shape shape);

  // Adds an operation that has several results, and returns its Result values.
  struct ResultType {
    DType dtype;
    Shape shape;
  };
  std::vector<ValueId> AddWithResults(GpuOperation operation,
                                      absl::Span<const ValueId> operands,
                                      absl::Span<const ResultType> results);

  ValueId Parameter(DType dtype, Shape shape);
  // Gives a Literal for one element, and for very many that are all equal.
  ValueId Constant(const Tensor& tensor);
  ValueId Literal(double number, DType dtype, Shape shape = {});

  ValueId View(ValueId x, Shape shape, Dims strides, int64_t offset = 0);
  ValueId Reshape(ValueId x, const Shape& shape);
  // Axis i of the result is axis order[i] of x.
  ValueId Transpose(ValueId x, absl::Span<const int64_t> order);
  // Follows NumPy's rules.
  ValueId Broadcast(ValueId x, const Shape& shape);
  ValueId Slice(ValueId x, int axis, int64_t begin, int64_t count);
  ValueId Concat(absl::Span<const ValueId> parts, int axis);
  ValueId Store(ValueId x);

  // Broadcasts the operands to one shape. They have one dtype that Map takes.
  ValueId Map(ScalarOp op, absl::Span<const ValueId> operands);
  ValueId Convert(ValueId x, DType dtype);
  // Joins x along the axes, which are distinct, and keeps each with size 1.
  ValueId Reduce(ScalarOp join, ValueId x, absl::Span<const int64_t> axes);

  GpuProgram Finish(std::vector<ProgramOutput> outputs) &&;

 private:
  ValueId Append(GpuValue value);

  GpuProgram program_;
  const void* node_ = nullptr;
  // The values so far, by a hash of what they compute.
  absl::flat_hash_map<size_t, std::vector<ValueId>> by_hash_;
};

// Copies a program, and lets `rewrite` replace its values. `rewrite` gets a
// value of the old program, and the new ids of all earlier values. It returns
// the value's new id, which has the same dtype and shape, or kNoValue to have
// the value copied. It is not asked about parameters, Results or their owners.
GpuProgram RewriteProgram(
    const GpuProgram& program,
    absl::FunctionRef<ValueId(ProgramBuilder&, ValueId old,
                              absl::Span<const ValueId> new_ids)>
        rewrite);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_PROGRAM_BUILDER_H_
