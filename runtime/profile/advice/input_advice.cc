// Steps that wait for their input, or for other tasks.

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "runtime/profile/advice/evidence.h"
#include "runtime/profile/analysis/input_stages.h"
#include "runtime/profile/report/units.h"
#include "runtime/trace/waiting_ops.h"

namespace stepscope {
namespace {

// Of the step.
constexpr double kInputBoundShare = 0.1;
constexpr double kTaskBoundShare = 0.25;

struct StageKind {
  // How the stage's op begins.
  std::string_view op;
  // The method of tf.data.Dataset that makes it.
  std::string_view method;
  std::string_view remedy;
};

constexpr std::string_view kCheaperMap =
    "It already runs in parallel, so make its function cheaper, apply it to "
    "whole batches, or keep its results with cache().";
constexpr std::string_view kParallelReads =
    "Read several sources at once, with interleave() and "
    "num_parallel_calls=tf.data.AUTOTUNE.";

constexpr StageKind kStageKinds[] = {
    {"MapAndBatch", "map", kCheaperMap},
    {"ParallelMap", "map", kCheaperMap},
    {"Map", "map",
     "It takes one element at a time. Pass "
     "num_parallel_calls=tf.data.AUTOTUNE, "
     "or keep its results with cache()."},
    {"Interleave", "interleave",
     "It reads one source at a time. Pass "
     "num_parallel_calls=tf.data.AUTOTUNE."},
    {"ParallelInterleave", "interleave",
     "Raise its cycle_length, or keep its results with cache()."},
    {"FlatMap", "flat_map", kParallelReads},
    {"TFRecord", "TFRecordDataset", kParallelReads},
    {"TextLine", "TextLineDataset", kParallelReads},
    {"Generator", "from_generator",
     "A Python generator makes one element at a time. Move its work into map() "
     "with num_parallel_calls=tf.data.AUTOTUNE, or keep its results with "
     "cache()."},
    {"Shuffle", "shuffle",
     "Shrink its buffer, or shuffle before the elements grow."},
    {"Filter", "filter", "Filter once, and keep the results with cache()."},
    {"Batch", "batch", "Pass num_parallel_calls=tf.data.AUTOTUNE."}};

StageKind KindOf(const InputStage& stage) {
  const auto* found = std::ranges::find_if(kStageKinds, [&](const auto& kind) {
    return stage.op.starts_with(kind.op);
  });
  if (found != std::end(kStageKinds)) return *found;
  return {stage.op, stage.op,
          "Make that stage cheaper, or keep its results with cache()."};
}

// The nodes that have calls of which `belongs` holds, in the median step.
NodeSet NodesOfCalls(const Evidence& evidence,
                     absl::FunctionRef<bool(size_t)> belongs) {
  std::vector<bool> has_call(evidence.activity.nodes.size());
  for (size_t i = 0; i < evidence.step.calls.size(); ++i) {
    if (belongs(i)) has_call[evidence.step.calls[i].node] = true;
  }
  return evidence.NodesWhere(
      [&](const NodeRow& row) { return has_call[row.node]; });
}

void BlameStage(const std::vector<InputStage>& stages, Finding& finding) {
  double all_ns = 0;
  for (const InputStage& stage : stages) all_ns += stage.own_ns;
  const StageKind kind = KindOf(stages[0]);
  absl::StrAppend(&finding.evidence, " The slow stage is ", kind.method, ", ",
                  Quoted(stages[0].path), ", with ",
                  FormatShare(stages[0].own_ns / all_ns),
                  " of the pipeline's time.");
  finding.remedy = kind.remedy;
  finding.nodes.emplace_back(stages[0].path);
  if (std::ranges::none_of(stages, [](const InputStage& stage) {
        return stage.op == "Prefetch";
      }))
    finding.remedy +=
        " The pipeline has no prefetch: end it with "
        "prefetch(tf.data.AUTOTUNE), "
        "so that it works while the model does.";
}

std::string RemedyWithoutStages(const Evidence& evidence) {
  for (size_t i = 0; i < evidence.step.calls.size(); ++i) {
    if (evidence.parts[i] != StepPart::kInput) continue;
    const std::string_view op =
        evidence.activity.nodes[evidence.step.calls[i].node].op;
    if (op == "DataLoader")
      return "Give the DataLoader more num_workers, so that it loads ahead, "
             "and "
             "make each example cheaper to load.";
    if (op.starts_with("Queue")) return "Fill the queue from more threads.";
  }
  return "Make the dataset's functions cheaper, or keep their results with "
         "cache(). Feed its outputs to time the model alone.";
}

void FindInputBound(Evidence& evidence) {
  const Breakdown& breakdown = evidence.breakdown;
  if (breakdown.share(StepPart::kInput) < kInputBoundShare) return;
  Finding finding{
      .kind = "input_bound",
      .title = "The step waits for its input",
      .evidence = absl::StrCat(
          "It waits for ", FormatMillis(breakdown.ms(StepPart::kInput)),
          " in a traced step of ", FormatMillis(breakdown.step_ms),
          ", and computes for ", FormatMillis(breakdown.ms(StepPart::kCompute)),
          ".")};
  if (const auto stages = FindInputStages(evidence.activity);
      !stages.empty() && stages[0].own_ns > 0) {
    BlameStage(stages, finding);
  } else {
    finding.remedy = RemedyWithoutStages(evidence);
  }
  const NodeSet ops = NodesOfCalls(evidence, [&](size_t i) {
    return evidence.step.calls[i].kind == proto::SPAN_INPUT_OP ||
           evidence.parts[i] == StepPart::kInput;
  });
  // Much of a pipeline's work may be no op's, such as reading or Python code.
  if (!ops.rows.empty() &&
      4 * ops.rows[0]->time_us >= 1e3 * breakdown.ms(StepPart::kInput)) {
    absl::StrAppend(&finding.evidence, " Its costliest op is ",
                    Quoted(ops.rows[0]->name, ops.rows[0]->op), ", with ",
                    FormatMicros(ops.rows[0]->time_us), " a step.");
  }
  evidence.AddShare(std::move(finding), breakdown.share(StepPart::kInput), ops);
}

void FindTaskBound(Evidence& evidence) {
  const Breakdown& breakdown = evidence.breakdown;
  if (breakdown.share(StepPart::kWait) < kTaskBoundShare) return;
  evidence.AddShare(
      {.kind = "task_bound",
       .title = "The step waits for other tasks",
       .evidence = absl::StrCat(
           breakdown.task.empty() ? "It" : "Even " + breakdown.task,
           " waits for ", FormatMillis(breakdown.ms(StepPart::kWait)),
           " in a traced step of ", FormatMillis(breakdown.step_ms), "."),
       .remedy = "Send less between the tasks, or give each a larger batch, so "
                 "that they meet less often."},
      breakdown.share(StepPart::kWait), NodesOfCalls(evidence, [&](size_t i) {
        return evidence.parts[i] == StepPart::kWait;
      }));
}

}  // namespace

void AdviseOnInput(Evidence& evidence) {
  FindInputBound(evidence);
  FindTaskBound(evidence);
}

}  // namespace stepscope
