#include "gui/models/workbench.h"

#include <QtCore/QFileInfo>
#include <QtCore/QRegularExpression>
#include <limits>
#include <utility>
#include <vector>

#include "daemon/client/client.h"
#include "gui/models/advice_text.h"
#include "gui/models/text.h"
#include "runtime/core/status_macros.h"
#include "runtime/profile/report/units.h"
#include "runtime/trace/import/trace_import.h"

namespace stepscope::gui {
namespace {

using Context = LatestJob::Context;
using Outcome = DaemonLink::Outcome;

std::shared_ptr<const RunAnalysis> Analysed(proto::Run run) {
  return AnalyseRun(std::make_shared<const proto::Run>(std::move(run)));
}

// A dropped folder's path may end in a slash.
QFileInfo FileAt(const QString& path) {
  return QFileInfo(path.size() > 1 && path.endsWith('/') ? path.chopped(1)
                                                         : path);
}

proto::ModelSpec SpecOf(const QString& path, const QString& signature) {
  proto::ModelSpec spec;
  spec.set_path(path.toStdString());
  spec.set_signature(signature.toStdString());
  return spec;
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
    : link_(std::move(client_options)) {
  connect(&options_, &OptionsModel::OptionsChanged, this,
          &Workbench::CheckOptions);
  connect(&link_, &DaemonLink::Regained, this, &Workbench::CheckOptions);
  connect(this, &Workbench::ModelOpened, this, &Workbench::CheckOptions);
  connect(&link_, &DaemonLink::FactsChanged, this,
          &Workbench::UpdatePinTargets);
  connect(&options_, &OptionsModel::OptionsChanged, this,
          &Workbench::UpdatePinTargets);
  connect(&view_state_, &ViewState::PinRequested, this, &Workbench::Pin);
  connect(&view_state_, &ViewState::ChangesRequested, this,
          &Workbench::ApplyChanges);
  connect(&comparison_, &ComparisonModel::Failed, this, &Workbench::Failed);
  connect(&history_, &RunHistory::Reported, this, &Workbench::Reported);
  connect(&history_, &RunHistory::Failed, this, &Workbench::Failed);
  UpdatePinTargets();
}

Workbench::~Workbench() = default;

void Workbench::Open(const QString& path) {
  const QFileInfo file = FileAt(path);
  StartBusy(
      "Opening " + file.fileName(),
      [this, path = file.absoluteFilePath()](Client& client, const Context&) {
        return IsTraceFile(path.toStdString()) ? StoreTrace(client, path)
                                               : InspectModel(client, path, {});
      },
      [this, file](const QString& why) {
        Q_EMIT Failed("Could not open " + file.fileName(), why);
      });
}

void Workbench::OpenModel(const QString& path, const QString& signature) {
  const QFileInfo file = FileAt(path);
  StartBusy(
      "Opening the model",
      [this, signature, path = file.absoluteFilePath()](Client& client,
                                                        const Context&) {
        return InspectModel(client, path, signature);
      },
      [this, file](const QString& why) {
        Q_EMIT Failed("Could not open " + file.fileName(), why);
      });
}

Outcome Workbench::InspectModel(Client& client, const QString& path,
                                const QString& signature) {
  ASSIGN_OR_RETURN(proto::ModelInfo info,
                   client.InspectModel(SpecOf(path, signature)));
  return [this, path, info = std::move(info)] {
    model_ = Summarize(path, info);
    inputs_.SetModel(info);
    launch_.fetches.clear();
    Q_EMIT ModelOpened();
    Q_EMIT FileOpened(path);
    Q_EMIT Reported("Ready to run");
  };
}

Outcome Workbench::StoreTrace(Client& client, const QString& path) {
  ASSIGN_OR_RETURN(proto::Run imported, ImportTrace(path.toStdString()));
  RETURN_IF_ERROR(client.ImportRun(imported));
  return [this, path, run = Analysed(std::move(imported))] {
    history_.ShowNew(run);
    Q_EMIT FileOpened(path);
    Q_EMIT Reported(QString("Imported the trace as run %1").arg(run->run_id));
  };
}

std::optional<proto::RunModelRequest> Workbench::MakeRequest() {
  if (!CanRun()) return std::nullopt;
  if (const QString error = options_.FirstError(); !error.isEmpty()) {
    FailRun("A setting is not valid", error);
    return std::nullopt;
  }
  proto::RunModelRequest request;
  *request.mutable_model() = SpecOf(model_->path, model_->signature);
  *request.mutable_options() = options_.options();
  for (const QString& fetch : launch_.fetches.split(
           QRegularExpression(R"([\s,]+)"), Qt::SkipEmptyParts))
    request.add_fetches(fetch.toStdString());
  request.set_warmup_steps(launch_.warmup_steps);
  request.set_timed_steps(launch_.timed_steps);
  request.set_traced_steps(launch_.traced_steps);
  request.set_compact_trace(true);
  request.set_engine(launch_.engine.trimmed().toStdString());
  return request;
}

Client::ProgressCallback Workbench::ProgressOf(const Context& context) {
  return [this, &context](const proto::RunProgress& progress) {
    context.post([this, progress] {
      Q_EMIT Progressed(ToQt(progress.phase()), progress.steps_done(),
                        progress.steps_total());
    });
  };
}

void Workbench::Run() {
  std::optional<proto::RunModelRequest> request = MakeRequest();
  if (!request) return;
  StartBusy(
      "Starting",
      [this, request = *std::move(request), inputs = inputs_.inputs()](
          Client& client, const Context& context) mutable -> Outcome {
        RETURN_IF_ERROR(AddFeeds(inputs, request));
        ASSIGN_OR_RETURN(proto::RunResult result,
                         client.RunModel(request, ProgressOf(context),
                                         &context.cancellation));
        return [this, run = Analysed(std::move(*result.mutable_run()))] {
          history_.ShowNew(run);
          Q_EMIT Reported(QString("Run %1 finished: %2 a step")
                              .arg(run->run_id)
                              .arg(ToQt(FormatMillis(run->median_step_ms))));
        };
      },
      [this](const QString& why) { FailRun("The run failed", why); });
}

void Workbench::Tune(const proto::TuneSettings& settings) {
  std::optional<proto::RunModelRequest> start = MakeRequest();
  if (!start) return;
  proto::TuneRequest request;
  *request.mutable_run() = *std::move(start);
  *request.mutable_settings() = settings;
  tuning_.Begin(settings);
  StartBusy(
      "Starting",
      [this, request = std::move(request), inputs = inputs_.inputs()](
          Client& client, const Context& context) mutable -> Outcome {
        RETURN_IF_ERROR(AddFeeds(inputs, *request.mutable_run()));
        const auto on_trial = [&](const proto::TuneTrial& trial) {
          context.post([this, trial] { tuning_.Add(trial); });
        };
        ASSIGN_OR_RETURN(proto::TuneResult result,
                         client.Tune(request, ProgressOf(context), on_trial,
                                     &context.cancellation));
        return [this, result = std::move(result)] {
          tuning_.Finish(result);
          history_.Refresh();
          Q_EMIT Reported("Tuning finished");
        };
      },
      [this](const QString& why) {
        tuning_.Stop();
        FailRun("Tuning failed", why);
      });
}

void Workbench::Rerun() {
  if (busy() || !comparison_.comparison()) return;
  proto::RerunRequest request;
  request.set_first_run_id(comparison_.comparison()->first.run_id());
  request.set_second_run_id(comparison_.comparison()->second.run_id());
  StartRerun(std::move(request));
}

void Workbench::ApplyChanges(const std::vector<OptionChange>& changes,
                             bool tests) {
  if (busy()) {
    Q_EMIT Reported("Wait for the work in progress, or cancel it");
    return;
  }
  const RunAnalysis& run = *view_state_.run();
  const auto options = WithChanges(run.source->options(), changes);
  if (!options.ok()) {
    Q_EMIT Failed("Could not apply the advice",
                  ToQt(options.status().message()));
    return;
  }
  options_.SetOptions(*options);
  Q_EMIT Reported("The form has the changed settings");
  if (!tests) return;
  proto::RerunRequest request;
  request.set_first_run_id(run.run_id);
  request.set_second_run_id(run.run_id);
  *request.mutable_second_options() = *options;
  StartRerun(std::move(request));
}

void Workbench::StartRerun(proto::RerunRequest request) {
  StartBusy(
      "Starting",
      [this, request = std::move(request), inputs = inputs_.inputs()](
          Client& client, const Context& context) mutable -> Outcome {
        // These feeds supply the values that a run did not keep. If they cannot
        // be read, the daemon says whether it needs them.
        if (proto::RunModelRequest fed; AddFeeds(inputs, fed).ok())
          request.mutable_feeds()->Swap(fed.mutable_feeds());
        ASSIGN_OR_RETURN(
            const proto::RerunResult result,
            client.Rerun(request, ProgressOf(context), &context.cancellation));
        ASSIGN_OR_RETURN(auto first, client.GetRun(result.first().run_id()));
        ASSIGN_OR_RETURN(auto second, client.GetRun(result.second().run_id()));
        return [this, first = AnalyseRun(first), second = AnalyseRun(second)] {
          comparison_.ShowPair(first, second);
          history_.Refresh();
          Q_EMIT Reported(QString("Runs %1 and %2 took turns")
                              .arg(first->run_id)
                              .arg(second->run_id));
        };
      },
      [this](const QString& why) { FailRun("The runs failed", why); });
}

void Workbench::RecordEager(int seconds) {
  StartBusy(
      QString("Recording for %1 s").arg(seconds),
      [this, seconds](Client& client, const Context& context) -> Outcome {
        ASSIGN_OR_RETURN(
            const proto::RunSummary run,
            client.RecordEager(seconds, /*name=*/"", &context.cancellation));
        return [this, run_id = run.run_id()] {
          history_.Refresh();
          history_.Show(run_id);
          Q_EMIT Reported(QString("Recorded run %1").arg(run_id));
        };
      },
      [this](const QString& why) {
        Q_EMIT Failed("Nothing was recorded", why);
      });
}

void Workbench::FailRun(const QString& what, const QString& why) {
  Q_EMIT Failed(what, WithoutFlags(why));
  if (const QString field = options_.FieldNamedIn(why); !field.isEmpty())
    Q_EMIT FieldAtFault(field);
  if (const int row = inputs_.RowNamedIn(why); row >= 0)
    Q_EMIT InputAtFault(row);
  const auto node = QRegularExpression(R"(\bnode '([^']+)')").match(why);
  if (node.hasMatch()) view_state_.Select({.node = node.captured(1)});
}

void Workbench::Cancel() {
  if (!busy()) return;
  main_job_.Cancel();
  tuning_.Stop();
  Q_EMIT BusyChanged();
  Q_EMIT Reported("Cancelled");
}

InputFiles Workbench::FilesInUse() const {
  InputFiles files;
  if (model_) files.AddModel(model_->path.toStdString(), /*checkpoint=*/"");
  for (const Input& input : inputs_.inputs())
    files.Add(input.file.toStdString(), "a feed");
  if (const auto& run = view_state_.run()) files.AddRun(*run->source);
  files.AddStateDir(link_.facts().state_dir.toStdString());
  return files;
}

void Workbench::LoadShownSettings() {
  const auto& run = view_state_.run();
  if (!run) return;
  options_.SetOptions(run->source->options());
  Q_EMIT Reported(QString("Loaded the settings of run %1").arg(run->run_id));
}

void Workbench::StartBusy(const QString& phase, DaemonLink::Call call,
                          DaemonLink::OnFailure on_failure) {
  link_.Start(
      main_job_,
      [this, call = std::move(call)](Client& client,
                                     const Context& context) -> Outcome {
        ASSIGN_OR_RETURN(LatestJob::Delivery deliver, call(client, context));
        return [this, deliver = std::move(deliver)] {
          deliver();
          Q_EMIT BusyChanged();
        };
      },
      [this, on_failure = std::move(on_failure)](const QString& why) {
        Q_EMIT BusyChanged();
        on_failure(why);
      });
  Q_EMIT BusyChanged();
  Q_EMIT Progressed(phase, 0, 0);
}

void Workbench::CheckOptions() {
  proto::ModelSpec model;
  if (model_) model = SpecOf(model_->path, model_->signature);
  link_.Start(
      check_job_,
      [this, model, options = options_.options()](Client& client,
                                                  const Context&) -> Outcome {
        ASSIGN_OR_RETURN(const proto::OptionsReport report,
                         client.CheckModelOptions(model, options));
        return [this, outcomes = ReadOutcomes(report)] {
          options_.SetReport(outcomes, {});
        };
      },
      [this](const QString& why) { options_.SetReport({}, why); });
}

void Workbench::Pin(const QString& scope, const QString& device) {
  const absl::Status status = options_.Pin(scope, device);
  if (!status.ok()) {
    Q_EMIT Failed("Could not pin " + scope, ToQt(status.message()));
  } else if (device.isEmpty()) {
    Q_EMIT Reported(scope + " is not pinned in the next run");
  } else {
    Q_EMIT Reported(scope + " is pinned to " + device + " for the next run");
  }
}

// Lists the CPU devices that the config asks for, one more CPU, and then the
// other devices.
void Workbench::UpdatePinTargets() {
  constexpr int kMaxListedCpus = 16;
  const auto& counts = options_.options().config().device_count();
  const int cpus = counts.contains("CPU")
                       ? std::clamp(counts.at("CPU"), 1, kMaxListedCpus)
                       : 1;
  QStringList targets;
  for (int index = 0; index <= cpus; ++index)
    targets.append(QString("CPU:%1").arg(index));
  targets += link_.facts().devices;
  targets.removeDuplicates();
  view_state_.set_pin_targets(targets);
}

}  // namespace stepscope::gui

#include "gui/models/workbench.moc"
