#include "gui/models/workbench.h"

#include <QtCore/QDateTime>
#include <QtCore/QFileInfo>
#include <QtCore/QRegularExpression>
#include <utility>
#include <vector>

#include "daemon/client/client.h"
#include "gui/models/advice_text.h"
#include "gui/models/input_sources.h"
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

// Inputs differ from one signature to another.
QString InputsKey(const ModelChoice& choice) {
  return choice.path + '\n' + choice.tags + '\n' + choice.signature;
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
  connect(&history_, &RunHistory::Deleted, &comparison_,
          &ComparisonModel::Forget);
  connect(&view_state_, &ViewState::FetchRequested, this, &Workbench::Fetch);
  connect(&view_state_, &ViewState::WatchRequested, this,
          [this](const QString& node) {
            options_.Watch(node);
            Q_EMIT Reported(
                ShortName(node) +
                " is watched in the next run; Details will show its values");
          });
  for (const auto signal : {&ViewState::SelectionChanged,
                            &ViewState::ModelChanged, &ViewState::RunChanged})
    connect(&view_state_, signal, this, &Workbench::DescribeSelection);
  connect(&inputs_, &InputsModel::dataChanged, this, [this] {
    RememberInputs(InputsKey(model_->choice), inputs_.inputs());
  });
  UpdatePinTargets();
}

Workbench::~Workbench() = default;

void Workbench::Open(const QString& path) {
  const QFileInfo file = FileAt(path);
  if (model_ && file.suffix().toLower() == "npz")
    return FeedAll(file.absoluteFilePath());
  StartBusy(
      "Opening " + file.fileName(),
      [this, path = file.absoluteFilePath()](Client& client, const Context&) {
        return IsTraceFile(path.toStdString()) ? StoreTrace(client, path)
                                               : InspectModel(client, {path});
      },
      [this, file](const QString& why) {
        Q_EMIT Failed("Could not open " + file.fileName(), why);
      });
}

void Workbench::OpenModel(ModelChoice choice) {
  const QFileInfo file = FileAt(choice.path);
  choice.path = file.absoluteFilePath();
  StartBusy(
      "Opening the model",
      [this, choice](Client& client, const Context&) {
        return InspectModel(client, choice);
      },
      [this, file](const QString& why) {
        Q_EMIT Failed("Could not open " + file.fileName(), why);
      });
}

bool Workbench::CanReopen() const {
  const auto& run = view_state_.run();
  return run && !run->source->model().path().empty() && !busy();
}

void Workbench::ReopenShownRun() {
  if (!CanReopen()) return;
  const auto run = view_state_.run()->source;
  StartBusy(
      "Opening the model",
      [this, run](Client& client, const Context&) {
        return InspectModel(client, ModelChoice::OfRun(*run), run);
      },
      [this](const QString& why) {
        Q_EMIT Failed("Could not open the run's model", why);
      });
}

Outcome Workbench::InspectModel(Client& client, ModelChoice choice,
                                std::shared_ptr<const proto::Run> earlier) {
  absl::StatusOr<proto::ModelInfo> info = client.InspectModel(choice.ToSpec());
  // The tags can be chosen only once the model is open.
  if (const QString tags = TagsOfferedIn(ToQt(info.status().message()));
      !tags.isEmpty() && choice.tags.isEmpty()) {
    choice.tags = tags;
    info = client.InspectModel(choice.ToSpec());
  }
  RETURN_IF_ERROR(info.status());
  ASSIGN_OR_RETURN(auto outline, client.DescribeGraph(choice.ToSpec()));
  return [this, choice, earlier = std::move(earlier), info = *info,
          graph = ModelGraph::Create(ToQt(info->name()), info->content_hash(),
                                     std::move(outline))] {
    model_ = OpenedModel::Of(choice, info);
    tuning_.Clear();
    view_state_.SetModel(graph);
    ShowModel(info, earlier.get());
  };
}

void Workbench::ShowModel(const proto::ModelInfo& info,
                          const proto::Run* earlier) {
  std::vector<Input> inputs = InputsOfRun(
      info, earlier != nullptr ? *earlier : proto::Run::default_instance());
  launch_.fetches.clear();
  QString report = "Ready to run";
  if (earlier != nullptr) {
    launch_.Follow(*earlier, *model_);
    options_.SetOptions(earlier->options());
    report = QString(earlier->model().content_hash() == info.content_hash()
                         ? "Ready to repeat run %1"
                         : "Set up as run %1 was, but the model's file has "
                           "changed since")
                 .arg(earlier->summary().run_id());
  } else {
    RecallInputs(InputsKey(model_->choice), inputs);
  }
  inputs_.SetInputs(std::move(inputs));
  Q_EMIT ModelOpened();
  Q_EMIT LaunchChanged();
  Q_EMIT FileOpened(model_->choice.path);
  Q_EMIT Reported(report);
}

