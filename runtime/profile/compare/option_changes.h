// Edits to a run's options, and the differences between two sets of them.

#ifndef STEPSCOPE_RUNTIME_PROFILE_COMPARE_OPTION_CHANGES_H_
#define STEPSCOPE_RUNTIME_PROFILE_COMPARE_OPTION_CHANGES_H_

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace stepscope {

namespace proto {
class Options;
class OptionsReport;
}  // namespace proto

struct OptionChange {
  // "path=value" or "path unset".
  std::string ToString() const;

  bool operator==(const OptionChange&) const = default;

  // The path and the value are spelled as for SetOption. A change without a
  // value clears the field.
  std::string path;
  std::optional<std::string> value;
};

absl::StatusOr<proto::Options> WithChanges(
    proto::Options options, absl::Span<const OptionChange> changes);

// The changes that turn `from` into `to`, sorted by path.
std::vector<OptionChange> ChangesBetween(const proto::Options& from,
                                         const proto::Options& to);

// The value that the user gave a field, or nothing if the field was not set.
// Advice uses this to name the fields that its remedy must unset.
std::optional<std::string> OptionValue(const proto::OptionsReport& report,
                                       std::string_view path);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_COMPARE_OPTION_CHANGES_H_
