// Too many threads, too few, or threads in the wrong pool.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "runtime/profile/advice/evidence.h"
#include "runtime/profile/analysis/critical_path.h"
#include "runtime/profile/analysis/what_if.h"
#include "runtime/profile/report/labels.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

constexpr char kIntraOp[] = "intra_op_parallelism_threads";
constexpr char kInterOp[] = "inter_op_parallelism_threads";
constexpr char kPools[] = "session_inter_op_thread_pool";

// Of all work, on the critical path.
constexpr double kSerialShare = 0.9;
// Of the cores.
constexpr double kBusyShare = 0.75;
// The replay errs by about this much.
constexpr double kLeastPredictedGain = 0.1;

bool IsOnCpu(const NodeRow& row) {
  return DeviceLabel(row.device).starts_with("CPU");
}

// Those that intra-op threads can share.
NodeSet LargeKernels(const Evidence& evidence) {
  return evidence.NodesWhere([](const NodeRow& row) {
    return IsOnCpu(row) && row.flops > 0 &&
           row.time_us * 1e3 >= kLeastSharedCallNanos * row.calls;
  });
}

std::vector<OptionChange> SetInterOp(const Evidence& evidence,
                                     std::optional<std::string> value) {
  std::vector<OptionChange> changes = {{kInterOp, std::move(value)}};
  for (const char* path : {kPools, "run_options.inter_op_thread_pool"}) {
    if (OptionValue(evidence.run.options_report(), path))
      changes.push_back({path});
  }
  return changes;
}

void FindOversubscription(Evidence& evidence) {
  const auto [cores, intra_op, inter_op, chose_inter_op] = evidence.threads;
  const int side_by_side = chose_inter_op ? CountThreads(evidence.step) : 1;
  const int running = intra_op + side_by_side - 1;
  if (running <= cores) return;
  const NodeSet large = LargeKernels(evidence);
  Finding finding{
      .kind = "oversubscribed_threads",
      .title = "There are more threads than cores",
      .evidence = absl::StrCat(
          running, " threads (", intra_op, " intra-op, ", side_by_side,
          " inter-op at work) take turns on ", cores,
          " cores, and a kernel waits for its slowest. Kernels that are large "
          "enough to be split take ",
          evidence.OfStep(large.time_us), "."),
      .remedy = "Use no more threads than there are cores."};
  if (side_by_side > 1) finding.changes = SetInterOp(evidence, std::nullopt);
  if (intra_op > cores) finding.changes.push_back({kIntraOp});
  // Inter-op threads compete only while their kernels overlap.
  const double contested = intra_op > cores
                               ? std::min(large.time_us, evidence.span_us)
                               : evidence.table.total_us - evidence.span_us;
  evidence.Add(std::move(finding),
               std::min(contested, evidence.span_us) *
                   (1 - static_cast<double>(cores) / running),
               large);
}

double SerialShare(const Evidence& evidence) {
  double work = 0;
  for (const Call& call : evidence.step.calls)
    work += call.is_uncounted() ? 0 : static_cast<double>(call.duration_ns());
  return static_cast<double>(
             FindCriticalPath(evidence.activity, evidence.step).duration_ns) /
         std::max(work, 1.0);
}

void FindIdleCores(Evidence& evidence) {
  const auto [cores, intra_op, inter_op, chose_inter_op] = evidence.threads;
  const double busy =
      intra_op * evidence.NodesWhere(IsOnCpu).time_us / evidence.span_us;
  if (intra_op >= cores || busy > kBusyShare * cores) return;
  const NodeSet large = LargeKernels(evidence);
  const std::string use = absl::StrFormat(
      "On average, at most %.1f of the %d cores were busy. Kernels that are "
      "large enough to be split take %s.",
      busy, cores, evidence.OfStep(large.time_us));
  Finding finding{.kind = "idle_cores",
                  .title = "Cores are idle while large kernels run",
                  .evidence = use,
                  .remedy = "Give each kernel all the cores.",
                  .changes = {{kIntraOp, absl::StrCat(cores)}}};
  if (const double serial = SerialShare(evidence);
      inter_op > 1 && serial >= kSerialShare) {
    finding.kind = "serial_path";
    finding.title = "The step is one chain, so inter-op threads have no work";
    finding.evidence = absl::StrCat(
        FormatShare(serial), " of the work is on the critical path. ", use);
  }
  if (chose_inter_op && inter_op > 1) {
    for (OptionChange& change : SetInterOp(evidence, "1"))
      finding.changes.push_back(std::move(change));
  }
  evidence.Add(std::move(finding),
               std::min(large.time_us, evidence.span_us) * (1 - busy / cores),
               large);
}

void FindQueuedBranches(Evidence& evidence) {
  const auto [cores, intra_op, inter_op, chose_inter_op] = evidence.threads;
  const int room = std::min(cores / intra_op, kMaxPredictedThreads);
  if (room <= inter_op) return;
  const absl::StatusOr<Prediction> prediction =
      Predict(evidence.run, evidence.activity, {.inter_op_threads = room});
  if (!prediction.ok() || prediction->change() > -kLeastPredictedGain) return;
  std::vector<bool> is_critical(evidence.activity.nodes.size());
  for (const int call :
       FindCriticalPath(evidence.activity, evidence.step).calls)
    is_critical[evidence.step.calls[call].node] = true;
  const NodeSet aside = evidence.NodesWhere(
      [&](const NodeRow& row) { return !is_critical[row.node]; });
  evidence.Add(
      {.kind = "queued_branches",
       .title = "Independent branches wait for a thread",
       .evidence = absl::StrCat("Work off the critical path takes ",
                                evidence.OfStep(aside.time_us), ". With ", room,
                                " inter-op threads in place of ", inter_op,
                                ", the predicted step time is ",
                                FormatMillis(prediction->predicted_ms), "."),
       .remedy = "Let the branches run side by side.",
       .changes = SetInterOp(evidence, absl::StrCat(room))},
      -prediction->change() * evidence.span_us, aside);
}

}  // namespace

void AdviseOnThreads(Evidence& evidence) {
  if (!evidence.is_ours()) return;
  FindOversubscription(evidence);
  FindIdleCores(evidence);
  FindQueuedBranches(evidence);
}

}  // namespace stepscope
