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
      table.AddRow({each.op().empty() ? "output" : each.op(), each.name(),
                    each.fault()});
  }
  if (listed > kMaxListed)
    table.AddRow({absl::StrCat("and ", listed - kMaxListed, " more")});
  return table.ToSection("Differences");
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
  };
  std::map<std::string, Tally> devices;
  for (const proto::GpuComparison& each : report.comparisons()) {
    Tally& tally = devices[DeviceLabel(each.device())];
    tally.ops.insert(each.op());
    ++tally.cases;
    tally.faults += IsFaulty(each) ? 1 : 0;
  }
  std::string text;
  for (const auto& [device, tally] : devices) {
    absl::StrAppend(&text, Printable(device), ": ", tally.cases - tally.faults,
                    " of ", tally.cases, " cases agree with the CPU, over ",
                    tally.ops.size(), " ops.\n");
  }
  return text + SkippedGpusReport(report.skipped_cards()) +
         FaultsSection(report);
}

std::string VerificationReport(const proto::GpuComparisons& report) {
  const auto& all = report.comparisons();
  const int64_t outputs =
      std::ranges::count(all, "", &proto::GpuComparison::op);
  const auto first = std::ranges::find_if(all, IsFaulty);
  if (first == all.end()) {
    double largest = 0;
    for (const proto::GpuComparison& each : all)
      largest = std::max(largest, each.difference());
    return absl::StrFormat(
        "The GPU agrees with the CPU at %d nodes and %d outputs. The largest "
        "relative difference is %.2g.\n",
        all.size() - outputs, outputs, largest);
  }
  return absl::StrCat(
      first->op().empty()
          ? "Each node agrees on equal inputs, but the outputs differ. Small "
            "differences add "
            "up, or the model draws random numbers without a seed."
          : absl::StrCat(
                "The first node at which the GPU and the CPU differ is '",
                Printable(first->name()), "' (", Printable(first->op()), ")."),
      "\n", FaultsSection(report));
}

}  // namespace stepscope
