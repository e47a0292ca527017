// Whole programs go through the rewrites, fusion, the library plans and the
// generated kernels, and must give what the simple kernels give.
//
// STEPSCOPE_PROGRAMS is the number of random programs, and STEPSCOPE_FIRST_SEED
// picks other programs.

#include <cstdlib>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "runtime/devices/gpu/codegen/kernel_testing.h"
#include "runtime/devices/gpu/codegen/random_program.h"

namespace stepscope {
namespace {

using enum DType;

uint32_t NumberFrom(const char* variable, uint32_t otherwise) {
  const char* text = std::getenv(variable);
  uint32_t number = otherwise;
  EXPECT_TRUE(text == nullptr || absl::SimpleAtoi(text, &number)) << variable;
  return number;
}

class WholeProgramTest : public KernelTest {
 protected:
  // A library may sum its terms in any order, and so give either zero.
  WholeProgramTest() { leeway_.ignores_sign_of_zero = true; }

  // These have more bits than TF32, so the low parts matter.
  ValueId Precise(const Shape& shape) {
    return b_.Input(b_.WholeNumbers(shape, 9999, Oddities::kNonFinite));
  }
};

TEST_F(WholeProgramTest, RandomProgramsAgreeWithTheSimpleKernels) {
  const uint32_t first = NumberFrom("STEPSCOPE_FIRST_SEED", 0);
  const uint32_t count = NumberFrom("STEPSCOPE_PROGRAMS", 12);
  for (uint32_t seed = first; seed < first + count; ++seed)
    ExpectAgreement(absl::StrCat("seed ", seed), RandomProgram(seed));
}

// The random programs are too small to be split.
TEST_F(WholeProgramTest, OperandsThatAreSplitInTf32PartsLoseNothing) {
  using enum gpu_op::Convolution::Result;
  Expect("map map", {b_.MatMul(b_.FiniteInput({256, 256}),
                               b_.Transpose(Precise({256, 256}), {1, 0}))});
  const TestWindow window({2, 15, 16, 64}, {{3}, {3}}, 64);
  const ValueId w =
      b_.Constant(b_.WholeNumbers(window.FilterShape(1), 2, Oddities::kNone));
  const auto convolve = [&](auto result, ValueId a, ValueId b,
                            const Shape& to) {
    return b_.Add(gpu_op::Convolution{result, window.axes}, {a, b}, kFloat32,
                  to);
  };
  const ValueId x = Precise(window.x);
  Expect("map map", {convolve(kY, x, w, window.y), convolve(kX, w, x, window.x),
                     convolve(kW, x, b_.FiniteInput(window.y, kFloat32, 2),
                              window.FilterShape(1))});
}

}  // namespace
}  // namespace stepscope
