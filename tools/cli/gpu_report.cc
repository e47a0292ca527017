#include "tools/cli/gpu_report.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "runtime/profile/report/labels.h"
#include "tools/cli/printable.h"
#include "tools/cli/table.h"

namespace stepscope {
namespace {

constexpr int kMaxListed = 20;

bool IsFaulty(const proto::GpuComparison& comparison) {
  return !comparison.fault().empty();
}

std::string FaultsSection(const proto::GpuComparisons& report) {
  Table table("<<<");
  int listed = 0;
  for (const proto::GpuComparison& each : report.comparisons()) {
    if (IsFaulty(each) && ++listed <= kMaxListed)
      table.AddRow(
          {each.op().empty() ? "output" : each.op(),
           absl::StrCat(each.name(), each.compiled() ? ", compiled" : ""),
           each.fault()});
  }
  if (listed > kMaxListed)
    table.AddRow({absl::StrCat("and ", listed - kMaxListed, " more")});
  return table.ToSection("Differences");
}

// Lists each op once, with its first fallback.
std::string FallbacksSection(const proto::GpuComparisons& report) {
  Table table("<<<");
  std::set<std::string_view> ops;
  int cases = 0;
  int listed = 0;
  for (const proto::GpuComparison& each : report.comparisons()) {
    if (each.fallbacks().empty()) continue;
    ++cases;
    if (listed == kMaxListed || !ops.insert(each.op()).second) continue;
    ++listed;
    table.AddRow({each.op(), each.name(), each.fallbacks(0)});
  }
  if (cases > listed)
    table.AddRow({absl::StrCat("and ", cases - listed, " more")});
  return table.ToSection("Compiled cases that fell back to a slower way");
}

std::string ExplainFault(const proto::GpuComparison& first) {
  if (first.compiled()) {
    return "The first step agrees, but a warm step's outputs differ. The "
           "compiled "
           "kernels are at fault, or small differences grow from step to step. "
           "With stepscope.disable_gpu_compiler=true, all steps run on the "
           "first step's kernels.";
  }
  if (first.op().empty()) {
    return "Each node agrees on equal inputs, but the outputs differ. Small "
           "differences add up, or the model draws random numbers without a "
           "seed.";
  }
  return absl::StrCat("The first node at which the GPU and the CPU differ is '",
                      Printable(first.name()), "' (", Printable(first.op()),
                      ").");
}

}  // namespace

int CountFaults(const proto::GpuComparisons& report) {
  return static_cast<int>(
      std::ranges::count_if(report.comparisons(), IsFaulty));
}

std::string SkippedGpusReport(
    const google::protobuf::RepeatedPtrField<std::string>& reasons) {
  std::string text = reasons.empty() ? "" : "\n";
  for (const std::string& reason : reasons)
    absl::StrAppend(&text, "Note: ", Printable(reason), ".\n");
  return text;
}

std::string KernelsReport(const proto::GpuComparisons& report) {
  if (!report.no_gpu_reason().empty())
    return absl::StrCat("No GPU kernel was checked: ",
                        Printable(report.no_gpu_reason()), ".\n");
  struct Tally {
    std::set<std::string_view> ops;
    int cases = 0;
    int faults = 0;
    int compiled = 0;
  };
  std::map<std::string, Tally> devices;
  for (const proto::GpuComparison& each : report.comparisons()) {
    Tally& tally = devices[DeviceLabel(each.device())];
    if (!each.compiled()) tally.ops.insert(each.op());
    tally.compiled += each.compiled() ? 1 : 0;
    ++tally.cases;
    tally.faults += IsFaulty(each) ? 1 : 0;
  }
  std::string text;
  for (const auto& [device, tally] : devices) {
    absl::StrAppend(&text, Printable(device), ": ", tally.cases - tally.faults,
                    " of ", tally.cases, " cases agree with the CPU, over ",
                    tally.ops.size(), " ops. Of the cases, ", tally.compiled,
                    " were compiled.\n");
  }
  return text + SkippedGpusReport(report.skipped_cards()) +
         FallbacksSection(report) + FaultsSection(report);
}

std::string VerificationReport(const proto::GpuComparisons& report) {
  const auto& all = report.comparisons();
  if (const auto first = std::ranges::find_if(all, IsFaulty);
      first != all.end())
    return absl::StrCat(ExplainFault(*first), "\n", FaultsSection(report));
  int nodes = 0;
  int outputs = 0;
  double largest = 0;
  const proto::GpuComparison* compiled = nullptr;
  for (const proto::GpuComparison& each : all) {
    largest = std::max(largest, each.difference());
    if (each.compiled()) {
      compiled = &each;
    } else {
      ++(each.op().empty() ? outputs : nodes);
    }
  }
  const std::string text = absl::StrFormat(
      "The GPU agrees with the CPU at %d nodes and %d outputs%s. The largest "
      "relative difference is %.2g.\n",
      nodes, outputs,
      compiled != nullptr ? ", and at those outputs in a warm step too" : "",
      largest);
  if (compiled == nullptr) return text + "No warm step was checked.\n";
  Table notes("<");
  for (const std::string& note : compiled->fallbacks()) notes.AddRow({note});
  return text + notes.ToSection("Notes on the warm step");
}

}  // namespace stepscope
