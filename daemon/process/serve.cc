#include "daemon/process/serve.h"

#include <poll.h>
#include <sys/signalfd.h>

#include <csignal>
#include <filesystem>
#include <thread>
#include <utility>
#include <vector>

#include "absl/log/log.h"
#include "daemon/process/build_id.h"
#include "daemon/process/restart.h"
#include "daemon/process/server.h"
#include "daemon/process/state_dir.h"
#include "daemon/state/daemon_state.h"
#include "daemon/state/machine_description.h"
#include "daemon/transport/forward.h"
#include "daemon/transport/listener.h"
#include "daemon/transport/wire_message.h"
#include "daemon/version.h"
#include "runtime/core/status_macros.h"
#include "runtime/devices/cpu/instruction_set.h"
#include "runtime/devices/gpu/checks/kernel_cache.h"
#include "runtime/devices/gpu/installed_gpus.h"
#include "runtime/options/options_file.h"
#include "runtime/session/settings.h"

namespace stepscope {
namespace {

struct ListeningSocket {
  std::unique_ptr<Listener> listener;
  // The socket that it leads to, or empty if it leads to the daemon.
  std::string forwards_to;
};

// The Unix socket, then the forwarded ports, then TCP if it was asked for.
using ListeningSockets = std::vector<ListeningSocket>;

constexpr int kHousekeepingIntervalMs = 1000;

absl::StatusOr<DefaultOptions> ReadDefaults(const std::string& config_file) {
  proto::Options options;
  if (!config_file.empty()) {
    RETURN_IF_ERROR(ReadConfigFile(config_file, options));
    RETURN_IF_ERROR(
        WithContext(ResolveSettings(options).status(), config_file));
  }
  return DefaultOptions(options);
}

void LoadGpus(const std::string& plugin) {
  // dlopen would search the system's folders for a bare name.
  std::error_code error;
  InstalledGpus::Install(
      plugin.empty() ? LoadOwnGpuPlugin()
                     : LoadGpuPlugin(std::filesystem::absolute(plugin, error)),
      DefaultKernelCacheFolder());
}

void LogGpus() {
  const std::shared_ptr<InstalledGpus> gpus = InstalledGpus::Get();
  if (gpus->physical_gpus().empty())
    LOG(INFO) << "no GPU: " << gpus->why_none();
  for (const GpuInfo& gpu : gpus->physical_gpus())
    LOG(INFO) << "found " << gpu.name;
  for (const std::string& skipped : gpus->DescribeSkipped())
    LOG(INFO) << skipped;
}

// Where a flag says port 0, a restarted daemon takes the port that it had
// before.
absl::Status KeepPorts(const Handover& handover, Flags& flags) {
  std::vector<TcpAddress*> addresses;
  addresses.reserve(flags.forwards.size() + 1);
  for (ForwardedPort& port : flags.forwards) addresses.push_back(&port.address);
  if (flags.listen) addresses.push_back(&*flags.listen);
  if (addresses.size() != handover.tcp_addresses.size())
    return absl::OkStatus();
  for (size_t i = 0; i < addresses.size(); ++i) {
    ASSIGN_OR_RETURN(*addresses[i],
                     TcpAddress::Resolve(handover.tcp_addresses[i]));
  }
  return absl::OkStatus();
}

void PrepareHandover(const ListeningSockets& sockets, Handover& handover) {
  handover.tcp_addresses.clear();
  for (const ListeningSocket& listening : sockets) {
    if (listening.listener->is_tcp())
      handover.tcp_addresses.push_back(listening.listener->address());
  }
  // The state directory may have been removed, and be another daemon's by now.
  if (!sockets.front().listener->HasItsFile()) handover.ownership = {};
}

// The socket comes first, so whoever sees the port open can count on both.
absl::StatusOr<ListeningSockets> Listen(const Flags& flags,
                                        const StateDir& directory) {
  ListeningSockets sockets;
  ASSIGN_OR_RETURN(sockets.emplace_back().listener,
                   Listener::OnUnixSocket(directory.socket_path()));
  for (const ForwardedPort& port : flags.forwards) {
    ASSIGN_OR_RETURN(auto listener, Listener::OnTcp(port.address, geteuid()));
    sockets.push_back({std::move(listener), port.socket_path});
  }
  if (flags.listen) {
    std::optional<uid_t> only_user;
    if (flags.listen->IsLoopback()) only_user = geteuid();
    ASSIGN_OR_RETURN(sockets.emplace_back().listener,
                     Listener::OnTcp(*flags.listen, only_user));
  }
  return sockets;
}

proto::DaemonStatus Identity(const Flags& flags, const StateDir& directory,
                             const ListeningSockets& sockets) {
  proto::DaemonStatus status;
  status.set_version(kVersion);
  status.set_build_id(ReadBuildId("/proc/self/exe"));
  status.set_pid(getpid());
  // A path need not be UTF-8.
  status.set_state_dir(ToWireMessage(directory.path()));
  if (flags.listen) status.set_tcp_address(sockets.back().listener->address());
  status.set_auto_started(flags.auto_started);
  status.set_tensor_bytes_limit(flags.memory_limit_bytes);
  *status.mutable_machine() = DescribeMachine();
  return status;
}

void Admit(const ListeningSocket& listening, Server& server) {
  const Listener& listener = *listening.listener;
  absl::StatusOr<FileDescriptor> connection = listener.Accept();
  absl::Status status = connection.status();
  if (connection.ok() && connection->is_open()) {
    status = listening.forwards_to.empty()
                 ? server.Adopt(*std::move(connection), listener.is_tcp())
                 : Forward(*std::move(connection), listening.forwards_to);
  }
  if (!status.ok()) LOG_EVERY_N_SEC(WARNING, 1) << status.message();
  // With no descriptor to spare, the connection stays queued and poll() spins.
  if (absl::IsResourceExhausted(status))
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

void KeepHouse(const Flags& flags, const Listener& socket,
               DaemonState& daemon) {
  const Lifetime::Clock::time_point now = Lifetime::Clock::now();
  if (const int count = daemon.sessions.DropExpired(now) +
                        daemon.eager_contexts.DropExpired(now) +
                        daemon.worker_sessions.DropExpired(now))
    LOG(INFO) << "closed " << count << " abandoned sessions";
  daemon.models.DropExpired(now);
  daemon.task.steps.DropUnused(now);
  daemon.task.tensors.DropUnused();
  daemon.members.Check();
  daemon.history->KeepHouse();

  const std::chrono::seconds timeout(flags.idle_timeout_seconds);
  if (daemon.IsBusy()) {
    daemon.lifetime.MarkUsed();
  } else if (timeout.count() > 0 && daemon.lifetime.idle_time() >= timeout) {
    daemon.lifetime.RequestStop("nobody is using it");
  } else if (flags.auto_started && !socket.HasItsFile()) {
    daemon.lifetime.RequestStop("its socket was removed");
  }
}

// Returns whether the daemon is to restart.
bool AdmitUntilStopped(const Flags& flags, const ListeningSockets& sockets,
                       const sigset_t& stop_signals, Server& server,
                       DaemonState& daemon) {
  const FileDescriptor signals(signalfd(-1, &stop_signals, SFD_CLOEXEC));
  std::vector<pollfd> events;
  for (const ListeningSocket& listening : sockets)
    events.push_back(
        {.fd = listening.listener->descriptor(), .events = POLLIN});
  events.push_back({.fd = daemon.lifetime.stop_descriptor(), .events = POLLIN});
  events.push_back({.fd = signals.get(), .events = POLLIN});

  while (!daemon.lifetime.stopping()) {
    if (poll(events.data(), events.size(), kHousekeepingIntervalMs) < 0)
      continue;
    // A client that comes after a fault is turned away, and waits for the
    // restart.
    const absl::Status gpu_fault = InstalledGpus::Get()->lasting_fault();
    for (size_t index = 0; gpu_fault.ok() && index < sockets.size(); ++index) {
      if (events[index].revents != 0) Admit(sockets[index], server);
    }
    signalfd_siginfo signal = {};
    if (events.back().revents != 0 &&
        read(signals.get(), &signal, sizeof(signal)) > 0) {
      daemon.lifetime.RequestStop(signal.ssi_signo == SIGINT ? "got SIGINT"
                                                             : "got SIGTERM");
    }
    KeepHouse(flags, *sockets.front().listener, daemon);
    if (!gpu_fault.ok() && !daemon.lifetime.stopping()) {
      daemon.lifetime.RequestStop(gpu_fault.message());
      return true;
    }
  }
  return false;
}

// Returns whether the daemon is to restart, with what is then in `handover`.
absl::StatusOr<bool> ServeUntilStopped(const Flags& flags, Handover& handover) {
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);
  // Both would end the process where a write should only fail.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  FollowOneDnnsInstructionSet();
  LoadGpus(flags.gpu_plugin);
  ASSIGN_OR_RETURN(DefaultOptions defaults, ReadDefaults(flags.config_file));
  ASSIGN_OR_RETURN(const StateDir directory,
                   StateDir::Resolve(flags.state_dir));
  // Released last, when the history is closed and the socket is gone.
  if (!handover.ownership.is_open()) {
    ASSIGN_OR_RETURN(handover.ownership, directory.Own());
  }
  // It would otherwise keep the client's working directory from being
  // unmounted.
  if (flags.auto_started && chdir("/") != 0)
    return absl::ErrnoToStatus(errno, "cannot change to the root directory");
  ASSIGN_OR_RETURN(std::unique_ptr<RunStore> history,
                   RunStore::Open(directory.history_path()));
  ASSIGN_OR_RETURN(ListeningSockets sockets, Listen(flags, directory));
  DaemonState daemon(Identity(flags, directory, sockets), std::move(defaults),
                     std::move(history), flags.allowed_files, flags.membership);
  ASSIGN_OR_RETURN(const std::unique_ptr<Server> server,
                   Server::Start(daemon, flags.tls_dir));

  LogGpus();
  if (!daemon.task.cluster.empty())
    LOG(INFO) << "this is " << daemon.task.name << ", in a cluster of "
              << daemon.task.cluster.size();
  for (const auto& [listener, forwards_to] : sockets) {
    if (forwards_to.empty())
      LOG(INFO) << "listening on " << listener->address();
    else
      LOG(INFO) << "forwarding " << listener->address() << " to "
                << forwards_to;
  }
  if (!flags.tls_dir.empty())
    LOG(INFO) << "that address needs mutual TLS";
  else if (flags.listen && !flags.listen->IsLoopback())
    LOG(WARNING) << "whoever reaches that address can run graphs as this user";
  LOG(INFO) << "stepscoped " << kVersion << " (pid " << getpid()
            << ") is ready";
  const bool restarts =
      AdmitUntilStopped(flags, sockets, stop_signals, *server, daemon);

  LOG(INFO) << (restarts ? "restarting: " : "stopping: ")
            << daemon.lifetime.stop_reason();
  if (restarts) PrepareHandover(sockets, handover);
  sockets.clear();
  // A second signal ends a daemon that a long kernel holds up.
  pthread_sigmask(SIG_UNBLOCK, &stop_signals, nullptr);
  return restarts;
}

}  // namespace

absl::Status Serve(Flags flags) {
  Handover handover = TakeOver();
  RETURN_IF_ERROR(KeepPorts(handover, flags));
  ASSIGN_OR_RETURN(const bool restarts, ServeUntilStopped(flags, handover));
  return restarts ? Restart(handover) : absl::OkStatus();
}

}  // namespace stepscope
