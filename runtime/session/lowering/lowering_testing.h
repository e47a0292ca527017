// Runs a graph for some steps on a simulated GPU and on the CPU, and compares
// the results of each step. The later steps run the compiled program.

#ifndef STEPSCOPE_RUNTIME_SESSION_LOWERING_LOWERING_TESTING_H_
#define STEPSCOPE_RUNTIME_SESSION_LOWERING_LOWERING_TESTING_H_

#include <string>

#include "gmock/gmock.h"
#include "runtime/devices/simulated/test_gpus.h"
#include "runtime/session/lowering/graph_writer.h"
#include "runtime/session/session.h"

namespace stepscope {

class LoweringTest : public testing::Test {
 protected:
  LoweringTest() { gpus_.Simulate(1); }

  // Without this call, compiled programs run on the simple kernels.
  void GenerateKernels() {
    gpus_.machine().compiler = SimulatedMachine::Compiler::kHost;
  }

  // Returns the report of the last step. A fetch may be a control input.
  GpuStepReport Compare(const Names& fetches);

  // Expects that all of the GPU's work is one replay, and returns its launches.
  int64_t ExpectCompiled(const Names& fetches);
  // Expects right results from the general path, and a note with this text.
  void ExpectRefused(const Names& fetches, const std::string& why);

  // Returns the handle of a variable, which is set before the first step.
  Name Variable(const Tensor& initial);
  Name Read(const Name& variable, Names controls = {});

  TestGpus gpus_;
  GraphWriter g_;
  // A step waits for its fetches, and once more if the GPU ends a loop.
  int host_waits_ = 1;

 private:
  std::vector<std::string> initialisers_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_LOWERING_LOWERING_TESTING_H_
