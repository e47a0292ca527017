// Scripts depend on these keys (docs/cli.md): add to them, but change none.

#include <array>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/time/time.h"
#include "runtime/formats/tensor_proto.h"
#include "runtime/profile/analysis/activity.h"
#include "runtime/profile/analysis/op_table.h"
#include "runtime/profile/analysis/roofline.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/profile/report/labels.h"
#include "tools/cli/analysis_json.h"
#include "tools/cli/printer.h"

namespace stepscope {
namespace {

// In ASCII, so that no control character is left raw.
std::string Dump(const Json& json) {
  return json.dump(2, ' ', /*ensure_ascii=*/true,
                   Json::error_handler_t::replace) +
         "\n";
}

Json ToJson(const std::string& text) { return text; }

// Declared ahead of List, which converts its items with them.
Json ToJson(const proto::TensorSpec& tensor);
Json ToJson(const proto::SignatureInfo& signature);
Json ToJson(const proto::InputDescription& input);
Json ToJson(const proto::OptionOutcome& outcome);
Json ToJson(const proto::RunSummary& run);
Json ToJson(const proto::OpUse& use);
Json ToJson(const proto::OpInfo& op);
Json ToJson(const proto::DeviceInfo& device);
Json ToJson(const proto::GpuComparison& comparison);
Json ToJson(const proto::WatchedTensor& tensor);
Json ToJson(const NodeRow& row);
Json ToJson(const OpRow& row);

template <typename Items>
Json List(const Items& items) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(ToJson(item));
  return list;
}

// An unknown dimension or rank is null.
Json ToJson(const proto::TensorSpec& tensor) {
  Json shape = tensor.shape().unknown_rank() ? Json() : Json::array();
  for (const auto& dim : tensor.shape().dim())
    shape.push_back(dim.size() < 0 ? Json() : Json(dim.size()));
  Json json = {{"name", tensor.name()},
               {"dtype", DTypeLabel(tensor.dtype())},
               {"shape", shape}};
  if (!tensor.key().empty()) json["key"] = tensor.key();
  return json;
}

// An infinite difference is null.
Json ToJson(const proto::GpuComparison& comparison) {
  return {{"name", comparison.name()},
          {"op", comparison.op()},
          {"device", comparison.device()},
          {"agrees", comparison.fault().empty()},
          {"difference", comparison.difference()},
          {"tolerance", comparison.tolerance()},
          {"fault", comparison.fault()},
          {"compiled", comparison.compiled()},
          {"fallbacks", List(comparison.fallbacks())}};
}

Json ToJson(const proto::WatchedTensor& tensor) {
  Json json = {{"node", tensor.node()},
               {"op", tensor.op()},
               {"port", tensor.port()},
               {"debug_op", tensor.debug_op()},
               {"nan_count", tensor.nan_count()}};
  if (tensor.debug_op() != "DebugNumericSummary") return json;
  constexpr std::array kEntries = {
      "initialized", "count", "nan", "low", "negative", "zero",
      "positive",    "high",  "min", "max", "mean",     "variance"};
  const absl::StatusOr<Tensor> summary = TensorFromProto(tensor.result());
  if (!summary.ok() || summary->dtype() != DType::kFloat64 ||
      summary->num_elements() < std::ssize(kEntries))
    return json;
  for (size_t i = 1; i < kEntries.size(); ++i)
    json["summary"][kEntries[i]] = summary->data<double>()[i];
  return json;
}

Json ToJson(const proto::SignatureInfo& signature) {
  return {{"name", signature.name()},
          {"inputs", List(signature.inputs())},
          {"outputs", List(signature.outputs())}};
}

Json ToJson(const proto::InputDescription& input) {
  Json json = ToJson(input.tensor());
  json["source"] = input.source();
  return json;
}

Json ToJson(const proto::OptionOutcome& outcome) {
  return {{"field", outcome.field()},
          {"value", outcome.value()},
          {"status", absl::AsciiStrToLower(
                         proto::OptionOutcome::Status_Name(outcome.status()))},
          {"reason", outcome.reason()}};
}

Json ToJson(const proto::RunSummary& run) {
  return {{"run_id", run.run_id()},
          {"created",
           absl::FormatTime(absl::RFC3339_sec,
                            absl::FromUnixMicros(run.created_unix_micros()),
                            absl::UTCTimeZone())},
          {"name", run.name()},
          {"model_name", run.model_name()},
          {"engine", run.engine()},
          {"settings", List(run.settings())},
          {"steps", run.steps()},
          {"median_step_ms",
           run.steps() > 0 ? Json(run.median_step_ms()) : Json()}};
}

Json ToJson(const proto::OpUse& use) {
  return {
      {"op", use.op()}, {"nodes", use.nodes()}, {"supported", use.supported()}};
}

Json ToJson(const proto::OpInfo& op) {
  return {{"name", op.name()},
          {"devices", List(op.devices())},
          {"signature", op.signature()}};
}

Json ToJson(const proto::DeviceInfo& device) {
  return {{"name", device.name()},
          {"type", device.type()},
          {"description", device.description()},
          {"memory_limit_bytes", device.memory_limit_bytes()}};
}

Json ToJson(const NodeRow& row) {
  return {{"name", row.name},
          {"op", row.op},
          {"device", row.device},
          {"time_us", row.time_us},
          {"share", row.share},
          {"calls", row.calls},
          {"flops", row.flops},
          {"bytes_accessed", row.bytes_accessed},
          {"outputs", List(row.outputs)},
          {"fused_nodes", List(row.fused_nodes)}};
}

Json ToJson(const proto::GpuStep& gpu) {
  return {{"launches", gpu.launches()},
          {"host_waits", gpu.host_waits()},
          {"bytes_moved", gpu.bytes_moved()},
          {"bytes_moved_outside_contractions",
           gpu.bytes_moved_outside_contractions()},
          {"replayed", gpu.replayed()},
          {"trace_is_of_replay", gpu.trace_is_of_replay()}};
}

Json ToJson(const OpRow& row) {
  return {{"op", row.op},
          {"nodes", row.nodes},
          {"time_us", row.time_us},
          {"share", row.share},
          {"calls", row.calls},
          {"flops", row.flops},
          {"bytes_accessed", row.bytes_accessed}};
}

Json ToJson(const proto::Machine& machine) {
  return {{"host_name", machine.host_name()},
          {"cpu_model", machine.cpu_model()},
          {"cores", machine.cores()},
          {"memory_bytes", machine.memory_bytes()},
          {"operating_system", machine.operating_system()},
          {"gpus", List(machine.gpus())}};
}

// Null if there are no samples.
Json Statistics(absl::Span<const double> samples) {
  if (samples.empty()) return nullptr;
  const StepTimes times = SummarizeStepTimes(samples);
  return {{"median", times.median}, {"mean", times.mean},  {"min", times.min},
          {"p10", times.p10},       {"p90", times.p90},    {"p99", times.p99},
          {"max", times.max},       {"count", times.count}};
}

Json TextOrNull(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json Identity(const proto::ModelInfo& model) {
  return {{"path", model.path()},
          {"format", model.format()},
          {"content_hash", model.content_hash()},
          {"nodes", model.nodes()},
          {"function_nodes", model.function_nodes()},
          {"constant_bytes", model.constant_bytes()},
          {"variable_bytes", model.variable_bytes()},
          {"tags", List(model.tags())},
          {"signature", TextOrNull(model.signature())},
          {"checkpoint", TextOrNull(model.checkpoint())},
          {"init_nodes", List(model.init_nodes())}};
}

class JsonPrinter : public Printer {
 public:
  std::string Run(const proto::Run& run,
                  const std::vector<std::string>& files) const override {
    std::vector<double> traced_ms;
    for (const proto::TracedStep& step : run.traced_steps())
      traced_ms.push_back(step.step_ms());
    Json json = ToJson(run.summary());
    json["first_step_ms"] = run.first_step_ms();
    json["step_ms"] = Statistics(run.step_ms());
    json["traced_step_ms"] = Statistics(traced_ms);
    json["model"] = Identity(run.model());
    json["machine"] = ToJson(run.machine());
    json["inputs"] = List(run.inputs());
    json["outputs"] = List(run.outputs());
    for (size_t i = 0; i < files.size(); ++i)
      json["outputs"][i]["file"] = files[i];
    json["targets"] = List(run.targets());
    json["options"] = List(run.options_report().verdicts());
    json["notes"] = List(run.notes());
    json["gpu"] = run.has_gpu() ? ToJson(run.gpu()) : Json();
    if (run.has_gpu_peaks()) {
      json["gpu"]["peak_flops_per_second"] = run.gpu_peaks().flops_per_second();
      json["gpu"]["peak_bytes_per_second"] = run.gpu_peaks().bytes_per_second();
    }
    json["cpu_peaks"] =
        run.has_peaks()
            ? Json{{"flops_per_second", run.peaks().flops_per_second()},
                   {"bytes_per_second", run.peaks().bytes_per_second()}}
            : Json();
    if (run.has_watched()) json["watched"] = List(run.watched().tensors());
    const Activity activity = ReadActivity(run);
    json["events"] = activity.CountCalls();
    const OpTable table = BuildOpTable(activity);
    const std::optional<Breakdown> breakdown = BreakDown(run, activity);
    json["breakdown"] = breakdown ? BreakdownJson(*breakdown) : Json();
    json["tracing_slowdown"] =
        breakdown && breakdown->untraced_ms
            ? Json(breakdown->step_ms / *breakdown->untraced_ms)
            : Json();
    const Advice advice = Advise(run, activity);
    json["advice"] = FindingsJson(advice.findings);
    json["advice_summary"] = TextOrNull(advice.summary);
    json["ops"] = List(table.ops);
    json["nodes"] = List(table.nodes);
    for (size_t i = 0; i < table.nodes.size(); ++i) {
      const std::optional<double> share = ShareOfPeak(run, table.nodes[i]);
      json["nodes"][i]["share_of_peak"] = share ? Json(*share) : Json();
    }
    return Dump(json);
  }

  std::string Compared(const Comparison& comparison) const override {
    return Dump(ComparisonJson(comparison));
  }

  std::string Swept(const std::vector<BatchResult>& results) const override {
    return Dump(SweepJson(results));
  }

  std::string Predicted(
      int64_t run_id,
      const std::vector<Prediction>& predictions) const override {
    return Dump(PredictionsJson(run_id, predictions));
  }

  std::string Tuned(const proto::TuneResult& result,
                    const std::string& file) const override {
    Json json = TuningJson(result);
    json["file"] = TextOrNull(file);
    return Dump(json);
  }

  std::string Runs(const proto::ListRunsResponse& listed,
                   int /*stored*/) const override {
    return Dump(List(listed.runs()));
  }

  std::string Renamed(int64_t run_id, const std::string& name) const override {
    return Dump({{"run_id", run_id}, {"name", name}});
  }

  std::string Deleted(const std::vector<int64_t>& run_ids) const override {
    return Dump({{"deleted", run_ids}});
  }

  std::string Exported(int64_t run_id, const std::string& file) const override {
    return Dump({{"run_id", run_id}, {"file", file}});
  }

  std::string Model(const proto::ModelInfo& model) const override {
    Json json = Identity(model);
    json["tag_sets"] = List(model.tag_sets());
    json["signatures"] = List(model.signatures());
    json["inputs"] = List(model.inputs());
    json["outputs"] = List(model.outputs());
    json["ops"] = List(model.ops());
    return Dump(json);
  }

  std::string Ops(const proto::ListOpsResponse& list) const override {
    return Dump(List(list.ops()));
  }

  std::string Devices(const proto::ListDevicesResponse& list) const override {
    return Dump(List(list.devices()));
  }

  std::string Kernels(const proto::GpuComparisons& report) const override {
    return Dump({{"no_gpu_reason", report.no_gpu_reason()},
                 {"skipped_cards", List(report.skipped_cards())},
                 {"comparisons", List(report.comparisons())}});
  }

  std::string Verification(const proto::GpuComparisons& report) const override {
    return Dump({{"comparisons", List(report.comparisons())}});
  }

  std::string OptionOutcomes(
      const proto::OptionsReport& report) const override {
    return Dump(List(report.verdicts()));
  }

  std::string Daemon(const proto::DaemonStatus& status,
                     const std::string& address) const override {
    return Dump({{"running", true},
                 {"serving", true},
                 {"pid", status.pid()},
                 {"version", status.version()},
                 {"build_id", status.build_id()},
                 {"auto_started", status.auto_started()},
                 {"uptime_seconds", status.uptime_seconds()},
                 {"address", address},
                 {"tcp_address", status.tcp_address()},
                 {"state_dir", status.state_dir()},
                 {"open_sessions", status.open_sessions()},
                 {"active_runs", status.active_runs()},
                 {"tensor_bytes_in_use", status.tensor_bytes_in_use()},
                 {"tensor_bytes_limit", status.tensor_bytes_limit()},
                 {"cached_model_bytes", status.cached_model_bytes()},
                 {"machine", ToJson(status.machine())}});
  }

  std::string DaemonNotServing(int pid) const override {
    return Dump({{"running", true},
                 {"serving", false},
                 {"pid", pid > 0 ? Json(pid) : Json()}});
  }

  std::string NoDaemon(bool stopped) const override {
    return Dump({{"running", false}, {"stopped", stopped}});
  }
};

}  // namespace

std::unique_ptr<Printer> MakeJsonPrinter() {
  return std::make_unique<JsonPrinter>();
}

}  // namespace stepscope
