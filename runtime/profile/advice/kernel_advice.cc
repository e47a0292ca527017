// Kernels that could run faster: in another dtype or precision, on a larger
// batch, or on a machine that is not busy.

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "re2/re2.h"
#include "runtime/profile/advice/evidence.h"
#include "runtime/profile/analysis/roofline.h"
#include "runtime/profile/analysis/what_if.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

// Of the machine's best rate.
constexpr double kFarBelowRoof = 0.25;
// Of the step, for the kernels that a finding is about.
constexpr double kLeastKernelShare = 0.25;
constexpr int64_t kLargestSmallBatch = 8;

bool HasPeaks(const proto::PeakSpeeds& peaks) {
  return peaks.flops_per_second() > 0 && peaks.bytes_per_second() > 0;
}

// Returns the dtype of the node's result if its device is slow in it, or "".
std::string_view SlowDTypeOf(const NodeRow& row) {
  if (row.outputs.empty()) return "";
  const std::string_view label = row.outputs[0];
  const std::string_view dtype = label.substr(0, label.find('['));
  const bool is_slow = dtype == "float64" || dtype == "complex128" ||
                       (!IsGpu(row.device) &&
                        (dtype == "float16" || (dtype.starts_with("int") &&
                                                IsContractionName(row.op))));
  return is_slow ? dtype : "";
}

void FindSlowKernels(Evidence& evidence) {
  const proto::PeakSpeeds& peaks = evidence.run.peaks();
  if (!HasPeaks(peaks) || evidence.is_machine_busy()) return;
  const auto roof_us = [&](const NodeRow& row) {
    return 1e6 * static_cast<double>(row.flops) / peaks.flops_per_second();
  };
  // Only contractions have FLOP counts that can be held against the peak, and
  // only they do so much arithmetic for each byte.
  const NodeSet slow = evidence.NodesWhere([&](const NodeRow& row) {
    return !IsGpu(row.device) && SlowDTypeOf(row).empty() &&
           roof_us(row) > 1e6 * static_cast<double>(row.bytes_accessed) /
                              peaks.bytes_per_second() &&
           roof_us(row) < kFarBelowRoof * row.time_us &&
           row.time_us * 1e3 >= kLeastSharedCallNanos * row.calls;
  });
  if (slow.rows.empty()) return;
  double flops = 0;
  double stake_us = 0;
  for (const NodeRow* row : slow.rows) {
    flops += static_cast<double>(row->flops);
    stake_us += row->time_us - roof_us(*row);
  }
  Finding finding{
      .kind = "below_roofline",
      .title = "Kernels run far below the machine's rate",
      .evidence = absl::StrCat(
          slow.Subject(), " did ", FormatCount(flops / slow.time_us * 1e6),
          " FLOP/s where the machine does ",
          FormatCount(peaks.flops_per_second()), ", and took ",
          evidence.OfStep(slow.time_us), "."),
      .remedy = "Larger batches and more channels suit the kernels better."};
  constexpr char kUntiled[] = "stepscope.disable_tiled_kernels";
  if (evidence.is_ours() && !evidence.run.settings().passes().tiled_kernels()) {
    finding.remedy = "Allow the tiled kernels.";
    finding.changes = {{kUntiled}};
  }
  evidence.Add(std::move(finding), stake_us, slow);
}

void FindSlowDTypes(Evidence& evidence) {
  const NodeSet slow = evidence.NodesWhere(
      [](const NodeRow& row) { return !SlowDTypeOf(row).empty(); });
  if (slow.time_us < kLeastKernelShare * evidence.span_us) return;
  const std::string_view dtype = SlowDTypeOf(*slow.rows[0]);
  const bool is_wide = dtype == "float64" || dtype == "complex128";
  // A wide dtype has twice the bytes, and half as many elements in a vector.
  // The others are slower still.
  evidence.Add(
      {.kind = "slow_dtype",
       .title = absl::StrCat("Much of the step computes in ", dtype),
       .evidence =
           absl::StrCat(slow.Subject(), " took ", evidence.OfStep(slow.time_us),
                        ". The slowest gives ", slow.rows[0]->outputs[0], "."),
       .remedy = is_wide
                     ? "Use float32 unless you need the digits. NumPy's "
                       "arrays are float64 by default."
                     : "Use float32, for which a CPU has the fastest kernels."},
      std::min(slow.time_us, evidence.span_us) / 2, slow);
}

// The share of the step that the nodes take. A GPU's kernels take as long
// without tracing, so they are held against the untraced step.
double ShareOfRealStep(const Evidence& evidence, double time_us) {
  return std::min(time_us / std::min(evidence.span_us, evidence.real_step_us()),
                  1.0);
}

// A library's kernel spells out its dtype, and whether it uses tensor cores.
double Float32KernelMicros(const Evidence& evidence, std::vector<bool>& nodes) {
  static const LazyRE2 kPlain = {"sgemm|scudnn|sconv|f32f32_f32f32|_simt_"};
  absl::flat_hash_map<const proto::SpanDetail*, bool> is_plain;
  double nanos = 0;
  for (const Call& call : evidence.step.calls) {
    if (call.kind != proto::SPAN_GPU_KERNEL) continue;
    const auto [known, is_new] = is_plain.try_emplace(call.detail);
    if (is_new)
      known->second = RE2::PartialMatch(call.detail->kernel(), *kPlain);
    if (!known->second) continue;
    nanos += static_cast<double>(call.duration_ns());
    nodes[call.node] = true;
  }
  return nanos / 1e3;
}

