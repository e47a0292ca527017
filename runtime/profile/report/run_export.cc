#include "runtime/profile/report/run_export.h"

#include <map>
#include <nlohmann/json.hpp>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/profile/analysis/activity.h"
#include "runtime/profile/analysis/op_table.h"
#include "runtime/profile/report/run_pages.h"
#include "runtime/trace/export/run_metadata_export.h"
#include "runtime/trace/input_name.h"
#include "runtime/trace/run_file.h"

namespace stepscope {
namespace {

std::string Quoted(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false,
                                   nlohmann::json::error_handler_t::replace);
}

std::string Micros(int64_t nanos) {
  return absl::StrFormat("%d.%03d", nanos / 1000, nanos % 1000);
}

// As in TensorFlow's timelines, each stream is a process of its own.
std::string ProcessOf(const CallLane& lane) {
  return lane.is_stream ? absl::StrCat(lane.device, "/", lane.name)
                        : std::string(lane.device);
}

class ChromeWriter {
 public:
  explicit ChromeWriter(const Activity& activity) : activity_(activity) {}

  // Steps follow each other with a gap, whatever lay between them.
  void AddStep(int index) {
    const StepActivity& step = activity_.steps[index];
    std::vector<std::string> places;
    places.reserve(step.lanes.size());
    std::map<std::pair<std::string, std::string_view>, int> rows;
    for (const CallLane& lane : step.lanes)
      places.push_back(Place(lane, rows[{ProcessOf(lane), lane.name}]++));
    for (const Call& call : step.calls) {
      const ActiveNode& node = activity_.nodes[call.node];
      if (!IsOfGraph(call.kind)) {
        AddEvent(R"("ph":"X","cat":"Host","name":)", Quoted(node.name), ",",
                 places[call.lane], R"(,"ts":)",
                 Micros(origin_ns_ + call.begin_ns), R"(,"dur":)",
                 Micros(call.duration_ns()));
        continue;
      }
      AddEvent(R"("ph":"X","cat":"Op","name":)", Quoted(node.op), ",",
               places[call.lane], R"(,"ts":)",
               Micros(origin_ns_ + call.begin_ns), R"(,"dur":)",
               Micros(call.duration_ns()), R"(,"args":{"name":)",
               Quoted(node.name), R"(,"op":)", Quoted(node.op), R"(,"step":)",
               index + 1, Inputs(node), "}");
    }
    origin_ns_ += step.duration_ns + step.duration_ns / 10 + 1000;
  }

  std::string Finish() && {
    return absl::StrCat(R"({"displayTimeUnit":"ns","traceEvents":[)", events_,
                        "\n]}\n");
  }

 private:
  template <typename... Pieces>
  void AddEvent(const Pieces&... pieces) {
    absl::StrAppend(&events_, events_.empty() ? "\n{" : ",\n{", pieces..., "}");
  }

  // The lane's process and thread, which are named when they are new.
  std::string Place(const CallLane& lane, int row) {
    const auto [process, is_new_process] =
        processes_.try_emplace(ProcessOf(lane), processes_.size() + 1);
    if (is_new_process) {
      AddEvent(R"("ph":"M","name":"process_name","pid":)", process->second,
               R"(,"args":{"name":)",
               Quoted(absl::StrCat(ProcessOf(lane), " Compute")), "}");
    }
    const auto [thread, is_new_thread] = threads_.try_emplace(
        {process->second, lane.name, row}, threads_.size() + 1);
    std::string place = absl::StrCat(R"("pid":)", process->second, R"(,"tid":)",
                                     thread->second);
    if (is_new_thread) {
      AddEvent(R"("ph":"M","name":"thread_name",)", place,
               R"(,"args":{"name":)", Quoted(lane.name), "}");
    }
    return place;
  }

  std::string Inputs(const ActiveNode& node) const {
    std::string text;
    int count = 0;
    for (const auto [producer, port] : node.sources) {
      absl::StrAppend(&text, R"(,"input)", count++, R"(":)",
                      Quoted(InputName(activity_.nodes[producer].name, port)));
    }
    return text;
  }

  const Activity& activity_;
  std::string events_;
  int64_t origin_ns_ = 0;
  std::map<std::string, int> processes_;
  std::map<std::tuple<int, std::string, int>, int> threads_;
};

// A spreadsheet takes a cell that begins with one of these for a formula, even
// in quotes; an apostrophe keeps it text.
std::string Cell(std::string_view text) {
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0;
  if (!is_formula && text.find_first_of(",\"\r\n") == std::string_view::npos)
    return std::string(text);
  return absl::StrCat(is_formula ? "\"'" : "\"",
                      absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string Csv(const OpTable& table) {
  std::string text =
      "name,op,device,time_us,share,calls,flops,bytes_accessed,outputs\r\n";
  for (const NodeRow& row : table.nodes) {
    absl::StrAppendFormat(
        &text, "%s,%s,%s,%.3f,%.6f,%d,%d,%d,%s\r\n", Cell(row.name),
        Cell(row.op), Cell(row.device), row.time_us, row.share, row.calls,
        row.flops, row.bytes_accessed, Cell(absl::StrJoin(row.outputs, " ")));
  }
  return text;
}

// The graphs are the same in every step, so a run keeps them with its first.
absl::StatusOr<std::string> RunMetadata(const proto::Run& run, int step) {
  tensorflow::RunMetadata metadata = run.traced_steps(step).metadata();
  if (metadata.partition_graphs().empty()) {
    *metadata.mutable_partition_graphs() =
        run.traced_steps(0).metadata().partition_graphs();
  }
  ASSIGN_OR_RETURN(std::string bytes,
                   SerializeRunMetadata(run.trace(), run.trace().steps(step)));
  // Two serialized messages in a row parse as their union.
  bytes += metadata.SerializeAsString();
  return bytes;
}

}  // namespace

absl::StatusOr<std::string> ExportRun(const proto::Run& run,
                                      ExportFormat format, int step) {
  if (format == ExportFormat::kHtml) return RunPage(run);
  if (format == ExportFormat::kRun || format == ExportFormat::kRunWithValues)
    return SerializeRunFile(run, format == ExportFormat::kRunWithValues);
  const int64_t id = run.summary().run_id();
  if (run.traced_steps().empty()) {
    return FailedPrecondition(
        "run ", id, " has no traced step; `stepscope profile` traces");
  }
  if (step < 0 || step > run.traced_steps_size()) {
    return InvalidArgument("run ", id, " has traced steps 1 to ",
                           run.traced_steps_size(), ", but no step ", step);
  }
  if (format == ExportFormat::kRunMetadata)
    return RunMetadata(run, step > 0 ? step - 1 : MedianTracedStep(run));
  const Activity activity = ReadActivity(run);
  if (format == ExportFormat::kCsv) return Csv(BuildOpTable(activity));
  ChromeWriter writer(activity);
  for (int index = 0; index < run.traced_steps_size(); ++index) {
    if (step == 0 || index == step - 1) writer.AddStep(index);
  }
  return std::move(writer).Finish();
}

}  // namespace stepscope
