// Collects what became of each option, while the settings are worked out.

#ifndef STEPSCOPE_RUNTIME_SESSION_OPTION_OUTCOMES_H_
#define STEPSCOPE_RUNTIME_SESSION_OPTION_OUTCOMES_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "proto/stepscope/options.pb.h"

namespace stepscope {

class OptionOutcomes {
 public:
  using Status = proto::OptionOutcome::Status;

  // Say and the three methods after it record a field's outcome. They may be
  // called for a field that was not set, which the report then leaves out.
  void Say(std::string_view path, Status status, std::string_view reason) {
    outcomes_[path] = {status, std::string(reason)};
  }
  void Honour(std::string_view path, std::string_view reason) {
    Say(path, proto::OptionOutcome::HONOURED, reason);
  }
  // For a field that acts only if `applies`.
  void HonourIf(bool applies, std::string_view path, std::string_view reason,
                std::string_view otherwise) {
    Say(path,
        applies ? proto::OptionOutcome::HONOURED
                : proto::OptionOutcome::NO_EFFECT,
        applies ? reason : otherwise);
  }
  // For a field that always acts, but perhaps not as written.
  void AdjustIf(bool adjusted, std::string_view path, std::string_view reason) {
    Say(path,
        adjusted ? proto::OptionOutcome::ADJUSTED
                 : proto::OptionOutcome::HONOURED,
        reason);
  }

  // Gives the reason why the fields whose paths begin with `start` have no
  // effect, in place of the usual reason. Both strings must outlive this
  // object.
  void ExplainUnused(std::string_view start, std::string_view reason) {
    unused_.emplace_back(start, reason);
  }

  // Returns the outcome of each field that is set. A field is reported as
  // having no effect if no outcome was recorded for it, or if our schema lacks
  // it.
  proto::OptionsReport Report(const proto::Options& options) const;

 private:
  struct Outcome {
    Status status;
    std::string reason;
  };

  absl::flat_hash_map<std::string, Outcome> outcomes_;
  std::vector<std::pair<std::string_view, std::string_view>> unused_;
};

// The reason for a field that nothing here knows about.
inline constexpr std::string_view kUnknownOption =
    "this version of Stepscope does not know the field";

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_OPTION_OUTCOMES_H_
