#include "runtime/devices/gpu/program/builder.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <optional>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/log/absl_check.h"
#include "runtime/devices/gpu/program/merge_views.h"

namespace stepscope {
namespace {

size_t HashOf(const GpuValue& value) {
  size_t detail = 0;
  if (const auto* view = value.As<gpu_op::View>())
    detail = absl::HashOf(view->offset, view->strides);
  if (const auto* constant = value.As<gpu_op::Constant>())
    detail = absl::HashOf(constant->value.bytes());
  if (const auto* literal = value.As<gpu_op::Literal>())
    detail = absl::HashOf(literal->real, literal->integer);
  return absl::HashOf(value.operation.index(), value.operands, value.dtype,
                      value.shape.dims(), detail);
}

template <typename T>
gpu_op::Literal FirstElement(const Tensor& tensor) {
  const T element = tensor.data<T>()[0];
  if constexpr (std::is_integral_v<T>) {
    return {.integer = element};
  } else if constexpr (std::is_same_v<T, double>) {
    return {.real = element};
  } else {
    return {.real = static_cast<float>(element)};
  }
}

// A short vector stays in memory even if its elements are equal, since a
// library takes a bias only from there.
constexpr int64_t kLongestVectorKept = 16'384;

std::optional<gpu_op::Literal> AsLiteral(const Tensor& tensor) {
  if (tensor.num_elements() > 1 && tensor.num_elements() <= kLongestVectorKept)
    return std::nullopt;
  const int size = DTypeSize(tensor.dtype());
  if (std::memcmp(tensor.bytes(), tensor.bytes() + size,
                  tensor.num_bytes() - size) != 0)
    return std::nullopt;
  gpu_op::Literal literal;
  switch (tensor.dtype()) {
    case DType::kFloat32:
      literal = FirstElement<float>(tensor);
      break;
    case DType::kFloat64:
      return FirstElement<double>(tensor);
    case DType::kFloat16:
      literal = FirstElement<Float16>(tensor);
      break;
    case DType::kBFloat16:
      literal = FirstElement<BFloat16>(tensor);
      break;
    case DType::kInt32:
      return FirstElement<int32_t>(tensor);
    case DType::kInt64:
      return FirstElement<int64_t>(tensor);
    case DType::kUint8:
    case DType::kBool:
      return FirstElement<uint8_t>(tensor);
    default:
      return std::nullopt;
  }
  // A thread that flushes denormals loses one when it widens it to a double.
  const bool has_bits =
      std::any_of(tensor.bytes(), tensor.bytes() + size,
                  [](std::byte b) { return b != std::byte{}; });
  if (has_bits && std::abs(literal.real) < 0x1p-126) return std::nullopt;
  return literal;
}

bool IsFloat(DType dtype) {
  return dtype == DType::kFloat32 || dtype == DType::kFloat64 ||
         dtype == DType::kFloat16 || dtype == DType::kBFloat16;
}

}  // namespace

ValueId ProgramBuilder::Append(GpuValue value) {
  value.node = node_;
  value.is_constant = !value.Is<gpu_op::Parameter>() &&
                      std::ranges::all_of(value.operands, [&](ValueId id) {
                        return program_[id].is_constant;
                      });
  program_.values.push_back(std::move(value));
  return program_.size() - 1;
}

ValueId ProgramBuilder::Add(GpuOperation operation,
                            absl::Span<const ValueId> operands, DType dtype,
                            Shape shape) {
  ABSL_CHECK_GT(shape.num_elements(), 0);
  if (auto* view = std::get_if<gpu_op::View>(&operation)) {
    const GpuValue& source = program_[operands[0]];
    if (source.Is<gpu_op::Literal>())
      return Add(source.operation, {}, dtype, std::move(shape));
    if (const auto* inner = source.As<gpu_op::View>()) {
      if (const auto merged = MergeViews(shape, *view, source.shape, *inner))
        return Add(*merged, {source.operands[0]}, dtype, std::move(shape));
    }
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == 1) view->strides[axis] = 0;
    }
    if (shape == source.shape &&
        StridedValue{.shape = shape, .strides = view->strides}.IsContiguous())
      return operands[0];
  }
  GpuValue value = {std::move(operation),
                    {operands.begin(), operands.end()},
                    dtype,
                    std::move(shape)};
  std::vector<ValueId>& similar = by_hash_[HashOf(value)];
  for (const ValueId id : similar) {
    const GpuValue& other = program_[id];
    if (other.operation == value.operation &&
        other.operands == value.operands && other.dtype == value.dtype &&
        other.shape == value.shape)
      return id;
  }
  return similar.emplace_back(Append(std::move(value)));
}

