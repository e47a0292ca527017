#include "runtime/devices/gpu/codegen/kernel_testing.h"

#include <cmath>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/devices/cuda/nvrtc_compiler.h"
#include "runtime/devices/gpu/commands/choose_forms.h"
#include "runtime/devices/gpu/commands/program_runner.h"
#include "runtime/devices/gpu/fusion/schedule_program.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/devices/gpu/libraries/flush_denormals.h"
#include "runtime/devices/work/device_array.h"

namespace stepscope {
namespace {

std::string WordFor(const GeneratedKernel& kernel) {
  const std::string& name = kernel.source.name;
  return absl::StrCat(kernel.counter_bytes > 0 ? "split_" : "",
                      name.substr(name.find('_') + 1));
}

std::vector<const KernelSource*> SourcesOf(
    absl::Span<const GeneratedKernel> kernels) {
  std::vector<const KernelSource*> sources;
  for (const GeneratedKernel& kernel : kernels) {
    if (std::ranges::count(sources, kernel.source.text, &KernelSource::text) ==
        0)
      sources.push_back(&kernel.source);
  }
  return sources;
}

std::vector<double> NumbersOf(const Tensor& tensor) {
  const DeviceArray array = {Resolve<const void>(tensor.bytes()),
                             tensor.dtype()};
  std::vector<double> numbers(tensor.num_elements());
  for (size_t i = 0; i < numbers.size(); ++i)
    numbers[i] = array.Load<double>(i);
  return numbers;
}

std::vector<Tensor> ZerosLike(absl::Span<const Tensor> tensors) {
  std::vector<Tensor> zeros;
  for (const Tensor& tensor : tensors)
    zeros.push_back(TensorOf(tensor.dtype(), tensor.shape(),
                             std::vector<double>(tensor.num_elements())));
  return zeros;
}

}  // namespace

std::vector<GeneratedKernel> KernelsOf(const GpuProgram& program) {
  const auto platform =
      NewSimulatedPlatform(std::make_shared<SimulatedMachine>());
  const std::unique_ptr<Stream> stream = platform->NewStream(0).value();
  const GpuProgram prepared = PrepareProgram(program, {});
  const Schedule schedule =
      ScheduleProgram(prepared, {}, [&](const Group& group) {
        const LibraryPlan& plan = *std::get<LibraryGroup>(group.how).plan;
        return stream->PreparePlan(plan, 0, int64_t{1} << 30).ok();
      });
  std::vector<GeneratedKernel> kernels;
  for (const Group& group : schedule.groups) {
    if (!std::holds_alternative<GeneratedGroup>(group.how)) continue;
    absl::StatusOr<GeneratedKernel> kernel = GenerateKernel(prepared, group);
    EXPECT_TRUE(kernel.ok()) << kernel.status() << "\n" << prepared.ToString();
    if (kernel.ok()) kernels.push_back(*std::move(kernel));
  }
  return kernels;
}

void ExpectNvrtcCompiles(absl::Span<const GeneratedKernel> kernels) {
  if (!DescribeNvrtc().ok()) return;
  const std::vector<const KernelSource*> sources = SourcesOf(kernels);
  for (const int capability : {75, 90}) {
    const auto outputs = CompileWithNvrtc(sources, capability);
    for (size_t i = 0; i < sources.size(); ++i) {
      EXPECT_EQ(outputs[i].ok() ? outputs[i]->warnings
                                : outputs[i].status().ToString(),
                "")
          << sources[i]->text;
    }
  }
}

std::string KernelTest::ExpectAgreement(std::string name, TestProgram test) {
  SCOPED_TRACE(name);
  listed_.push_back({std::move(name), std::move(test), leeway_});
  std::vector<std::string> words;
  for (GeneratedKernel& kernel : KernelsOf(listed_.back().test.program)) {
    words.push_back(WordFor(kernel));
    listed_.back().has_counters |= kernel.counter_bytes > 0;
    kernels_.push_back(std::move(kernel));
  }
  return absl::StrJoin(words, " ");
}

void KernelTest::ExpectUpdates(std::string_view kernels,
                               std::vector<ProgramOutput> outputs,
                               std::source_location where) {
  const std::string name =
      absl::StrCat("program ", listed_.size(), ", from line ", where.line());
  EXPECT_EQ(ExpectAgreement(name, b_.Take(std::move(outputs))), kernels)
      << name;
  listed_.back().needs_numbers = true;
}

void KernelTest::Expect(std::string_view kernels,
                        const std::vector<ValueId>& outputs,
                        std::source_location where) {
  std::vector<ProgramOutput> plain;
  plain.reserve(outputs.size());
  for (const ValueId id : outputs) plain.push_back({id});
  ExpectUpdates(kernels, std::move(plain), where);
}

void KernelTest::Compare(ProgramRunner& runner, const Listed& listed) {
  const auto& [program, parameters] = listed.test;
  const auto compiled =
      CompiledProgram::FromSchedule(
          runner.gpu(),
          ScheduleAndChooseForms(*runner.gpu(), program, {}, Checks::kSkipped,
                                 Cancellation())
              .value(),
          {})
          .value();
  if (listed.has_counters)
    runner.Run(*compiled, program, ZerosLike(parameters));
  const std::vector<Tensor> fast = runner.Run(*compiled, program, parameters);
  EXPECT_EQ(runner.report().fallbacks, std::vector<std::string>());
  // The simple kernels would leave it to a library whether denormals count.
  const std::vector<Tensor> simple =
      runner.RunSimply(FlushAroundLibraries(program), parameters);
  ASSERT_TRUE(AreClose(fast, simple, listed.leeway.tolerance))
      << program.ToString();

  for (size_t output = 0; output < fast.size(); ++output) {
    const std::vector<double> got = NumbersOf(fast[output]);
    const std::vector<double> wanted = NumbersOf(simple[output]);
    bool has_numbers = false;
    for (size_t i = 0; i < got.size(); ++i) {
      has_numbers |= !std::isnan(got[i]);
      if (wanted[i] != 0 || listed.leeway.ignores_sign_of_zero) continue;
      ASSERT_EQ(std::signbit(got[i]), std::signbit(wanted[i]))
          << "the zero at " << i << " in output " << output;
    }
    EXPECT_TRUE(has_numbers || !listed.needs_numbers) << "output " << output;
  }
}

void KernelTest::TearDown() {
  ProgramRunner runner({.compiler = SimulatedMachine::Compiler::kSanitized});
  for (const auto& binary :
       runner.gpu()->streams().platform().Compile(0, SourcesOf(kernels_)))
    ASSERT_EQ(binary.status(), absl::OkStatus());
  for (const Listed& listed : listed_) {
    SCOPED_TRACE(listed.name);
    Compare(runner, listed);
  }
  // Another run would mean a text that NVRTC does not see.
  EXPECT_LE(runner.machine().compiler_runs, 1);
  ExpectNvrtcCompiles(kernels_);
}

}  // namespace stepscope
