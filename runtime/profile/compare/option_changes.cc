#include "runtime/profile/compare/option_changes.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "proto/stepscope/options.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/options/option_paths.h"

namespace stepscope {

std::string OptionChange::ToString() const {
  return value ? absl::StrCat(path, "=", *value) : absl::StrCat(path, " unset");
}

absl::StatusOr<proto::Options> WithChanges(
    proto::Options options, absl::Span<const OptionChange> changes) {
  for (const auto& [path, value] : changes) {
    RETURN_IF_ERROR(value ? SetOption(options, path, *value)
                          : ClearOption(options, path));
  }
  return options;
}

std::vector<OptionChange> ChangesBetween(const proto::Options& from,
                                         const proto::Options& to) {
  std::map<std::string, std::string> old_values;
  for (const auto& [path, value] : ListSetOptions(from))
    old_values[path] = value;
  std::vector<OptionChange> changes;
  for (const auto& [path, value] : ListSetOptions(to)) {
    const auto old = old_values.extract(path);
    if (old.empty() || old.mapped() != value) changes.push_back({path, value});
  }
  for (const auto& [path, value] : old_values) changes.push_back({path});
  std::ranges::sort(changes, {}, &OptionChange::path);
  return changes;
}

std::optional<std::string> OptionValue(const proto::OptionsReport& report,
                                       std::string_view path) {
  for (const proto::OptionOutcome& outcome : report.verdicts()) {
    if (outcome.field() == path) return outcome.value();
  }
  return std::nullopt;
}

}  // namespace stepscope
