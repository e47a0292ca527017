// All that the window shows and does, without the window: the open model, the
// next run's settings, the history, and the calls to the daemon. No method
// blocks; results and failures arrive as signals.

#ifndef STEPSCOPE_GUI_MODELS_WORKBENCH_H_
#define STEPSCOPE_GUI_MODELS_WORKBENCH_H_

#include <QtCore/QObject>
#include <QtCore/QString>
#include <QtCore/QStringList>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/status/statusor.h"
#include "daemon/client/client_options.h"
#include "gui/models/history_model.h"
#include "gui/models/inputs_model.h"
#include "gui/models/latest_job.h"
#include "gui/models/options_model.h"
#include "gui/models/view_state.h"

namespace stepscope {
class Client;
}  // namespace stepscope

namespace stepscope::gui {

struct OpenedModel {
  QString path;
  QString name;
  // Those of its functions included.
  int64_t nodes = 0;
  // Constants and variables.
  int64_t weight_bytes = 0;
  QStringList signatures;
  // Empty if there is none, or no obvious one.
  QString signature;
  // What is fetched when the user names nothing.
  QStringList outputs;
};

class Workbench : public QObject {
  Q_OBJECT

 public:
  static constexpr int kMaxSteps = 1'000'000;

  explicit Workbench(ClientOptions client_options);
  ~Workbench() override;

  ViewState& view_state() { return view_state_; }
  OptionsModel& options() { return options_; }
  InputsModel& inputs() { return inputs_; }
  HistoryModel& history() { return history_; }

  // A file or a folder; with no signature, the default one. If it fails, the
  // model that was open stays open.
  void OpenModel(const QString& path, const QString& signature = {});
  const std::optional<OpenedModel>& model() const { return model_; }

  // Tensor names or keys, apart by commas or spaces. Opening a model empties
  // it.
  void set_fetches(const QString& fetches) { fetches_ = fetches; }
  int steps() const { return steps_; }
  void set_steps(int steps) { steps_ = steps; }

  // Opening a model or running it.
  bool busy() const { return model_job_.running(); }
  bool CanRun() const { return model_.has_value() && !busy(); }
  void Run();
  void Cancel();

  void RefreshHistory();
  void ShowRun(int64_t run_id);
  // Puts the options of the run on show into the form.
  void LoadShownSettings();

 Q_SIGNALS:
  void Connected(const QString& address);
  void ModelOpened();
  void BusyChanged();
  // `total` is 0 while it is unknown.
  void Progressed(const QString& phase, int done, int total);
  // Something that went as the user asked, in a few words.
  void Reported(const QString& message);
  // The daemon is of another build.
  void Noticed(const QString& notice);
  // `what` says which action failed, and `why` is the cause. Both plain text.
  void Failed(const QString& what, const QString& why);

 private:
  using Call = std::function<absl::StatusOr<LatestJob::Delivery>(
      Client& client, const LatestJob::Context& context)>;
  using OnFailure = std::function<void(const QString& why)>;

  // Connects if need be and makes the call, both off the UI thread.
  void CallDaemon(LatestJob& job, Call call, OnFailure on_failure);
  absl::StatusOr<Client*> Connect();
  // Makes the call as the one that the user waits for.
  void StartBusy(const QString& phase, const QString& failure, Call call);
  void CheckOptions();

  ViewState view_state_;
  OptionsModel options_;
  InputsModel inputs_;
  HistoryModel history_;
  std::optional<OpenedModel> model_;
  QString fetches_;
  int steps_ = 50;

  ClientOptions client_options_;
  std::mutex client_mutex_;
  std::unique_ptr<Client> client_;

  LatestJob check_job_;
  LatestJob history_job_;
  LatestJob show_job_;
  LatestJob model_job_;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_WORKBENCH_H_
