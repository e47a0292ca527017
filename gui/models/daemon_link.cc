#include "gui/models/daemon_link.h"

#include <utility>

#include "daemon/client/client.h"
#include "gui/models/text.h"
#include "runtime/core/status_macros.h"
#include "runtime/profile/report/labels.h"

namespace stepscope::gui {
namespace {

QStringList Describe(const proto::GetGpuUseResponse& use) {
  QStringList lines;
  for (const auto& gpu : use.gpus()) {
    lines.append(
        (use.gpus_size() > 1 ? QString("GPU %1: ").arg(gpu.ordinal())
                             : "GPU: ") +
        BytesText(gpu.used_bytes()) + " of " + BytesText(gpu.total_bytes()) +
        (gpu.has_busy_percent() ? QString(", %1% busy").arg(gpu.busy_percent())
                                : QString()));
  }
  return lines;
}

}  // namespace

DaemonLink::DaemonLink(ClientOptions options) : options_(std::move(options)) {
  options_.on_notice = [this](const std::string& notice) {
    QMetaObject::invokeMethod(
        this, [this, text = ToQt(notice)] { Q_EMIT Noticed(text); },
        Qt::QueuedConnection);
  };
  connect(&timer_, &QTimer::timeout, this, &DaemonLink::Poll);
  timer_.start(std::chrono::seconds(1));
  Poll();
}

DaemonLink::~DaemonLink() = default;

void DaemonLink::Start(LatestJob& job, Call call, OnFailure on_failure) {
  job.Start([this, call = std::move(call), on_failure = std::move(on_failure)](
                const LatestJob::Context& context) -> LatestJob::Delivery {
    const absl::StatusOr<Client*> client = Connect();
    Outcome outcome = client.ok() ? call(**client, context) : client.status();
    if (outcome.ok()) return *std::move(outcome);
    return [on_failure, why = ToQt(outcome.status().message())] {
      on_failure(why);
    };
  });
}

absl::StatusOr<Client*> DaemonLink::Connect() {
  const std::scoped_lock lock(client_mutex_);
  if (!client_) {
    ASSIGN_OR_RETURN(client_, Client::Connect(options_));
  }
  return client_.get();
}

void DaemonLink::Poll() {
  if (poll_job_.running()) return;
  Start(
      poll_job_,
      [this, facts = facts_](Client& client,
                             const LatestJob::Context&) mutable -> Outcome {
        ASSIGN_OR_RETURN(const proto::DaemonStatus status, client.GetStatus());
        if (status.pid() != facts.pid) {
          ASSIGN_OR_RETURN(const proto::ListDevicesResponse list,
                           client.ListDevices());
          facts = {.address = ToQt(client.address()),
                   .host_name = ToQt(status.machine().host_name()),
                   .state_dir = ToQt(status.state_dir()),
                   .pid = status.pid()};
          for (const proto::DeviceInfo& device : list.devices()) {
            facts.devices.append(ToQt(DeviceLabel(device.name())));
            facts.device_descriptions.append(ToQt(device.description()));
          }
          facts.no_gpu_reason = ToQt(list.no_gpu_reason());
        }
        if (facts.has_gpu())
          facts.gpu_use =
              Describe(client.GetGpuUse().value_or(proto::GetGpuUseResponse()));
        facts.tensor_bytes_in_use = status.tensor_bytes_in_use();
        facts.tensor_bytes_limit = status.tensor_bytes_limit();
        facts.history_version = status.history_version();
        return [this, facts] { Update(facts); };
      },
      [this](const QString& why) {
        if (std::exchange(state_, State::kLost) == State::kLost) return;
        Q_EMIT FactsChanged();
        Q_EMIT Lost(why);
      });
}

void DaemonLink::Update(const DaemonFacts& facts) {
  const State before = std::exchange(state_, State::kConnected);
  const DaemonFacts previous = std::exchange(facts_, facts);
  const bool is_new = before != State::kConnected || previous.pid != facts.pid;
  Q_EMIT FactsChanged();
  if (is_new && before != State::kConnecting) Q_EMIT Regained();
  if (is_new || previous.history_version != facts.history_version)
    Q_EMIT HistoryChanged();
}

}  // namespace stepscope::gui

#include "gui/models/daemon_link.moc"
