#include "runtime/devices/gpu/codegen/test_program.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace stepscope {
namespace {

// A smaller tensor would be mostly NaN after one sum.
constexpr int64_t kFewestWithNonFinite = 100;

template <typename T, typename Through = T>
Tensor Cast(const Shape& shape, absl::Span<const double> numbers) {
  Tensor tensor = Tensor::Create(kDTypeOf<T>, shape).value();
  std::ranges::transform(numbers, tensor.mutable_data<T>(), [](double x) {
    return static_cast<T>(static_cast<Through>(x));
  });
  return tensor;
}

}  // namespace

Tensor TensorOf(DType dtype, const Shape& shape,
                absl::Span<const double> numbers) {
  switch (dtype) {
    case DType::kFloat64:
      return Cast<double>(shape, numbers);
    case DType::kFloat16:
      return Cast<Float16, float>(shape, numbers);
    case DType::kBFloat16:
      return Cast<BFloat16, float>(shape, numbers);
    case DType::kInt32:
      return Cast<int32_t, int64_t>(shape, numbers);
    case DType::kInt64:
      return Cast<int64_t>(shape, numbers);
    case DType::kUint8:
      return Cast<uint8_t, int64_t>(shape, numbers);
    case DType::kBool:
      return Cast<bool>(shape, numbers);
    default:
      return Cast<float>(shape, numbers);
  }
}

int64_t TestProgramBuilder::Draw(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(random_() % (high - low + 1));
}

Tensor TestProgramBuilder::WholeNumbers(const Shape& shape, int64_t bound,
                                        Oddities oddities, DType dtype) {
  if (kGpuIntegerTypes.Contains(dtype)) oddities = Oddities::kNone;
  // The 16-bit types get a zero instead.
  const double denormal = dtype == DType::kFloat64 ? 0x1p-1030 : 0x1p-140;
  std::vector<double> numbers(shape.num_elements());
  for (double& number : numbers) {
    number = static_cast<double>(Draw(-bound, bound));
    if (oddities == Oddities::kAll && number == 0)
      number = std::array{0.0, -0.0, denormal, -denormal}[Draw(0, 3)];
  }
  if (oddities != Oddities::kNone && numbers.size() >= kFewestWithNonFinite) {
    for (const double odd : {NAN, INFINITY, -INFINITY})
      numbers[Draw(0, std::ssize(numbers) - 1)] = odd;
  }
  return TensorOf(dtype, shape, numbers);
}

ValueId TestProgramBuilder::Input(Tensor tensor) {
  parameters_.push_back(std::move(tensor));
  return Parameter(parameters_.back().dtype(), parameters_.back().shape());
}

ValueId TestProgramBuilder::Input(const Shape& shape, DType dtype) {
  return Input(WholeNumbers(shape, 9, Oddities::kAll, dtype));
}

ValueId TestProgramBuilder::FiniteInput(const Shape& shape, DType dtype,
                                        int64_t bound) {
  return Input(WholeNumbers(shape, bound, Oddities::kNone, dtype));
}

ValueId TestProgramBuilder::Iota(const Shape& shape) {
  return Add(gpu_op::Iota{}, {}, DType::kInt64, shape);
}

ValueId TestProgramBuilder::Reverse(ValueId x, int axis) {
  Dims strides = RowMajorStrides(shape(x));
  const int64_t last = (shape(x)[axis] - 1) * strides[axis];
  strides[axis] = -strides[axis];
  return View(x, shape(x), strides, last);
}

ValueId TestProgramBuilder::Pad(ValueId x, ValueId fill, const Shape& whole,
                                const Dims& start, Dims step) {
  step.resize(whole.rank(), 1);
  return Add(gpu_op::Assemble{{{start, step}}}, {fill, x}, dtype(x), whole);
}

ValueId TestProgramBuilder::GatherRows(ValueId source, ValueId indices) {
  const int64_t rows = shape(source)[0];
  const int64_t width = shape(source).num_elements() / rows;
  const int64_t tuples = shape(indices).num_elements();
  Shape result = shape(source);
  result[0] = tuples;
  return Reshape(Add(gpu_op::Gather{{rows}},
                     {Reshape(source, {1, 1, rows, width}),
                      Reshape(indices, {1, tuples, 1})},
                     dtype(source), {1, 1, tuples, width}),
                 result);
}

ValueId TestProgramBuilder::MatMul(ValueId a, ValueId b, bool allows_tf32) {
  const int last = shape(a).rank() - 1;
  Shape right = shape(a);
  right[last - 1] = right[last];
  right[last] = shape(b).back();
  Shape result = shape(a);
  result[last] = right[last];
  return Add(gpu_op::MatMul{allows_tf32}, {a, Broadcast(b, right)}, dtype(a),
             result);
}

TestProgram TestProgramBuilder::Take(std::vector<ProgramOutput> outputs) {
  return {std::exchange<ProgramBuilder, ProgramBuilder>(*this, {}).Finish(
              std::move(outputs)),
          std::exchange(parameters_, {})};
}

TestWindow::TestWindow(const Shape& x, std::vector<gpu_op::WindowAxis> axes,
                       int64_t outputs, bool is_padded)
    : x(x), y(x), axes(std::move(axes)) {
  y[y.rank() - 1] = outputs;
  for (int i = 1; i < x.rank() - 1; ++i) {
    gpu_op::WindowAxis& axis = this->axes[i - 1];
    const int64_t reach = (axis.size - 1) * axis.dilation + 1;
    if (!is_padded && reach <= x[i]) {
      y[i] = (x[i] - reach) / axis.stride + 1;
      continue;
    }
    y[i] = (x[i] + axis.stride - 1) / axis.stride;
    axis.pad_before =
        std::max<int64_t>((y[i] - 1) * axis.stride + reach - x[i], 0) / 2;
  }
}

Shape TestWindow::FilterShape(int64_t groups) const {
  Shape shape;
  for (const gpu_op::WindowAxis& axis : axes) shape.Append(axis.size);
  shape.Append({x.back() / groups, y.back()});
  return shape;
}

}  // namespace stepscope
