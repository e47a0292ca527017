// Which daemon a client talks to, and what it may do to get one.

#ifndef STEPSCOPE_DAEMON_CLIENT_CLIENT_OPTIONS_H_
#define STEPSCOPE_DAEMON_CLIENT_CLIENT_OPTIONS_H_

#include <functional>
#include <string>

namespace stepscope {

// The first of these that is not empty names the daemon: `target`, `state_dir`,
// $STEPSCOPE_TARGET, $STEPSCOPE_STATE_DIR, the user's default state directory.
struct ClientOptions {
  // A Unix socket's path, or "HOST:PORT". A target is never started.
  std::string target;
  std::string state_dir;
  // For a TCP target with mutual TLS; by default $STEPSCOPE_TLS_DIR.
  std::string tls_dir;

  // If false, the client only connects: it starts and replaces nothing.
  bool start_if_needed = true;

  // The stepscoped to start. By default, the one built or installed with this
  // program.
  std::string daemon_program;

  // Gets a sentence for the user when the daemon is of another build. Called on
  // the thread of the call that connects.
  std::function<void(const std::string& notice)> on_notice;
};

}  // namespace stepscope

#endif  // STEPSCOPE_DAEMON_CLIENT_CLIENT_OPTIONS_H_
