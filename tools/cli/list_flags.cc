#include "tools/cli/list_flags.h"

#include <filesystem>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// Higher for a likelier file; 0 for a value that is surely the flag's.
int FileLikelihood(ListFlag flag, const std::string& value) {
  const bool takes_names = flag == ListFlag::kFetch ||
                           flag == ListFlag::kRunNode ||
                           flag == ListFlag::kInit;
  if (!takes_names && !absl::StrContains(value, '=')) return 4;
  // A node called "output" may well have a namesake among the folders.
  std::error_code error;
  if (std::filesystem::is_regular_file(value, error)) return 3;
  if (std::filesystem::exists(value, error)) return 2;
  return takes_names ? 1 : 0;
}

absl::StatusOr<Assignment> ParseAssignment(std::string_view text,
                                           std::string_view usage) {
  const size_t equals = text.find('=');
  const std::string_view name =
      absl::StripAsciiWhitespace(text.substr(0, equals));
  if (equals == std::string_view::npos || name.empty())
    return InvalidArgument("expected ", usage, ", but got '", text, "'");
  return Assignment{std::string(name), std::string(text.substr(equals + 1))};
}

absl::StatusOr<InputShape> ParseShape(std::string_view text) {
  ASSIGN_OR_RETURN(Assignment assignment,
                   ParseAssignment(text, "--shape NAME=1,224,224,3"));
  // Shapes are often pasted from Python, or from our own output.
  std::string_view dims = assignment.value;
  if (absl::ConsumePrefix(&dims, "[")) absl::ConsumeSuffix(&dims, "]");
  if (absl::ConsumePrefix(&dims, "(")) absl::ConsumeSuffix(&dims, ")");
  InputShape shape{.name = std::move(assignment.name)};
  if (dims.empty()) return shape;
  for (const std::string_view dim :
       absl::StrSplit(absl::StripSuffix(dims, ","), ',')) {
    int64_t size = 0;
    if (!absl::SimpleAtoi(dim, &size) || size < 0) {
      return InvalidArgument("--shape ", text, ": '", dim,
                             "' is not a size; give every dimension, as in ",
                             shape.name, "=1,224,224,3");
    }
    shape.dims.push_back(size);
  }
  return shape;
}

absl::Status Apply(ListFlag flag, const std::string& value,
                   Arguments& arguments) {
  switch (flag) {
    case ListFlag::kFeed: {
      ASSIGN_OR_RETURN(arguments.feeds.emplace_back(),
                       ParseAssignment(value, "--feed NAME=FILE"));
      break;
    }
    case ListFlag::kShape: {
      ASSIGN_OR_RETURN(arguments.shapes.emplace_back(), ParseShape(value));
      break;
    }
    case ListFlag::kSet: {
      ASSIGN_OR_RETURN(arguments.settings.emplace_back(),
                       ParseAssignment(value, "--set FIELD.PATH=VALUE"));
      break;
    }
    case ListFlag::kUnset:
      arguments.cleared_settings.push_back(value);
      break;
    case ListFlag::kFaster: {
      ASSIGN_OR_RETURN(Assignment faster,
                       ParseAssignment(value, "--faster NAME=FACTOR"));
      SpeedUp& speed_up =
          arguments.speed_ups.emplace_back(std::move(faster.name));
      if (!absl::SimpleAtod(absl::StripSuffix(faster.value, "x"),
                            &speed_up.factor))
        return InvalidArgument("--faster ", value, ": '", faster.value,
                               "' is not a factor, such as 2");
      break;
    }
    case ListFlag::kFetch:
      arguments.fetches.push_back(value);
      break;
    case ListFlag::kRunNode:
      arguments.run_nodes.push_back(value);
      break;
    case ListFlag::kInit:
      arguments.init_nodes.push_back(value);
      break;
  }
  return absl::OkStatus();
}

}  // namespace

std::string TakeFileOperand(std::vector<ListFlagUse>& uses) {
  std::vector<std::string>* owner = nullptr;
  size_t index = 0;
  int best = 1;
  for (ListFlagUse& use : uses) {
    for (size_t i = 1; i < use.values.size(); ++i) {
      const int likelihood = FileLikelihood(use.flag, use.values[i]);
      if (likelihood < best) continue;
      best = likelihood;
      owner = &use.values;
      index = i;
    }
  }
  if (owner == nullptr) return "";
  std::string operand = std::move((*owner)[index]);
  owner->erase(owner->begin() + index);
  return operand;
}

absl::Status ApplyListFlags(const std::vector<ListFlagUse>& uses,
                            Arguments& arguments) {
  for (const ListFlagUse& use : uses) {
    for (const std::string& value : use.values)
      RETURN_IF_ERROR(Apply(use.flag, value, arguments));
  }
  return absl::OkStatus();
}

}  // namespace stepscope
