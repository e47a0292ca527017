#include "runtime/devices/simulated/host_module.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <numeric>
#include <sstream>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "absl/strings/substitute.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/simulated/child_process.h"
#include "runtime/devices/simulated/host_toolchain.h"

namespace stepscope {
namespace {

// $0 is the kernel's index, $1 its name, $2 its text, $3 undefines the text's
// macros, and $4 is its arguments. Shared memory gets a section of its own, so
// that the shim can poison it. Functions with C linkage clash even across
// namespaces, so a macro renames the kernel.
constexpr std::string_view kWrappedKernel = R"(
asm(".pushsection .bss.shared.$0, \"aw\", @nobits; shared_begin_$0:;"
    ".subsection 1; shared_end_$0:; .popsection");
extern "C" __attribute__((visibility("hidden"))) char shared_begin_$0[],
    shared_end_$0[];
#define __shared__ static __attribute__((section(".bss.shared.$0")))
#define $1 $1_$0
namespace { namespace kernel_$0 {
#line 1 "$1"
$2
$3
void ShimEnter(void** shim_arguments) { $1($4); }
} }
#undef $1
#undef __shared__
)";

std::string UndefineMacros(std::string_view text) {
  std::string lines;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    line = absl::StripLeadingAsciiWhitespace(line);
    if (absl::ConsumePrefix(&line, "#define "))
      absl::StrAppend(&lines, "#undef ",
                      line.substr(0, line.find_first_of(" (")), "\n");
  }
  return lines;
}

std::string ModuleText(absl::Span<const KernelSource* const> sources) {
  std::string text = kShimText;
  std::string table;
  for (size_t index = 0; index < sources.size(); ++index) {
    const KernelSource& source = *sources[index];
    std::string arguments;
    for (size_t i = 0; i < source.argument_bytes.size(); ++i)
      absl::StrAppend(&arguments, i > 0 ? ", " : "",
                      "shim::Argument{shim_arguments[", i, "]}");
    absl::SubstituteAndAppend(&text, kWrappedKernel, index, source.name,
                              source.text, UndefineMacros(source.text),
                              arguments);
    absl::SubstituteAndAppend(
        &table, "{kernel_$0::ShimEnter, $1, shared_begin_$0, shared_end_$0},\n",
        index,
        absl::StrContains(source.text, "__sync") ||
            absl::StrContains(source.text, "__shfl"));
  }
  return absl::StrCat(text, "const shim::Kernel shim::kKernels[] = {\n", table,
                      "};\n");
}

// Returns the first operand of a call in LLVM's text, and removes it and its
// comma from `operands`.
std::string_view ConsumeOperand(std::string_view& operands) {
  size_t end = 0;
  for (int depth = 0; depth > 0 || operands[end] != ','; ++end)
    depth += (operands[end] == '(') - (operands[end] == ')');
  const std::string_view first = operands.substr(0, end);
  operands.remove_prefix(end + 2);
  return first;
}

// A GPU moves a vector with one aligned access. Clang makes that a memcpy,
// whose alignment no sanitizer checks, so this adds the checks to its IR.
std::string WithCheckedCopies(std::string_view ir) {
  std::string checked;
  for (const std::string_view line : absl::StrSplit(ir, '\n')) {
    std::string_view operands = line;
    if (absl::ConsumePrefix(&operands, "  call void @llvm.memcpy.p0.p0.i64(")) {
      const std::string_view target = ConsumeOperand(operands);
      const std::string_view source = ConsumeOperand(operands);
      const std::string_view bytes = ConsumeOperand(operands);
      for (std::string_view address : {target, source}) {
        if (!absl::ConsumePrefix(&address, "ptr align ")) continue;
        const size_t space = address.find(' ');
        absl::StrAppend(&checked, "  call void @StepscopeCheckAlignment(ptr",
                        address.substr(space), ", i64 ",
                        address.substr(0, space), ", ", bytes, ")\n");
      }
    }
    absl::StrAppend(&checked, line, "\n");
  }
  return checked;
}

std::string ReadFile(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(contents).str();
}

absl::Status RunCompiler(std::string_view flags, std::string_view input,
                         const std::string& output) {
  const std::filesystem::path programs =
      std::filesystem::path(kHostCompiler).parent_path();
  std::vector<std::string> command = absl::StrSplit(flags, ' ');
  command.insert(command.begin(),
                 {kHostCompiler, "-O0", "-w", "-fPIC", "-o", output,
                  "-B" + programs.string(),
                  "-Wl,-rpath," + (programs.parent_path() / "lib").string()});
  return RunChildProcess(
      std::move(command),
      {"TMPDIR=" + std::filesystem::path(output).parent_path().string()},
      MemoryFile(input));
}

absl::Status CompileTo(const std::string& output, std::string_view text,
                       bool is_sanitized) {
  const std::string checks =
      is_sanitized ? "-fsanitize=address,undefined -fno-sanitize=function "
                     "-fsanitize-address-use-after-return=never "
                     "-fno-sanitize-address-use-after-scope "
                     "-fno-sanitize-address-globals-dead-stripping"
                   : "-fsanitize=alignment -fsanitize-minimal-runtime "
                     "-fno-sanitize-link-runtime";
  RETURN_IF_ERROR(RunCompiler(
      checks + " -fno-sanitize-recover=all -std=c++17 -ferror-limit=3 "
               "-nostdinc -fvisibility=hidden -fno-exceptions -fno-rtti "
               "-ffp-contract=off -fno-math-errno -S -emit-llvm "
               "-Xclang -disable-llvm-passes -x c++ -",
      text, output + ".ll"));
  return RunCompiler(
      absl::StrCat(checks, " -fuse-ld=mold -Wl,--no-fork,--no-threads,-S ",
                   is_sanitized ? "" : "-shared -nostdlib -Wl,-z,defs ",
                   "-x ir - -lm -lc -lgcc"),
      WithCheckedCopies(ReadFile(output + ".ll")), output);
}

