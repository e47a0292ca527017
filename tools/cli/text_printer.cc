#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/time.h"
#include "runtime/profile/report/labels.h"
#include "runtime/profile/report/units.h"
#include "tools/cli/advice_report.h"
#include "tools/cli/comparison_report.h"
#include "tools/cli/gpu_report.h"
#include "tools/cli/printable.h"
#include "tools/cli/printer.h"
#include "tools/cli/run_report.h"
#include "tools/cli/table.h"

namespace stepscope {
namespace {

Table TensorTable(
    const google::protobuf::RepeatedPtrField<proto::TensorSpec>& tensors) {
  Table table("<<");
  for (const proto::TensorSpec& tensor : tensors)
    table.AddRow(
        {TensorTitle(tensor), TensorLabel(tensor.dtype(), tensor.shape())});
  return table;
}

Table ModelFacts(const proto::ModelInfo& model) {
  Table facts("<<");
  const auto add = [&](const std::string& label, const std::string& value) {
    if (!value.empty()) facts.AddRow({label, value});
  };
  add("Model", model.path());
  add("Format", model.format());
  add("SHA-256", model.content_hash());
  add("Tags", absl::StrJoin(model.tags(), ","));
  if (model.tag_sets_size() > 1)
    add("All tag sets", absl::StrJoin(model.tag_sets(), "; "));
  add("Signature", model.signature());
  add("Checkpoint", model.checkpoint());
  add("Nodes", absl::StrCat(model.nodes()));
  if (model.function_nodes() > 0)
    add("In functions", absl::StrCat(model.function_nodes()));
  add("Constants", FormatBytes(model.constant_bytes()));
  if (model.variable_bytes() > 0)
    add("Variables", FormatBytes(model.variable_bytes()));
  return facts;
}

Table SignatureTable(const proto::ModelInfo& model) {
  const auto append_key = [](std::string* text, const proto::TensorSpec& each) {
    *text += each.key();
  };
  Table table("<<");
  for (const proto::SignatureInfo& signature : model.signatures()) {
    table.AddRow(
        {signature.name(),
         absl::StrCat(
             "(", absl::StrJoin(signature.inputs(), ", ", append_key), ") -> (",
             absl::StrJoin(signature.outputs(), ", ", append_key), ")")});
  }
  return table;
}

class TextPrinter : public Printer {
 public:
  explicit TextPrinter(int top) : top_(top) {}

  std::string Run(const proto::Run& run,
                  const std::vector<std::string>& files) const override {
    return RunReport(run, files, top_);
  }

  std::string Compared(const Comparison& comparison) const override {
    return ComparisonReport(comparison, top_);
  }

  std::string Swept(const std::vector<BatchResult>& results) const override {
    return SweepReport(results);
  }

  std::string Predicted(
      int64_t run_id,
      const std::vector<Prediction>& predictions) const override {
    return PredictionReport(run_id, predictions);
  }

  std::string Tuned(const proto::TuneResult& result,
                    const std::string& file) const override {
    return TuningReport(result, file);
  }

  std::string Runs(const proto::ListRunsResponse& listed,
                   int stored) const override {
    if (stored == 0) return "No runs yet. Try 'stepscope profile MODEL'.\n";
    if (listed.runs().empty())
      return "No run is of that model. 'stepscope runs' lists them all.\n";
    Table table("><>><<<");
    table.AddRow({"RUN", "CREATED", "STEP TIME", "STEPS", "ENGINE", "MODEL",
                  "SETTINGS"});
    for (const proto::RunSummary& run : listed.runs()) {
      const bool timed = run.steps() > 0;
      table.AddRow(
          {absl::StrCat(run.run_id()),
           absl::FormatTime("%Y-%m-%d %H:%M:%S",
                            absl::FromUnixMicros(run.created_unix_micros()),
                            absl::LocalTimeZone()),
           timed ? FormatMillis(run.median_step_ms()) : "-",
           timed ? absl::StrCat(run.steps()) : "-", run.engine(), RunTitle(run),
           absl::StrJoin(run.settings(), " ")});
    }
    return table.ToString();
  }

  std::string Renamed(int64_t run_id, const std::string& name) const override {
    if (name.empty())
      return absl::StrCat("Run ", run_id, " has no name now.\n");
    return absl::StrCat("Run ", run_id, " is called '", Printable(name),
                        "' now.\n");
  }

