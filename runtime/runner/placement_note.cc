#include "runtime/runner/placement_note.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/graph/device_name.h"

namespace stepscope {
namespace {

bool CanBeMet(std::string_view request, absl::Span<const Device> devices) {
  const absl::StatusOr<DeviceName> wanted = DeviceName::Parse(request);
  return wanted.ok() && std::ranges::any_of(devices, [&](const Device& device) {
           const absl::StatusOr<DeviceName> name =
               DeviceName::Parse(device.name);
           return name.ok() && wanted->Matches(*name);
         });
}

}  // namespace

std::optional<std::string> SoftPlacementNote(
    const Graph& graph, absl::Span<const NodeId> step_nodes,
    absl::Span<const Device> devices) {
  std::map<std::string_view, int> requests;
  for (const NodeId id : step_nodes) {
    if (!graph[id].device.empty()) ++requests[graph[id].device];
  }
  std::erase_if(requests, [&](const auto& each) {
    return CanBeMet(each.first, devices);
  });
  if (requests.empty()) return std::nullopt;
  const auto describe = [](std::string* text, const auto& request) {
    const auto& [device, nodes] = request;
    absl::StrAppend(text, "'", device, "' (", nodes,
                    nodes == 1 ? " node)" : " nodes)");
  };
  return absl::StrCat(
      "The model asks for devices that this session lacks: ",
      absl::StrJoin(requests, ", ", describe),
      ". Those nodes were placed softly, on the devices that it has.");
}

std::vector<std::string> SkippedGpuNotes(absl::Span<const Device> devices) {
  std::vector<std::string> notes;
  for (const Device& device : devices) {
    const std::string why =
        device.gpu != nullptr ? device.gpu->why_skipped() : "";
    if (!why.empty())
      notes.push_back(
          absl::StrCat("Nothing ran on GPU:", device.gpu->settings().index,
                       ", because ", why, "."));
  }
  return notes;
}

}  // namespace stepscope
