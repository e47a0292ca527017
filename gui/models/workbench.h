// All that the window shows and does, without the window: the open model, the
// next run's settings, the history, and the calls to the daemon. No method
// blocks; results and failures arrive as signals.

#ifndef STEPSCOPE_GUI_MODELS_WORKBENCH_H_
#define STEPSCOPE_GUI_MODELS_WORKBENCH_H_

#include <QtCore/QObject>
#include <QtCore/QString>
#include <QtCore/QStringList>
#include <optional>

#include "daemon/client/input_files.h"
#include "gui/models/comparison_model.h"
#include "gui/models/daemon_link.h"
#include "gui/models/inputs_model.h"
#include "gui/models/opened_model.h"
#include "gui/models/options_model.h"
#include "gui/models/run_history.h"
#include "gui/models/tuning_model.h"
#include "gui/models/view_state.h"

namespace stepscope::proto {
class RerunRequest;
class RunModelRequest;
class RunProgress;
}  // namespace stepscope::proto

namespace stepscope::gui {

class Workbench : public QObject {
  Q_OBJECT

 public:
  explicit Workbench(ClientOptions client_options);
  ~Workbench() override;

  ViewState& view_state() { return view_state_; }
  OptionsModel& options() { return options_; }
  InputsModel& inputs() { return inputs_; }
  Launch& launch() { return launch_; }
  DaemonLink& link() { return link_; }
  RunHistory& history() { return history_; }
  ComparisonModel& comparison() { return comparison_; }
  const TuningModel& tuning() const { return tuning_; }

  // If `path` is a trace on this machine, this stores and shows it. A .npz
  // archive feeds the open model. Anything else is opened as a model.
  void Open(const QString& path);
  // Opens a file or a folder on the daemon's machine. On failure, the model
  // that was open stays open.
  void OpenModel(ModelChoice choice);
  // Opens the current run's model, with that run's inputs, fetches, engine and
  // options.
  bool CanReopen() const;
  void ReopenShownRun();
  // See FeedAllFrom.
  void FeedAll(const QString& path);
  const std::optional<OpenedModel>& model() const { return model_; }

  // Whether the workbench is opening a file, running, tuning or recording.
  bool busy() const { return main_job_.running(); }
  bool CanRun() const { return model_.has_value() && !busy(); }
  void Run();

  // Runs once for each size, and stops at the first that fails.
  void SweepBatches(const std::vector<int64_t>& sizes);

  // Starts a search from the model, inputs and options that Run would use.
  void Tune(const proto::TuneSettings& settings);

  // Repeats the comparison's two runs, interleaved, and shows the new pair.
  void Rerun();
  // Records what eager programs run on the daemon during the next `seconds`,
  // and shows the result.
  void RecordEager(int seconds);
  void Cancel();

  // Returns the files that saving must not overwrite: those of the open model,
  // its inputs, the current run and the history.
  InputFiles FilesInUse() const;

  // A sentence on the work that ended when the daemon died, or "". Starting
  // more work clears it.
  const QString& lost_work() const { return lost_work_; }

  // Puts the options of the current run into the form.
  void LoadShownSettings();

 Q_SIGNALS:
  void ModelOpened();
  // Emitted when something other than the user's typing has changed launch().
  void LaunchChanged();
  void SweepFinished();
  // Emitted when a model or a trace has been opened.
  void FileOpened(const QString& path);
  void BusyChanged();
  // `total` is 0 while it is unknown.
  void Progressed(const QString& phase, int done, int total);
  // Reports a success in a few words.
  void Reported(const QString& message);
  // `what` says which action failed, and `why` is the cause. Both plain text.
  void Failed(const QString& what, const QString& why);
  // Emitted after Failed, if a setting or an input caused the failure. If a
  // node caused it, that node is selected instead.
  void FieldAtFault(const QString& path);
  void TextAtFault();
  void InputAtFault(int row);

 private:
  // If `earlier` is not null, the next run is set up like that run.
  DaemonLink::Outcome InspectModel(
      Client& client, ModelChoice choice,
      std::shared_ptr<const proto::Run> earlier = nullptr);
  void ShowModel(const proto::ModelInfo& info, const proto::Run* earlier);
  DaemonLink::Outcome StoreTrace(Client& client, const QString& path);
  // Starts the call as the main job, so that busy() is true until it ends.
  void StartBusy(const QString& phase, DaemonLink::Call call,
                 DaemonLink::OnFailure on_failure);
  // If the form has an invalid setting, this reports why and returns nothing.
  std::optional<proto::RunModelRequest> MakeRequest();
  // Returns a callback with which a call's thread can report progress.
  std::function<void(const proto::RunProgress&)> ProgressOf(
      const LatestJob::Context& context);
  void StartRerun(proto::RerunRequest request);
  void ApplyChanges(const std::vector<OptionChange>& changes, bool tests);
  void FailRun(const QString& what, const QString& why);
  void CheckOptions();
  void DescribeSelection();
  void Fetch(const QString& node);
  void Pin(const QString& scope, const QString& device);
  void UpdatePinTargets();

  ViewState view_state_;
  OptionsModel options_;
  InputsModel inputs_;
  Launch launch_;
  std::optional<OpenedModel> model_;
  DaemonLink link_;
  RunHistory history_{link_, view_state_};
  ComparisonModel comparison_{link_, view_state_};
  TuningModel tuning_;
  QString lost_work_;
  LatestJob check_job_;
  LatestJob describe_job_;
  LatestJob main_job_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_WORKBENCH_H_
