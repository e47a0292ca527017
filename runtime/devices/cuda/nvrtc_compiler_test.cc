#include "runtime/devices/cuda/nvrtc_compiler.h"

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace stepscope {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

// NVRTC does not know this capability, so it gives PTX.
constexpr int kFutureGpu = 990;

KernelSource Kernel(const std::string& name, std::string_view body) {
  return {name, absl::StrCat("extern \"C\" __global__ void ", name,
                             "(float* x) {", body, "}")};
}

std::string PtxOf(std::string_view body) {
  const KernelSource source = Kernel("k", body);
  return CompileWithNvrtc({&source}, kFutureGpu)[0].value().binary;
}

class NvrtcCompilerTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!DescribeNvrtc().ok()) GTEST_SKIP() << DescribeNvrtc().status();
  }
};

TEST_F(NvrtcCompilerTest, EachSourceGetsItsOwnBinaryWarningOrError) {
  const KernelSource clean = Kernel("clean", "*x = expf(*x);");
  const KernelSource wrong = Kernel("wrong", "*x = missing;");
  const KernelSource untidy = Kernel("untidy", "int unused; *x = 1;");
  const auto outputs = CompileWithNvrtc({&clean, &wrong, &untidy}, 90);
  EXPECT_THAT(outputs[0].value().binary,
              AllOf(StartsWith("\177ELF"), HasSubstr(".text.clean")));
  EXPECT_EQ(outputs[0].value().warnings, "");
  EXPECT_THAT(outputs[1].status().message(),
              AllOf(HasSubstr("kernel 'wrong'"), HasSubstr("missing")));
  EXPECT_THAT(outputs[2].value().warnings, HasSubstr("unused"));
}

TEST_F(NvrtcCompilerTest, ANewerGpuGetsPtxThatEndsInANull) {
  const std::string ptx = PtxOf("*x = 1;");
  EXPECT_THAT(ptx, HasSubstr(".entry k("));
  EXPECT_EQ(ptx.back(), '\0');
}

TEST_F(NvrtcCompilerTest, AnOlderGpuIsRefused) {
  const KernelSource source = Kernel("k", "*x = 1;");
  EXPECT_EQ(
      CompileWithNvrtc({&source}, 20)[0].status(),
      absl::UnimplementedError("NVRTC has no code for compute capability 2.0"));
}

// The assembler may contract only instructions that lack a rounding mode.
TEST_F(NvrtcCompilerTest, EachOperationRoundsAndFlushesDenormals) {
  EXPECT_THAT(PtxOf("x[0] = sqrtf(x[1] * x[2] + x[3]) / x[4];"),
              AllOf(HasSubstr("mul.rn.ftz.f32"), HasSubstr("add.rn.ftz.f32"),
                    HasSubstr("sqrt.rn.ftz.f32"), HasSubstr("div.rn.ftz.f32"),
                    Not(HasSubstr("fma."))));
  EXPECT_THAT(PtxOf("x[0] = fmaf(x[1], x[2], x[3]);"),
              HasSubstr("fma.rn.ftz.f32"));
}

}  // namespace
}  // namespace stepscope
