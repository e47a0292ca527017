// Builds a GpuProgram for a test, together with seeded data for its parameters.
//
// Sums of small whole numbers are exact in any order. Programs that sum only
// those can be compared bit for bit, however their kernels divide the work.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_TEST_PROGRAM_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_TEST_PROGRAM_H_

#include <cstdint>
#include <random>
#include <vector>

#include "runtime/devices/gpu/program/builder.h"
#include "runtime/ops/portable/gpu_types.h"

namespace stepscope {

struct TestProgram {
  GpuProgram program;
  // These are in main memory.
  std::vector<Tensor> parameters;
};

// Which numbers a float tensor has besides whole ones.
enum class Oddities {
  kNone,
  // One NaN and one infinity of each sign, if the tensor has many elements.
  kNonFinite,
  // Those three, and many denormals and negative zeros.
  kAll,
};

class TestProgramBuilder : public ProgramBuilder {
 public:
  explicit TestProgramBuilder(uint32_t seed = 0) : random_(seed) {}

  // Returns a number in [low, high].
  int64_t Draw(int64_t low, int64_t high);

  // Whole numbers in [-bound, bound].
  Tensor WholeNumbers(const Shape& shape, int64_t bound, Oddities oddities,
                      DType dtype = DType::kFloat32);

  // These add a parameter.
  ValueId Input(Tensor tensor);
  ValueId Input(const Shape& shape, DType dtype = DType::kFloat32);
  ValueId FiniteInput(const Shape& shape, DType dtype = DType::kFloat32,
                      int64_t bound = 4);

  ValueId Number(double x) { return Literal(x, DType::kFloat32); }
  ValueId Iota(const Shape& shape);
  ValueId Reverse(ValueId x, int axis);
  // Puts x at `start` in a tensor that is otherwise `fill`.
  ValueId Pad(ValueId x, ValueId fill, const Shape& whole, const Dims& start,
              Dims step = {});
  // Takes the rows [rows, width] that the indices [tuples] name.
  ValueId GatherRows(ValueId source, ValueId indices);
  ValueId MatMul(ValueId a, ValueId b, bool allows_tf32 = false);

  // The builder can then make another program.
  TestProgram Take(std::vector<ProgramOutput> outputs);

 private:
  std::mt19937 random_;
  std::vector<Tensor> parameters_;
};

// Converts the numbers as a cast does.
Tensor TensorOf(DType dtype, const Shape& shape,
                absl::Span<const double> numbers);

// The shapes of a convolution or a pooling with TensorFlow's SAME padding, or
// with none.
struct TestWindow {
  TestWindow(const Shape& x, std::vector<gpu_op::WindowAxis> axes,
             int64_t outputs, bool is_padded = true);

  Shape FilterShape(int64_t groups) const;

  Shape x;
  Shape y;
  std::vector<gpu_op::WindowAxis> axes;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_TEST_PROGRAM_H_
