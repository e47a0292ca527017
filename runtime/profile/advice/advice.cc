#include "runtime/profile/advice/advice.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "runtime/profile/advice/evidence.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

void FindIneffectiveOptions(const proto::Run& run,
                            std::vector<Finding>& findings) {
  Finding finding{.kind = "ineffective_options",
                  .title = "Some settings had no effect",
                  .remedy = "Remove them, so that the config says what runs."};
  for (const proto::OptionOutcome& outcome : run.options_report().verdicts()) {
    // A field that a newer client sent has no path to unset it by. Its value is
    // reported as "?".
    if (outcome.status() != proto::OptionOutcome::NO_EFFECT ||
        outcome.value() == "?")
      continue;
    absl::StrAppend(&finding.evidence, finding.changes.empty() ? "" : " ",
                    outcome.field(), ": ", outcome.reason(), ".");
    finding.changes.push_back({outcome.field()});
  }
  if (!finding.changes.empty()) findings.push_back(std::move(finding));
}

}  // namespace

std::string Finding::StakeText() const {
  if (stake_bytes > 0)
    return absl::StrCat("up to ", FormatBytes(stake_bytes), ", ",
                        FormatShare(share), " of the peak");
  if (stake_ms <= 0) return "";
  return absl::StrCat("up to ", FormatMillis(stake_ms), ", ",
                      FormatShare(share), " of the step");
}

Advice Advise(const proto::Run& run, const Activity& activity) {
  Advice advice;
  if (activity.CountCalls() == 0) {
    advice.summary =
        activity.steps.empty()
            ? "No step was traced, so there is nothing to judge by."
            : "No op ran in the traced steps.";
  } else {
    Evidence evidence(run, activity);
    for (const auto find :
         {&AdviseOnInput, &AdviseOnThreads, &AdviseOnDevices, &AdviseOnGaps,
          &AdviseOnKernels, &AdviseOnFusion, &AdviseOnPlan, &AdviseOnMemory})
      find(evidence);
    if (std::ranges::none_of(evidence.findings, &Finding::stake_ms)) {
      advice.summary = absl::StrCat(
          "No finding on input, gaps, launches, devices, copies, dtypes, "
          "precision, fusion",
          evidence.is_ours()
              ? ", threads, the batch, the plan or the machine's load. "
              : " or retracing, as far as this trace shows them. ",
          DescribeBound(evidence));
    }
    advice.findings = std::move(evidence.findings);
  }
  FindIneffectiveOptions(run, advice.findings);
  std::ranges::stable_sort(advice.findings, std::greater<>(), &Finding::share);
  return advice;
}

}  // namespace stepscope
