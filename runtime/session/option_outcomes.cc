#include "runtime/session/option_outcomes.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "google/protobuf/unknown_field_set.h"
#include "runtime/options/option_paths.h"

namespace stepscope {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

constexpr std::string_view kNoGpu = "there is no GPU";
constexpr std::string_view kOneTask =
    "it acts between the tasks of a cluster, and these steps run on one";
constexpr std::string_view kStockCluster =
    "it is for TensorFlow's own cluster runtime";
constexpr std::string_view kNoXla = "Stepscope compiles nothing with XLA";
constexpr std::string_view kOtherRuntime =
    "it is for TensorFlow's own executors, which Stepscope does not use";
constexpr std::string_view kNoMlir =
    "Stepscope has passes of its own, and no MLIR";
constexpr std::string_view kOwnOrder =
    "Stepscope's passes always run to their end, in one order, on any graph";
constexpr std::string_view kNoSuchPass = "Stepscope has no such pass";

// By the start of the path. The first match counts.
constexpr std::pair<std::string_view, std::string_view> kUnused[] = {
    {"gpu_options.", kNoGpu},
    {"pluggable_device_options.", "there are no pluggable devices"},
    {"device_count.GPU", kNoGpu},
    {"device_count.", "there are no devices of this type"},
    {"stepscope.allow_tf32", kNoGpu},
    {"stepscope.mix_bfloat16", kNoGpu},
    {"stepscope.disable_float32_splitting", kNoGpu},
    {"stepscope.disable_gpu_", kNoGpu},
    {"stepscope.prefer_gpu", kNoGpu},
    {"rpc_options.", kStockCluster},
    {"cluster_def.", kOneTask},
    {"share_cluster_devices_in_session", kStockCluster},
    {"graph_options.enable_recv_scheduling", kOneTask},
    {"graph_options.enable_bfloat16_sendrecv", kOneTask},
    {"graph_options.optimizer_options.cpu_global_jit",
     "global_jit_level alone governs fusion, on the CPU too"},
    {"experimental.collective_group_leader", kOneTask},
    {"experimental.collective_", kStockCluster},
    {"experimental.coordination_config.", kStockCluster},
    {"experimental.recv_buf_max_chunk", kStockCluster},
    {"experimental.share_", kStockCluster},
    {"experimental.enable_multi_host", kStockCluster},
    {"experimental.executor_type", kOtherRuntime},
    {"experimental.use_tfrt", kOtherRuntime},
    {"experimental.tfrt_", kOtherRuntime},
    {"experimental.backend_server_port", kOtherRuntime},
    {"experimental.target_", kOtherRuntime},
    {"experimental.stream_merge_threshold", kOtherRuntime},
    {"experimental.disable_eager_", "it is for eager clients"},
    {"experimental.use_numa_affinity", "threads are not pinned to NUMA nodes"},
    {"experimental.optimize_for_static_graph",
     "a graph can always be extended, at no cost to its steps"},
    {"experimental.disable_optimize_for_static_graph",
     "a graph can always be extended, at no cost to its steps"},
    {"experimental.enable_mlir_", kNoMlir},
    {"experimental.mlir_", kNoMlir},
    {"experimental.xla_", kNoXla},
    {"experimental.disable_functional_ops_lowering",
     "If, Case and While become Switch and Merge only to span tasks"},
    {"run_options.experimental.use_run_handler_pool", kOtherRuntime},
    {"run_options.experimental.run_handler_pool_options.", kOtherRuntime},
    {"run_options.debug_options.global_step",
     "dumps are told apart by their time"},
    {"run_options.debug_options.reset_disk_byte_usage", "dumps have no quota"},
    {"callable.feed_devices.", "feeds come from main memory"},
    {"callable.fetch_", "fetches go to main memory"},
    {"callable.run_options.", "set run_options instead"},
};

// Likewise, below graph_options.rewrite_options.
constexpr std::pair<std::string_view, std::string_view> kUnusedRewrites[] = {
    {"auto_mixed_precision_",
     "every op computes in the dtype that the graph gives it"},
    {"auto_mixed_precision", kNoGpu},
    {"auto_parallel.", kNoSuchPass},
    {"scoped_allocator_", kNoSuchPass},
    {"pin_to_host_", kNoGpu},
    {"implementation_selector", "a function always runs as it is written"},
    {"disable_tfg_optimizer", kNoMlir},
    {"use_plugin_optimizers", "TensorFlow's plug-ins are not loaded"},
    {"custom_optimizers", "only the entry named 'stepscope' is read"},
    {"experimental_", kNoSuchPass},
    {"memory_optimiz", "tensors are never swapped out or computed again"},
    {"meta_optimizer_", kOwnOrder},
    {"min_graph_nodes", kOwnOrder},
    {"optimizers", "passes are chosen by their toggles"},
    {"fail_on_optimizer_errors", "a pass leaves alone what it cannot handle"},
    {"inter_optimizer_verifier_config.",
     "each node is checked against its schema before the passes"},
    {"post_optimization_verifier_config.",
     "each node is checked against its schema before the passes"},
};

std::string_view WhyUnused(
    std::string_view path,
    absl::Span<const std::pair<std::string_view, std::string_view>> first) {
  for (const auto& [start, reason] : first) {
    if (path.starts_with(start)) return reason;
  }
  constexpr std::string_view kRewrites = "graph_options.rewrite_options.";
  const bool is_rewrite = path.starts_with(kRewrites);
  if (is_rewrite) path.remove_prefix(kRewrites.size());
  for (const auto& [start, reason] : is_rewrite
                                         ? absl::MakeConstSpan(kUnusedRewrites)
                                         : absl::MakeConstSpan(kUnused)) {
    if (path.starts_with(start)) return reason;
  }
  return kUnknownOption;
}

// A newer client's fields have only their numbers, as in "graph_options.99".
void AddUnknownFields(const Message& message, std::string_view prefix,
                      std::vector<SetField>& fields) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  const google::protobuf::UnknownFieldSet& unknown =
      reflection.GetUnknownFields(message);
  for (int i = 0; i < unknown.field_count(); ++i) {
    SetField field{absl::StrCat(prefix, unknown.field(i).number()), "?"};
    if (fields.empty() || fields.back() != field)
      fields.push_back(std::move(field));
  }
  std::vector<const FieldDescriptor*> present;
  reflection.ListFields(message, &present);
  for (const FieldDescriptor* field : present) {
    if (field->message_type() != nullptr && !field->is_repeated())
      AddUnknownFields(reflection.GetMessage(message, field),
                       absl::StrCat(prefix, field->name(), "."), fields);
  }
}

}  // namespace

proto::OptionsReport OptionOutcomes::Report(
    const proto::Options& options) const {
  std::vector<SetField> fields = ListSetOptions(options);
  AddUnknownFields(options.config(), "", fields);
  AddUnknownFields(options.run_options(), "run_options.", fields);
  AddUnknownFields(options.callable(), "callable.", fields);
  proto::OptionsReport report;
  for (const SetField& field : fields) {
    const auto found = outcomes_.find(field.path);
    const bool is_used = found != outcomes_.end();
    proto::OptionOutcome& outcome = *report.add_verdicts();
    outcome.set_field(field.path);
    outcome.set_value(field.value);
    outcome.set_status(is_used ? found->second.status
                               : proto::OptionOutcome::NO_EFFECT);
    outcome.set_reason(is_used ? std::string_view(found->second.reason)
                               : WhyUnused(field.path, unused_));
  }
  return report;
}

}  // namespace stepscope
