#include "runtime/devices/cuda/nvrtc_compiler.h"

#include "runtime/core/status_macros.h"

#if __has_include(<nvrtc.h>)

#include <cuda_runtime_api.h>
#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <system_error>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "runtime/core/machine.h"
#include "runtime/devices/cuda/optional_library.h"

namespace stepscope {
namespace {

// Each thread takes tens of megabytes while it compiles.
constexpr int kMaxThreads = 16;

// NVRTC would otherwise raise the whole process's stack limit and put it back,
// which threads that overlap would leave raised.
constexpr std::array kOptions = {"-std=c++17", "-ftz=true", "-fmad=false",
                                 "-modify-stack-limit=false"};

std::string FileName() {
  return absl::StrCat("libnvrtc.so.", CUDART_VERSION / 1000);
}

const OptionalLibrary& Nvrtc() {
  static const OptionalLibrary library(FileName());
  return library;
}

#define CALL_NVRTC(function, ...)                                         \
  Nvrtc().Call<decltype(function)>(#function, NVRTC_ERROR_INTERNAL_ERROR, \
                                   __VA_ARGS__)

absl::Status FromNvrtc(nvrtcResult result, std::string_view call) {
  if (result == NVRTC_SUCCESS) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat(call, " failed: ",
                   Nvrtc().Call<decltype(nvrtcGetErrorString)>(
                       "nvrtcGetErrorString", "unknown error", result)));
}

#define RETURN_IF_NVRTC_FAILS(function, ...) \
  RETURN_IF_ERROR(FromNvrtc(CALL_NVRTC(function, __VA_ARGS__), #function))

// Returns NVRTC's version.
absl::StatusOr<std::string> LoadNvrtc() {
  if (!Nvrtc().is_loaded())
    return Unimplemented("NVRTC is not installed; put ", FileName(),
                         " beside CUDA's other libraries");
  int major = 0;
  int minor = 0;
  RETURN_IF_NVRTC_FAILS(nvrtcVersion, &major, &minor);
  std::string version = absl::StrCat(major, ".", minor);
  // NVRTC opens this file by name, and would not search the plug-in's run path.
  static const OptionalLibrary builtins("libnvrtc-builtins.so." + version);
  return version;
}

// Returns the newest architecture of NVRTC's whose code the GPU can run.
absl::StatusOr<int> ArchitectureFor(int capability) {
  RETURN_IF_ERROR(LoadNvrtc().status());
  int count = 0;
  RETURN_IF_NVRTC_FAILS(nvrtcGetNumSupportedArchs, &count);
  std::vector<int> ascending(count);
  RETURN_IF_NVRTC_FAILS(nvrtcGetSupportedArchs, ascending.data());
  const auto newer = std::ranges::upper_bound(ascending, capability);
  if (newer == ascending.begin())
    return Unimplemented("NVRTC has no code for compute capability ",
                         capability / 10, ".", capability % 10);
  return *std::prev(newer);
}

absl::StatusOr<std::string> LogOf(nvrtcProgram program) {
  size_t bytes = 0;
  RETURN_IF_NVRTC_FAILS(nvrtcGetProgramLogSize, program, &bytes);
  std::string log(bytes, '\0');
  RETURN_IF_NVRTC_FAILS(nvrtcGetProgramLog, program, log.data());
  std::erase(log, '\0');
  return std::string(absl::StripAsciiWhitespace(log));
}

absl::StatusOr<std::string> BinaryOf(nvrtcProgram program, bool is_cubin) {
  size_t bytes = 0;
  std::string binary;
  if (is_cubin) {
    RETURN_IF_NVRTC_FAILS(nvrtcGetCUBINSize, program, &bytes);
    binary.resize(bytes);
    RETURN_IF_NVRTC_FAILS(nvrtcGetCUBIN, program, binary.data());
  } else {
    RETURN_IF_NVRTC_FAILS(nvrtcGetPTXSize, program, &bytes);
    binary.resize(bytes);
    RETURN_IF_NVRTC_FAILS(nvrtcGetPTX, program, binary.data());
  }
  return binary;
}

absl::StatusOr<NvrtcOutput> Compile(const KernelSource& source,
                                    int architecture, bool is_cubin) {
  nvrtcProgram program = nullptr;
  RETURN_IF_NVRTC_FAILS(nvrtcCreateProgram, &program, source.text.c_str(),
                        (source.name + ".cu").c_str(), 0, nullptr, nullptr);
  const absl::Cleanup destroy = [&program] {
    CALL_NVRTC(nvrtcDestroyProgram, &program);
  };
  const std::string target =
      absl::StrCat("-arch=", is_cubin ? "sm_" : "compute_", architecture);
  std::vector<const char*> options(kOptions.begin(), kOptions.end());
  options.push_back(target.c_str());
  const absl::Status compiled =
      FromNvrtc(CALL_NVRTC(nvrtcCompileProgram, program,
                           static_cast<int>(options.size()), options.data()),
                "nvrtcCompileProgram");
  ASSIGN_OR_RETURN(std::string log, LogOf(program));
  if (!compiled.ok())
    return absl::InternalError(absl::StrCat(
        "kernel '", source.name,
        "' does not compile: ", log.empty() ? compiled.message() : log));
  ASSIGN_OR_RETURN(std::string binary, BinaryOf(program, is_cubin));
  return NvrtcOutput{std::move(binary), std::move(log)};
}

}  // namespace

absl::StatusOr<std::string> DescribeNvrtc() {
  ASSIGN_OR_RETURN(const std::string version, LoadNvrtc());
  return absl::StrCat("NVRTC ", version, " ", absl::StrJoin(kOptions, " "));
}

std::vector<absl::StatusOr<NvrtcOutput>> CompileWithNvrtc(
    absl::Span<const KernelSource* const> sources, int capability) {
  const absl::StatusOr<int> architecture = ArchitectureFor(capability);
  if (!architecture.ok()) return {sources.size(), architecture.status()};
  std::vector<absl::StatusOr<NvrtcOutput>> outputs(sources.size());
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < sources.size(); i = next++)
      outputs[i] =
          Compile(*sources[i], *architecture, *architecture == capability);
  };
  const size_t count =
      std::min<size_t>(sources.size(), std::min(UsableCores(), kMaxThreads));
  std::vector<std::thread> threads;
  try {
    while (threads.size() + 1 < count) threads.emplace_back(work);
    // NOLINTNEXTLINE(bugprone-empty-catch): fewer threads do the same work.
  } catch (const std::system_error&) {
  }
  work();
  for (std::thread& thread : threads) thread.join();
  return outputs;
}

}  // namespace stepscope

#else

namespace stepscope {

absl::StatusOr<std::string> DescribeNvrtc() {
  return Unimplemented("this build has no NVRTC; install it, and build again");
}

std::vector<absl::StatusOr<NvrtcOutput>> CompileWithNvrtc(
    absl::Span<const KernelSource* const> sources, int /*capability*/) {
  return {sources.size(), DescribeNvrtc().status()};
}

}  // namespace stepscope

#endif
