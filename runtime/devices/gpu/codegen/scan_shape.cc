#include "runtime/devices/gpu/codegen/scan_shape.h"

#include <algorithm>

#include "runtime/devices/gpu/codegen/kernel_body.h"

namespace stepscope {
namespace {

constexpr int64_t kQuad = ScanMatMul::kQuad;
constexpr int64_t kWarpSize = 32;

// With 256 threads, each may have 255 registers, and the block then has nearly
// all that a multiprocessor has. This many of a thread's may hold weights or
// prefetched elements.
constexpr int64_t kMaxThreads = 256;
constexpr int64_t kSpareRegisters = 200;

// The reader of a matmul's element adds up its parts.
constexpr int64_t kMaxParts = 8;

// The most float32 elements that a block's static shared memory holds.
constexpr int64_t kMaxSharedElements = (48 << 10) / sizeof(float);

// In each iteration, every block reads the weights that its registers cannot
// hold. With more than these, that takes longer than launching a matmul.
constexpr int64_t kMaxWeights = 1 << 17;

// This keeps the kernel's text short enough to compile in about a second.
constexpr int kMaxBodyValues = 512;

int64_t RoundUp(int64_t x, int64_t multiple) {
  return CeilDivide(x, multiple) * multiple;
}

// Shared memory holds float32, which these dtypes fit in.
bool FitsFloat(DType dtype) {
  return dtype == DType::kFloat32 || dtype == DType::kFloat16 ||
         dtype == DType::kBFloat16;
}

bool HasRows(const GpuValue& value, int64_t examples) {
  return examples == 1 ||
         (value.shape.rank() > 0 && value.shape[0] == examples);
}

// Whether each row of the value is made from the same row of its operands.
bool KeepsRows(const GpuProgram& body, const GpuValue& value,
               int64_t examples) {
  if (examples == 1) return true;
  if (!HasRows(value, examples)) return false;
  if (value.Is<gpu_op::Assemble>()) {
    return body[value.operands[0]].is_constant &&
           std::all_of(value.operands.begin() + 1, value.operands.end(),
                       [&](ValueId id) { return HasRows(body[id], examples); });
  }
  const auto* view = value.As<gpu_op::View>();
  if (view == nullptr) return true;
  const int64_t row = body[value.operands[0]].num_elements() / examples;
  int64_t last = view->offset;
  for (int axis = 1; axis < value.shape.rank(); ++axis)
    last += std::max<int64_t>(view->strides[axis], 0) * (value.shape[axis] - 1);
  return view->strides[0] == row && last < row;
}

ScanMatMul Tiled(ValueId id, const Shape& weights) {
  ScanMatMul matmul = {.id = id};
  matmul.tile_columns = RoundUp(CeilDivide(weights[1], kMaxThreads), kQuad);
  matmul.groups = CeilDivide(weights[1], matmul.tile_columns);
  matmul.tile_rows = RoundUp(
      CeilDivide(weights[0], std::min(kMaxParts, kMaxThreads / matmul.groups)),
      kQuad);
  matmul.parts = CeilDivide(weights[0], matmul.tile_rows);
  return matmul;
}

// Finds the matmuls and the prefetched sequences. Returns false if a block
// would need more than its own example's state.
bool SplitByExample(const gpu_op::Scan& scan, ScanShape& shape) {
  const GpuProgram& body = *scan.body;
  // Whether a value is made from what lies in shared memory.
  std::vector<bool> is_shared(body.size());
  // Whether a value may differ from one iteration to the next.
  std::vector<bool> varies(body.size());
  for (int i = 0; i < scan.num_carried + scan.num_sequences; ++i) {
    const ValueId id = body.parameters[i];
    varies[id] = true;
    is_shared[id] =
        FitsFloat(body[id].dtype) && HasRows(body[id], shape.examples);
    if (i < scan.num_carried && !is_shared[id]) return false;
    if (i >= scan.num_carried && is_shared[id]) shape.prefetched.push_back(i);
  }
  for (ValueId id = 0; id < body.size(); ++id) {
    const GpuValue& value = body[id];
    for (const ValueId operand : value.operands) {
      if (is_shared[operand]) is_shared[id] = true;
      if (varies[operand]) varies[id] = true;
    }
    if (value.Is<gpu_op::MatMul>()) {
      const ValueId weights = value.operands[1];
      if (!FitsFloat(value.dtype) || value.shape.rank() != 2 ||
          value.shape[0] != shape.examples || is_shared[weights] ||
          varies[weights])
        return false;
      is_shared[id] = true;
      shape.matmuls.push_back(Tiled(id, body[weights].shape));
    } else if (!value.Is<gpu_op::Parameter, gpu_op::Literal, gpu_op::View,
                         gpu_op::Assemble, gpu_op::Map, gpu_op::Convert>()) {
      return false;
    }
    if (is_shared[id] && !KeepsRows(body, value, shape.examples)) return false;
  }
  return std::ranges::all_of(body.outputs, [&](const ProgramOutput& output) {
    return HasRows(body[output.value], shape.examples);
  });
}

}  // namespace

std::optional<ScanShape> ShapeOfScan(const gpu_op::Scan& scan) {
  const GpuProgram& body = *scan.body;
  if (scan.steps < 2 || scan.num_carried == 0 || body.size() > kMaxBodyValues)
    return std::nullopt;
  const Shape& first = body[body.parameters[0]].shape;
  ScanShape shape = {.examples = first.rank() > 0 ? first[0] : 1};
  if (!SplitByExample(scan, shape)) return std::nullopt;
  const auto row_of = [&](ValueId id) {
    return body[id].num_elements() / shape.examples;
  };

  int64_t threads = 1;
  for (const ProgramOutput& output : body.outputs)
    threads = std::max(threads, row_of(output.value));
  int64_t shared = 0;
  int64_t weights = 0;
  for (const ScanMatMul& matmul : shape.matmuls) {
    threads = std::max(threads, matmul.parts * matmul.groups);
    shared +=
        2 * matmul.padded_depth() + matmul.parts * matmul.padded_columns();
    weights += body[body[matmul.id].operands[1]].num_elements();
  }
  shape.threads =
      static_cast<int>(std::min(kMaxThreads, RoundUp(threads, kWarpSize)));
  for (int i = 0; i < scan.num_carried; ++i)
    shared += 2 * RoundUp(row_of(body.parameters[i]), kQuad);
  int64_t registers = kSpareRegisters;
  for (const int i : shape.prefetched) {
    shared += 2 * RoundUp(row_of(body.parameters[i]), kQuad);
    registers -= CeilDivide(row_of(body.parameters[i]), shape.threads);
  }
  if (shared > kMaxSharedElements || weights > kMaxWeights || registers < 0)
    return std::nullopt;
  for (ScanMatMul& matmul : shape.matmuls) {
    matmul.kept_rows = std::min(
        matmul.tile_rows, registers / matmul.tile_columns / kQuad * kQuad);
    registers -= matmul.kept_rows * matmul.tile_columns;
  }
  return shape;
}

bool CanGenerateScan(const GpuProgram& program, ValueId scan) {
  const auto* operation = program[scan].As<gpu_op::Scan>();
  return operation != nullptr && ShapeOfScan(*operation).has_value();
}

}  // namespace stepscope
