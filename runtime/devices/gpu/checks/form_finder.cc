#include "runtime/devices/gpu/checks/form_finder.h"

#include <array>
#include <utility>

#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/checks/check_form.h"
#include "runtime/devices/gpu/checks/group_alone.h"
#include "runtime/devices/gpu/codegen/generate.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/devices/gpu/gpu_streams.h"

namespace stepscope {
namespace {

constexpr std::string_view kKernel = "generated kernel";
constexpr std::string_view kPlan = "library plan";

// A library's first choice is nearly always the fastest, and each further one
// takes time to build.
constexpr int kMostChoices = 4;

// By CheckOutcome. The cache holds these words too.
constexpr std::array<std::string_view, 5> kOutcomes = {
    "passed", "disagreed with the simple kernels",
    "ran slower than the simple kernels",
    "gave too few finite numbers to be checked",
    "crashed the GPU in an earlier check"};
constexpr std::string_view kPassed = kOutcomes[0];

Rejection Failure(std::string_view reason, const absl::Status& error) {
  return {reason, std::string(error.message())};
}

std::string KeyOf(const KernelSource& source) {
  return absl::StrCat(
      "check ", kCheckVersion, " of ", source.blocks, " x ", source.threads,
      " on ", absl::StrJoin(source.argument_bytes, ","), "\n", source.text);
}

}  // namespace

// A kernel, with the first group that it was generated for.
struct FormFinder::Kernel {
  const GpuProgram* program;
  const Group* group;
  GeneratedKernel generated;
  std::string key;
  bool has_passed = false;
  absl::StatusOr<std::string> binary = absl::CancelledError();
};

FormFinder::FormFinder(Gpu& gpu, Checks checks,
                       const Cancellation& cancellation)
    : gpu_(gpu),
      checks_(checks),
      cancellation_(cancellation),
      cache_(gpu.cache_folder(), gpu.streams().platform().DescribeToolchain(
                                     gpu.streams().ordinal())) {}

absl::Status FormFinder::status() const {
  RETURN_IF_ERROR(cancellation_.status());
  return gpu_.streams().platform().lasting_fault();
}

FormFinder::Standing FormFinder::Recall(const std::string& key) const {
  if (checks_ == Checks::kSkipped) return {.has_passed = true};
  const std::optional<std::string> words =
      cache_.Read(KernelCache::Kind::kCheck, key);
  if (words == kPassed) return {.has_passed = true};
  for (const std::string_view outcome : kOutcomes) {
    if (words == outcome) return {.rejection = Rejection{outcome}};
  }
  return {};
}

std::optional<Rejection> FormFinder::Check(
    const std::string& key, const GpuProgram& program, const Group& group,
    const std::shared_ptr<const FastForm>& form) {
  has_checked_ = true;
  const absl::StatusOr<CheckOutcome> outcome =
      CheckForm(gpu_, program, group, form);
  if (!outcome.ok()) return Failure("could not be checked", outcome.status());
  const std::string_view words = kOutcomes[static_cast<size_t>(*outcome)];
  cache_.Write(KernelCache::Kind::kCheck, key, words);
  if (words == kPassed) return std::nullopt;
  return Rejection{words};
}

const FormFinder::Plan& FormFinder::FindPlan(const GpuProgram& program,
                                             const Group& group) {
  const auto [entry, is_new] =
      plans_.try_emplace(DescribeLibraryGroup(program, group));
  Plan& plan = entry->second;
  if (!is_new) return plan;
  plan.key = entry->first;
  if (const auto rejection = TryChoices(program, group, plan))
    notes_.Add(kPlan, plan.key, *rejection);
  return plan;
}

// Sets the plan's form or its refusal, or else returns what was wrong with the
// library's first choice.
std::optional<Rejection> FormFinder::TryChoices(const GpuProgram& program,
                                                const Group& group,
                                                Plan& plan) {
  const int64_t limit = gpu_.workspace_limit();
  std::optional<Rejection> first;
  for (int choice = 0; choice < kMostChoices && status().ok(); ++choice) {
    // The limit decides which algorithms are among the choices.
    const std::string key = absl::StrCat("check ", kCheckVersion, " of choice ",
                                         choice, " in ", limit, "\n", plan.key);
    Standing standing = Recall(key);
    if (!standing.rejection) {
      const auto routine = gpu_.streams().compute().PreparePlan(
          *std::get<LibraryGroup>(group.how).plan, choice, limit);
      if (!routine.ok()) {
        if (choice == 0)
          plan.refusal = Failure("the library refused", routine.status());
        break;
      }
      const auto form = std::make_shared<const FastForm>(*routine);
      if (!standing.has_passed)
        standing.rejection = Check(key, program, group, form);
      if (!standing.rejection) {
        plan.form = form;
        return std::nullopt;
      }
    }
    if (!first) first = std::move(standing.rejection);
  }
  return first;
}

void FormFinder::NoteRefusal(const Plan& plan) {
  if (plan.refusal) notes_.Add(kPlan, plan.key, *plan.refusal);
}

void FormFinder::FindKernels(absl::Span<ScheduledProgram* const> programs) {
  struct Use {
    ScheduledProgram* scheduled;
    size_t group;
    const std::shared_ptr<const FastForm>* form;
  };
  std::vector<Use> uses;
  std::vector<Kernel> wanted;
  for (ScheduledProgram* scheduled : programs) {
    const GpuProgram& program = scheduled->program;
    for (size_t i = 0; i < scheduled->schedule.groups.size(); ++i) {
      const Group& group = scheduled->schedule.groups[i];
      if (!std::holds_alternative<GeneratedGroup>(group.how)) continue;
      absl::StatusOr<GeneratedKernel> kernel = GenerateKernel(program, group);
      if (!kernel.ok()) {
        notes_.Add(kKernel, ProgramOfGroup(program, group).ToString(),
                   Failure("could not be written", kernel.status()));
        continue;
      }
      const auto [entry, is_new] = kernels_.try_emplace(KeyOf(kernel->source));
      uses.push_back({scheduled, i, &entry->second});
      if (!is_new) continue;
      const Standing standing = Recall(entry->first);
      if (standing.rejection) {
        notes_.Add(kKernel, entry->first, *standing.rejection);
      } else {
        wanted.push_back({&program, &group, *std::move(kernel), entry->first,
                          standing.has_passed});
      }
    }
  }
  FindBinaries(absl::MakeSpan(wanted));
  for (const Kernel& kernel : wanted) {
    if (!status().ok()) return;
    if (const auto rejection = LoadAndCheck(kernel))
      notes_.Add(kKernel, kernel.key, *rejection);
  }
  for (const Use& use : uses) {
    if (*use.form != nullptr) use.scheduled->fast_forms[use.group] = *use.form;
  }
}

void FormFinder::FindBinaries(absl::Span<Kernel> kernels) {
  std::vector<Kernel*> missing;
  std::vector<const KernelSource*> sources;
  for (Kernel& kernel : kernels) {
    const KernelSource& source = kernel.generated.source;
    if (auto binary = cache_.Read(KernelCache::Kind::kBinary, source.text)) {
      kernel.binary = *std::move(binary);
      continue;
    }
    cache_.KeepSource(source.text);
    missing.push_back(&kernel);
    sources.push_back(&source);
  }
  if (missing.empty() || !status().ok()) return;
  std::vector<absl::StatusOr<std::string>> binaries =
      gpu_.streams().platform().Compile(gpu_.streams().ordinal(), sources);
  for (size_t i = 0; i < missing.size(); ++i) {
    if (binaries[i].ok())
      cache_.Write(KernelCache::Kind::kBinary, sources[i]->text, *binaries[i]);
    missing[i]->binary = std::move(binaries[i]);
  }
}

std::optional<Rejection> FormFinder::LoadAndCheck(const Kernel& kernel) {
  if (!kernel.binary.ok())
    return Failure("did not compile", kernel.binary.status());
  const auto& [source, scratch_bytes, counter_bytes] = kernel.generated;
  const auto loaded = gpu_.streams().compute().Load(source, *kernel.binary);
  if (!loaded.ok()) return Failure("did not load", loaded.status());
  const auto form = std::make_shared<const FastForm>(
      nullptr, *loaded, source.name, scratch_bytes, counter_bytes);
  if (!kernel.has_passed) {
    if (auto rejection =
            Check(kernel.key, *kernel.program, *kernel.group, form))
      return rejection;
  }
  kernels_[kernel.key] = form;
  return std::nullopt;
}

}  // namespace stepscope
