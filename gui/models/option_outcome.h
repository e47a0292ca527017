// What the runtime did with a field that the user set.

#ifndef STEPSCOPE_GUI_MODELS_OPTION_OUTCOME_H_
#define STEPSCOPE_GUI_MODELS_OPTION_OUTCOME_H_

#include <QtCore/QString>
#include <cstdint>
#include <vector>

namespace stepscope::proto {
class OptionsReport;
}  // namespace stepscope::proto

namespace stepscope::gui {

struct OptionOutcome {
  enum class Status : uint8_t { kHonoured, kAdjusted, kNoEffect };

  QString StatusText() const;

  QString path;
  QString value;
  Status status = Status::kHonoured;
  QString reason;
};

std::vector<OptionOutcome> ReadOutcomes(const proto::OptionsReport& report);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_OPTION_OUTCOME_H_
