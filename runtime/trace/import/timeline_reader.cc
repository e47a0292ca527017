#include "runtime/trace/import/timeline_reader.h"

#include <algorithm>
#include <set>
#include <utility>

#include "re2/re2.h"
#include "runtime/core/status_macros.h"

namespace stepscope {

// timeline.py prints a TensorDescription, and then drops its quotes.
TimelineReader::Snapshot TimelineReader::ReadSnapshot(int port,
                                                      std::string_view text) {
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

bool TimelineReader::Takes(const ChromeEvent& event) {
  return (event.phase == "X" && event.args.contains("op") &&
          (event.args.contains("name") ||
           Text(Member(event.json, "cat")) == "Op")) ||
         (event.phase == "O" && event.time_ns);
}

absl::Status TimelineReader::Read(const ChromeEvent& event) {
  const nlohmann::json& args = event.args;
  if (event.phase == "O") {
    const auto [node, port] = SplitInputName(event.name);
    outputs_[std::string(node)].emplace(
        event.time_ns.value_or(0),
        ReadSnapshot(port, Text(Member(Member(args, "snapshot"),
                                       "tensor_description"))));
    return absl::OkStatus();
  }
  TimedOp op = {args.contains("name") ? Text(Member(args, "name")) : event.name,
                Text(Member(args, "op"))};
  for (std::string key = "input0"; args.contains(key);
       key = absl::StrCat("input", op.inputs.size()))
    op.inputs.push_back(Text(Member(args, key)));
  const std::optional<int64_t> duration = Nanos(Member(event.json, "dur"));
  if (!event.time_ns || !duration) {
    return InvalidArgument("the event of node '", op.node,
                           "' has no number as its '",
                           event.time_ns ? "dur" : "ts", "'");
  }
  op.begin_ns = *event.time_ns;
  op.duration_ns = std::min(*duration, kLongestNanos);
  spans_.push_back({event.thread, Text(Member(args, "step")), std::move(op)});
  return absl::OkStatus();
}

int64_t TimelineReader::AddSteps(const ChromeNames& names,
                                 proto::Trace& trace) {
  std::ranges::stable_sort(spans_, {},
                           [](const Span& span) { return span.op.begin_ns; });
  NamedTraceBuilder builder(trace);
  int64_t repeats = 0;
  for (absl::Span<const Span> rest = spans_; !rest.empty();) {
    const size_t count = CountFirstStep(rest);
    repeats += AddStep(rest.first(count), names, builder);
    rest.remove_prefix(count);
  }
  builder.ResolveAndFinish();
  return repeats;
}

size_t TimelineReader::CountFirstStep(absl::Span<const Span> spans) {
  std::set<std::string_view> started;
  for (size_t i = 0; i < spans.size(); ++i) {
    const Span& span = spans[i];
    if (span.step != spans[0].step ||
        (span.op.node == "_SOURCE" && span.step.empty() &&
         !started.insert(span.thread.first).second))
      return i;
  }
  return spans.size();
}

int64_t TimelineReader::AddStep(absl::Span<const Span> spans,
                                const ChromeNames& names,
                                NamedTraceBuilder& builder) {
  std::map<std::string_view, std::string> of_process;
  absl::flat_hash_set<std::string_view> devices;
  for (const Span& span : spans) {
    const auto [device, is_new] = of_process.try_emplace(span.thread.first);
    if (is_new)
      devices.insert(device->second = names.OfProcess(span.thread.first));
  }
  const auto repeated = RepeatedDevices(devices);
  int64_t repeats = 0;
  builder.BeginStep(static_cast<int>(spans.size()));
  for (const Span& span : spans) {
    const std::string& device = of_process[span.thread.first];
    if (repeated.contains(device)) {
      ++repeats;
      continue;
    }
    const ListedDevice listed(device);
    TraceSpan row = builder.SpanOf(span.op, listed, span.thread.second,
                                   names.OfThread(span.thread));
    if (listed.stream.empty()) AddOutputs(span.op, builder, row);
    builder.AddSpan(row);
  }
  builder.EndStep();
  return repeats;
}

// A snapshot is taken a microsecond before its node ends.
void TimelineReader::AddOutputs(const TimedOp& op, TraceBuilder& builder,
                                TraceSpan& row) {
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

}  // namespace stepscope
