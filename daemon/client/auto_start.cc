#include "daemon/client/auto_start.h"

#include <sys/wait.h>

#include <chrono>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "daemon/client/daemon_program.h"
#include "daemon/process/build_id.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

// Starting a daemon takes less, unless the client that does it is suspended.
constexpr std::chrono::seconds kWaitForTurn(10);

// Paces a loop that waits for a daemon to start or to stop.
class RetryTimer {
 public:
  static constexpr std::chrono::seconds kLimit{60};

  // False once the limit has passed.
  bool Pause() const {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    return std::chrono::steady_clock::now() - start_ < kLimit;
  }

 private:
  const std::chrono::steady_clock::time_point start_ =
      std::chrono::steady_clock::now();
};

// A daemon that fails to start logs nothing but the reason.
absl::Status StartFailure(const StateDir& directory, int wait_status) {
  std::string log(2000, '\0');
  log.resize(std::ifstream(directory.log_path())
                 .read(log.data(), static_cast<std::streamsize>(log.size()))
                 .gcount());
  std::string reason(
      absl::StripPrefix(absl::StripAsciiWhitespace(log), "stepscoped: "));
  if (WIFSIGNALED(wait_status) || reason.empty()) {
    reason =
        absl::StrCat(WIFSIGNALED(wait_status) ? strsignal(WTERMSIG(wait_status))
                                              : "it gave no reason",
                     "; see '", directory.log_path(), "'");
  }
  return FailedPrecondition("the daemon did not start: ", reason);
}

absl::StatusOr<pid_t> Launch(const std::string& program,
                             const StateDir& directory) {
  // The last log is kept, because it may tell of a crash.
  const std::string log = directory.log_path();
  std::rename(log.c_str(), (log + ".old").c_str());
  return Spawn({program, "--auto-started", "--state-dir", directory.path()},
               log);
}

// The caller has waited for its turn. A daemon that was started by hand may
// still be starting or stopping, and is waited for.
absl::StatusOr<Connection> Start(const Destination& destination,
                                 const std::string& program) {
  const StateDir& directory = *destination.state_dir;
  pid_t child = 0;
  // A client that outlives its daemon would otherwise keep a zombie.
  const absl::Cleanup reap = [&child] {
    if (child != 0)
      std::thread([pid = child] { waitpid(pid, nullptr, 0); }).detach();
  };
  for (const RetryTimer retry; retry.Pause();) {
    int wait_status = 0;
    if (child != 0 && waitpid(child, &wait_status, WNOHANG) != 0) {
      child = 0;
      if (!directory.HasOwner()) return StartFailure(directory, wait_status);
    }
    if (child == 0 && !directory.HasOwner()) {
      ASSIGN_OR_RETURN(child, Launch(program, directory));
    }
    absl::StatusOr<Connection> connection = Connection::Open(destination);
    if (!absl::IsUnavailable(connection.status())) return connection;
  }
  return absl::DeadlineExceededError(
      absl::StrCat("the daemon in '", directory.path(),
                   "' did not answer within ", RetryTimer::kLimit.count(),
                   " seconds; see '", directory.log_path(), "'"));
}

void NoteOtherBuild(const ClientOptions& options, const Connection& connection,
                    std::string_view consequence) {
  if (!options.on_notice) return;
  options.on_notice(absl::StrCat(
      "the daemon (version ", connection.daemon.version(), ", pid ",
      connection.daemon.pid(), ") is of another build; ", consequence));
}

}  // namespace

absl::StatusOr<Connection> ConnectOrStart(const Destination& destination,
                                          const ClientOptions& options) {
  const absl::StatusOr<std::string> program = options.daemon_program.empty()
                                                  ? FindDaemonProgram()
                                                  : options.daemon_program;
  const std::string our_build = program.ok() ? ReadBuildId(*program) : "";
  const auto suits = [&our_build](const absl::StatusOr<Connection>& found) {
    return found.ok() &&
           (our_build.empty() || found->daemon.build_id() == our_build);
  };
  const bool may_start = options.start_if_needed && destination.state_dir;

  absl::StatusOr<Connection> found = Connection::Open(destination);
  FileDescriptor turn;
  if (may_start && !suits(found) &&
      (found.ok() || absl::IsUnavailable(found.status()))) {
    ASSIGN_OR_RETURN(turn,
                     destination.state_dir->TakeTurnToStart(kWaitForTurn));
    // The client before us may have done the job.
    found = Connection::Open(destination);
  }
  if (suits(found)) return found;

  if (found.ok()) {
    if (!may_start || !found->daemon.auto_started()) {
      NoteOtherBuild(options, *found, "restart it to use this one");
      return found;
    }
    if (!found->RequestStop(/*only_if_idle=*/true).ok()) {
      NoteOtherBuild(options, *found, "it is busy, so it stays for now");
      return found;
    }
    NoteOtherBuild(options, *found, "replacing it");
    RETURN_IF_ERROR(WaitUntilFree(*destination.state_dir, found->daemon.pid()));
  } else if (!may_start || !absl::IsUnavailable(found.status())) {
    return found;
  }
  RETURN_IF_ERROR(program.status());
  return Start(destination, *program);
}

absl::Status WaitUntilFree(const StateDir& directory, int64_t pid) {
  const RetryTimer retry;
  while (const std::optional<int> owner = directory.Owner()) {
    if (pid != 0 && *owner != 0 && *owner != pid) break;
    if (retry.Pause()) continue;
    return absl::DeadlineExceededError(
        absl::StrCat("the daemon in '", directory.path(),
                     "' is still running after ", RetryTimer::kLimit.count(),
                     " seconds; end the stepscoped process with kill"));
  }
  return absl::OkStatus();
}

}  // namespace stepscope
