#include "daemon/process/flags.h"

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <filesystem>
#include <iostream>
#include <limits>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "daemon/version.h"
#include "runtime/core/machine.h"
#include "runtime/core/status_macros.h"

namespace stepscope {
namespace {

constexpr int kAutoStartedIdleSeconds = 600;

int WrongUsage(std::string_view message) {
  std::cerr << "stepscoped: " << message << "\n";
  return 2;
}

absl::StatusOr<ForwardedPort> ParseForward(const std::string& port,
                                           const std::string& socket) {
  ASSIGN_OR_RETURN(const TcpAddress address, TcpAddress::Resolve(port));
  if (!address.IsLoopback()) {
    return InvalidArgument(port,
                           " is not a loopback address, and only there can "
                           "other users be kept out; use 127.0.0.1");
  }
  std::error_code error;
  const std::filesystem::path path = std::filesystem::absolute(socket, error);
  if (error) return InvalidArgument("'", socket, "' is not a socket's path");
  return ForwardedPort{address, path};
}

}  // namespace

std::variant<Flags, int> ParseFlags(int argc, const char* const* argv) {
  // The rest is for requests in flight, packed weights and other programs.
  Flags flags = {.memory_limit_bytes = UsableMemoryBytes() / 4 * 3};
  std::string listen;
  bool insecure = false;
  std::vector<std::string> allowed_folders;
  std::vector<std::pair<std::string, std::string>> forwards;
  std::vector<std::string> jobs;
  std::string job;
  int task = 0;

  CLI::App app(
      "Runs TensorFlow graphs for Stepscope's and TensorFlow's clients.",
      "stepscoped");
  app.footer("Example: stepscoped --listen 127.0.0.1:2222");
  app.set_version_flag("--version", absl::StrCat("stepscoped ", kVersion));
  CLI::Option* listen_flag =
      app.add_option("--listen", listen,
                     "Also listen on TCP, as TensorFlow's clients need. Port 0 "
                     "picks a free one.")
          ->option_text("HOST:PORT");
  app.add_flag(
      "--insecure", insecure,
      "Allow listening on an address other than loopback. Whoever reaches "
      "it can run graphs and read models as you.");
  app.add_option("--tls-dir", flags.tls_dir,
                 "Use mutual TLS on the --listen address, which may then be "
                 "any. The folder holds ca.crt, tls.crt and tls.key.")
      ->needs(listen_flag)
      ->excludes("--insecure")
      ->option_text("DIR");
  app.add_option("--forward", forwards,
                 "Lead this user's connections to a loopback port into a Unix "
                 "socket, such as another daemon's that SSH forwards. May be "
                 "repeated.")
      ->allow_extra_args(false)
      ->option_text("HOST:PORT SOCKET");
  CLI::Option* cluster_flag =
      app.add_option("--cluster", jobs,
                     "A job of the cluster, with its tasks' addresses. Repeat "
                     "it for each job. Default: $TF_CONFIG.")
          ->allow_extra_args(false)
          ->option_text("JOB=HOST:PORT,HOST:PORT");
  app.add_option("--job", job, "This daemon's job, if there are several.")
      ->needs(cluster_flag)
      ->option_text("NAME");
  app.add_option("--task", task,
                 "This daemon's number in its job, from 0. It listens on that "
                 "task's address, unless --listen names another.")
      ->needs(cluster_flag)
      ->option_text("N");
  app.add_option("--state-dir", flags.state_dir,
                 "Holds the socket and the run history. Default: "
                 "$STEPSCOPE_STATE_DIR, or ~/.local/state/stepscope.")
      ->option_text("DIR");
  app.add_option("--allow-path", allowed_folders,
                 "Let graphs read and write files in this folder and below it, "
                 "such as checkpoints. May be repeated.")
      ->allow_extra_args(false)
      ->option_text("DIR");
  app.add_option("--config", flags.config_file,
                 "A ConfigProto, for the fields that a session leaves unset.")
      ->option_text("FILE");
  app.add_option("--memory-limit", flags.memory_limit_bytes,
                 "The most that tensors may hold, such as 8GiB. Default: three "
                 "quarters of the memory that the machine and the process's "
                 "cgroup allow.")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false))
      ->check(CLI::Range(int64_t{1}, std::numeric_limits<int64_t>::max()))
      ->option_text("SIZE");
  app.add_option("--gpu-plugin", flags.gpu_plugin,
                 "The GPU plug-in to load. Default: the libstepscope_cuda.so "
                 "that was built or installed with this program.")
      ->option_text("FILE");
  const CLI::Option* idle_flag =
      app.add_option("--idle-timeout", flags.idle_timeout_seconds,
                     absl::StrCat("Exit after this long without use; 0 means "
                                  "never. Default: 0, or ",
                                  kAutoStartedIdleSeconds, " if auto-started."))
          ->check(CLI::Range(0, std::numeric_limits<int>::max()))
          ->option_text("SECONDS");
  app.add_flag("--auto-started", flags.auto_started,
               "Passed by a client that starts the daemon: it exits when idle, "
               "and a client of another build may replace it.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return WrongUsage(absl::StrCat(error.what(), "; see stepscoped --help"));
  }

  for (const std::string& folder : allowed_folders) {
    const absl::Status status = flags.allowed_files.Allow(folder);
    if (!status.ok())
      return WrongUsage(absl::StrCat("--allow-path: ", status.message()));
  }
  for (const auto& [port, socket] : forwards) {
    const absl::StatusOr<ForwardedPort> forward = ParseForward(port, socket);
    if (!forward.ok())
      return WrongUsage(
          absl::StrCat("--forward: ", forward.status().message()));
    flags.forwards.push_back(*forward);
  }
  if (flags.auto_started && idle_flag->empty())
    flags.idle_timeout_seconds = kAutoStartedIdleSeconds;

  // A client that starts the daemon may itself be a task of some cluster.
  const char* tf_config =
      flags.auto_started ? nullptr : std::getenv("TF_CONFIG");
  absl::StatusOr<Membership> membership = Membership();
  if (!jobs.empty()) {
    membership = Membership::FromFlags(jobs, job, task);
  } else if (tf_config != nullptr && *tf_config != '\0') {
    membership = Membership::FromTfConfig(tf_config);
  }
  const std::string_view cluster_source =
      jobs.empty() ? "TF_CONFIG" : "--cluster";
  if (!membership.ok())
    return WrongUsage(
        absl::StrCat(cluster_source, ": ", membership.status().message()));
  flags.membership = *membership;
  if (!flags.tls_dir.empty() && !membership->task.empty())
    return WrongUsage(absl::StrCat("--tls-dir cannot go with ", cluster_source,
                                   ": a cluster's tasks do not speak TLS"));
  if (listen_flag->empty()) {
    if (membership->task.empty())
      return insecure ? std::variant<Flags, int>(
                            WrongUsage("--insecure requires --listen"))
                      : flags;
    listen = membership->cluster[membership->task];
  }
  const std::string_view source =
      listen_flag->empty() ? cluster_source : "--listen";
  const absl::StatusOr<TcpAddress> address = TcpAddress::Resolve(listen);
  if (!address.ok())
    return WrongUsage(absl::StrCat(source, ": ", address.status().message()));
  if (!address->IsLoopback() && !insecure && flags.tls_dir.empty()) {
    return WrongUsage(absl::StrCat(
        source, ": ", listen,
        " is not a loopback address, so whoever reaches it could run graphs as "
        "you; use 127.0.0.1 and forward the daemon's Unix socket with SSH, or "
        "add --tls-dir or --insecure"));
  }
  flags.listen = *address;
  return flags;
}

}  // namespace stepscope
