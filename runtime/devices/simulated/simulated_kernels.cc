#include "runtime/devices/simulated/simulated_kernels.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/kernel_limits.h"
#include "runtime/devices/simulated/host_module.h"
#include "runtime/devices/work/device_array.h"

namespace stepscope {

// What the host's compiler made of one text.
struct HostBuild {
  KernelSource source;
  absl::StatusOr<std::shared_ptr<HostModule>> module;
  int index = 0;
};

namespace {

using Compiler = SimulatedMachine::Compiler;
using KernelFault = SimulatedMachine::KernelFault;

// All the builds of one kind in this process. Thread-safe.
class HostBuilds {
 public:
  static HostBuilds& For(const SimulatedMachine& machine) {
    static absl::NoDestructor<HostBuilds> plain(false);
    static absl::NoDestructor<HostBuilds> sanitized(true);
    return machine.compiler == Compiler::kSanitized ? *sanitized : *plain;
  }

  explicit HostBuilds(bool is_sanitized) : is_sanitized_(is_sanitized) {}

  // The build lives as long as the process, and is ready after Finish.
  HostBuild* Request(const KernelSource& source) {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = builds_.try_emplace(absl::StrCat(
        source.name, " ", source.argument_bytes.size(), " ", source.text));
    if (is_new) {
      entry->second.source = source;
      waiting_.push_back(&entry->second);
    }
    return &entry->second;
  }

  void Finish(SimulatedMachine& machine) {
    const std::lock_guard lock(mutex_);
    if (!waiting_.empty()) Build(std::exchange(waiting_, {}), machine);
  }

 private:
  // A batch that fails is halved until the texts to blame stand alone.
  void Build(absl::Span<HostBuild* const> batch,
             SimulatedMachine& machine) const {
    std::vector<const KernelSource*> sources;
    for (const HostBuild* build : batch) sources.push_back(&build->source);
    ++machine.compiler_runs;
    const absl::StatusOr<std::shared_ptr<HostModule>> module =
        HostModule::Build(sources, is_sanitized_);
    if (!module.ok() && batch.size() > 1) {
      Build(batch.first(batch.size() / 2), machine);
      Build(batch.subspan(batch.size() / 2), machine);
      return;
    }
    for (int index = 0; index < batch.size(); ++index) {
      batch[index]->module = module;
      batch[index]->index = index;
    }
  }

  const bool is_sanitized_;
  std::mutex mutex_;
  std::map<std::string, HostBuild> builds_;
  std::vector<HostBuild*> waiting_;
};

absl::Status CheckHasCompiler(const SimulatedMachine& machine) {
  if (machine.is_dry) return absl::OkStatus();
  return machine.compiler == Compiler::kNone
             ? Unimplemented("the plug-in has no compiler")
             : HostModule::CheckCompiler();
}

KernelFault FaultOf(const SimulatedMachine& machine,
                    const KernelSource& source) {
  const KernelFault fault = machine.kernel_fault;
  return fault != KernelFault::kNone &&
                 absl::StrContains(source.text, machine.faulty_text)
             ? fault
             : KernelFault::kNone;
}

std::string BinaryOf(const KernelSource& source) {
  return absl::StrCat("simulated kernel ",
                      std::hash<std::string>()(source.text));
}

// Returns the index of the first parameter that is not declared const.
size_t FirstOutput(const KernelSource& source) {
  std::string_view list = source.text;
  list.remove_prefix(list.find("__global__"));
  list.remove_prefix(list.find(source.name + "("));
  size_t index = 0;
  for (const std::string_view parameter :
       absl::StrSplit(list.substr(0, list.find(')')), ',')) {
    if (!absl::StrContains(parameter, "const ")) break;
    ++index;
  }
  return std::min(index, source.argument_bytes.size() - 1);
}

void Spoil(KernelFault fault, void* output, int64_t bytes) {
  if (fault == KernelFault::kWrong) {
    // This changes the exponent of the first element of any float type.
    for (int64_t i = 0; i < std::min<int64_t>(bytes, 8); ++i)
      static_cast<uint8_t*>(output)[i] ^= 0x41;
    return;
  }
  for (float& value :
       absl::Span<float>(static_cast<float*>(output), bytes / sizeof(float))) {
    if (std::isnan(value)) value = 0;
  }
}

}  // namespace

std::vector<absl::StatusOr<std::string>> CompileSimulatedKernels(
    SimulatedMachine& machine, absl::Span<const KernelSource* const> sources) {
  if (const absl::Status status = CheckHasCompiler(machine); !status.ok())
    return {sources.size(), status};
  machine.compiled_kernels += std::ssize(sources);
  HostBuilds& builds = HostBuilds::For(machine);
  if (!machine.is_dry) {
    for (const KernelSource* source : sources) builds.Request(*source);
    builds.Finish(machine);
  }
  std::vector<absl::StatusOr<std::string>> binaries;
  for (const KernelSource* source : sources) {
    absl::Status status;
    if (FaultOf(machine, *source) == KernelFault::kUncompilable) {
      status = absl::InternalError("an error was planted");
    } else if (!machine.is_dry) {
      status = builds.Request(*source)->module.status();
    }
    if (status.ok()) {
      binaries.emplace_back(BinaryOf(*source));
    } else {
      binaries.emplace_back(absl::InternalError(absl::StrCat(
          "kernel '", source->name, "' does not compile: ", status.message())));
    }
  }
  return binaries;
}

absl::StatusOr<std::shared_ptr<const LoadedKernel>> SimulatedKernel::Load(
    SimulatedMachine& machine, const KernelSource& source,
    std::string_view binary) {
  RETURN_IF_ERROR(CheckHasCompiler(machine));
  if (binary != BinaryOf(source) ||
      FaultOf(machine, source) == KernelFault::kUnloadable)
    return absl::InternalError(
        absl::StrCat("the binary of kernel '", source.name, "' is invalid"));
  RETURN_IF_ERROR(CheckKernelLimits(source));
  ++machine.loaded_kernels;
  return std::make_shared<SimulatedKernel>(machine, source);
}

SimulatedKernel::SimulatedKernel(SimulatedMachine& machine, KernelSource source)
    : machine_(machine),
      source_(std::move(source)),
      build_(machine.is_dry ? nullptr
                            : HostBuilds::For(machine).Request(source_)) {}

KernelFault SimulatedKernel::fault() const {
  return FaultOf(machine_, source_);
}

absl::Status SimulatedKernel::Run(
    absl::Span<const void* const> arguments) const {
  const int64_t seed = ++machine_.generated_runs;
  if (build_ == nullptr) return absl::OkStatus();
  HostBuilds::For(machine_).Finish(machine_);
  RETURN_IF_ERROR(build_->module.status());
  std::vector<void*> addresses;
  for (const void* argument : arguments)
    addresses.push_back(Resolve<void>(argument));
  RETURN_IF_ERROR((*build_->module)
                      ->Run(build_->index, source_, absl::MakeSpan(addresses),
                            static_cast<unsigned>(seed)));
  if (const KernelFault planted = fault();
      planted == KernelFault::kWrong || planted == KernelFault::kLosesNan) {
    const size_t output = FirstOutput(source_);
    Spoil(planted, addresses[output], source_.argument_bytes[output]);
  }
  return absl::OkStatus();
}

}  // namespace stepscope
