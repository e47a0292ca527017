#include "runtime/trace/import/trace_import.h"

#include <algorithm>
#include <fstream>
#include <utility>

#include "absl/strings/strip.h"
#include "proto/tensorflow/saved_model.pb.h"
#include "proto/tensorflow/xplane.pb.h"
#include "re2/re2.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/formats/model_text.h"
#include "runtime/formats/model_wire.h"
#include "runtime/trace/compression.h"
#include "runtime/trace/import/chrome_import.h"
#include "runtime/trace/import/event_file_import.h"
#include "runtime/trace/import/run_metadata_import.h"
#include "runtime/trace/import/xplane_import.h"
#include "runtime/trace/spans.h"
#include "utf8_validity.h"

namespace stepscope {
namespace {

constexpr int64_t kHeadBytes = 64 << 10;

enum class TraceKind {
  kNone,
  kChrome,
  kEvents,
  kRunMetadata,
  kRunMetadataText,
  kStepStats,
  kStepStatsText,
  kXSpace
};

bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

TraceKind IdentifyBinary(std::string_view head) {
  // Models take part, so that none is taken for the trace that it is most like.
  const std::pair<const google::protobuf::Descriptor*, TraceKind> candidates[] =
      {{tensorflow::GraphDef::descriptor(), TraceKind::kNone},
       {tensorflow::MetaGraphDef::descriptor(), TraceKind::kNone},
       {tensorflow::SavedModel::descriptor(), TraceKind::kNone},
       {tensorflow::RunMetadata::descriptor(), TraceKind::kRunMetadata},
       {tensorflow::StepStats::descriptor(), TraceKind::kStepStats},
       {tensorflow::profiler::XSpace::descriptor(), TraceKind::kXSpace}};
  TraceKind best = TraceKind::kNone;
  int64_t most_fields = 0;
  for (const auto& [type, kind] : candidates) {
    const WireScan scan = ScanWire(head, *type);
    const bool is_whole =
        scan.fault == WireFault::kNone || scan.fault == WireFault::kTruncated;
    if (kind != TraceKind::kNone && !is_whole) continue;
    if (scan.matched_fields > most_fields) {
      most_fields = scan.matched_fields;
      best = kind;
    }
  }
  return best;
}

TraceKind Identify(std::string_view head) {
  if (IsEventFile(head)) return TraceKind::kEvents;
  static const LazyRE2 kChrome = {
      R"re((?s)^\s*[\[{].*"(traceEvents|ph)"\s*:)re"};
  static const LazyRE2 kFirstField = {R"(^(?:\s|#[^\n]*\n)*(\w+)\s*:?\s*[{<])"};
  const std::string_view text = absl::StripPrefix(head, kUtf8ByteOrderMark);
  std::string field;
  if (RE2::PartialMatch(text, *kFirstField, &field)) {
    if (field == "dev_stats") return TraceKind::kStepStatsText;
    if (field == "step_stats" || field == "cost_graph" ||
        field == "partition_graphs")
      return TraceKind::kRunMetadataText;
  }
  if (RE2::PartialMatch(text, *kChrome)) return TraceKind::kChrome;
  return IdentifyBinary(head);
}

absl::Status Parse(std::string_view bytes, bool is_text,
                   google::protobuf::Message& message, proto::Run& run) {
  if (is_text) {
    ASSIGN_OR_RETURN(const auto notes, ParseTextTrace(bytes, message));
    run.mutable_notes()->Add(notes.begin(), notes.end());
    return absl::OkStatus();
  }
  if (message.ParseFromString(bytes)) return absl::OkStatus();
  return InvalidArgument("it is a truncated or damaged ",
                         message.GetDescriptor()->name());
}

absl::Status ReadSteps(std::string_view bytes, proto::Run& run) {
  const TraceKind kind = Identify(bytes.substr(0, kHeadBytes));
  switch (kind) {
    case TraceKind::kChrome:
      return ImportChromeTrace(absl::StripPrefix(bytes, kUtf8ByteOrderMark),
                               run);
    case TraceKind::kEvents:
      return ImportEventFile(bytes, run);
    case TraceKind::kRunMetadata:
    case TraceKind::kRunMetadataText:
      return Parse(bytes, kind == TraceKind::kRunMetadataText,
                   *run.add_traced_steps()->mutable_metadata(), run);
    case TraceKind::kStepStats:
    case TraceKind::kStepStatsText:
      return Parse(
          bytes, kind == TraceKind::kStepStatsText,
          *run.add_traced_steps()->mutable_metadata()->mutable_step_stats(),
          run);
    case TraceKind::kXSpace: {
      tensorflow::profiler::XSpace space;
      RETURN_IF_ERROR(Parse(bytes, false, space, run));
      ImportXSpace(space, run);
      return absl::OkStatus();
    }
    case TraceKind::kNone:
      break;
  }
  if (bytes.empty()) return InvalidArgument("the file is empty");
  return InvalidArgument(
      "it is not a Chrome trace, RunMetadata, StepStats, an .xplane.pb or an "
      "event file");
}

bool HasNodeTime(const proto::TraceStep& step) {
  for (int row = 0; row < CountSpans(step); ++row) {
    if (IsNodeTime(SpanAt(step, row).kind)) return true;
  }
  return false;
}

// From the start of the first span to the end of the last.
double LengthMs(const proto::TraceStep& step) {
  int64_t begin = kLatestNanos;
  int64_t end = 0;
  for (int row = 0; row < CountSpans(step); ++row) {
    const TraceSpan span = SpanAt(step, row);
    begin = std::min(begin, span.start_unix_ns);
    end = std::max(end, span.start_unix_ns + span.duration_ns);
  }
  return static_cast<double>(std::max<int64_t>(end - begin, 0)) / 1e6;
}

absl::Status Import(std::string bytes, proto::Run& run) {
  if (IsGzip(bytes)) {
    const std::string packed = std::exchange(bytes, {});
    RETURN_IF_ERROR(Inflate(packed, kMaxTraceFileBytes, bytes));
  }
  RETURN_IF_ERROR(ReadSteps(bytes, run));
  MoveMetadataToTrace(run);
  if (std::ranges::none_of(run.trace().steps(), HasNodeTime)) {
    return InvalidArgument(
        "no op ran in it; trace a step with trace_level FULL_TRACE, or run ops "
        "while the profiler is on");
  }
  for (int i = 0; i < run.trace().steps_size(); ++i) {
    if (i == run.traced_steps_size()) run.add_traced_steps();
    run.mutable_traced_steps(i)->set_step_ms(LengthMs(run.trace().steps(i)));
  }
  return absl::OkStatus();
}

}  // namespace

bool IsTraceFile(const std::filesystem::path& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) return false;
  std::string head(kHeadBytes, '\0');
  head.resize(std::ifstream(path, std::ios::binary)
                  .read(head.data(), kHeadBytes)
                  .gcount());
  if (IsGzip(head)) {
    const std::string packed = std::exchange(head, {});
    Inflate(packed, kHeadBytes, head).IgnoreError();
  }
  return Identify(head) != TraceKind::kNone;
}

absl::StatusOr<proto::Run> ImportTrace(const std::filesystem::path& path) {
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(path, kMaxTraceFileBytes));
  proto::Run run;
  RETURN_IF_ERROR(
      WithContext(Import(std::move(bytes), run),
                  absl::StrCat("cannot import '", path.native(), "'")));
  const std::string name = path.filename();
  run.mutable_summary()->set_model_name(
      name.substr(0, utf8_range::SpanStructurallyValid(name)));
  run.mutable_summary()->set_engine("imported");
  run.add_input_files(CanonicalPath(path));
  return run;
}

}  // namespace stepscope
