// Ways to fill in all of a model's inputs at once: from a .npz archive or a
// folder, from an earlier run, or as the user left them last time.

#ifndef STEPSCOPE_GUI_MODELS_INPUT_SOURCES_H_
#define STEPSCOPE_GUI_MODELS_INPUT_SOURCES_H_

#include <vector>

#include "absl/status/statusor.h"
#include "gui/models/inputs_model.h"

namespace stepscope::proto {
class Run;
}  // namespace stepscope::proto

namespace stepscope::gui {

// Feeds each input from the array of its name in an archive, or from the file
// of its name in a folder. A ":0" may be left out, and in a file's name "_" may
// stand for "/" and ":". Returns the names of the inputs that found nothing,
// and fails if all did.
absl::StatusOr<QStringList> FeedAllFrom(const QString& path,
                                        std::vector<Input>& inputs);

// Returns the inputs of `model` as the run fed them, followed by any other
// tensors that it fed.
std::vector<Input> InputsOfRun(const proto::ModelInfo& model,
                               const proto::Run& run);

// These keep the inputs' shapes, files and constants in QSettings. `model` is
// any text that identifies the model. What no longer fits is not recalled.
void RememberInputs(const QString& model, const std::vector<Input>& inputs);
void RecallInputs(const QString& model, std::vector<Input>& inputs);

}  // namespace stepscope::gui

#endif  // STEPSCOPE_GUI_MODELS_INPUT_SOURCES_H_