void Workbench::FeedAll(const QString& path) {
  std::vector<Input> inputs = inputs_.inputs();
  const absl::StatusOr<QStringList> missing = FeedAllFrom(path, inputs);
  const QString name = FileAt(path).fileName();
  if (!missing.ok()) {
    Q_EMIT Failed("Could not feed the model from " + name,
                  ToQt(missing.status().message()));
    return;
  }
  RememberInputs(InputsKey(model_->choice), inputs);
  inputs_.SetInputs(std::move(inputs));
  Q_EMIT Reported(missing->isEmpty() ? "All inputs are fed from " + name
                                     : name + " has nothing for " +
                                           Abridged(*missing).join(", "));
}

void Workbench::Fetch(const QString& node) {
  QStringList names = launch_.FetchList();
  if (names.isEmpty()) names = model_->outputs;
  names.append(node + ":0");
  names.removeDuplicates();
  launch_.fetches = names.join(", ");
  Q_EMIT LaunchChanged();
  Q_EMIT Reported(node + " is fetched in the next run");
}

void Workbench::DescribeSelection() {
  describe_job_.Cancel();
  const QString& node = view_state_.selection().node;
  const auto graph = view_state_.model();
  if (!graph || graph->Find(node) == nullptr || view_state_.description())
    return;
  link_.Start(
      describe_job_,
      [this, node, spec = model_->choice.ToSpec()](Client& client,
                                                   const Context&) -> Outcome {
        ASSIGN_OR_RETURN(proto::NodeDescription description,
                         client.DescribeNode(spec, node.toStdString()));
        return [this, shared = std::make_shared<const proto::NodeDescription>(
                          std::move(description))] {
          view_state_.SetDescription(shared);
        };
      },
      [this](const QString& why) {
        Q_EMIT Reported("Could not read the node's attributes: " + why);
      });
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
    if (options_.has_refused_text()) {
      Q_EMIT Failed("The settings' text is not valid", error);
      Q_EMIT TextAtFault();
    } else {
      FailRun("A setting is not valid", error);
    }
    return std::nullopt;
  }
  for (const Input& input : inputs_.inputs()) {
    const QString fault = input.file.isEmpty() ? FaultOf(input) : QString();
    if (fault.isEmpty()) continue;
    FailRun("An input is not valid", fault);
    return std::nullopt;
  }
  proto::RunModelRequest request;
  *request.mutable_model() = model_->choice.ToSpec();
  *request.mutable_options() = options_.options();
  for (const QString& name : launch_.FetchList()) {
    if (name.startsWith('^')) {
      request.add_targets(name.mid(1).toStdString());
    } else {
      request.add_fetches(name.toStdString());
    }
  }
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

void Workbench::SweepBatches(const std::vector<int64_t>& sizes) {
  std::optional<proto::RunModelRequest> request = MakeRequest();
  if (!request || sizes.empty()) return;
  request->set_sweep_id(1000 * QDateTime::currentMSecsSinceEpoch());
  StartBusy(
      "Starting",
      [this, sizes, request = *std::move(request), inputs = inputs_.inputs()](
          Client& client, const Context& context) mutable -> Outcome {
        RETURN_IF_ERROR(AddFeeds(inputs, request));
        for (const int64_t size : sizes) {
          request.set_batch_size(size);
          auto result = client.RunModel(request, ProgressOf(context),
                                        &context.cancellation);
          RETURN_IF_ERROR(WithContext(result.status(),
                                      absl::StrCat("at batch size ", size)));
          context.post(
              [this, run = Analysed(std::move(*result->mutable_run()))] {
                history_.ShowNew(run);
              });
        }
        return [this] {
          Q_EMIT SweepFinished();
          Q_EMIT Reported("The sweep finished");
        };
      },
      [this](const QString& why) { FailRun("The sweep ended early", why); });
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
  if (model_)
    files.AddModel(model_->choice.path.toStdString(),
                   model_->choice.checkpoint.toStdString());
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
  lost_work_.clear();
  link_.Start(
      main_job_,
      [this, call = std::move(call), pid = link_.facts().pid,
       was_connected = link_.connected()](Client& client,
                                          const Context& context) -> Outcome {
        Outcome outcome = call(client, context);
        if (absl::IsUnavailable(outcome.status()) && was_connected &&
            client.GetStatus().value_or(proto::DaemonStatus()).pid() != pid) {
          context.post([this] {
            lost_work_ =
                "The daemon ended while it was working for this window, so the "
                "work that was in progress is not in the history.";
          });
        }
        ASSIGN_OR_RETURN(LatestJob::Delivery deliver, std::move(outcome));
        return [this, deliver = std::move(deliver)] {
          deliver();
          Q_EMIT BusyChanged();
        };
      },
      [this, on_failure = std::move(on_failure)](const QString& why) {
        Q_EMIT BusyChanged();
        on_failure(lost_work_.isEmpty() ? why : lost_work_ + '\n' + why);
      });
  Q_EMIT BusyChanged();
  Q_EMIT Progressed(phase, 0, 0);
}

void Workbench::CheckOptions() {
  proto::ModelSpec model;
  if (model_) model = model_->choice.ToSpec();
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
