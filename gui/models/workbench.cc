#include "gui/models/workbench.h"

#include <QtCore/QFileInfo>
#include <QtCore/QRegularExpression>
#include <limits>
#include <utility>
#include <vector>

#include "daemon/client/client.h"
#include "gui/models/text.h"
#include "runtime/core/status_macros.h"
#include "runtime/profile/units.h"

namespace stepscope::gui {
namespace {

using Context = LatestJob::Context;
using Outcome = absl::StatusOr<LatestJob::Delivery>;

constexpr int kWarmupSteps = 3;
constexpr int kTracedSteps = 5;

std::shared_ptr<const RunAnalysis> Analysed(proto::Run run) {
  return std::make_shared<const RunAnalysis>(AnalyseRun(std::move(run)));
}

OpenedModel Summarize(const QString& path, const proto::ModelInfo& info) {
  OpenedModel model = {.path = path,
                       .name = ToQt(info.name()),
                       .nodes = info.nodes() + info.function_nodes(),
                       .signature = ToQt(info.signature())};
  if (__builtin_add_overflow(info.constant_bytes(), info.variable_bytes(),
                             &model.weight_bytes)) {
    model.weight_bytes = std::numeric_limits<int64_t>::max();
  }
  for (const proto::SignatureInfo& signature : info.signatures()) {
    model.signatures.append(ToQt(signature.name()));
  }
  for (const proto::TensorSpec& output : info.outputs()) {
    model.outputs.append(
        ToQt(output.key().empty() ? output.name() : output.key()));
  }
  return model;
}

}  // namespace

Workbench::Workbench(ClientOptions client_options)
    : client_options_(std::move(client_options)) {
  client_options_.on_notice = [this](const std::string& notice) {
    QMetaObject::invokeMethod(
        this, [this, text = ToQt(notice)] { Q_EMIT Noticed(text); },
        Qt::QueuedConnection);
  };
  connect(&options_, &OptionsModel::OptionsChanged, this,
          &Workbench::CheckOptions);
  RefreshHistory();
}

Workbench::~Workbench() = default;

void Workbench::OpenModel(const QString& path, const QString& signature) {
  // A dropped folder's path may end in a slash.
  const QFileInfo file(path.size() > 1 && path.endsWith('/') ? path.chopped(1)
                                                             : path);
  StartBusy("Opening the model", "Could not open " + file.fileName(),
            [this, signature, path = file.absoluteFilePath()](
                Client& client, const Context&) -> Outcome {
              proto::ModelSpec spec;
              spec.set_path(path.toStdString());
              spec.set_signature(signature.toStdString());
              ASSIGN_OR_RETURN(proto::ModelInfo info,
                               client.InspectModel(spec));
              return [this, path, info = std::move(info)] {
                model_ = Summarize(path, info);
                inputs_.SetModel(info);
                fetches_.clear();
                Q_EMIT ModelOpened();
                Q_EMIT Reported("Ready to run");
              };
            });
}

void Workbench::Run() {
  if (!CanRun()) return;
  if (const QString error = options_.FirstError(); !error.isEmpty()) {
    Q_EMIT Failed("A setting is not valid", error);
    return;
  }
  proto::RunModelRequest request;
  request.mutable_model()->set_path(model_->path.toStdString());
  request.mutable_model()->set_signature(model_->signature.toStdString());
  *request.mutable_options() = options_.options();
  for (const QString& fetch :
       fetches_.split(QRegularExpression(R"([\s,]+)"), Qt::SkipEmptyParts)) {
    request.add_fetches(fetch.toStdString());
  }
  request.set_warmup_steps(kWarmupSteps);
  request.set_timed_steps(steps_);
  request.set_traced_steps(kTracedSteps);

  StartBusy(
      "Starting", "The run failed",
      [this, request = std::move(request), inputs = inputs_.inputs()](
          Client& client, const Context& context) mutable -> Outcome {
        RETURN_IF_ERROR(AddFeeds(inputs, request));
        const auto on_progress = [&](const proto::RunProgress& progress) {
          context.post([this, progress] {
            Q_EMIT Progressed(ToQt(progress.phase()), progress.steps_done(),
                              progress.steps_total());
          });
        };
        ASSIGN_OR_RETURN(
            proto::RunResult result,
            client.RunModel(request, on_progress, &context.cancellation));
        return [this, run = Analysed(std::move(*result.mutable_run()))] {
          show_job_.Cancel();
          view_state_.SetRun(run);
          RefreshHistory();
          Q_EMIT Reported(QString("Run %1 finished: %2 a step")
                              .arg(run->run_id)
                              .arg(ToQt(FormatMillis(run->median_step_ms))));
        };
      });
}

void Workbench::Cancel() {
  if (!busy()) return;
  model_job_.Cancel();
  Q_EMIT BusyChanged();
  Q_EMIT Reported("Cancelled");
}

void Workbench::RefreshHistory() {
  CallDaemon(
      history_job_,
      [this](Client& client, const Context&) -> Outcome {
        ASSIGN_OR_RETURN(const proto::ListRunsResponse list, client.ListRuns());
        std::vector<HistoryEntry> entries;
        for (const proto::RunSummary& run : list.runs()) {
          entries.push_back({.run_id = run.run_id(),
                             .created_unix_micros = run.created_unix_micros(),
                             .model_name = ToQt(run.model_name()),
                             .settings = ToQtList(run.settings()),
                             .median_step_ms = run.median_step_ms()});
        }
        return [this, entries = std::move(entries),
                address = ToQt(client.address())]() mutable {
          history_.SetEntries(std::move(entries));
          Q_EMIT Connected(address);
        };
      },
      [this](const QString& why) {
        Q_EMIT Reported("Could not read the history: " + why);
      });
}

void Workbench::ShowRun(int64_t run_id) {
  if (view_state_.run() && view_state_.run()->run_id == run_id) {
    show_job_.Cancel();
    return;
  }
  CallDaemon(
      show_job_,
      [this, run_id](Client& client, const Context&) -> Outcome {
        ASSIGN_OR_RETURN(proto::Run stored, client.GetRun(run_id));
        return [this, run = Analysed(std::move(stored))] {
          view_state_.SetRun(run);
        };
      },
      [this, run_id](const QString& why) {
        Q_EMIT Failed(QString("Could not show run %1").arg(run_id), why);
      });
}

void Workbench::LoadShownSettings() {
  const auto& run = view_state_.run();
  if (!run) return;
  options_.SetOptions(*run->options);
  Q_EMIT Reported(QString("Loaded the settings of run %1").arg(run->run_id));
}

void Workbench::CallDaemon(LatestJob& job, Call call, OnFailure on_failure) {
  job.Start([this, call = std::move(call), on_failure = std::move(on_failure)](
                const Context& context) -> LatestJob::Delivery {
    const absl::StatusOr<Client*> client = Connect();
    Outcome outcome = client.ok() ? call(**client, context) : client.status();
    if (outcome.ok()) return *std::move(outcome);
    return [on_failure, why = ToQt(outcome.status().message())] {
      on_failure(why);
    };
  });
}

absl::StatusOr<Client*> Workbench::Connect() {
  const std::scoped_lock lock(client_mutex_);
  if (!client_) {
    ASSIGN_OR_RETURN(client_, Client::Connect(client_options_));
  }
  return client_.get();
}

void Workbench::StartBusy(const QString& phase, const QString& failure,
                          Call call) {
  CallDaemon(
      model_job_,
      [this, call = std::move(call)](Client& client,
                                     const Context& context) -> Outcome {
        ASSIGN_OR_RETURN(LatestJob::Delivery deliver, call(client, context));
        return [this, deliver = std::move(deliver)] {
          deliver();
          Q_EMIT BusyChanged();
        };
      },
      [this, failure](const QString& why) {
        Q_EMIT BusyChanged();
        Q_EMIT Failed(failure, why);
      });
  Q_EMIT BusyChanged();
  Q_EMIT Progressed(phase, 0, 0);
}

void Workbench::CheckOptions() {
  CallDaemon(
      check_job_,
      [this, options = options_.options()](Client& client,
                                           const Context&) -> Outcome {
        ASSIGN_OR_RETURN(const proto::OptionsReport report,
                         client.CheckOptions(options));
        return [this, verdicts = ReadVerdicts(report)] {
          options_.SetReport(verdicts, {});
        };
      },
      [this](const QString& why) { options_.SetReport({}, why); });
}

}  // namespace stepscope::gui

#include "gui/models/workbench.moc"
