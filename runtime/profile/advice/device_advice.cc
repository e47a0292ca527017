// Work that is on the wrong device, and the copies that it costs.

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/profile/advice/evidence.h"
#include "runtime/profile/analysis/roofline.h"
#include "runtime/profile/report/labels.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

// Of the step, or of its work if that leaves gaps.
constexpr double kTransferBoundShare = 0.3;

// The GPUs' time in the median traced step.
struct GpuTimes {
  double kernels_us = 0;
  double copies_us = 0;
  int64_t copies = 0;
  // For each node, whether it has copies between host and device.
  std::vector<bool> has_copies;
};

GpuTimes MeasureGpus(const Evidence& evidence) {
  GpuTimes times{.has_copies =
                     std::vector<bool>(evidence.activity.nodes.size())};
  std::vector<bool> on_gpu;
  on_gpu.reserve(evidence.step.lanes.size());
  for (const CallLane& lane : evidence.step.lanes)
    on_gpu.push_back(IsGpu(lane.device));
  for (const Call& call : evidence.step.calls) {
    if (call.is_uncounted() || !on_gpu[call.lane]) continue;
    const bool is_copy = call.kind == proto::SPAN_COPY_TO_GPU ||
                         call.kind == proto::SPAN_COPY_FROM_GPU;
    (is_copy ? times.copies_us : times.kernels_us) +=
        static_cast<double>(call.duration_ns()) / 1e3;
    if (!is_copy) continue;
    ++times.copies;
    times.has_copies[call.node] = true;
  }
  return times;
}

// The CPU nodes that come after a GPU's work and before more of it.
NodeSet FindDetours(const Evidence& evidence) {
  const std::vector<ActiveNode>& nodes = evidence.activity.nodes;
  std::vector<bool> on_gpu;
  on_gpu.reserve(nodes.size());
  for (const ActiveNode& node : nodes)
    on_gpu.push_back(node.ran && IsGpu(node.device) && node.op != "_Send" &&
                     node.op != "_Recv");
  std::vector<bool> after(nodes.size());
  std::vector<bool> before(nodes.size());
  for (size_t node = 0; node < nodes.size(); ++node) {
    for (const NodeInput source : nodes[node].sources)
      after[node] = after[node] || on_gpu[source.node] || after[source.node];
  }
  for (size_t node = nodes.size(); node-- > 0;) {
    for (const NodeInput source : nodes[node].sources)
      before[source.node] = before[source.node] || on_gpu[node] || before[node];
  }
  return evidence.NodesWhere([&](const NodeRow& row) {
    return !IsGpu(row.device) && after[row.node] && before[row.node];
  });
}

std::string_view ReasonOf(const Evidence& evidence, const NodeRow& row) {
  const proto::PlannedNode* planned = evidence.activity.nodes[row.node].planned;
  if (planned == nullptr) return "";
  return planned->placement_reason();
}

bool FellBack(std::string_view reason) {
  return reason.starts_with("on the CPU: ") ||
         reason.starts_with("placed softly: ");
}

OptionChange WithoutGpus() { return {"device_count.GPU", "0"}; }

void FindFallbacks(Evidence& evidence, const GpuTimes& gpus) {
  const NodeSet fallen = evidence.NodesWhere([&](const NodeRow& row) {
    return !IsGpu(row.device) && FellBack(ReasonOf(evidence, row));
  });
  if (fallen.rows.empty()) return;
  Finding finding{
      .kind = "cpu_fallback",
      .title = "Nodes fell back to the CPU",
      .evidence = absl::StrCat(
          fallen.Subject(), " could not run on the GPU, and took ",
          evidence.OfStep(fallen.time_us), ". '", fallen.rows[0]->name, "' is ",
          ReasonOf(evidence, *fallen.rows[0]), "."),
      .remedy =
          "Use ops and types that have GPU kernels, or move this work out of "
          "the step."};
  if (gpus.kernels_us < gpus.copies_us) {
    finding.remedy += " Until then, the GPU's kernels do not repay its copies.";
    finding.changes = {WithoutGpus()};
  }
  evidence.Add(std::move(finding), fallen.time_us, fallen);
}

void FindPingPong(Evidence& evidence, const GpuTimes& gpus) {
  const NodeSet detours = FindDetours(evidence);
  if (detours.rows.empty()) return;
  Finding finding{
      .kind = "device_ping_pong",
      .title = "Tensors go to the CPU and back",
      .evidence = absl::StrCat(
          detours.Subject(), " ran on the CPU between nodes on the GPU, for ",
          evidence.OfStep(detours.time_us), ". The step's ", gpus.copies,
          " copies take ", FormatMicros(gpus.copies_us), "."),
      .remedy = "Keep that stretch of the graph on one device."};
  std::vector<std::string> pins;
  for (const NodeRow* row : detours.rows) {
    if (!ReasonOf(evidence, *row).starts_with("asked for")) continue;
    for (const std::string& name :
         row->fused_nodes.empty() ? std::vector{row->name} : row->fused_nodes)
      pins.push_back(absl::StrCat("\"", absl::CEscape(name), "=GPU:0\""));
  }
  // The list is set as a whole, and the user's own pins must not be lost.
  if (!pins.empty() && evidence.run.settings().pins().empty()) {
    finding.changes = {
        {"stepscope.pin", absl::StrCat("[", absl::StrJoin(pins, ", "), "]")}};
  } else if (gpus.kernels_us < gpus.copies_us) {
    finding.changes = {WithoutGpus()};
  }
  evidence.Add(std::move(finding), detours.time_us + gpus.copies_us, detours);
}

