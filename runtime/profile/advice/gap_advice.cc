// Time in which nothing computes: long gaps, many short ones, and tracing.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/profile/advice/evidence.h"
#include "runtime/profile/analysis/gaps.h"
#include "runtime/profile/report/units.h"

namespace stepscope {
namespace {

// Of the step.
constexpr double kLeastGapShare = 0.2;
// A gap is long if it reaches both of these.
constexpr double kLongGapShare = 0.02;
constexpr double kLongGapNanos = 100e3;
// No launch takes this long, unless it loads code or tries algorithms.
constexpr double kSlowLaunchNanos = 10e6;
constexpr int kListedCauses = 3;

double MicrosOf(absl::Span<const TimeRange> ranges) {
  double nanos = 0;
  for (const TimeRange range : ranges)
    nanos += static_cast<double>(range.duration_ns());
  return nanos / 1e3;
}

// Says what the host did in the gaps, and lists those calls as nodes.
void AddCauses(const Evidence& evidence, absl::Span<const GapCause> causes,
               Finding& finding) {
  std::vector<std::string> phrases;
  for (const GapCause& cause : causes.subspan(0, kListedCauses)) {
    if (10 * cause.nanos < causes[0].nanos) break;
    const std::string time = FormatNanos(static_cast<double>(cause.nanos));
    if (cause.node == kNoRow) {
      phrases.push_back(time + " in code that the trace does not show");
      continue;
    }
    const ActiveNode& node = evidence.activity.nodes[cause.node];
    phrases.push_back(absl::StrCat(time,
                                   cause.is_launch ? " launching " : " in ",
                                   Quoted(node.name, node.op)));
    finding.nodes.emplace_back(node.name);
  }
  absl::StrAppend(&finding.evidence, " Meanwhile the host spent ",
                  absl::StrJoin(phrases, ", "), ".");
}

Finding LongGaps(const Evidence& evidence, absl::Span<const TimeRange> gaps) {
  const TimeRange longest = std::ranges::max(gaps, {}, &TimeRange::duration_ns);
  Finding finding{
      .kind = evidence.uses_gpu ? "gpu_idle" : "host_bound",
      .title = evidence.uses_gpu ? "The GPU waits for the host"
                                 : "Much of the step is outside of its ops",
      .evidence = absl::StrCat(
          evidence.uses_gpu ? "The GPU has no work for " : "No op runs for ",
          evidence.OfStep(MicrosOf(gaps)), ", in ", gaps.size(),
          gaps.size() == 1 ? " gap."
                           : absl::StrCat(" gaps of up to ",
                                          FormatNanos(static_cast<double>(
                                              longest.duration_ns())),
                                          ".")),
      .remedy =
          "Move that work out of the step, into the input pipeline or "
          "into the compiled function, and read results back less often."};
  const std::vector<GapCause> causes = ExplainGaps(evidence.step, gaps);
  AddCauses(evidence, causes, finding);
  if (causes[0].is_launch &&
      static_cast<double>(causes[0].nanos) >= kSlowLaunchNanos) {
    finding.remedy =
        "So slow a launch is usually the op's first, in which the GPU's "
        "libraries load and try their algorithms. Trace a later step, and keep "
        "the shapes the same from step to step.";
  }
  return finding;
}

Finding ShortGaps(const Evidence& evidence, absl::Span<const TimeRange> gaps) {
  const double gaps_us = MicrosOf(gaps);
  Finding finding{
      .kind = "launch_bound",
      .title = "Starting the ops takes longer than running them",
      .evidence = absl::StrCat(
          gaps.size(), " gaps between ", evidence.uses_gpu ? "kernels" : "ops",
          ", of ", FormatMicros(gaps_us / static_cast<double>(gaps.size())),
          " on average, take ", evidence.OfStep(gaps_us), ". Computing takes ",
          FormatMillis(evidence.breakdown.ms(StepPart::kCompute)), "."),
      .remedy =
          evidence.is_ours()
              ? "Use a larger batch, or fewer and larger ops."
              : "Compile the step, with tf.function, jit_compile=True, jax.jit "
                "or torch.compile, or use a larger batch."};
  if (evidence.breakdown.ms(StepPart::kCompute) * 1e3 > gaps_us)
    finding.title = "Starting the ops takes much of the step";
  for (const char* path :
       {"stepscope.disable_gpu_compiler", "stepscope.disable_gpu_replay"}) {
    if (OptionValue(evidence.run.options_report(), path) != "true") continue;
    finding.remedy =
        "Let the step be compiled, and replayed as one CUDA graph.";
    finding.changes.push_back({path});
  }
  return finding;
}

void FindGapsInStep(Evidence& evidence) {
  std::vector<TimeRange> long_gaps;
  std::vector<TimeRange> short_gaps;
  const double least_long_ns =
      std::max(kLongGapNanos, kLongGapShare * 1e3 * evidence.span_us);
  for (const TimeRange gap : FindGaps(evidence.step, evidence.parts)) {
    (static_cast<double>(gap.duration_ns()) >= least_long_ns ? long_gaps
                                                             : short_gaps)
        .push_back(gap);
  }
  const double step_us = std::max(
      static_cast<double>(evidence.step.range.duration_ns()) / 1e3, 1.0);
  const double gaps_us = MicrosOf(long_gaps) + MicrosOf(short_gaps);
  if (gaps_us <= 0) return;
  // Tracing widens the gaps. They count only as far as an untraced step has
  // room for them.
  double share = gaps_us / std::max(step_us, evidence.span_us);
  if (evidence.breakdown.untraced_ms)
    share = std::min(share, 1 - (step_us - gaps_us) / evidence.real_step_us());
  const double long_share = share * MicrosOf(long_gaps) / gaps_us;
  if (long_share >= kLeastGapShare)
    evidence.AddShare(LongGaps(evidence, long_gaps), long_share, {});
  // Without an untraced step, our own tracing would pass for launches.
  if (share - long_share >= kLeastGapShare &&
      (!evidence.is_ours() || evidence.breakdown.untraced_ms))
    evidence.AddShare(ShortGaps(evidence, short_gaps), share - long_share, {});
}

// A function is traced in its first call too, which is no fault.
void FindRetracing(Evidence& evidence) {
  const std::vector<StepActivity>& steps = evidence.activity.steps;
  std::vector<int> calls(evidence.activity.nodes.size());
  std::vector<double> nanos(calls.size());
  double all_ns = 0;
  double steps_ns = 0;
  for (const StepActivity& step : steps) {
    steps_ns += static_cast<double>(step.range.duration_ns());
    // Tracing ends where the function's first op begins.
    const Call* tracing = nullptr;
    int64_t until_ns = 0;
    const auto end_at = [&](int64_t time_ns) {
      if (tracing == nullptr) return;
      const auto own = static_cast<double>(std::min(time_ns, tracing->end_ns) -
                                           tracing->begin_ns);
      nanos[tracing->node] += own;
      all_ns += own;
      tracing = nullptr;
    };
    for (const Call& call : step.calls) {
      if (call.kind == proto::SPAN_TRACING && call.begin_ns >= until_ns) {
        end_at(until_ns);
        tracing = &call;
        until_ns = call.end_ns;
        ++calls[call.node];
      } else if (tracing != nullptr && IsOfGraph(call.kind) &&
                 call.kind != proto::SPAN_INPUT_OP &&
                 step.lanes[call.lane].name != step.lanes[tracing->lane].name) {
        end_at(call.begin_ns);
      }
    }
    end_at(until_ns);
  }
  if (all_ns <= 0) return;
  const auto worst = std::ranges::max_element(nanos) - nanos.begin();
  const std::string_view name = evidence.activity.nodes[worst].name;
  const bool repeats = calls[worst] > 1;
  if (!repeats && steps.size() > 2) return;
  evidence.AddShare(
      {.kind = "retracing",
       .title = repeats ? "A function is traced again and again"
                        : "The profile includes a function's tracing",
       .evidence = absl::StrCat(
           Quoted(name), " traced or compiled ", calls[worst],
           repeats ? " times in " : " time in ", steps.size(),
           steps.size() == 1 ? " step" : " steps", ". Tracing took ",
           FormatNanos(all_ns), " of their ", FormatNanos(steps_ns), "."),
       .remedy = repeats ? "Pass tensors instead of Python values, and keep "
                           "their shapes the same or give the function an "
                           "input_signature. Define it outside of the loop."
                         : "Call the function once before the profiler starts.",
       .nodes = {std::string(name)}},
      all_ns / std::max(steps_ns, 1.0), {});
}

}  // namespace

void AdviseOnGaps(Evidence& evidence) {
  FindRetracing(evidence);
  FindGapsInStep(evidence);
}

}  // namespace stepscope
