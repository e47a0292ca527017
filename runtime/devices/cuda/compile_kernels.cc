// Compiles every .cu file of a folder as the plug-in would, without a GPU.
//
//   compile_kernels FOLDER CAPABILITY...
//
// A capability is written as 75 or 90. The exit status is 1 after any error or
// warning, and 77 if NVRTC is missing.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <vector>

#include "absl/strings/numbers.h"
#include "runtime/devices/cuda/nvrtc_compiler.h"

namespace stepscope {
namespace {

constexpr int kHasNoNvrtc = 77;

std::vector<KernelSource> ReadSources(const std::filesystem::path& folder) {
  std::vector<KernelSource> sources;
  std::error_code unreadable;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder, unreadable)) {
    if (entry.path().extension() != ".cu") continue;
    std::ifstream file(entry.path());
    sources.push_back(
        {entry.path().stem(), {std::istreambuf_iterator<char>(file), {}}});
  }
  std::ranges::sort(sources, {}, &KernelSource::name);
  return sources;
}

bool CompilesCleanly(const std::vector<KernelSource>& sources, int capability) {
  std::vector<const KernelSource*> pointers;
  pointers.reserve(sources.size());
  for (const KernelSource& source : sources) pointers.push_back(&source);
  size_t clean = 0;
  for (const auto& output : CompileWithNvrtc(pointers, capability)) {
    const std::string_view complaint =
        output.ok() ? output->warnings : output.status().message();
    clean += complaint.empty();
    if (!complaint.empty()) std::cerr << complaint << "\n";
  }
  std::cout << clean << " of " << sources.size()
            << " kernels compile cleanly for sm_" << capability << "\n";
  return clean == sources.size();
}

int Main(absl::Span<char* const> arguments) {
  std::vector<int> capabilities;
  for (size_t i = 2; i < arguments.size(); ++i) {
    if (int number = 0; absl::SimpleAtoi(arguments[i], &number))
      capabilities.push_back(number);
  }
  if (capabilities.empty() || capabilities.size() + 2 != arguments.size()) {
    std::cerr << "usage: compile_kernels FOLDER CAPABILITY...\n";
    return 2;
  }
  if (const absl::Status status = DescribeNvrtc().status(); !status.ok()) {
    std::cerr << status.message() << "\n";
    return kHasNoNvrtc;
  }
  const std::vector<KernelSource> sources = ReadSources(arguments[1]);
  if (sources.empty()) {
    std::cerr << "there is no .cu file in '" << arguments[1] << "'\n";
    return 1;
  }
  bool is_clean = true;
  for (const int capability : capabilities)
    is_clean &= CompilesCleanly(sources, capability);
  return is_clean ? 0 : 1;
}

}  // namespace
}  // namespace stepscope

int main(int argc, char** argv) {
  return stepscope::Main(absl::MakeConstSpan(argv, argc));
}