std::vector<ValueId> ProgramBuilder::AddWithResults(
    GpuOperation operation, absl::Span<const ValueId> operands,
    absl::Span<const ResultType> results) {
  const ValueId owner = Append({std::move(operation),
                                {operands.begin(), operands.end()},
                                DType::kInvalid});
  std::vector<ValueId> ids;
  ids.reserve(results.size());
  for (int i = 0; i < std::ssize(results); ++i)
    ids.push_back(Append(
        {gpu_op::Result{i}, {owner}, results[i].dtype, results[i].shape}));
  return ids;
}

ValueId ProgramBuilder::Parameter(DType dtype, Shape shape) {
  const int index = static_cast<int>(program_.parameters.size());
  return program_.parameters.emplace_back(
      Append({gpu_op::Parameter{index}, {}, dtype, std::move(shape)}));
}

ValueId ProgramBuilder::Constant(const Tensor& tensor) {
  if (const std::optional<gpu_op::Literal> literal = AsLiteral(tensor))
    return Add(*literal, {}, tensor.dtype(), tensor.shape());
  // Constants that share their elements then share them on the GPU too.
  const Shape flat = {tensor.num_elements()};
  return Reshape(
      Add(gpu_op::Constant{tensor.Reshaped(flat)}, {}, tensor.dtype(), flat),
      tensor.shape());
}

ValueId ProgramBuilder::Literal(double number, DType dtype, Shape shape) {
  gpu_op::Literal literal;
  if (!IsFloat(dtype)) {
    literal.integer = static_cast<int64_t>(number);
  } else {
    literal.real =
        dtype == DType::kFloat64 ? number : static_cast<float>(number);
  }
  return Add(literal, {}, dtype, std::move(shape));
}

ValueId ProgramBuilder::View(ValueId x, Shape shape, Dims strides,
                             int64_t offset) {
  return Add(gpu_op::View{offset, std::move(strides)}, {x}, dtype(x),
             std::move(shape));
}

ValueId ProgramBuilder::Reshape(ValueId x, const Shape& shape) {
  ABSL_CHECK_EQ(shape.num_elements(), program_[x].num_elements());
  return View(x, shape, RowMajorStrides(shape));
}

ValueId ProgramBuilder::Transpose(ValueId x, absl::Span<const int64_t> order) {
  const Shape from = shape(x);
  const Dims from_strides = RowMajorStrides(from);
  Shape to;
  Dims strides;
  for (const int64_t axis : order) {
    to.Append(from[static_cast<int>(axis)]);
    strides.push_back(from_strides[axis]);
  }
  return View(x, std::move(to), std::move(strides));
}

ValueId ProgramBuilder::Broadcast(ValueId x, const Shape& shape) {
  const Shape from = program_[x].shape;
  Dims strides = RowMajorStrides(from);
  for (int axis = 0; axis < from.rank(); ++axis) {
    if (from[axis] == 1) strides[axis] = 0;
  }
  strides.insert(strides.begin(), shape.rank() - from.rank(), 0);
  return View(x, shape, std::move(strides));
}

ValueId ProgramBuilder::Slice(ValueId x, int axis, int64_t begin,
                              int64_t count) {
  Shape sliced = shape(x);
  const Dims strides = RowMajorStrides(sliced);
  sliced[axis] = count;
  return View(x, std::move(sliced), strides, begin * strides[axis]);
}

ValueId ProgramBuilder::Concat(absl::Span<const ValueId> parts, int axis) {
  if (parts.size() == 1) return parts[0];
  const DType type = dtype(parts[0]);
  Shape whole = shape(parts[0]);
  whole[axis] = 0;
  gpu_op::Assemble assemble;
  std::vector<ValueId> operands = {Literal(0, type)};
  for (const ValueId part : parts) {
    assemble.pieces.push_back({Dims(whole.rank(), 0), Dims(whole.rank(), 1)});
    assemble.pieces.back().start[axis] = whole[axis];
    whole[axis] += program_[part].shape[axis];
    operands.push_back(part);
  }
  return Add(std::move(assemble), operands, type, std::move(whole));
}

ValueId ProgramBuilder::Store(ValueId x) {
  return Add(gpu_op::Store{}, {x}, dtype(x), shape(x));
}

