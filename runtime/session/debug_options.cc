#include "runtime/session/debug_options.h"

#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "proto/tensorflow/debug.pb.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

absl::Status SetAttribute(std::string_view assignment, TensorWatch& watch) {
  const std::pair<std::string_view, std::string_view> sides =
      absl::StrSplit(assignment, absl::MaxSplits('=', 1));
  const std::string_view name = absl::StripAsciiWhitespace(sides.first);
  const std::string_view value = absl::StripAsciiWhitespace(sides.second);
  const auto read_bound = [&](double& bound) {
    return absl::SimpleAtod(value, &bound) && !std::isnan(bound);
  };
  const bool is_read =
      watch.kind == TensorWatch::Kind::kNumericSummary &&
      ((name == "lower_bound" && read_bound(watch.lower_bound)) ||
       (name == "upper_bound" && read_bound(watch.upper_bound)) ||
       (name == "mute_if_healthy" &&
        absl::SimpleAtob(value, &watch.mute_if_healthy)));
  return is_read
             ? absl::OkStatus()
             : InvalidArgument(watch.op(), " does not take '", assignment, "'");
}

// "OP" or "OP(NAME=VALUE;NAME=VALUE)".
absl::Status SetOp(std::string_view text, TensorWatch& watch) {
  using Kind = TensorWatch::Kind;
  const std::pair<std::string_view, std::string_view> parts =
      absl::StrSplit(absl::StripSuffix(text, ")"), absl::MaxSplits('(', 1));
  for (const Kind kind :
       {Kind::kIdentity, Kind::kNanCount, Kind::kNumericSummary}) {
    watch.kind = kind;
    if (parts.first != watch.op()) continue;
    for (const std::string_view assignment :
         absl::StrSplit(parts.second, ';', absl::SkipWhitespace()))
      RETURN_IF_ERROR(SetAttribute(assignment, watch));
    return absl::OkStatus();
  }
  return InvalidArgument(
      "the debug op '", text,
      "' is not DebugIdentity, DebugNanCount or DebugNumericSummary");
}

absl::Status AddWatches(const tensorflow::DebugTensorWatch& entry,
                        std::vector<TensorWatch>& watches) {
  TensorWatch blank{.node = entry.node_name(), .port = entry.output_slot()};
  for (std::string_view url : entry.debug_urls()) {
    if (!absl::ConsumePrefix(&url, "file://"))
      return Unimplemented("cannot send to '", url,
                           "'; give a file:// URL, or none");
    blank.folders.emplace_back(url);
  }
  if (entry.debug_ops().empty()) return InvalidArgument("it has no debug_ops");
  for (const std::string& op : entry.debug_ops()) {
    TensorWatch watch = blank;
    absl::Status status = SetOp(op, watch);
    if (status.ok()) {
      watches.push_back(std::move(watch));
    } else if (!entry.tolerate_debug_op_creation_failures()) {
      return status;
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<TensorWatch>> ReadWatches(
    const tensorflow::DebugOptions& options) {
  std::vector<TensorWatch> watches;
  for (const tensorflow::DebugTensorWatch& entry :
       options.debug_tensor_watch_opts())
    RETURN_IF_ERROR(
        WithContext(AddWatches(entry, watches),
                    absl::StrCat("the watch on '", entry.node_name(), "'")));
  return watches;
}

}  // namespace stepscope
