#include "daemon/process/operator_log.h"

#include <iostream>

#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "absl/log/log_entry.h"
#include "absl/log/log_sink.h"
#include "absl/log/log_sink_registry.h"
#include "absl/strings/str_cat.h"
#include "absl/time/time.h"

namespace stepscope {
namespace {

class OperatorLog final : public absl::LogSink {
 public:
  void Send(const absl::LogEntry& entry) override {
    const bool is_ours = entry.source_filename().starts_with("daemon/") ||
                         entry.source_filename().starts_with("runtime/");
    // Abseil prints a fatal message itself, with its place in the source.
    if (entry.log_severity() == absl::LogSeverity::kFatal ||
        (entry.log_severity() == absl::LogSeverity::kInfo && !is_ours)) {
      return;
    }
    std::cerr << absl::StrCat(
        absl::FormatTime("%Y-%m-%d %H:%M:%E3S ", entry.timestamp(),
                         absl::LocalTimeZone()),
        absl::LogSeverityName(entry.log_severity()), " ", entry.text_message(),
        "\n");
  }
};

}  // namespace

void StartOperatorLog() {
  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kFatal);
  // Never destroyed, because gRPC's threads may log while the process exits.
  absl::AddLogSink(new OperatorLog);
}

}  // namespace stepscope
