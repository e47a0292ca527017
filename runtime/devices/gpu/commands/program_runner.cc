#include "runtime/devices/gpu/commands/program_runner.h"

#include <cmath>
#include <random>
#include <utility>

#include "absl/log/absl_check.h"
#include "runtime/devices/gpu/commands/choose_forms.h"
#include "runtime/devices/simulated/test_gpus.h"
#include "runtime/devices/work/device_array.h"

namespace stepscope {
namespace {

template <typename T>
T OrAbort(absl::StatusOr<T> result) {
  ABSL_CHECK_OK(result.status());
  return *std::move(result);
}

// Lets a job's accessors reach a tensor in main memory.
DeviceArray ArrayOf(const Tensor& tensor) {
  return {Resolve<const void>(tensor.bytes()), tensor.dtype()};
}

}  // namespace

ProgramRunner::ProgramRunner(const Settings& settings)
    : machine_(std::make_shared<SimulatedMachine>()) {
  machine_->compiler = settings.compiler;
  machine_->is_dry = settings.is_dry;
  InstalledGpus gpus(TestPlatform(machine_), settings.cache_folder);
  gpu_ = OrAbort(Gpu::Create(gpus, {.limit_bytes = settings.limit_bytes},
                             /*shares_variables=*/false));
  ABSL_CHECK_OK(gpu_->Open());
}

std::vector<Tensor> ProgramRunner::RunSimply(
    const GpuProgram& program, absl::Span<const Tensor> parameters) {
  const auto compiled = OrAbort(CompiledProgram::FromSchedule(
      gpu_, InSimpleForm(program), {.replays = false}));
  return Run(*compiled, program, parameters);
}

std::vector<Tensor> ProgramRunner::RunFast(const GpuProgram& program,
                                           absl::Span<const Tensor> parameters,
                                           const CompileOptions& options) {
  const ScheduledProgram scheduled = OrAbort(ScheduleAndChooseForms(
      *gpu_, program, options, Checks::kSkipped, Cancellation()));
  const auto compiled =
      OrAbort(CompiledProgram::FromSchedule(gpu_, scheduled, options));
  std::vector<Tensor> outputs = Run(*compiled, program, parameters);
  for (const std::string& fallback : report_.fallbacks)
    ADD_FAILURE() << fallback;
  return outputs;
}

std::vector<Tensor> ProgramRunner::Run(CompiledProgram& compiled,
                                       const GpuProgram& program,
                                       absl::Span<const Tensor> parameters) {
  const std::vector<Tensor> uploaded = Upload(parameters);
  Cancellation cancellation;
  ABSL_CHECK_OK(compiled.Launch(uploaded, nullptr, cancellation));
  report_ = compiled.report();
  std::vector<Tensor> outputs;
  for (int i = 0; i < std::ssize(program.outputs); ++i) {
    const int updated = program.outputs[i].updated_parameter;
    outputs.push_back(OrAbort(
        (updated >= 0 ? uploaded[updated] : compiled.Output(i)).OnHost()));
  }
  return outputs;
}

std::vector<Tensor> ProgramRunner::Upload(
    absl::Span<const Tensor> tensors) const {
  std::vector<Tensor> uploaded;
  for (const Tensor& tensor : tensors)
    uploaded.push_back(OrAbort(tensor.Copy(gpu_->session_allocator())));
  return uploaded;
}

std::vector<Tensor> SeededParameters(const GpuProgram& program, int seed) {
  std::mt19937 random(seed);
  std::vector<Tensor> tensors;
  for (const ValueId id : program.parameters) {
    const DType dtype = program[id].dtype;
    const DeviceArray array = ArrayOf(tensors.emplace_back(
        OrAbort(Tensor::Create(dtype, program[id].shape))));
    for (int64_t i = 0; i < program[id].num_elements(); ++i) {
      if (kGpuIntegerTypes.Contains(dtype)) {
        array.Store<int64_t>(i, random() % (dtype == DType::kBool ? 2 : 8));
      } else {
        array.Store(i, std::uniform_real_distribution<>(-1, 1)(random));
      }
    }
  }
  return tensors;
}

testing::AssertionResult AreClose(absl::Span<const Tensor> actual,
                                  absl::Span<const Tensor> expected,
                                  double tolerance) {
  if (actual.size() != expected.size())
    return testing::AssertionFailure() << "the counts of tensors differ";
  for (size_t t = 0; t < actual.size(); ++t) {
    if (actual[t].Describe() != expected[t].Describe())
      return testing::AssertionFailure()
             << "tensor " << t << " is " << actual[t].Describe() << ", not "
             << expected[t].Describe();
    const DeviceArray got_array = ArrayOf(actual[t]);
    const DeviceArray wanted_array = ArrayOf(expected[t]);
    const bool is_integer = kGpuIntegerTypes.Contains(got_array.dtype);
    for (int64_t i = 0; i < actual[t].num_elements(); ++i) {
      const auto got = got_array.Load<double>(i);
      const auto wanted = wanted_array.Load<double>(i);
      const bool is_close =
          is_integer
              ? got_array.Load<int64_t>(i) == wanted_array.Load<int64_t>(i)
          : std::isfinite(wanted)
              ? std::abs(got - wanted) <= tolerance * (1 + std::abs(wanted))
              : got == wanted || (std::isnan(got) && std::isnan(wanted));
      if (!is_close)
        return testing::AssertionFailure()
               << "element " << i << " of tensor " << t << " is " << got
               << ", not " << wanted;
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace stepscope
