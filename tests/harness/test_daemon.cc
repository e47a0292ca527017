#include "tests/harness/test_daemon.h"

#include <sys/wait.h>
#include <unistd.h>

#include <utility>

#include "absl/log/check.h"
#include "absl/time/clock.h"
#include "daemon/client/daemon_program.h"
#include "daemon/process/state_dir.h"
#include "daemon/transport/unix_socket.h"

namespace stepscope {

TestDaemon::TestDaemon(std::vector<std::string> flags)
    : flags_(std::move(flags)) {
  Start();
}

void TestDaemon::Start() {
  const absl::StatusOr<std::string> program = FindDaemonProgram();
  CHECK_OK(program);
  std::vector<std::string> arguments = {*program, "--state-dir", state_dir()};
  arguments.insert(arguments.end(), flags_.begin(), flags_.end());
  const absl::StatusOr<pid_t> pid = Spawn(std::move(arguments));
  CHECK_OK(pid);
  pid_ = *pid;

  const std::string socket = StateDir::Resolve(state_dir())->socket_path();
  while (!ConnectToUnixSocket(socket).ok()) {
    CHECK_EQ(waitpid(pid_, nullptr, WNOHANG), 0) << "stepscoped did not start";
    absl::SleepFor(absl::Milliseconds(5));
  }
}

ClientOptions TestDaemon::client_options() const {
  return {.state_dir = state_dir(), .start_if_needed = false};
}

int TestDaemon::Stop(int signal) {
  const pid_t pid = std::exchange(pid_, 0);
  if (pid == 0) return -1;
  kill(pid, signal);
  int status = 0;
  CHECK_EQ(TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)), pid);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

}  // namespace stepscope
