// What the work on the GPUs' streams stands for, and which calls launched it.

#include <algorithm>
#include <map>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "runtime/trace/import/event_meanings.h"

namespace stepscope {
namespace {

// A correlation id holds within one host.
using Correlation = std::pair<int, int64_t>;

Correlation CorrelationOf(const UnderstoodProfile& understood, int i) {
  return {understood.track(i).host, understood.event(i).correlation};
}

struct Copy {
  // As TensorFlow 2, TensorFlow 1 and PyTorch spell it.
  std::string_view spellings[3];
  proto::SpanKind kind;
};

constexpr Copy kCopies[] = {
    {{"MemcpyH2D", "MEMCPYHtoD", "Memcpy HtoD"}, proto::SPAN_COPY_TO_GPU},
    {{"MemcpyD2H", "MEMCPYDtoH", "Memcpy DtoH"}, proto::SPAN_COPY_FROM_GPU},
    {{"MemcpyD2D", "MEMCPYDtoD", "Memcpy DtoD"}, proto::SPAN_COPY_WITHIN_GPU},
    {{"MemcpyP2P", "MEMCPYPtoP", "Memcpy PtoP"}, proto::SPAN_COPY_WITHIN_GPU},
    {{"Memset", "MEMSET", "Memset ("}, proto::SPAN_COPY_WITHIN_GPU}};

// Returns null for a kernel.
const Copy* CopyNamed(std::string_view name) {
  // Kernels have long names, and some have these words inside.
  if (name.starts_with("void ")) return nullptr;
  for (const Copy& copy : kCopies) {
    for (const std::string_view spelling : copy.spellings) {
      if (absl::StrContains(name, spelling)) return &copy;
    }
  }
  return nullptr;
}

void FindLaunches(UnderstoodProfile& understood) {
  absl::flat_hash_map<Correlation, int> calls;
  for (int i = 0; i < understood.size(); ++i) {
    if (!understood.track(i).is_stream() &&
        understood.event(i).correlation != 0)
      calls.try_emplace(CorrelationOf(understood, i), i);
  }
  for (int i = 0; i < understood.size(); ++i) {
    if (!understood.track(i).is_stream()) continue;
    if (const auto call = calls.find(CorrelationOf(understood, i));
        call != calls.end())
      understood.meanings[i].launch = call->second;
  }
}

// Names the work after the most exact thing that is known of it.
void NameWork(UnderstoodProfile& understood, int i, const Copy* copy) {
  const ProfileEvent& event = understood.event(i);
  EventMeaning& meaning = understood.meanings[i];
  TextTable& texts = understood.profile.texts;
  meaning.kind = copy != nullptr ? copy->kind : proto::SPAN_GPU_KERNEL;
  const std::string_view instruction = texts[event.hlo_op];
  const bool is_one_instruction =
      !instruction.empty() && !instruction.starts_with("command_buffer");
  const XlaSource* source =
      is_one_instruction ? understood.ProgramOf(i).Find(instruction) : nullptr;
  EventName name = understood.SourceOf(i);
  if (name.role != EventRole::kOp) name = understood.NameOf(i);
  const int op = meaning.launch != kNoRow && instruction.empty()
                     ? understood.EnclosingOp(meaning.launch)
                     : kNoRow;
  if (source != nullptr ||
      (is_one_instruction && name.role != EventRole::kOp)) {
    understood.NameAfter(source, i);
  } else if (name.role == EventRole::kOp) {
    meaning.node = name.node;
    meaning.op = name.op;
  } else if (op != kNoRow) {
    meaning.node = understood.meanings[op].node;
    meaning.op = understood.meanings[op].op;
  } else if (copy != nullptr) {
    meaning.node = meaning.op = texts.Add(copy->spellings[0]);
  } else {
    meaning.node = event.name;
    meaning.op = texts.Add(instruction.empty() ? "Kernel" : "XLA kernel");
  }
}

void NameKernelsOfGraphs(UnderstoodProfile& understood) {
  const TextTable& texts = understood.profile.texts;
  std::map<Correlation, std::vector<int>> launches;
  for (int i = 0; i < understood.size(); ++i) {
    if (understood.meanings[i].kind == proto::SPAN_GPU_KERNEL &&
        texts[understood.event(i).hlo_op].starts_with("command_buffer"))
      launches[CorrelationOf(understood, i)].push_back(i);
  }
  std::map<std::tuple<int, std::string_view, TextId>, int> positions;
  for (auto& [correlation, kernels] : launches) {
    std::ranges::stable_sort(
        kernels, {}, [&](int i) { return understood.event(i).begin_ns; });
    std::vector<std::string_view> names;
    names.reserve(kernels.size());
    for (const int i : kernels)
      names.push_back(texts[understood.event(i).name]);
    const int first = kernels[0];
    const auto sources = understood.ProgramOf(first).Follow(
        names, positions[{correlation.first, understood.track(first).device,
                          understood.event(first).hlo_module}]);
    for (size_t k = 0; k < kernels.size(); ++k) {
      if (sources[k] != nullptr) understood.NameAfter(sources[k], kernels[k]);
    }
  }
}

// An op is a launch if it queued GPU work, itself or through an inner op.
void MarkLaunches(UnderstoodProfile& understood) {
  std::vector<EventMeaning>& meanings = understood.meanings;
  absl::flat_hash_set<TextId> gpu_nodes;
  for (int i = 0; i < understood.size(); ++i) {
    if (!understood.track(i).is_stream()) continue;
    // An eager op is named after its type, and may run on either device.
    if (meanings[i].node != meanings[i].op) gpu_nodes.insert(meanings[i].node);
    const int call = meanings[i].launch;
    if (call == kNoRow || meanings[call].kind == proto::SPAN_LAUNCH) continue;
    meanings[call].kind = proto::SPAN_LAUNCH;
    // TensorFlow names the call after the kernel.
    if (understood.event(call).name == understood.event(i).name) {
      meanings[call].node = meanings[i].node;
      meanings[call].op = meanings[i].op;
    }
  }
  for (int i = understood.size() - 1; i >= 0; --i) {
    EventMeaning& meaning = meanings[i];
    // These threads run only the nodes of a GPU.
    if (meaning.kind == proto::SPAN_OP &&
        (gpu_nodes.contains(meaning.node) ||
         understood.track(i).thread_name.starts_with("tf_gpu_private")))
      meaning.kind = proto::SPAN_LAUNCH;
    const int op = understood.EnclosingOp(i);
    if (meaning.kind == proto::SPAN_LAUNCH && op != kNoRow &&
        meanings[op].kind == proto::SPAN_OP)
      meanings[op].kind = proto::SPAN_LAUNCH;
  }
}

}  // namespace

void UnderstandStreams(UnderstoodProfile& understood) {
  FindLaunches(understood);
  absl::flat_hash_map<TextId, const Copy*> copies;
  for (int i = 0; i < understood.size(); ++i) {
    if (!understood.track(i).is_stream()) continue;
    const auto [copy, is_new] = copies.try_emplace(understood.event(i).name);
    if (is_new) copy->second = CopyNamed(understood.profile.texts[copy->first]);
    NameWork(understood, i, copy->second);
  }
  NameKernelsOfGraphs(understood);
  MarkLaunches(understood);
  understood.FindEnclosingOps();
}

}  // namespace stepscope
