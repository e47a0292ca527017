#include "runtime/graph/device_name.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

bool ParseNumber(std::string_view text, std::optional<int>& number) {
  if (text == "*") return true;
  int value = 0;
  if (!absl::SimpleAtoi(text, &value) || value < 0) return false;
  number = value;
  return true;
}

bool ParseWord(std::string_view text, std::optional<std::string>& word) {
  if (text != "*") word = text;
  return !text.empty();
}

// `part` is what stands between two slashes.
bool ParsePart(std::string_view part, DeviceName& name) {
  const std::vector<std::string_view> words = absl::StrSplit(part, ':');
  if (words[0] == "device" && (words.size() == 2 || words.size() == 3)) {
    return ParseWord(absl::AsciiStrToUpper(words[1]), name.type) &&
           (words.size() == 2 || ParseNumber(words[2], name.index));
  }
  if (words.size() != 2) return false;
  if (words[0] == "job") return ParseWord(words[1], name.job);
  if (words[0] == "replica") return ParseNumber(words[1], name.replica);
  if (words[0] == "task") return ParseNumber(words[1], name.task);
  // The older spelling, "/gpu:0".
  name.type = absl::AsciiStrToUpper(words[0]);
  return (name.type == "CPU" || name.type == "GPU") &&
         ParseNumber(words[1], name.index);
}

template <typename T>
bool MergePart(std::optional<T>& part, const std::optional<T>& other) {
  if (!part) part = other;
  return !other || part == other;
}

}  // namespace

absl::StatusOr<DeviceName> DeviceName::Parse(std::string_view text) {
  DeviceName name;
  for (const std::string_view part :
       absl::StrSplit(text, '/', absl::SkipEmpty())) {
    if (!ParsePart(part, name)) {
      return InvalidArgument("'", text,
                             "' is not a device name, such as /device:CPU:0: '",
                             part, "' is not understood");
    }
  }
  return name;
}

bool DeviceName::Matches(const DeviceName& device) const {
  return MergedWith(device) == device;
}

std::optional<DeviceName> DeviceName::MergedWith(
    const DeviceName& other) const {
  DeviceName merged = *this;
  const bool agree = MergePart(merged.job, other.job) &&
                     MergePart(merged.replica, other.replica) &&
                     MergePart(merged.task, other.task) &&
                     MergePart(merged.type, other.type) &&
                     MergePart(merged.index, other.index);
  return agree ? std::optional(merged) : std::nullopt;
}

std::string DeviceName::ToString() const {
  std::string text;
  if (job) absl::StrAppend(&text, "/job:", *job);
  if (replica) absl::StrAppend(&text, "/replica:", *replica);
  if (task) absl::StrAppend(&text, "/task:", *task);
  if (type || index) {
    absl::StrAppend(&text, "/device:", type.value_or("*"), ":",
                    index ? absl::StrCat(*index) : "*");
  }
  return text;
}

}  // namespace stepscope
