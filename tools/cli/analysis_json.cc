#include "tools/cli/analysis_json.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "runtime/profile/tuning/tune_report.h"

namespace stepscope {
namespace {

template <typename Items, typename Convert>
Json ListOf(const Items& items, const Convert& convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

template <typename Strings>
Json Texts(const Strings& strings) {
  return ListOf(strings, [](const std::string& text) { return Json(text); });
}

Json OrNull(const std::optional<std::string>& text) {
  return text ? Json(*text) : Json();
}

template <typename Number>
Json PositiveOrNull(Number number) {
  return number > 0 ? Json(number) : Json();
}

Json DifferenceJson(const Difference& step) {
  const bool has_times = step.first_ms > 0 && step.second_ms > 0;
  return {{"first", PositiveOrNull(step.first_ms)},
          {"second", PositiveOrNull(step.second_ms)},
          {"change", has_times ? Json(step.change) : Json()},
          {"low", step.has_interval ? Json(step.low) : Json()},
          {"high", step.has_interval ? Json(step.high) : Json()}};
}

Json TimeChanges(const std::vector<TimeChange>& changes) {
  return ListOf(changes, [](const TimeChange& change) {
    Json json = {{"name", change.name},
                 {"first_us", change.first_us},
                 {"second_us", change.second_us},
                 {"first_kernels", change.first_kernels},
                 {"second_kernels", change.second_kernels}};
    if (!change.op.empty()) json["op"] = change.op;
    return json;
  });
}

// An infinite difference is null.
Json OutputsJson(const std::optional<proto::OutputAgreement>& outputs) {
  if (!outputs) return nullptr;
  const bool can_tell =
      outputs->verdict() != proto::OutputAgreement::CANNOT_TELL;
  return {{"agree",
           can_tell ? Json(outputs->verdict() == proto::OutputAgreement::AGREE)
                    : Json()},
          {"difference", can_tell ? Json(outputs->difference()) : Json()},
          {"reason", outputs->reason()}};
}

}  // namespace

Json BreakdownJson(const Breakdown& breakdown) {
  Json json;
  for (const StepPartName& name : kStepParts)
    json[name.key] = breakdown.ms(name.part);
  return json;
}

Json SweepJson(const std::vector<BatchResult>& results) {
  return {{"batches", ListOf(results, [](const BatchResult& each) -> Json {
             return {{"batch_size", each.batch_size},
                     {"run_id", PositiveOrNull(each.run_id)},
                     {"median_step_ms", PositiveOrNull(each.step_ms)},
                     {"p90_step_ms", PositiveOrNull(each.p90_step_ms)},
                     {"examples_per_second",
                      PositiveOrNull(each.examples_per_second())},
                     {"peak_bytes", PositiveOrNull(each.peak_bytes)},
                     {"error", each.error.empty() ? Json() : Json(each.error)}};
           })}};
}

Json FindingsJson(const std::vector<Finding>& findings) {
  return ListOf(findings, [](const Finding& finding) -> Json {
    return {{"kind", finding.kind},
            {"title", finding.title},
            {"evidence", finding.evidence},
            {"remedy", finding.remedy},
            {"stake_ms", finding.stake_ms},
            {"stake_bytes", finding.stake_bytes},
            {"share", finding.share},
            {"nodes", Texts(finding.nodes)},
            {"changes",
             ListOf(finding.changes, [](const OptionChange& change) -> Json {
               return {{"field", change.path}, {"value", OrNull(change.value)}};
             })}};
  });
}

Json ComparisonJson(const Comparison& comparison) {
  const NodeChanges& changes = comparison.changes;
  return {{"first_run_id", comparison.first.run_id()},
          {"second_run_id", comparison.second.run_id()},
          {"verdict", VerdictName(comparison.step.verdict())},
          {"step_ms", DifferenceJson(comparison.step)},
          {"rounds", comparison.rounds},
          {"timed_run_ids",
           {comparison.first_timed_run, comparison.second_timed_run}},
          {"peak_bytes",
           {{"first", PositiveOrNull(comparison.first_peak_bytes)},
            {"second", PositiveOrNull(comparison.second_peak_bytes)}}},
          {"settings", ListOf(comparison.settings,
                              [](const SettingChange& setting) -> Json {
                                return {{"field", setting.path},
                                        {"first", OrNull(setting.first)},
                                        {"second", OrNull(setting.second)}};
                              })},
          {"outputs", OutputsJson(comparison.outputs)},
          {"warnings", Texts(comparison.warnings)},
          {"ops", TimeChanges(changes.ops)},
          {"scopes", TimeChanges(changes.scopes)},
          {"nodes", TimeChanges(changes.nodes)},
          {"moved", ListOf(changes.moved, [](const MovedNode& node) -> Json {
             return {{"name", node.name},
                     {"op", node.op},
                     {"first", node.first_device},
                     {"second", node.second_device}};
           })}};
}

Json PredictionsJson(int64_t run_id,
                     const std::vector<Prediction>& predictions) {
  return {
      {"run_id", run_id},
      {"measured_step_ms", predictions.front().measured_ms},
      {"predictions", ListOf(predictions, [](const Prediction& each) -> Json {
         Json faster = Json::object();
         for (const auto& [name, factor] : each.scenario.speed_ups)
           faster[name] = factor;
         return {{"inter_op_threads",
                  PositiveOrNull(each.scenario.inter_op_threads)},
                 {"faster", faster},
                 {"predicted_step_ms", each.predicted_ms},
                 {"change", each.change()}};
       })}};
}

Json TuningJson(const proto::TuneResult& result) {
  Json trials =
      ListOf(result.trials(), [](const proto::TuneTrial& trial) -> Json {
        return {{"run_id", PositiveOrNull(trial.run_id())},
                {"outcome", OutcomeName(trial.outcome())},
                {"reason", trial.reason()},
                {"changes", Texts(trial.changes())},
                {"batch_size", PositiveOrNull(trial.batch_size())},
                {"ms", PositiveOrNull(trial.ms())},
                {"memory_bytes", PositiveOrNull(trial.memory_bytes())},
                {"pareto", false}};
      });
  for (const int trial : ParetoFront(result.trials()))
    trials[trial]["pareto"] = true;
  Json confirmation;
  if (result.has_confirmed_winner()) {
    confirmation = DifferenceJson(Confirmation(result));
    confirmation["run_ids"] = {result.confirmed_start().run_id(),
                               result.confirmed_winner().run_id()};
  }
  return {{"engine", result.engine()},
          {"goal", absl::AsciiStrToLower(proto::TuneSettings::Goal_Name(
                       result.settings().goal()))},
          {"improved", result.best() != 0},
          {"best", result.best()},
          {"config", TunedConfig(result, OptionsFormat::kText)},
          {"python", TunedPython(result)},
          {"confirmation", confirmation},
          {"trials", trials},
          {"unreachable", ListOf(result.unreachable(),
                                 [](const proto::OptionOutcome& each) -> Json {
                                   return {{"field", each.field()},
                                           {"reason", each.reason()}};
                                 })},
          {"notes", Texts(result.notes())}};
}

}  // namespace stepscope
