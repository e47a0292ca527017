// A real stepscoped for one test, in a state directory of its own.

#ifndef STEPSCOPE_TESTS_HARNESS_TEST_DAEMON_H_
#define STEPSCOPE_TESTS_HARNESS_TEST_DAEMON_H_

#include <sys/types.h>

#include <csignal>
#include <string>
#include <vector>

#include "daemon/client/client_options.h"
#include "tests/harness/temporary_directory.h"

namespace stepscope {

class TestDaemon {
 public:
  // Returns once the daemon answers, and aborts if it does not start. It logs
  // to the test's standard error.
  explicit TestDaemon(std::vector<std::string> flags = {});
  TestDaemon(const TestDaemon&) = delete;
  TestDaemon& operator=(const TestDaemon&) = delete;
  ~TestDaemon() { Stop(); }

  const std::string& state_dir() const { return state_dir_.path(); }

  // For a client that reaches this daemon, and never starts another.
  ClientOptions client_options() const;

  // Again, after Stop.
  void Start();

  // Sends the signal and waits. Returns the exit status, or -1 if the daemon
  // was killed or had been stopped before.
  int Stop(int signal = SIGTERM);

 private:
  std::vector<std::string> flags_;
  TemporaryDirectory state_dir_;
  pid_t pid_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_TESTS_HARNESS_TEST_DAEMON_H_
