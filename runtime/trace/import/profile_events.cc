#include "runtime/trace/import/profile_events.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "runtime/trace/import/tensorflow_spans.h"

namespace stepscope {
namespace {

using Key = EventFields::Key;
using Mark = ProfileEvent::Mark;

// Keeps the sums of a damaged file's sizes from overflowing.
constexpr int64_t kMostBytes = int64_t{1} << 40;

int64_t BytesOf(const EventFields& fields, Key key) {
  return std::clamp(fields.number(key).value_or(0), -kMostBytes, kMostBytes);
}

// The details are like "kind_src:pinned size:8388608 dest:0".
int64_t SizeOfCopy(const EventFields& fields) {
  std::string_view details = fields.text(Key::kCopyDetails);
  for (const std::string_view label : {"size:", "num_bytes:"}) {
    const size_t found = details.find(label);
    if (found == std::string_view::npos) continue;
    details.remove_prefix(found + label.size());
    int64_t bytes = 0;
    if (absl::SimpleAtoi(details.substr(0, details.find(' ')), &bytes))
      return bytes;
  }
  return fields.number(Key::kBytes).value_or(-1);
}

MemoryEvent ReadMemory(std::string_view name, const EventFields& fields,
                       TextTable& texts) {
  const int64_t bytes = BytesOf(fields, Key::kBytes);
  MemoryEvent memory = {.allocator = texts.Add(fields.text(Key::kAllocator)),
                        .bytes = name == "MemoryDeallocation" ? -bytes : bytes,
                        .bytes_in_use = BytesOf(fields, Key::kBytesInUse),
                        .address = static_cast<uint64_t>(
                            fields.number(Key::kAddress).value_or(0))};
  if (fields.text(Key::kMemoryRegion) == "output") {
    memory.dtype = static_cast<int>(fields.number(Key::kDType).value_or(0));
    memory.shape = texts.Add(fields.text(Key::kShape));
  }
  return memory;
}

}  // namespace

TextId TextTable::Add(std::string_view text) {
  if (text.empty()) return 0;
  if (const auto known = ids_.find(text); known != ids_.end())
    return known->second;
  const auto id = static_cast<TextId>(texts_.size());
  return ids_[texts_.emplace_back(text)] = id;
}

std::optional<Track> Track::OfTensorFlow(std::string_view process,
                                         std::string_view thread,
                                         std::string_view thread_id) {
  // A thread's name may end with its id.
  const std::string name(thread.substr(0, thread.find('/')));
  if (absl::StrContains(process, "/host:"))
    return Track{.device = "/device:CPU:0", .thread_name = name};
  // A host's name may come first.
  process.remove_prefix(std::min(process.find('/'), process.size()));
  const ListedDevice listed(process);
  Track track = {std::string(listed.device), std::string(listed.stream)};
  if (track.is_stream()) return track;
  if (thread.starts_with("Stream")) {
    track.stream = absl::StrCat("stream:", thread_id);
  } else if (process.starts_with("/job:")) {
    track.thread_name = name;
  } else {
    return std::nullopt;
  }
  return track;
}

Key EventFields::KeyNamed(std::string_view name) {
  static const auto& kNames = *new absl::flat_hash_map<std::string_view, Key>{
      // TensorFlow and JAX.
      {"_c", Key::kFlow},
      {"_p", Key::kFlow},
      {"addr", Key::kAddress},
      {"allocation_bytes", Key::kBytes},
      {"allocator_name", Key::kAllocator},
      {"annotation", Key::kAnnotation},
      {"autotune", Key::kAutotune},
      {"bytes_allocated", Key::kBytesInUse},
      {"correlation_id", Key::kCorrelation},
      {"data_type", Key::kDType},
      {"hlo_module", Key::kHloModule},
      {"hlo_op", Key::kHloOp},
      {"id", Key::kRunId},
      {"kernel_details", Key::kKernelDetails},
      {"kernel_type", Key::kAsyncOp},
      {"long name", Key::kLongName},
      {"long_name", Key::kLongName},
      {"memcpy_details", Key::kCopyDetails},
      {"name", Key::kAsyncName},
      {"parallelism", Key::kParallelism},
      {"program_id", Key::kProgram},
      {"region_type", Key::kMemoryRegion},
      {"run_id", Key::kRunId},
      {"shape", Key::kShape},
      {"step_num", Key::kStepNumber},
      {"tf_function_call", Key::kFunctionCall},
      {"tf_op", Key::kTfOp},
      // PyTorch.
      {"Addr", Key::kAddress},
      {"Bytes", Key::kBytes},
      {"Total Allocated", Key::kBytesInUse},
      {"bytes", Key::kBytes},
      {"correlation", Key::kCorrelation}};
  const auto found = kNames.find(name);
  return found != kNames.end() ? found->second : Key::kIgnored;
}

void EventFields::Set(Key key, std::string_view text) {
  texts[Index(key)] = text;
  if (int64_t number = 0; absl::SimpleAtoi(text, &number)) {
    Set(key, number);
  } else if (uint64_t large = 0; absl::SimpleAtoi(text, &large)) {
    Set(key, static_cast<int64_t>(large));
  }
}

void ProfileEvents::Add(int track, std::string_view name, int64_t begin_ns,
                        int64_t duration_ns, const EventFields& fields) {
  const auto text = [&](Key key) { return fields.text(key); };
  ProfileEvent& event = events.emplace_back(ProfileEvent{
      .begin_ns = std::clamp<int64_t>(begin_ns, 0, kLatestNanos),
      .duration_ns = std::clamp<int64_t>(duration_ns, 0, kLongestNanos),
      .correlation = fields.number(Key::kCorrelation).value_or(0),
      .link = fields.number(Key::kRunId)
                  .value_or(fields.number(Key::kFlow).value_or(0)),
      .bytes = SizeOfCopy(fields),
      .track = track,
      .name =
          texts.Add(text(Key::kLongName).empty() ? name : text(Key::kLongName)),
      .category = texts.Add(fields.category),
      .hlo_op = texts.Add(text(Key::kHloOp)),
      .kernel_details = texts.Add(text(Key::kKernelDetails))});
  if (!text(Key::kAllocator).empty() && fields.number(Key::kBytes)) {
    event.mark = Mark::kMemory;
    event.link = std::ssize(memory);
    memory.push_back(ReadMemory(name, fields, texts));
    return;
  }
  if (!text(Key::kAsyncOp).empty()) {
    event.source = texts.Add(
        absl::StrCat(text(Key::kAsyncName), ":", text(Key::kAsyncOp)));
  } else {
    event.source = texts.Add(
        text(text(Key::kTfOp).empty() ? Key::kAnnotation : Key::kTfOp));
  }
  if (const std::string_view module = text(Key::kHloModule); !module.empty()) {
    const std::optional<int64_t> id = fields.number(Key::kProgram);
    event.hlo_module =
        texts.Add(absl::StrCat(module, "(", id ? absl::StrCat(*id, ")") : ""));
  }
  if (const std::optional<int64_t> step = fields.number(Key::kStepNumber)) {
    event.mark = Mark::kStep;
    event.link = *step;
  } else if (const auto call = text(Key::kFunctionCall); !call.empty()) {
    event.mark =
        call.starts_with("traced") ? Mark::kTracingCall : Mark::kFunctionCall;
  } else if (fields.number(Key::kParallelism) == 1 &&
             text(Key::kAutotune) == "false") {
    event.mark = Mark::kSerialStage;
  }
}

}  // namespace stepscope
