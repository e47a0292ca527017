#include "runtime/devices/gpu/libraries/matmul_rewrites.h"

#include <functional>
#include <vector>

#include "runtime/devices/gpu/libraries/matmul_heads.h"
#include "runtime/devices/gpu/libraries/matmul_operand.h"
#include "runtime/devices/gpu/libraries/split_operand.h"

namespace stepscope {
namespace {

// Copies the program with `rewrite(builder, matmul, a, b)` for each MatMul.
// `rewrite` may return kNoValue, and its result is reshaped to fit.
template <typename Rewrite>
GpuProgram ForEachMatMul(const GpuProgram& program, const Rewrite& rewrite) {
  return RewriteProgram(program, [&](ProgramBuilder& builder, ValueId id,
                                     absl::Span<const ValueId> new_ids) {
    const GpuValue& value = program[id];
    const auto* matmul = value.As<gpu_op::MatMul>();
    if (matmul == nullptr || value.is_constant) return kNoValue;
    const ValueId result = rewrite(builder, *matmul, new_ids[value.operands[0]],
                                   new_ids[value.operands[1]]);
    return result != kNoValue ? builder.Reshape(result, value.shape) : kNoValue;
  });
}

bool IsReadInPlace(const ProgramBuilder& builder, ValueId x) {
  const StridedValue strided = StridesOf(builder.program(), x);
  return !builder.program()[strided.base].Is<gpu_op::View>() &&
         LayoutOf(strided, builder.dtype(x)).has_value();
}

// A batch times one matrix is one tall matmul.
ValueId MakeTall(ProgramBuilder& builder, const gpu_op::MatMul& matmul,
                 ValueId a, ValueId b) {
  const ValueId weights = AllRows(builder, WithoutRepeats(builder, b));
  if (builder.shape(weights)[0] != builder.shape(a).back()) return kNoValue;
  const ValueId rows = AllRows(builder, a);
  if (!IsReadInPlace(builder, rows) && IsReadInPlace(builder, a))
    return kNoValue;
  return AddMatMul(builder, matmul, rows, weights);
}

// The gradient of weights that a batch shares is a sum of matmuls, which is one
// matmul with a longer sum.
GpuProgram MergeBatchSums(const GpuProgram& program) {
  const std::vector<std::vector<ValueId>> readers = ReadersAndOutputs(program);
  return RewriteProgram(program, [&](ProgramBuilder& builder, ValueId id,
                                     absl::Span<const ValueId> new_ids) {
    const auto* reduce = program[id].As<gpu_op::Reduce>();
    if (reduce == nullptr || reduce->join != ScalarOp::kAdd ||
        reduce->outer != 1)
      return kNoValue;
    const ValueId summed = program[id].operands[0];
    const ValueId product = SkipReshape(program, summed);
    const GpuValue& matmul = program[product];
    if (!matmul.Is<gpu_op::MatMul>() || readers[summed].size() != 1 ||
        readers[product].size() != 1 ||
        reduce->length != matmul.shape.Product(0, matmul.shape.rank() - 2))
      return kNoValue;
    builder.set_node(matmul.node);
    const ValueId columns = AllRows(
        builder, TransposeMatrices(builder, new_ids[matmul.operands[0]]));
    return builder.Reshape(
        AddMatMul(builder, *matmul.As<gpu_op::MatMul>(),
                  TransposeMatrices(builder, columns),
                  AllRows(builder, new_ids[matmul.operands[1]])),
        program[id].shape);
  });
}

// If the rows of a tall matmul lie in two strides, as those of attention's
// result do, each run of them is one matrix of a batch.
ValueId BatchScatteredRows(ProgramBuilder& builder,
                           const gpu_op::MatMul& matmul, ValueId a, ValueId b) {
  const Shape shape = builder.shape(a);
  const Shape source = builder.shape(StridesOf(builder.program(), a).base);
  if (shape.rank() != 2 || IsReadInPlace(builder, a) || source.rank() < 3 ||
      source[0] == 1 || shape[0] % source[0] != 0)
    return kNoValue;
  const ValueId batch =
      builder.Reshape(a, {source[0], shape[0] / source[0], shape[1]});
  if (builder.shape(batch)[1] < kFewestRowsInBatch ||
      !IsReadInPlace(builder, batch))
    return kNoValue;
  return AddMatMul(builder, matmul, batch, b);
}

// Triples the summed axis, and keeps the operand's dense axis dense.
ValueId SplitMatrices(ProgramBuilder& builder, ValueId x, bool is_second) {
  const Shape whole = builder.shape(x);
  const int last = whole.rank() - 1;
  const StridedValue strided = StridesOf(builder.program(), x);
  const bool flips = strided.strides[last - 1] == 1 && whole[last] > 1;
  x = WithoutRepeats(builder, x);
  if (flips) x = TransposeMatrices(builder, x);
  x = SplitOperand(builder, x, is_second != flips ? last - 1 : last, is_second);
  Shape tripled = whole;
  tripled[is_second ? last - 1 : last] *= 3;
  return builder.Broadcast(flips ? TransposeMatrices(builder, x) : x, tripled);
}

ValueId Split(const CompileOptions& options, ProgramBuilder& builder,
              const gpu_op::MatMul& matmul, ValueId a, ValueId b) {
  if (matmul.allows_tf32 || builder.dtype(a) != DType::kFloat32)
    return kNoValue;
  int64_t elements_to_split = 0;
  for (const ValueId operand : {a, b}) {
    if (!builder.program()[operand].is_constant)
      elements_to_split +=
          builder.shape(WithoutRepeats(builder, operand)).num_elements();
  }
  const double products = static_cast<double>(builder.shape(a).num_elements()) *
                          static_cast<double>(builder.shape(b).back());
  if (!GainsFromSplit(options, products, elements_to_split)) return kNoValue;
  a = SplitMatrices(builder, a, /*is_second=*/false);
  b = SplitMatrices(builder, b, /*is_second=*/true);
  return AddMatMul(builder, {.allows_tf32 = true}, a, b);
}

// Copies each operand that the library cannot read where it lies.
ValueId StoreOperands(ProgramBuilder& builder, const gpu_op::MatMul& matmul,
                      ValueId a, ValueId b) {
  const auto fits = [&](ValueId x) {
    return LayoutOf(StridesOf(builder.program(), x), builder.dtype(x))
        .has_value();
  };
  const auto readable = [&](ValueId x) {
    if (fits(x)) return x;
    const ValueId once = builder.Broadcast(
        builder.Store(WithoutRepeats(builder, x)), builder.shape(x));
    return fits(once) ? once : builder.Store(x);
  };
  a = readable(a);
  return AddMatMul(builder, matmul, a, readable(b));
}

}  // namespace

GpuProgram RewriteMatMuls(const GpuProgram& program,
                          const CompileOptions& options) {
  GpuProgram result = ForEachMatMul(MergeBatchSums(program), MakeTall);
  result = StoreRowsFirst(MergeProjections(result));
  result = ForEachMatMul(result, BatchScatteredRows);
  result = ForEachMatMul(result, std::bind_front(Split, options));
  return ForEachMatMul(result, StoreOperands);
}

}  // namespace stepscope
