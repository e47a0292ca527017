// What a step's watches saw, in a sentence.

#ifndef STEPSCOPE_RUNTIME_PROFILE_REPORT_WATCH_NOTES_H_
#define STEPSCOPE_RUNTIME_PROFILE_REPORT_WATCH_NOTES_H_

#include <string>

#include "absl/strings/str_cat.h"
#include "proto/stepscope/watch.pb.h"

namespace stepscope {

inline std::string WatchNote(const proto::WatchReport& report) {
  if (report.has_first_nan()) {
    const proto::WatchedTensor& first = report.first_nan();
    return absl::StrCat("The first watched tensor with a NaN is '",
                        first.node(), ":", first.port(), "' (", first.op(),
                        "), which has ", first.nan_count(), ".");
  }
  if (report.tensors().empty())
    return "The watches recorded nothing: they are muted, or name no node that "
           "ran.";
  return absl::StrCat("No NaN is in the ",
                      report.tensors_size() + report.left_out(),
                      " tensors that were watched.");
}

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PROFILE_REPORT_WATCH_NOTES_H_
