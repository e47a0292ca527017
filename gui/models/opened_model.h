// The model that the next run uses, and what else that run does.

#ifndef STEPSCOPE_GUI_MODELS_OPENED_MODEL_H_
#define STEPSCOPE_GUI_MODELS_OPENED_MODEL_H_

#include <QtCore/QString>
#include <QtCore/QStringList>
#include <cstdint>

namespace stepscope::proto {
class ModelInfo;
class ModelSpec;
class Run;
}  // namespace stepscope::proto

namespace stepscope::gui {

// Says which model to open. A field that is left empty takes its default.
struct ModelChoice {
  bool operator==(const ModelChoice&) const = default;

  static ModelChoice OfRun(const proto::Run& run);
  proto::ModelSpec ToSpec() const;

  QString path;
  QString signature;
  // With commas between them.
  QString tags;
  QString checkpoint;
  QStringList init_nodes;
};

struct OpenedModel {
  static OpenedModel Of(ModelChoice choice, const proto::ModelInfo& info);

  // The signature and the tags are those that were opened, even if they were
  // left empty. The signature is still empty if the model has none, or has
  // several and no default.
  ModelChoice choice;
  QString name;
  // The number of nodes, including those in functions.
  int64_t nodes = 0;
  // The size of the constants and variables.
  int64_t weight_bytes = 0;
  QStringList signatures;
  QStringList tag_sets;
  bool has_saver = false;
  // What a run restores, if anything.
  QString checkpoint;
  // What is fetched when the user names nothing.
  QStringList outputs;
};

// What the next run does, apart from its inputs and options.
struct Launch {
  static constexpr int kMaxWarmupSteps = 10'000;
  static constexpr int kMaxTimedSteps = 1'000'000;
  static constexpr int kMaxTracedSteps = 100;

  QStringList FetchList() const;
  // Takes the run's fetches, targets and engine.
  void Follow(const proto::Run& run, const OpenedModel& model);

  // Tensor names or signature keys, separated by commas or spaces. A name after
  // "^" is a node to run for its effects. Opening a model clears this.
  QString fetches;
  int warmup_steps = 3;
  int timed_steps = 50;
  int traced_steps = 5;
  // "grpc://HOST:PORT" of a TensorFlow server; empty for our own runtime.
  QString engine;
};

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_OPENED_MODEL_H_
