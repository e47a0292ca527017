#include "daemon/master/client_history.h"

#include <algorithm>

#include "absl/log/log.h"
#include "daemon/state/daemon_state.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/ops/registry.h"
#include "runtime/profile/report/watch_notes.h"
#include "runtime/session/settings.h"
#include "runtime/session/stored_settings.h"

namespace stepscope {
namespace {

void Describe(const std::string& name, const Tensor& tensor,
              proto::TensorSpec& spec) {
  spec.set_name(name);
  spec.set_dtype(DTypeToProto(tensor.dtype()));
  ShapeToProto(tensor.shape(), *spec.mutable_shape());
}

}  // namespace

void ClientHistory::CountOps(const tensorflow::GraphDef& nodes) {
  const std::lock_guard lock(mutex_);
  for (const tensorflow::NodeDef& node : nodes.node())
    ++nodes_by_op_[node.op()];
}

absl::Status ClientHistory::Report(const PinTargets& targets,
                                   proto::Run& run) const {
  ASSIGN_OR_RETURN(Settings settings, ResolveSettings(run.options(), source_));
  ReportPins(settings.passes, targets, settings.report);
  *run.mutable_settings() = ToEffectiveSettings(settings);
  *run.mutable_options_report() = std::move(settings.report);
  return absl::OkStatus();
}

void ClientHistory::Store(const StepSignature& signature,
                          absl::Span<const Tensor> feeds,
                          absl::Span<const Tensor> fetched,
                          proto::Run run) const {
  for (size_t i = 0; i < feeds.size(); ++i) {
    proto::InputDescription& input = *run.add_inputs();
    Describe(signature.feeds[i], feeds[i], *input.mutable_tensor());
    input.set_source("client");
  }
  for (size_t i = 0; i < fetched.size(); ++i)
    Describe(signature.fetches[i], fetched[i], *run.add_outputs());
  run.mutable_targets()->Add(signature.targets.begin(),
                             signature.targets.end());
  if (const absl::Status stored = Complete(run); !stored.ok())
    LOG(WARNING) << "a step was not stored: " << stored.message();
}

proto::ModelInfo ClientHistory::DescribeGraph() const {
  proto::ModelInfo model;
  model.set_format("graphdef");
  const std::lock_guard lock(mutex_);
  for (const auto& [op, nodes] : nodes_by_op_) {
    proto::OpUse& use = *model.add_ops();
    use.set_op(op);
    use.set_nodes(nodes);
    use.set_supported(FindOp(op) != nullptr);
    model.set_nodes(model.nodes() + nodes);
  }
  std::stable_sort(model.mutable_ops()->pointer_begin(),
                   model.mutable_ops()->pointer_end(),
                   [](const proto::OpUse* a, const proto::OpUse* b) {
                     return a->nodes() > b->nodes();
                   });
  return model;
}

absl::Status ClientHistory::Complete(proto::Run& run) const {
  *run.mutable_model() = DescribeGraph();
  run.add_notes(absl::StrCat(
      "This is one ", run.traced_steps().empty() ? "watched" : "traced",
      " step of a TensorFlow client; no untraced step was timed."));
  if (run.has_watched()) run.add_notes(WatchNote(run.watched()));

  proto::RunSummary& summary = *run.mutable_summary();
  summary.set_model_name(name_);
  summary.set_engine("stepscope");
  for (const SetField& field : ListSetOptions(run.options()))
    summary.add_settings(absl::StrCat(field.path, "=", field.value));
  return daemon_.Record(run);
}

}  // namespace stepscope
