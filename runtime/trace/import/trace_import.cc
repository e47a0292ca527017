#include "runtime/trace/import/trace_import.h"

#include <algorithm>
#include <fstream>
#include <utility>

#include "absl/strings/strip.h"
#include "proto/profilers/trace_events.pb.h"
#include "proto/tensorflow/saved_model.pb.h"
#include "proto/tensorflow/xplane.pb.h"
#include "re2/re2.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/file.h"
#include "runtime/formats/model_paths.h"
#include "runtime/formats/model_text.h"
#include "runtime/formats/model_wire.h"
#include "runtime/trace/compression.h"
#include "runtime/trace/import/absurd_times.h"
#include "runtime/trace/import/chrome_import.h"
#include "runtime/trace/import/event_file_import.h"
#include "runtime/trace/import/local_trace_import.h"
#include "runtime/trace/import/profile_files.h"
#include "runtime/trace/import/profile_import.h"
#include "runtime/trace/import/run_metadata_import.h"
#include "runtime/trace/import/xplane_import.h"
#include "runtime/trace/run_file.h"
#include "runtime/trace/spans.h"
#include "utf8_validity.h"

namespace stepscope {
namespace {

constexpr int64_t kHeadBytes = 64 << 10;

enum class TraceKind {
  kNone,
  kChrome,
  kEvents,
  kLocalTrace,
  kRunFile,
  kRunMetadata,
  kRunMetadataText,
  kStepStats,
  kStepStatsText,
  kXSpace
};

std::string CannotImport(const std::filesystem::path& path) {
  return absl::StrCat("cannot import '", path.native(), "'");
}

bool IsGzip(std::string_view bytes) { return bytes.starts_with("\x1f\x8b"); }

TraceKind IdentifyBinary(std::string_view head) {
  // Models take part, so that none is taken for the trace that it is most like.
  const std::pair<const google::protobuf::Descriptor*, TraceKind> candidates[] =
      {{tensorflow::GraphDef::descriptor(), TraceKind::kNone},
       {tensorflow::MetaGraphDef::descriptor(), TraceKind::kNone},
       {tensorflow::SavedModel::descriptor(), TraceKind::kNone},
       {tensorflow::RunMetadata::descriptor(), TraceKind::kRunMetadata},
       {tensorflow::StepStats::descriptor(), TraceKind::kStepStats},
       {tensorflow::profiler::XSpace::descriptor(), TraceKind::kXSpace},
       {tensorflow::profiler::Trace::descriptor(), TraceKind::kLocalTrace}};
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
  if (IsRunFile(head)) return TraceKind::kRunFile;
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

// Adds steps to the run, or else events to the profile.
absl::Status ReadSteps(TraceKind kind, std::string_view bytes,
                       std::string_view file_stem, ProfileEvents& profile,
                       proto::Run& run) {
  switch (kind) {
    case TraceKind::kRunFile:
      return ParseRunFile(bytes, kMaxTraceFileBytes, run);
    case TraceKind::kLocalTrace:
      return ReadLocalTrace(bytes, profile);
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
    case TraceKind::kXSpace:
      return ReadXSpace(bytes, file_stem, profile);
    case TraceKind::kNone:
      break;
  }
  if (bytes.empty()) return InvalidArgument("the file is empty");
  return InvalidArgument(
      "it is not a Chrome trace, RunMetadata, StepStats, an .xplane.pb, a "
      "local.trace, an event file or an exported run");
}

bool HasNodeTime(const proto::TraceStep& step) {
  for (int row = 0; row < CountSpans(step); ++row) {
    if (IsNodeTime(SpanAt(step, row).kind)) return true;
  }
  return false;
}

std::string ValidText(const std::string& name) {
  return name.substr(0, utf8_range::SpanStructurallyValid(name));
}

absl::StatusOr<TraceKind> ReadTraceFile(const std::filesystem::path& path,
                                        ProfileEvents& profile,
                                        proto::Run& run) {
  ASSIGN_OR_RETURN(std::string bytes, ReadFile(path, kMaxTraceFileBytes));
  absl::Status status;
  if (IsGzip(bytes)) {
    const std::string packed = std::exchange(bytes, {});
    status = Inflate(packed, kMaxTraceFileBytes, bytes);
  }
  const TraceKind kind =
      Identify(std::string_view(bytes).substr(0, kHeadBytes));
  const std::string name = ValidText(path.filename());
  if (status.ok())
    status = ReadSteps(kind, bytes, name.substr(0, name.find(".xplane")),
                       profile, run);
  RETURN_IF_ERROR(WithContext(status, CannotImport(path)));
  return kind;
}

absl::Status FinishTrace(ProfileEvents profile, proto::Run& run) {
  if (!profile.hosts.empty()) ImportProfile(std::move(profile), run);
  MoveMetadataToTrace(run);
  if (std::string note = SetAsideAbsurdSpans(*run.mutable_trace());
      !note.empty())
    run.add_notes(std::move(note));
  if (std::ranges::none_of(run.trace().steps(), HasNodeTime)) {
    return InvalidArgument(
        "no op ran in it; trace a step with trace_level FULL_TRACE, or run ops "
        "while the profiler is on");
  }
  for (int i = 0; i < run.trace().steps_size(); ++i) {
    if (i == run.traced_steps_size()) run.add_traced_steps();
    run.mutable_traced_steps(i)->set_step_ms(
        static_cast<double>(RangeOf(run.trace().steps(i)).duration_ns()) / 1e6);
  }
  return absl::OkStatus();
}

}  // namespace

bool IsTraceFile(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error))
    return !FindGraphFile(path).ok() && FindNewestProfile(path).ok();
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
  std::vector<std::filesystem::path> files = {path};
  proto::Run run;
  if (std::error_code error; std::filesystem::is_directory(path, error)) {
    auto newest = FindNewestProfile(path);
    RETURN_IF_ERROR(WithContext(newest.status(), CannotImport(path)));
    files = *std::move(newest);
    const auto& shown = files.size() > 1 ? files[0].parent_path() : files[0];
    run.add_notes(absl::StrCat("This is the folder's newest profile, '",
                               ValidText(shown.lexically_relative(path)),
                               "'."));
  }
  ProfileEvents profile;
  for (const std::filesystem::path& file : files) {
    ASSIGN_OR_RETURN(const TraceKind kind, ReadTraceFile(file, profile, run));
    run.add_input_files(CanonicalPath(file));
    if (files.size() > 1 && kind != TraceKind::kXSpace)
      return InvalidArgument(CannotImport(file), ": it is no .xplane.pb");
    if (kind == TraceKind::kRunFile) return run;
  }
  RETURN_IF_ERROR(
      WithContext(FinishTrace(std::move(profile), run), CannotImport(path)));
  std::filesystem::path named =
      std::filesystem::absolute(path).lexically_normal();
  if (!named.has_filename()) named = named.parent_path();
  run.mutable_summary()->set_model_name(ValidText(named.filename()));
  run.mutable_summary()->set_engine("imported");
  return run;
}

}  // namespace stepscope
