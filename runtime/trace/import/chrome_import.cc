#include "runtime/trace/import/chrome_import.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"
#include "runtime/core/status_macros.h"
#include "runtime/trace/import/tensorflow_spans.h"

namespace stepscope {
namespace {

using Json = nlohmann::json;

// An event has an object of arguments, which may hold a snapshot.
constexpr int kMaxDepth = 32;

const Json& Member(const Json& object, std::string_view key) {
  static const Json kNull;
  const auto found = object.find(key);
  return found != object.end() ? *found : kNull;
}

std::string Text(const Json& value) {
  if (value.is_number()) return value.dump();
  return value.is_string() ? value.get<std::string>() : std::string();
}

// Some writers put their numbers in quotes.
std::optional<int64_t> Nanos(const Json& micros) {
  const Json number =
      micros.is_string() ? Json::parse(Text(micros), nullptr, false) : micros;
  if (!number.is_number()) return std::nullopt;
  // A double cannot hold a date in nanoseconds.
  return std::llround(std::clamp<long double>(number.get<long double>() * 1000,
                                              0, kLatestNanos));
}

struct Snapshot {
  proto::TracedTensor tensor;
  uint64_t address = 0;
};

// timeline.py prints a TensorDescription, and then drops its quotes.
Snapshot ReadSnapshot(int port, std::string_view text) {
  static const LazyRE2 kField = {R"((\w+): (\S+))"};
  Snapshot snapshot;
  proto::TracedTensor& tensor = snapshot.tensor;
  tensor.set_port(port);
  std::string name;
  std::string value;
  while (RE2::FindAndConsume(&text, *kField, &name, &value)) {
    uint64_t number = 0;
    tensorflow::DataType dtype = tensorflow::DT_INVALID;
    if (name == "allocator_name") tensor.set_allocator(value);
    if (tensorflow::DataType_Parse(value, &dtype)) tensor.set_dtype(dtype);
    if (!absl::SimpleAtoi(value, &number)) continue;
    if (name == "size") tensor.add_dims(number);
    if (name == "requested_bytes") tensor.set_bytes(number);
    if (name == "ptr") snapshot.address = number;
  }
  return snapshot;
}

class ChromeReader {
 public:
  void Read(const Json& event) {
    const std::string phase = Text(Member(event, "ph"));
    const std::string name = Text(Member(event, "name"));
    const Json& args = Member(event, "args");
    const std::string process = Text(Member(event, "pid"));
    const std::string thread = Text(Member(event, "tid"));
    const std::optional<int64_t> time = Nanos(Member(event, "ts"));
    if (phase == "M" && name == "process_name") {
      processes_[process] =
          absl::StripSuffix(Text(Member(args, "name")), " Compute");
    } else if (phase == "M" && name == "thread_name") {
      threads_[{process, thread}] = Text(Member(args, "name"));
    } else if (phase == "O" && time) {
      const auto [node, port] = SplitInputName(name);
      outputs_[std::string(node)].emplace(
          *time, ReadSnapshot(port, Text(Member(Member(args, "snapshot"),
                                                "tensor_description"))));
    } else if (phase == "X") {
      Span span = {.process = process,
                   .thread = thread,
                   .step = Text(Member(args, "step"))};
      if (!Name(name, args, span.op)) return;
      const std::optional<int64_t> duration = Nanos(Member(event, "dur"));
      if (!time || !duration) {
        status_.Update(InvalidArgument("the event of node '", span.op.node,
                                       "' has no number as its '",
                                       time ? "dur" : "ts", "'"));
        return;
      }
      span.op.begin_ns = *time;
      span.op.duration_ns = std::min(*duration, kLongestNanos);
      spans_.push_back(std::move(span));
    }
  }

  // The first fault in the events read.
  const absl::Status& status() const { return status_; }

  void AddSteps(proto::Trace& trace) {
    std::ranges::stable_sort(spans_, {},
                             [](const Span& span) { return span.op.begin_ns; });
    NamedTraceBuilder builder(trace);
    for (absl::Span<const Span> rest = spans_; !rest.empty();) {
      const size_t count = CountFirstStep(rest);
      AddStep(rest.first(count), builder);
      rest.remove_prefix(count);
    }
    builder.ResolveAndFinish();
  }

 private:
  struct Span {
    std::string process;
    std::string thread;
    std::string step;
    TimedOp op;
  };

