#include "gui/models/opened_model.h"

#include <QtCore/QRegularExpression>
#include <algorithm>
#include <limits>
#include <utility>

#include "gui/models/text.h"
#include "proto/stepscope/run.pb.h"

namespace stepscope::gui {
namespace {

QString NameOf(const proto::TensorSpec& tensor) {
  return ToQt(tensor.key().empty() ? tensor.name() : tensor.key());
}

QString Joined(QStringList tags) {
  tags.sort();
  return tags.join(',');
}

}  // namespace

ModelChoice ModelChoice::OfRun(const proto::Run& run) {
  const proto::ModelInfo& model = run.model();
  return {ToQt(model.path()), ToQt(model.signature()),
          Joined(ToQtList(model.tags())), ToQt(model.checkpoint()),
          ToQtList(model.init_nodes())};
}

proto::ModelSpec ModelChoice::ToSpec() const {
  proto::ModelSpec spec;
  spec.set_path(path.toStdString());
  spec.set_signature(signature.toStdString());
  for (const QString& tag : tags.split(',', Qt::SkipEmptyParts))
    spec.add_tags(tag.toStdString());
  spec.set_checkpoint(checkpoint.toStdString());
  for (const QString& node : init_nodes)
    spec.add_init_nodes(node.toStdString());
  return spec;
}

OpenedModel OpenedModel::Of(ModelChoice choice, const proto::ModelInfo& info) {
  choice.signature = ToQt(info.signature());
  if (info.tag_sets_size() > 0) choice.tags = Joined(ToQtList(info.tags()));
  OpenedModel model = {.choice = std::move(choice),
                       .name = ToQt(info.name()),
                       .nodes = info.nodes() + info.function_nodes(),
                       .tag_sets = ToQtList(info.tag_sets()),
                       .has_saver = info.has_saver(),
                       .checkpoint = ToQt(info.checkpoint())};
  if (__builtin_add_overflow(info.constant_bytes(), info.variable_bytes(),
                             &model.weight_bytes)) {
    model.weight_bytes = std::numeric_limits<int64_t>::max();
  }
  for (const proto::SignatureInfo& signature : info.signatures())
    model.signatures.append(ToQt(signature.name()));
  for (const proto::TensorSpec& output : info.outputs())
    model.outputs.append(NameOf(output));
  return model;
}

QStringList Launch::FetchList() const {
  return fetches.split(QRegularExpression(R"([\s,]+)"), Qt::SkipEmptyParts);
}

void Launch::Follow(const proto::Run& run, const OpenedModel& model) {
  // The callable's fetches and targets are left out, since the options add them
  // again. Its fetches come first among the outputs.
  const tensorflow::CallableOptions& callable = run.options().callable();
  QStringList names;
  for (int i = callable.fetch_size(); i < run.outputs_size(); ++i)
    names.append(NameOf(run.outputs(i)));
  for (const std::string& target : run.targets()) {
    if (std::ranges::count(callable.target(), target) == 0)
      names.append('^' + ToQt(target));
  }
  fetches = names == model.outputs ? QString() : names.join(", ");
  engine = run.summary().engine() == "stepscope" ? QString()
                                                 : ToQt(run.summary().engine());
}

}  // namespace stepscope::gui
