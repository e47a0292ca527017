// stepscoped: owns the devices, the sessions and the run history.

#include <malloc.h>
#include <sys/sysinfo.h>

#include <iostream>
#include <variant>

#include "absl/debugging/failure_signal_handler.h"
#include "daemon/process/flags.h"
#include "daemon/process/operator_log.h"
#include "daemon/process/serve.h"

int main(int argc, char** argv) {
  const std::variant<stepscope::Flags, int> parsed =
      stepscope::ParseFlags(argc, argv);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;

  // By default malloc makes eight arenas for each core, and each keeps up to
  // 64 MiB of freed memory that malloc_trim leaves alone. Warm steps seldom
  // call it, so one for each core is enough.
  mallopt(M_ARENA_MAX, get_nprocs());
  stepscope::StartOperatorLog();
  absl::InstallFailureSignalHandler({});
  const absl::Status status =
      stepscope::Serve(std::get<stepscope::Flags>(parsed));
  if (status.ok()) return 0;
  std::cerr << "stepscoped: " << status.message() << "\n";
  return 1;
}
