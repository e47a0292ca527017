// The connection to the daemon. It makes calls off the UI thread, and polls the
// daemon's status every second, so that it notices when the daemon dies, comes
// back or stores a run.

#ifndef STEPSCOPE_GUI_MODELS_DAEMON_LINK_H_
#define STEPSCOPE_GUI_MODELS_DAEMON_LINK_H_

#include <QtCore/QObject>
#include <QtCore/QString>
#include <QtCore/QStringList>
#include <QtCore/QTimer>
#include <functional>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "daemon/client/client_options.h"
#include "gui/models/latest_job.h"

namespace stepscope {
class Client;
}  // namespace stepscope

namespace stepscope::gui {

struct DaemonFacts {
  bool has_gpu() const { return pid != 0 && no_gpu_reason.isEmpty(); }

  QString address;
  QString host_name;
  QString state_dir;
  // Short names such as "CPU:0", and a one-line description of each.
  QStringList devices;
  QStringList device_descriptions;
  // Empty if there is a GPU.
  QString no_gpu_reason;
  // For each GPU, such as "GPU: 1.20 GiB of 80.0 GiB, 35% busy".
  QStringList gpu_use;
  int64_t pid = 0;
  int64_t tensor_bytes_in_use = 0;
  int64_t tensor_bytes_limit = 0;
  int64_t history_version = 0;
};

class DaemonLink : public QObject {
  Q_OBJECT

 public:
  using Outcome = absl::StatusOr<LatestJob::Delivery>;
  using Call =
      std::function<Outcome(Client& client, const LatestJob::Context& context)>;
  using OnFailure = std::function<void(const QString& why)>;

  explicit DaemonLink(ClientOptions options);
  ~DaemonLink() override;

  // Connects if need be and makes the call. `job` must not outlive the link.
  void Start(LatestJob& job, Call call, OnFailure on_failure);

  bool connected() const { return state_ == State::kConnected; }
  // Returns what the daemon said in its latest answer.
  const DaemonFacts& facts() const { return facts_; }

 Q_SIGNALS:
  void FactsChanged();
  // Emitted when the history has changed, and on each new connection.
  void HistoryChanged();
  // Emitted once when the daemon stops answering, and not again until Regained.
  void Lost(const QString& why);
  // Emitted when the daemon answers again after Lost, or when a new daemon
  // process has replaced the old process.
  void Regained();
  // Emitted with a notice for the user if the daemon is of a different build.
  void Noticed(const QString& notice);

 private:
  enum class State { kConnecting, kConnected, kLost };

  absl::StatusOr<Client*> Connect();
  void Poll();
  void Update(const DaemonFacts& facts);

  State state_ = State::kConnecting;
  DaemonFacts facts_;
  ClientOptions options_;
  std::mutex client_mutex_;
  std::unique_ptr<Client> client_;
  QTimer timer_;
  LatestJob poll_job_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_DAEMON_LINK_H_
