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

struct OpenedModel {
  QString path;
  QString name;
  // The number of nodes, including those in functions.
  int64_t nodes = 0;
  // The size of the constants and variables.
  int64_t weight_bytes = 0;
  QStringList signatures;
  // The chosen signature. Empty if the model has no signature, or has several
  // and no default.
  QString signature;
  // What is fetched when the user names nothing.
  QStringList outputs;
};

// What the next run does, apart from its inputs and options.
struct Launch {
  static constexpr int kMaxWarmupSteps = 10'000;
  static constexpr int kMaxTimedSteps = 1'000'000;
  static constexpr int kMaxTracedSteps = 100;

  // Tensor names or signature keys, separated by commas or spaces. Opening a
  // model clears this.
  QString fetches;
  int warmup_steps = 3;
  int timed_steps = 50;
  int traced_steps = 5;
  // "grpc://HOST:PORT" of a TensorFlow server; empty for our own runtime.
  QString engine;
};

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

  // If `path` is a trace on this machine, this stores and shows it. Anything
  // else is opened as a model.
  void Open(const QString& path);
  // Opens a file or a folder on the daemon's machine. An empty `signature`
  // means the default signature. On failure, the model that was open stays
  // open.
  void OpenModel(const QString& path, const QString& signature = {});
  const std::optional<OpenedModel>& model() const { return model_; }

  // Whether the workbench is opening a file, running, tuning or recording.
  bool busy() const { return main_job_.running(); }
  bool CanRun() const { return model_.has_value() && !busy(); }
  void Run();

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

  // Puts the options of the current run into the form.
  void LoadShownSettings();

 Q_SIGNALS:
  void ModelOpened();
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
  void InputAtFault(int row);

 private:
  DaemonLink::Outcome InspectModel(Client& client, const QString& path,
                                   const QString& signature);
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
  LatestJob check_job_;
  LatestJob main_job_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_WORKBENCH_H_