// It is never unloaded, since the simulator keeps every module for reuse.
class LoadedModule final : public HostModule {
 public:
  using RunGrid = const char* (*)(int kernel, unsigned blocks, unsigned threads,
                                  unsigned seed, void** arguments);

  explicit LoadedModule(RunGrid run_grid) : run_grid_(run_grid) {}

  absl::Status Run(int index, const KernelSource& source,
                   absl::Span<void*> arguments, unsigned seed) override {
    const std::lock_guard lock(mutex_);
    const char* failure =
        run_grid_(index, source.blocks, source.threads, seed, arguments.data());
    return failure == nullptr ? absl::OkStatus() : absl::InternalError(failure);
  }

 private:
  const RunGrid run_grid_;
  // The shim's state and the kernels' shared memory are static.
  std::mutex mutex_;
};

// Talks to shim_main.h.
class SanitizedModule final : public HostModule {
 public:
  explicit SanitizedModule(std::string_view program) : program_(program) {}

  absl::Status Run(int index, const KernelSource& source,
                   absl::Span<void*> arguments, unsigned seed) override {
    std::vector<int64_t> places(2 * arguments.size());
    const std::vector<absl::Span<char>> buffers =
        MergeOverlapping(arguments, source.argument_bytes, places);
    std::vector<int64_t> words = {
        index, source.blocks,       source.threads,
        seed,  std::ssize(buffers), std::ssize(arguments)};
    for (const absl::Span<char> buffer : buffers)
      words.push_back(std::ssize(buffer));
    words.insert(words.end(), places.begin(), places.end());
    size_t at = words.size() * sizeof(int64_t);
    std::string contents(reinterpret_cast<const char*>(words.data()), at);
    for (const absl::Span<char> buffer : buffers)
      contents.append(buffer.begin(), buffer.end());

    const MemoryFile file(contents);
    // Wide gaps between the buffers catch an access that is a whole row out.
    RETURN_IF_ERROR(RunChildProcess(
        {program_.path()},
        {"ASAN_OPTIONS=symbolize=0:detect_leaks=0:redzone=2048"}, file));
    contents = file.Read();
    for (const absl::Span<char> buffer : buffers) {
      // Another stream may be reading a buffer that the kernel only read.
      if (!buffer.empty() &&
          std::memcmp(buffer.data(), &contents[at], buffer.size()) != 0)
        std::memcpy(buffer.data(), &contents[at], buffer.size());
      at += buffer.size();
    }
    return absl::OkStatus();
  }

 private:
  // Gives each argument a buffer of its own, unless it overlaps another. Sets
  // two places for each argument: the index of its buffer, and its offset.
  static std::vector<absl::Span<char>> MergeOverlapping(
      absl::Span<void*> arguments, absl::Span<const int64_t> sizes,
      std::vector<int64_t>& places) {
    std::vector<size_t> order(arguments.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t i) { return arguments[i]; });
    std::vector<absl::Span<char>> buffers;
    for (const size_t i : order) {
      char* const begin = static_cast<char*>(arguments[i]);
      if (buffers.empty() || begin >= buffers.back().end())
        buffers.emplace_back(begin, 0);
      absl::Span<char>& buffer = buffers.back();
      const int64_t offset = begin - buffer.data();
      buffer = {buffer.data(),
                std::max<size_t>(buffer.size(), offset + sizes[i])};
      places[2 * i] = std::ssize(buffers) - 1;
      places[2 * i + 1] = offset;
    }
    return buffers;
  }

  const MemoryFile program_;
};

}  // namespace

absl::Status HostModule::CheckCompiler() {
  if (access(kHostCompiler, X_OK) == 0) return absl::OkStatus();
  return Unimplemented("the simulator's compiler, '", kHostCompiler,
                       "', is not on this machine");
}

absl::StatusOr<std::shared_ptr<HostModule>> HostModule::Build(
    absl::Span<const KernelSource* const> sources, bool is_sanitized) {
  const char* scratch = std::getenv("TEST_TMPDIR");
  std::string folder = absl::StrCat(scratch != nullptr ? scratch : "/tmp",
                                    "/stepscope-kernels-XXXXXX");
  if (mkdtemp(folder.data()) == nullptr)
    return absl::ErrnoToStatus(errno, "cannot create " + folder);
  const absl::Cleanup remove_folder = [&folder] {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  };
  const std::string path = folder + "/kernels";
  RETURN_IF_ERROR(CompileTo(path, ModuleText(sources), is_sanitized));
  if (is_sanitized) return std::make_shared<SanitizedModule>(ReadFile(path));
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return absl::InternalError(dlerror());
  return std::make_shared<LoadedModule>(reinterpret_cast<LoadedModule::RunGrid>(
      dlsym(library, "StepscopeRunGrid")));
}

}  // namespace stepscope
