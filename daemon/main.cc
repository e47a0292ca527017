// stepscoped: owns the devices, the sessions and the run history.

#include <iostream>
#include <variant>

#include "absl/debugging/failure_signal_handler.h"
#include "absl/log/globals.h"
#include "absl/log/initialize.h"
#include "daemon/flags.h"
#include "daemon/serve.h"

int main(int argc, char** argv) {
  const std::variant<stepscope::Flags, int> parsed =
      stepscope::ParseFlags(argc, argv);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;

  absl::InitializeLog();
  absl::SetStderrThreshold(absl::LogSeverityAtLeast::kInfo);
  absl::InstallFailureSignalHandler({});
  const absl::Status status =
      stepscope::Serve(std::get<stepscope::Flags>(parsed));
  if (status.ok()) return 0;
  std::cerr << "stepscoped: " << status.message() << "\n";
  return 1;
}
