#include "runtime/kernels/linalg/matrix_batch.h"

#include <algorithm>
#include <mutex>
#include <new>

#include "runtime/core/denormal_mode.h"
#include "runtime/kernels/math/conversion.h"

namespace stepscope {
namespace {

// The cost of allocating and copying for one call, whatever the size.
constexpr double kCyclesPerCall = 1000;

// The matrix of `input` that is broadcast to a position of the batch.
MatrixIn InputAt(const Tensor& input, const Shape& batch, int64_t position) {
  const int64_t rows = input.dim(input.rank() - 2);
  const int64_t columns = input.shape().back();
  if (input.num_elements() == 0) return {nullptr, rows, columns};
  int64_t offset = 0;
  int64_t stride = rows * columns * DTypeSize(input.dtype());
  for (int own = input.rank() - 3, axis = batch.rank() - 1; own >= 0;
       --own, --axis) {
    offset += position % batch[axis] % input.dim(own) * stride;
    position /= batch[axis];
    stride *= input.dim(own);
  }
  return {input.bytes() + offset, rows, columns};
}

MatrixOut OutputAt(Tensor& output, const Dims& dims, int64_t position) {
  const int64_t rows = dims.size() == 2 ? dims[0] : 1;
  const int64_t columns = dims.empty() ? 1 : dims.back();
  if (output.num_elements() == 0) return {nullptr, rows, columns};
  return {output.mutable_bytes() +
              position * rows * columns * DTypeSize(output.dtype()),
          rows, columns};
}

// Inputs and outputs in the algebra's dtype.
struct WideTensors {
  absl::InlinedVector<Tensor, 2> inputs;
  absl::InlinedVector<Tensor, 3> outputs;
};

absl::Status SolveRange(
    const KernelContext& context, const MatrixBatch& batch, WideTensors& wide,
    int64_t begin, int64_t end,
    absl::FunctionRef<absl::Status(const MatrixTask&)> solve) {
  const DType dtype = wide.inputs[0].dtype();
  MatrixTask task{dtype == DType::kFloat64 ? RealAlgebra() : ComplexAlgebra()};
  int64_t elements = 0;
  for (const Tensor& input : wide.inputs)
    elements += input.shape().Product(input.rank() - 2, input.rank());
  for (const Dims& dims : batch.results) elements += Shape(dims).num_elements();
  // This tensor is never used. It charges the memory limit for what Eigen takes
  // from malloc.
  ASSIGN_OR_RETURN(const Tensor reservation,
                   context.AllocateTemporary(
                       dtype, {DenseAlgebra::kWorkingCopies, elements}));
  // Eigen's tests for convergence count on denormals.
  const DenormalMode exact(/*flush=*/false);
  for (int64_t position = begin; position < end; ++position) {
    RETURN_IF_ERROR(context.resources().cancellation.status());
    for (size_t i = 0; i < wide.inputs.size(); ++i)
      task.in[i] = InputAt(wide.inputs[i], batch.batch, position);
    for (size_t i = 0; i < wide.outputs.size(); ++i)
      task.out[i] = OutputAt(wide.outputs[i], batch.results[i], position);
    try {
      RETURN_IF_ERROR(solve(task));
    } catch (const std::bad_alloc&) {
      return absl::ResourceExhaustedError("no room to factorise the matrix");
    }
  }
  return absl::OkStatus();
}

}  // namespace

Shape MatrixBatch::OutputShape(int index) const {
  if (index >= std::ssize(results)) return {};
  Shape shape = batch;
  if (shape.has_rank()) shape.Append(results[index]);
  return shape;
}

absl::Status ForEachMatrix(
    KernelContext& context, const MatrixBatch& batch, double flops_each,
    absl::FunctionRef<absl::Status(const MatrixTask&)> solve) {
  const DType dtype = context.input(0).dtype();
  if (!(kFloatTypes + kComplexTypes).Contains(dtype))
    return UnsupportedDType(dtype);
  const DType wide_dtype =
      kFloatTypes.Contains(dtype) ? DType::kFloat64 : DType::kComplex128;
  WideTensors wide;
  for (int i = 0; i < context.num_inputs(); ++i) {
    ASSIGN_OR_RETURN(wide.inputs.emplace_back(),
                     Converted(context, context.input(i), wide_dtype));
  }
  bool has_work = false;
  for (int i = 0; i < std::ssize(batch.results); ++i) {
    ASSIGN_OR_RETURN(
        wide.outputs.emplace_back(),
        context.AllocateTemporary(wide_dtype, batch.OutputShape(i)));
    has_work |= wide.outputs[i].num_elements() > 0;
  }

  std::mutex mutex;
  absl::Status result;
  context.pool().ParallelFor(
      has_work ? batch.batch.num_elements() : 0, flops_each + kCyclesPerCall,
      [&](int64_t begin, int64_t end) {
        const absl::Status status =
            SolveRange(context, batch, wide, begin, end, solve);
        const std::lock_guard lock(mutex);
        result.Update(status);
      });
  RETURN_IF_ERROR(result);

  for (int i = 0; i < context.num_outputs(); ++i) {
    if (i < std::ssize(wide.outputs)) {
      ASSIGN_OR_RETURN(Tensor output,
                       Converted(context, wide.outputs[i], dtype));
      context.SetOutput(i, std::move(output));
    } else {
      ASSIGN_OR_RETURN(Tensor * unused,
                       context.AllocateOutput(i, dtype, batch.OutputShape(i)));
      std::fill_n(unused->mutable_bytes(), unused->num_bytes(), std::byte());
    }
  }
  return absl::OkStatus();
}

}  // namespace stepscope