void FindTransferBound(Evidence& evidence, const GpuTimes& gpus) {
  // A copy that runs beside a kernel costs nothing.
  const double exposed_us = 1e3 * evidence.breakdown.ms(StepPart::kCopy);
  if (std::min(gpus.copies_us, exposed_us) <
      kTransferBoundShare * std::min(evidence.span_us, evidence.table.total_us))
    return;
  Finding finding{
      .kind = "transfer_bound",
      .title = "Copies to and from the GPU take much of the step",
      .evidence = absl::StrCat(
          gpus.copies, gpus.copies == 1 ? " copy takes " : " copies take ",
          evidence.OfStep(gpus.copies_us), ", and the GPU's kernels ",
          FormatMicros(gpus.kernels_us), "."),
      .remedy = "Feed and fetch less, or in narrower types."};
  if (evidence.is_ours() && gpus.kernels_us < gpus.copies_us) {
    finding.remedy += " So little work may be quicker on the CPU.";
    finding.changes = {WithoutGpus()};
  }
  evidence.Add(std::move(finding), gpus.copies_us,
               evidence.NodesWhere([&](const NodeRow& row) {
                 return gpus.has_copies[row.node];
               }));
}

// A step's time on the CPU, by the run's measured peaks. It errs on the long
// side, since few kernels reach the peaks.
double EstimateOnCpu(const Evidence& evidence) {
  constexpr double kShareOfPeaks = 0.5;
  constexpr double kCallMicros = 0.5;
  const proto::PeakSpeeds& peaks = evidence.run.peaks();
  double micros = 0;
  for (const NodeRow& row : evidence.table.nodes) {
    const double seconds = std::max(
        static_cast<double>(row.flops) / peaks.flops_per_second(),
        static_cast<double>(row.bytes_accessed) / peaks.bytes_per_second());
    micros += IsGpu(row.device)
                  ? 1e6 * seconds / kShareOfPeaks +
                        kCallMicros * static_cast<double>(row.calls)
                  : row.time_us;
  }
  return micros;
}

void FindTooLittleForGpu(Evidence& evidence) {
  if (!evidence.is_ours() || !evidence.breakdown.untraced_ms) return;
  const double cpu_us = EstimateOnCpu(evidence);
  // Without peaks the estimate is not a number, or is infinite.
  if (!(2 * cpu_us <= evidence.real_step_us())) return;
  constexpr char kPrefersGpu[] = "stepscope.prefer_gpu";
  const bool prefers_gpu =
      OptionValue(evidence.run.options_report(), kPrefersGpu) == "true";
  evidence.AddShare(
      {.kind = "wrong_device",
       .title = "The CPU should be faster than the GPU",
       .evidence = absl::StrCat(
           "The step has so little work that launches, copies and waits take "
           "most of its ",
           FormatMicros(evidence.real_step_us()),
           ". At half of this CPU's measured peaks, it would take about ",
           FormatMicros(cpu_us), "."),
       .remedy = "Run it on the CPU, or give it a much larger batch.",
       .changes = {prefers_gpu ? OptionChange{kPrefersGpu, "false"}
                               : WithoutGpus()}},
      1 - cpu_us / evidence.real_step_us(), {});
}

void FindTooMuchForCpu(Evidence& evidence) {
  // Below this, a GPU's launches and copies may well cost more than it saves.
  constexpr double kLeastMicros = 2000;
  constexpr double kLeastShare = 0.3;
  const proto::Run& run = evidence.run;
  const bool is_hidden =
      evidence.is_ours() && run.settings().gpu_devices() == 0;
  // Our placement has weighed the devices that it was given.
  if (evidence.is_ours() && !is_hidden) return;
  if (run.machine().gpus().empty() && !evidence.uses_gpu) return;
  std::vector<bool> computes(evidence.activity.nodes.size());
  for (const Call& call : evidence.step.calls)
    computes[call.node] = computes[call.node] || call.kind == proto::SPAN_OP;
  const NodeSet heavy = evidence.NodesWhere([&](const NodeRow& row) {
    return computes[row.node] && !IsGpu(row.device) &&
           IsContractionName(row.op);
  });
  if (heavy.time_us < std::max(kLeastMicros, kLeastShare * evidence.span_us))
    return;
  evidence.Add(
      {.kind = "wrong_device",
       .title = "Heavy ops run on the CPU, though there is a GPU",
       .evidence =
           absl::StrCat("The convolutions and matmuls on the CPU take ",
                        evidence.OfStep(heavy.time_us), ". The slowest is ",
                        Quoted(heavy.rows[0]->name, heavy.rows[0]->op), "."),
       .remedy = is_hidden ? "Let the session use the GPU."
                           : "Move them to the GPU. Look for a request for the "
                             "CPU, or a dtype that has no GPU kernel.",
       .changes = {{"device_count.GPU"}}},
      heavy.time_us, heavy);
}

}  // namespace

void AdviseOnDevices(Evidence& evidence) {
  FindTooMuchForCpu(evidence);
  const GpuTimes gpus = MeasureGpus(evidence);
  if (gpus.kernels_us + gpus.copies_us == 0) return;
  FindTooLittleForGpu(evidence);
  FindFallbacks(evidence, gpus);
  FindPingPong(evidence, gpus);
  FindTransferBound(evidence, gpus);
}

}  // namespace stepscope
