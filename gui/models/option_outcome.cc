#include "gui/models/option_outcome.h"

#include "gui/models/text.h"
#include "proto/stepscope/options.pb.h"

namespace stepscope::gui {

QString OptionOutcome::StatusText() const {
  if (status == Status::kHonoured) return "honoured";
  return status == Status::kAdjusted ? "adjusted" : "no effect";
}

std::vector<OptionOutcome> ReadOutcomes(const proto::OptionsReport& report) {
  std::vector<OptionOutcome> outcomes;
  for (const proto::OptionOutcome& outcome : report.verdicts()) {
    OptionOutcome::Status status = OptionOutcome::Status::kNoEffect;
    if (outcome.status() == proto::OptionOutcome::HONOURED) {
      status = OptionOutcome::Status::kHonoured;
    } else if (outcome.status() == proto::OptionOutcome::ADJUSTED) {
      status = OptionOutcome::Status::kAdjusted;
    }
    outcomes.push_back({.path = ToQt(outcome.field()),
                        .value = ToQt(outcome.value()),
                        .status = status,
                        .reason = ToQt(outcome.reason())});
  }
  return outcomes;
}

}  // namespace stepscope::gui
