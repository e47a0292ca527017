// A fixture that compares generated kernels with the simple kernels.
//
// A test lists programs, and they all run when it ends, so that the host's
// compiler starts only once. Each kernel's text runs on the simulator under
// ASan and UBSan, and NVRTC compiles it too if there is a CUDA toolkit.

#ifndef STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_KERNEL_TESTING_H_
#define STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_KERNEL_TESTING_H_

#include <source_location>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "runtime/devices/gpu/codegen/generate.h"
#include "runtime/devices/gpu/codegen/test_program.h"

namespace stepscope {

class ProgramRunner;

// The kernels that the program is compiled to. A group for which none can be
// generated fails the test.
std::vector<GeneratedKernel> KernelsOf(const GpuProgram& program);

// Expects that NVRTC compiles the kernels for the oldest GPUs that it knows,
// and for an H100. Without a toolkit it does nothing.
void ExpectNvrtcCompiles(absl::Span<const GeneratedKernel> kernels);

class KernelTest : public testing::Test {
 protected:
  struct Leeway {
    // A result may differ by this, times one more than its magnitude.
    double tolerance = 0;
    bool ignores_sign_of_zero = false;
  };

  // Takes the program from `b_`, and expects that both ways give the same bits,
  // or else both NaN. `kernels` has a word for each kernel that must be
  // generated: "map", "rows", "columns", "split_columns" if several blocks
  // share a column, "filter_gradient" or "split_filter_gradient".
  void Expect(std::string_view kernels, const std::vector<ValueId>& outputs,
              std::source_location where = std::source_location::current());
  void ExpectUpdates(
      std::string_view kernels, std::vector<ProgramOutput> outputs,
      std::source_location where = std::source_location::current());

  // The same for any kernels. `name` tells the program in a failure's message.
  // Returns the kernels' words.
  std::string ExpectAgreement(std::string name, TestProgram test);

  void TearDown() override;

  TestProgramBuilder b_;
  // This holds for the programs that are listed from now on.
  Leeway leeway_;

 private:
  struct Listed {
    std::string name;
    TestProgram test;
    Leeway leeway;
    // Whether a kernel must leave its counters ready for the next launch.
    bool has_counters = false;
    // Whether an output with nothing but NaN is a mistake of the test's.
    bool needs_numbers = false;
  };

  static void Compare(ProgramRunner& runner, const Listed& listed);

  std::vector<Listed> listed_;
  std::vector<GeneratedKernel> kernels_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_GPU_CODEGEN_KERNEL_TESTING_H_
