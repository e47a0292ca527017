#include "gui/models/input_sources.h"

#include <QtCore/QCryptographicHash>
#include <QtCore/QDir>
#include <QtCore/QSettings>
#include <algorithm>

#include "daemon/client/file_feed.h"
#include "gui/models/text.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/npz.h"

namespace stepscope::gui {
namespace {

QString WithoutPort(const QString& name) {
  return name.endsWith(":0") ? name.chopped(2) : name;
}

QString FileFor(const QDir& folder, const QString& name) {
  for (QString stem : {name, WithoutPort(name)}) {
    for (const QString& spelling :
         {QString(stem), stem.replace('/', '_').replace(':', '_')}) {
      for (const char* extension : {".npy", ".npz", ".tensor.pb"}) {
        if (folder.exists(spelling + extension))
          return folder.absoluteFilePath(spelling + extension);
      }
    }
  }
  return {};
}

void FeedAsInRun(const proto::Run& run, const proto::InputDescription& fed,
                 Input& input) {
  const QString source = ToQt(fed.source());
  const QString shape = InputFor(fed.tensor()).declared_shape;
  const bool is_constant = source.startsWith("all ") && fed.has_checksum();
  if (is_constant || (source == "random" && !fed.has_checksum())) {
    if (shape != input.declared_shape) input.shape = shape;
    if (is_constant) input.constant = source.section(' ', 1);
  } else if (fed.has_checksum()) {
    input.file = ToQt(FeedFileOf(run, fed).value_or(fed.source()));
    if (fed.has_value())
      input.stored = std::make_shared<tensorflow::TensorProto>(fed.value());
  }
}

// A path may have characters that mean something in a key.
QString KeyOf(const QString& model) {
  return "inputs/" +
         QCryptographicHash::hash(model.toUtf8(), QCryptographicHash::Sha256)
             .toHex();
}

}  // namespace

absl::StatusOr<QStringList> FeedAllFrom(const QString& path,
                                        std::vector<Input>& inputs) {
  const bool is_folder = QFileInfo(path).isDir();
  QStringList arrays;
  if (!is_folder) {
    ASSIGN_OR_RETURN(const auto names, ListNpz(path.toStdString()));
    for (const std::string& name : names)
      arrays.append(WithoutPort(ToQt(name)));
  }
  QStringList missing;
  for (Input& input : inputs) {
    const bool is_in_archive = arrays.contains(WithoutPort(input.name)) ||
                               (arrays.size() == 1 && inputs.size() == 1);
    const QString file = is_folder       ? FileFor(path, input.name)
                         : is_in_archive ? path
                                         : QString();
    if (file.isEmpty()) {
      missing.append(input.name);
      continue;
    }
    input.file = file;
    input.constant.clear();
    input.stored = nullptr;
  }
  if (missing.size() < std::ssize(inputs)) return missing;
  if (inputs.empty()) return NotFound("the model has no inputs");
  return NotFound(is_folder ? "no file" : "no array",
                  " in it is named after an input. The inputs are ",
                  Abridged(missing).join(", ").toStdString());
}

std::vector<Input> InputsOfRun(const proto::ModelInfo& model,
                               const proto::Run& run) {
  std::vector<Input> inputs;
  QHash<QString, size_t> by_tensor;
  for (const proto::TensorSpec& tensor : model.inputs()) {
    by_tensor[ToQt(tensor.name())] = inputs.size();
    inputs.push_back(InputFor(tensor));
  }
  for (const proto::InputDescription& fed : run.inputs()) {
    if (fed.source() == "default" && !fed.has_checksum()) continue;
    const size_t row =
        by_tensor.value(ToQt(fed.tensor().name()), inputs.size());
    if (row == inputs.size())
      inputs.emplace_back(InputFor(fed.tensor())).declared_shape = "unknown";
    FeedAsInRun(run, fed, inputs[row]);
  }
  return inputs;
}

void RememberInputs(const QString& model, const std::vector<Input>& inputs) {
  QVariantMap remembered;
  for (const Input& input : inputs) {
    if (!(input.shape + input.file + input.constant).isEmpty())
      remembered[input.name] =
          QStringList{input.shape, input.file, input.constant};
  }
  if (remembered.isEmpty()) return QSettings().remove(KeyOf(model));
  QSettings().setValue(KeyOf(model), remembered);
}

void RecallInputs(const QString& model, std::vector<Input>& inputs) {
  const QVariantMap remembered = QSettings().value(KeyOf(model)).toMap();
  for (Input& input : inputs) {
    const QStringList choices = remembered.value(input.name).toStringList();
    Input recalled = input;
    recalled.shape = choices.value(0);
    recalled.file = choices.value(1);
    recalled.constant = choices.value(2);
    if (FaultOf(recalled).isEmpty() &&
        (recalled.file.isEmpty() || QFileInfo::exists(recalled.file)))
      input = recalled;
  }
}

}  // namespace stepscope::gui
