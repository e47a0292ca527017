#include "gui/models/verdict.h"

#include "gui/models/text.h"
#include "proto/stepscope/options.pb.h"

namespace stepscope::gui {

QString Verdict::StatusText() const {
  if (status == Status::kHonoured) return "honoured";
  return status == Status::kAdjusted ? "adjusted" : "no effect";
}

std::vector<Verdict> ReadVerdicts(const proto::OptionsReport& report) {
  std::vector<Verdict> verdicts;
  for (const proto::OptionVerdict& verdict : report.verdicts()) {
    Verdict::Status status = Verdict::Status::kNoEffect;
    if (verdict.status() == proto::OptionVerdict::HONOURED) {
      status = Verdict::Status::kHonoured;
    } else if (verdict.status() == proto::OptionVerdict::ADJUSTED) {
      status = Verdict::Status::kAdjusted;
    }
    verdicts.push_back({.path = ToQt(verdict.field()),
                        .value = ToQt(verdict.value()),
                        .status = status,
                        .reason = ToQt(verdict.reason())});
  }
  return verdicts;
}

}  // namespace stepscope::gui
