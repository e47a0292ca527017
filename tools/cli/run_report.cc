#include "tools/cli/run_report.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_cat.h"
#include "runtime/profile/analysis/breakdown.h"
#include "runtime/profile/analysis/op_table.h"
#include "runtime/profile/analysis/roofline.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/profile/report/labels.h"
#include "runtime/profile/report/units.h"
#include "tools/cli/advice_report.h"
#include "tools/cli/printable.h"

namespace stepscope {
namespace {

std::string MedianOf(int64_t steps) {
  return steps == 1 ? "one step" : absl::StrCat("median of ", steps, " steps");
}

Table Times(const proto::Run& run) {
  Table table("<><");
  if (const StepTimes times = SummarizeStepTimes(run.step_ms());
      times.count > 0) {
    const std::string spread = absl::StrCat(
        " (min ", FormatMillis(times.min), ", p90 ", FormatMillis(times.p90),
        ", max ", FormatMillis(times.max), ")");
    table.AddRow({"Step time", FormatMillis(times.median),
                  MedianOf(times.count) + ", untraced" +
                      (times.count > 1 ? spread : "")});
  }
  std::vector<double> traced_ms;
  for (const proto::TracedStep& step : run.traced_steps())
    traced_ms.push_back(step.step_ms());
  if (!traced_ms.empty()) {
    table.AddRow({"Traced step", FormatMillis(Median(traced_ms)),
                  MedianOf(std::ssize(traced_ms))});
  }
  if (run.first_step_ms() > 0)
    table.AddRow({"First step", FormatMillis(run.first_step_ms()),
                  "a single step, planning included"});
  return table;
}

std::string WhereTheStepGoes(const proto::Run& run, const Activity& activity) {
  const std::optional<Breakdown> breakdown = BreakDown(run, activity);
  if (!breakdown) return "";
  constexpr double kBarLength = 24;
  Table table("<>><<");
  for (const StepPartName& name : kStepParts) {
    const double share = breakdown->share(name.part);
    if (!(share > 0)) continue;
    table.AddRow(
        {std::string(name.title), FormatMillis(breakdown->ms(name.part)),
         FormatShare(share),
         std::string(std::lround(kBarLength * std::min(share, 1.0)), '#'),
         std::string(name.meaning)});
  }
  Table tracing("<");
  if (const std::string text = breakdown->TracingText(); !text.empty())
    tracing.AddRow({text});
  return absl::StrCat(
      Printable(absl::StrCat("Where ", FormatMillis(breakdown->step_ms),
                             " go, in ", breakdown->Basis())),
      "\n", table.ToString("  "), tracing.ToString("  "), "\n");
}

std::string Tensors(const proto::Run& run,
                    const std::vector<std::string>& files) {
  Table inputs("<<<");
  for (const proto::InputDescription& input : run.inputs()) {
    const proto::TensorSpec& tensor = input.tensor();
    inputs.AddRow({TensorTitle(tensor),
                   TensorLabel(tensor.dtype(), tensor.shape()),
                   input.source()});
  }
  Table outputs("<<<");
  for (int i = 0; i < run.outputs_size(); ++i) {
    const proto::TensorSpec& tensor = run.outputs(i);
    outputs.AddRow({TensorTitle(tensor),
                    TensorLabel(tensor.dtype(), tensor.shape()),
                    i < std::ssize(files) ? files[i] : ""});
  }
  Table targets("<");
  for (const std::string& target : run.targets()) targets.AddRow({target});
  return inputs.ToSection("Inputs") + outputs.ToSection("Outputs") +
         targets.ToSection("Nodes run for their effects");
}

Table GpuWork(const proto::Run& run) {
  Table table("<><");
  if (!run.has_gpu()) return table;
  const proto::GpuStep& gpu = run.gpu();
  table.AddRow({"Launches", absl::StrCat(gpu.launches()),
                gpu.replayed() ? "replayed" : "not all replayed"});
  table.AddRow({"Host waits", absl::StrCat(gpu.host_waits()), ""});
  table.AddRow(
      {"Bytes moved", FormatBytes(gpu.bytes_moved()),
       absl::StrCat(FormatBytes(gpu.bytes_moved_outside_contractions()),
                    " outside convolutions and matmuls")});
  if (run.has_gpu_peaks()) {
    table.AddRow({"Peak FLOP/s",
                  FormatCount(run.gpu_peaks().flops_per_second()), "measured"});
    table.AddRow({"Peak bytes/s",
                  FormatCount(run.gpu_peaks().bytes_per_second()), "measured"});
  }
  return table;
}

Table Notes(const proto::Run& run) {
  Table table("<");
  for (const std::string& note : run.notes()) table.AddRow({note});
  return table;
}

std::string FlopRate(int64_t flops, double time_us) {
  return flops > 0 && time_us > 0 ? FormatCount(flops / time_us * 1e6) : "-";
}

std::string TopOps(const std::vector<OpRow>& ops, int top) {
  Table table(">>>><");
  table.AddRow({"TIME", "SHARE", "FLOP/S", "NODES", "OP"});
  const size_t shown = RowsToShow(ops.size(), top);
  for (const OpRow& row : absl::MakeConstSpan(ops).first(shown)) {
    table.AddRow({FormatMicros(row.time_us), FormatShare(row.share),
                  FlopRate(row.flops, row.time_us), absl::StrCat(row.nodes),
                  row.op});
  }
  return table.ToSection(TopTitle("ops", shown, ops.size()));
}

// Names come last, because they can be very long.
std::string TopNodes(const proto::Run& run, const std::vector<NodeRow>& nodes,
                     int top) {
  Table table(run.has_gpu_peaks() ? ">>>><<<<" : ">>><<<<");
  const auto add_row = [&](std::vector<std::string> cells, std::string peak) {
    if (run.has_gpu_peaks()) cells.insert(cells.begin() + 3, std::move(peak));
    table.AddRow(std::move(cells));
  };
  add_row({"TIME", "SHARE", "FLOP/S", "DEVICE", "OP", "OUTPUT", "NODE"},
          "OF PEAK");
  const size_t shown = RowsToShow(nodes.size(), top);
  for (const NodeRow& row : absl::MakeConstSpan(nodes).first(shown)) {
    std::string output = row.outputs.empty() ? "-" : row.outputs.front();
    if (row.outputs.size() > 1)
      absl::StrAppend(&output, " +", row.outputs.size() - 1);
    std::string name = ShortName(row.name);
    if (row.fused_nodes.size() > 1)
      absl::StrAppend(&name, " (", row.fused_nodes.size(), " nodes fused)");
    const std::optional<double> peak = ShareOfPeak(run, row);
    add_row({FormatMicros(row.time_us), FormatShare(row.share),
             FlopRate(row.flops, row.time_us), DeviceLabel(row.device), row.op,
             output, name},
            peak ? FormatShare(*peak) : "-");
  }
  return table.ToSection(TopTitle("nodes", shown, nodes.size()));
}

std::string StatusLabel(proto::OptionOutcome::Status status) {
  if (status == proto::OptionOutcome::HONOURED) return "honoured";
  return status == proto::OptionOutcome::ADJUSTED ? "adjusted" : "no effect";
}

}  // namespace

std::string RunReport(const proto::Run& run,
                      const std::vector<std::string>& files, int top) {
  const proto::RunSummary& summary = run.summary();
  const Activity activity = ReadActivity(run);
  const int cores = run.machine().cores();
  std::string text = absl::StrCat(
      Printable(absl::StrCat(
          "Run ", summary.run_id(), ": ", RunTitle(summary), " (engine ",
          summary.engine(),
          cores > 0 ? absl::StrCat(", ", cores, cores == 1 ? " core" : " cores")
                    : "",
          ")")),
      "\n\n", WhereTheStepGoes(run, activity), Times(run).ToString(),
      GpuWork(run).ToSection("GPU work of one step"), Tensors(run, files),
      OutcomeTable(run.options_report(), /*every_reason=*/false)
          .ToSection("Options"),
      Notes(run).ToSection("Notes"));
  if (const OpTable table = BuildOpTable(activity); !table.nodes.empty())
    absl::StrAppend(
        &text, TopOps(table.ops, top), TopNodes(run, table.nodes, top),
        "\nEach time is a node's total in a traced step",
        activity.steps.size() == 1 ? "" : ", as the median of those steps",
        ".\n");
  return text + AdviceReport(run, activity);
}

size_t RowsToShow(size_t rows, int top) {
  return top == 0 ? rows : std::min<size_t>(rows, top);
}

std::string TopTitle(std::string_view what, size_t shown, size_t rows) {
  return shown == rows
             ? absl::StrCat("Top ", what)
             : absl::StrCat("Top ", what, " (", shown, " of ", rows, ")");
}

std::string RunTitle(const proto::RunSummary& run) {
  return run.name().empty()
             ? run.model_name()
             : absl::StrCat(run.model_name(), " \"", run.name(), "\"");
}

std::string TensorTitle(const proto::TensorSpec& tensor) {
  return tensor.key().empty()
             ? tensor.name()
             : absl::StrCat(tensor.key(), " (", tensor.name(), ")");
}

Table OutcomeTable(const proto::OptionsReport& report, bool every_reason) {
  Table table("<<<");
  for (const proto::OptionOutcome& outcome : report.verdicts()) {
    const bool explain =
        every_reason || outcome.status() != proto::OptionOutcome::HONOURED;
    table.AddRow({StatusLabel(outcome.status()),
                  absl::StrCat(outcome.field(), "=", outcome.value()),
                  explain ? outcome.reason() : ""});
  }
  return table;
}

}  // namespace stepscope