std::string OutputChangeText(const proto::Run& run) {
  if (!run.lower_precision().has_output_change())
    return " The test below measures how far the outputs move.";
  return absl::StrFormat(
      " In a trial on these inputs, the outputs moved by %.2g of their largest "
      "value.",
      run.lower_precision().output_change());
}

void FindFullPrecision(Evidence& evidence) {
  constexpr char kTf32[] = "stepscope.allow_tf32";
  constexpr char kMixed[] =
      "graph_options.rewrite_options.auto_mixed_precision";
  // Tensor cores are several times as fast, but the operands must still be
  // read.
  constexpr double kMostSaved = 2.0 / 3;
  const proto::Run& run = evidence.run;
  if (!evidence.uses_gpu ||
      OptionValue(run.options_report(), kTf32) == "true" ||
      OptionValue(run.options_report(), kMixed) == "ON")
    return;
  std::vector<bool> is_plain(evidence.activity.nodes.size());
  double time_us =
      evidence.is_ours() ? 0 : Float32KernelMicros(evidence, is_plain);
  const NodeSet nodes = evidence.NodesWhere([&](const NodeRow& row) {
    if (!evidence.is_ours()) return static_cast<bool>(is_plain[row.node]);
    return IsGpu(row.device) && IsContractionName(row.op) &&
           (row.outputs.empty() || row.outputs[0].starts_with("float32"));
  });
  if (evidence.is_ours()) time_us = nodes.time_us;
  const double share = ShareOfRealStep(evidence, time_us);
  if (share < kLeastKernelShare) return;
  Finding finding{
      .kind = "lower_precision",
      .title = "The tensor cores are faster at lower precision",
      .evidence = absl::StrCat("The GPU's convolutions and matmuls keep all of "
                               "float32's digits, and "
                               "take ",
                               FormatMicros(time_us), " in a traced step."),
      .remedy = "Allow TF32, or use mixed precision, and check the outputs."};
  if (evidence.is_ours()) {
    const bool lacks_tf32 = run.lower_precision().field() == kMixed;
    finding.remedy =
        absl::StrCat(lacks_tf32 ? "Use mixed precision."
                                : "Allow TF32, which keeps 3 digits.",
                     OutputChangeText(run));
    finding.changes = {lacks_tf32 ? OptionChange{kMixed, "ON"}
                                  : OptionChange{kTf32, "true"}};
  }
  evidence.AddShare(std::move(finding), kMostSaved * share, nodes);
}

// With few examples, a contraction reads each weight to use it only a few
// times, so its time is that of the reading.
void FindSmallBatch(Evidence& evidence) {
  const int64_t batch = evidence.run.batch_size();
  if (batch < 1 || batch > kLargestSmallBatch) return;
  const NodeSet starved = evidence.NodesWhere([&](const NodeRow& row) {
    const proto::PeakSpeeds& peaks =
        IsGpu(row.device) ? evidence.run.gpu_peaks() : evidence.run.peaks();
    const auto flops = static_cast<double>(row.flops);
    const auto bytes = static_cast<double>(row.bytes_accessed);
    // A weight has 4 bytes, and gives 2 FLOPs for each row that it meets.
    return HasPeaks(peaks) && IsContractionName(row.op) && flops > 0 &&
           2 * flops / bytes <= kLargestSmallBatch &&
           !absl::StrContains(row.op, "Depthwise") &&
           flops / peaks.flops_per_second() < bytes / peaks.bytes_per_second();
  });
  if (starved.time_us < kLeastKernelShare * evidence.span_us) return;
  evidence.Add(
      {.kind = "small_batch",
       .title = "The batch is too small to repay reading the weights",
       .evidence =
           absl::StrCat("At a batch of ", batch, ", ", starved.Subject(),
                        " used each weight only a few times, and took ",
                        evidence.OfStep(starved.time_us), "."),
       .remedy = absl::StrCat(
           "If throughput matters more than latency, use a larger batch: each "
           "example then costs less. `profile --batch ",
           batch, ",", 8 * batch, ",", 32 * batch, "` measures that.")},
      std::min(starved.time_us, evidence.span_us) *
          (1 - static_cast<double>(batch) / (4 * kLargestSmallBatch)),
      starved);
}

void FindBusyMachine(Evidence& evidence) {
  if (!evidence.is_machine_busy()) return;
  const double share = evidence.run.lost_core_share();
  evidence.AddShare(
      {.kind = "busy_machine",
       .title = "Other work took the cores",
       .evidence = absl::StrCat(
           "The timed steps lost ", FormatShare(share),
           " of the core time that they asked for to other runs or processes. "
           "So every time in this run is too long."),
       .remedy = "Profile again while the machine is quiet."},
      share, {});
}

}  // namespace

void AdviseOnKernels(Evidence& evidence) {
  FindBusyMachine(evidence);
  FindSlowDTypes(evidence);
  FindSlowKernels(evidence);
  FindFullPrecision(evidence);
  FindSmallBatch(evidence);
}

}  // namespace stepscope