  // False for an event that is not an op, such as a call of the runtime.
  static bool Name(const std::string& name, const Json& args, TimedOp& op) {
    if (!args.contains("op")) {
      return SplitOpName(Text(Member(args, "tf_op")), op) ||
             SplitOpName(Text(Member(args, "long_name")), op) ||
             SplitOpName(name, op);
    }
    op.op = Text(Member(args, "op"));
    op.node = args.contains("name") ? Text(Member(args, "name")) : name;
    for (std::string key = "input0"; args.contains(key);
         key = absl::StrCat("input", op.inputs.size()))
      op.inputs.push_back(Text(Member(args, key)));
    return true;
  }

  static size_t CountFirstStep(absl::Span<const Span> spans) {
    std::set<std::string_view> started;
    for (size_t i = 0; i < spans.size(); ++i) {
      const Span& span = spans[i];
      if (span.step != spans[0].step ||
          (span.op.node == "_SOURCE" && span.step.empty() &&
           !started.insert(span.process).second))
        return i;
    }
    return spans.size();
  }

  const std::string& DeviceOf(const Span& span) {
    std::string& device = processes_[span.process];
    if (device.empty()) device = "process " + span.process;
    return device;
  }

  void AddStep(absl::Span<const Span> spans, NamedTraceBuilder& builder) {
    absl::flat_hash_set<std::string_view> devices;
    for (const Span& span : spans) devices.insert(DeviceOf(span));
    const auto repeated = RepeatedDevices(devices);
    builder.BeginStep(static_cast<int>(spans.size()));
    for (const Span& span : spans) {
      if (repeated.contains(DeviceOf(span))) continue;
      const ListedDevice listed(DeviceOf(span));
      const auto named = threads_.find({span.process, span.thread});
      TraceSpan row =
          builder.SpanOf(span.op, listed, span.thread,
                         named != threads_.end() ? named->second : "");
      if (listed.stream.empty()) AddOutputs(span.op, builder, row);
      builder.AddSpan(row);
    }
    builder.EndStep();
  }

  // A snapshot is taken a microsecond before its node ends.
  void AddOutputs(const TimedOp& op, TraceBuilder& builder, TraceSpan& row) {
    const auto node = outputs_.find(op.node);
    if (node == outputs_.end()) return;
    auto& outputs = node->second;
    proto::SpanDetail detail;
    std::vector<uint64_t> addresses;
    while (!outputs.empty() &&
           outputs.begin()->first <= op.begin_ns + op.duration_ns) {
      *detail.add_outputs() = std::move(outputs.begin()->second.tensor);
      addresses.push_back(outputs.begin()->second.address);
      outputs.erase(outputs.begin());
    }
    row.detail = builder.DetailOf(detail);
    row.first_address = builder.AddAddresses(addresses);
  }

  absl::Status status_;
  std::vector<Span> spans_;
  std::map<std::string, std::string> processes_;
  std::map<std::pair<std::string, std::string>, std::string> threads_;
  // By node, and then by time.
  std::map<std::string, std::multimap<int64_t, Snapshot>> outputs_;
};

}  // namespace

absl::Status ImportChromeTrace(std::string_view json, proto::Run& run) {
  const bool is_array =
      absl::StripLeadingAsciiWhitespace(json).starts_with('[');
  const int event_depth = is_array ? 1 : 2;
  ChromeReader reader;
  bool in_event = false;
  // Each event is dropped once it is read, so the file is never one tree.
  const auto visit = [&](int depth, Json::parse_event_t what, Json& value) {
    if (depth != event_depth) return depth < kMaxDepth;
    if (what == Json::parse_event_t::object_start) return in_event = true;
    if (what == Json::parse_event_t::object_end) reader.Read(value);
    return in_event = false;
  };
  try {
    std::ignore = Json::parse(json, visit);
  } catch (const Json::parse_error& error) {
    // The format lets a bare array go without its closing bracket.
    if (error.byte <= json.size()) {
      return InvalidArgument(
          "it is not valid JSON at line ",
          1 + std::ranges::count(json.substr(0, error.byte), '\n'));
    }
    if (!is_array || in_event)
      return InvalidArgument("the JSON is cut short; copy the file again");
  } catch (const Json::exception& error) {
    return InvalidArgument("its JSON cannot be read: ", error.what());
  }
  RETURN_IF_ERROR(reader.status());
  reader.AddSteps(*run.mutable_trace());
  return absl::OkStatus();
}

}  // namespace stepscope