  std::string Deleted(const std::vector<int64_t>& run_ids) const override {
    if (run_ids.size() == 1)
      return absl::StrCat("Deleted run ", run_ids[0], ".\n");
    return absl::StrCat("Deleted ", run_ids.size(), " runs.\n");
  }

  std::string Exported(int64_t run_id, const std::string& file) const override {
    return absl::StrCat("Wrote run ", run_id, " to ", Printable(file), "\n");
  }

  std::string Model(const proto::ModelInfo& model) const override {
    Table ops("><<");
    for (const proto::OpUse& use : model.ops())
      ops.AddRow({absl::StrCat(use.nodes()), use.op(),
                  use.supported() ? "" : "not supported"});
    return absl::StrCat(ModelFacts(model).ToString(),
                        SignatureTable(model).ToSection("Signatures"),
                        TensorTable(model.inputs()).ToSection("Inputs"),
                        TensorTable(model.outputs()).ToSection("Outputs"),
                        ops.ToSection("Ops"));
  }

  std::string Ops(const proto::ListOpsResponse& list) const override {
    Table table("<<<");
    table.AddRow({"OP", "DEVICES", "SIGNATURE"});
    for (const proto::OpInfo& op : list.ops())
      table.AddRow(
          {op.name(), absl::StrJoin(op.devices(), ","), op.signature()});
    return table.ToString();
  }

  std::string Devices(const proto::ListDevicesResponse& list) const override {
    Table table("<<><");
    table.AddRow({"DEVICE", "TYPE", "MEMORY LIMIT", "DESCRIPTION"});
    for (const proto::DeviceInfo& device : list.devices()) {
      table.AddRow({device.name(), device.type(),
                    FormatBytes(device.memory_limit_bytes()),
                    device.description()});
    }
    if (list.no_gpu_reason().empty())
      return table.ToString() + SkippedGpusReport(list.skipped_cards());
    return absl::StrCat(table.ToString(),
                        "\nNo GPU: ", Printable(list.no_gpu_reason()), ".\n");
  }

  std::string Kernels(const proto::GpuComparisons& report) const override {
    return KernelsReport(report);
  }

  std::string Verification(const proto::GpuComparisons& report) const override {
    return VerificationReport(report);
  }

  std::string OptionOutcomes(
      const proto::OptionsReport& report) const override {
    const Table table = OutcomeTable(report, /*every_reason=*/true);
    return table.empty() ? "No field is set, so the defaults apply.\n"
                         : table.ToString();
  }

  std::string Daemon(const proto::DaemonStatus& status,
                     const std::string& address) const override {
    const auto uptime =
        absl::Seconds(static_cast<int64_t>(status.uptime_seconds()));
    Table table("<<");
    table.AddRow({"Daemon", absl::StrCat("running, pid ", status.pid())});
    table.AddRow({"Version", absl::StrCat(status.version(), ", build ",
                                          status.build_id())});
    table.AddRow({"Started", status.auto_started()
                                 ? "by a client; exits when idle"
                                 : "by hand"});
    table.AddRow({"Uptime", uptime == absl::ZeroDuration()
                                ? "0s"
                                : absl::FormatDuration(uptime)});
    table.AddRow({"Address", address});
    if (!status.tcp_address().empty())
      table.AddRow({"TensorFlow target", "grpc://" + status.tcp_address()});
    table.AddRow({"State directory", status.state_dir()});
    table.AddRow({"Open sessions", absl::StrCat(status.open_sessions())});
    table.AddRow({"Active runs", absl::StrCat(status.active_runs())});
    table.AddRow(
        {"Tensor memory",
         absl::StrCat(FormatBytes(status.tensor_bytes_in_use()), " of ",
                      FormatBytes(status.tensor_bytes_limit()))});
    return table.ToString();
  }

  std::string DaemonNotServing(int pid) const override {
    return absl::StrCat("The daemon",
                        pid > 0 ? absl::StrCat(" (pid ", pid, ")") : "",
                        " is running, but takes no calls: it is stopping or "
                        "starting, or its socket was removed.\n");
  }

  std::string NoDaemon(bool stopped) const override {
    return stopped ? "Stopped the daemon.\n" : "The daemon is not running.\n";
  }

 private:
  int top_;
};

}  // namespace

std::unique_ptr<Printer> MakeTextPrinter(int top) {
  return std::make_unique<TextPrinter>(top);
}

}  // namespace stepscope