ValueId ProgramBuilder::Map(ScalarOp op, absl::Span<const ValueId> operands) {
  ABSL_CHECK_EQ(operands.size(), NumOperands(op));
  if (op == ScalarOp::kIdentity || op == ScalarOp::kConjugate)
    return operands[0];
  Shape whole;
  for (const ValueId operand : operands) {
    ABSL_CHECK(dtype(operand) == dtype(operands[0]));
    whole = BroadcastShapes(whole, program_[operand].shape).value();
  }
  absl::InlinedVector<ValueId, 3> broadcast;
  for (const ValueId operand : operands)
    broadcast.push_back(Broadcast(operand, whole));
  return Add(gpu_op::Map{op}, broadcast, dtype(operands[0]), std::move(whole));
}

ValueId ProgramBuilder::Convert(ValueId x, DType dtype) {
  if (program_[x].dtype == dtype) return x;
  return Add(gpu_op::Convert{}, {x}, dtype, shape(x));
}

ValueId ProgramBuilder::Reduce(ScalarOp join, ValueId x,
                               absl::Span<const int64_t> axes) {
  const Shape from = shape(x);
  Shape to = from;
  for (const int64_t axis : axes) to[static_cast<int>(axis)] = 1;
  const int64_t length = from.num_elements() / to.num_elements();
  if (length == 1) return x;
  // Kept axes that lie between reduced ones move to the front.
  int end = from.rank();
  while (to[end - 1] == from[end - 1]) --end;
  Dims order(from.rank());
  std::iota(order.begin(), order.end(), 0);
  std::stable_partition(order.begin(), order.begin() + end, [&](int64_t axis) {
    return to[static_cast<int>(axis)] == from[static_cast<int>(axis)];
  });
  const int64_t inner = from.Product(end, from.rank());
  const gpu_op::Reduce reduce = {join, to.num_elements() / inner, length,
                                 inner};
  return Add(reduce, {Transpose(x, order)}, dtype(x), std::move(to));
}

GpuProgram ProgramBuilder::Finish(std::vector<ProgramOutput> outputs) && {
  std::vector<bool> is_needed(program_.size());
  for (const ProgramOutput& output : outputs) is_needed[output.value] = true;
  for (const ValueId id : program_.parameters) is_needed[id] = true;
  for (ValueId id = program_.size() - 1; id >= 0; --id) {
    if (!is_needed[id]) continue;
    for (const ValueId operand : program_[id].operands)
      is_needed[operand] = true;
  }
  GpuProgram kept = {.outputs = std::move(outputs)};
  std::vector<ValueId> new_ids(program_.size(), kNoValue);
  for (ValueId id = 0; id < program_.size(); ++id) {
    GpuValue& value = program_.values[id];
    if (!is_needed[value.Is<gpu_op::Result>() ? value.operands[0] : id])
      continue;
    for (ValueId& operand : value.operands) operand = new_ids[operand];
    new_ids[id] = kept.size();
    kept.values.push_back(std::move(value));
  }
  for (const ValueId id : program_.parameters)
    kept.parameters.push_back(new_ids[id]);
  for (ProgramOutput& output : kept.outputs)
    output.value = new_ids[output.value];
  return kept;
}

GpuProgram RewriteProgram(
    const GpuProgram& program,
    absl::FunctionRef<ValueId(ProgramBuilder&, ValueId old,
                              absl::Span<const ValueId> new_ids)>
        rewrite) {
  ProgramBuilder builder;
  std::vector<ValueId> new_ids(program.size(), kNoValue);
  for (const ValueId id : program.parameters) {
    builder.set_node(program[id].node);
    new_ids[id] = builder.Parameter(program[id].dtype, program[id].shape);
  }
  for (ValueId id = 0; id < program.size(); ++id) {
    const GpuValue& value = program[id];
    if (value.Is<gpu_op::Parameter, gpu_op::Result>()) continue;
    builder.set_node(value.node);
    std::vector<ValueId> operands;
    for (const ValueId operand : value.operands)
      operands.push_back(new_ids[operand]);
    if (value.dtype == DType::kInvalid) {
      std::vector<ProgramBuilder::ResultType> types;
      for (ValueId next = id + 1;
           next < program.size() && program[next].Is<gpu_op::Result>(); ++next)
        types.push_back({program[next].dtype, program[next].shape});
      std::ranges::copy(
          builder.AddWithResults(value.operation, operands, types),
          new_ids.begin() + id + 1);
      continue;
    }
    new_ids[id] = rewrite(builder, id, new_ids);
    builder.set_node(value.node);
    if (new_ids[id] == kNoValue)
      new_ids[id] =
          builder.Add(value.operation, operands, value.dtype, value.shape);
  }
  std::vector<ProgramOutput> outputs = program.outputs;
  for (ProgramOutput& output : outputs) output.value = new_ids[output.value];
  return std::move(builder).Finish(std::move(outputs));
}

}  // namespace stepscope
