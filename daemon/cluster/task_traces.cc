#include "daemon/cluster/task_traces.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "absl/strings/str_format.h"

namespace stepscope {
namespace {

namespace tf = ::tensorflow;

// Another task's figures may be anything, so sums wrap instead of overflowing.
template <typename T>
T Sum(T a, T b) {
  return static_cast<T>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
}

void Shift(int64_t micros, tf::StepStats& stats) {
  const auto nanos = static_cast<int64_t>(static_cast<uint64_t>(micros) * 1000);
  for (tf::DeviceStepStats& device : *stats.mutable_dev_stats()) {
    for (tf::NodeExecStats& node : *device.mutable_node_stats()) {
      // A stock server's times of scheduling are not Unix times.
      const int64_t start = node.all_start_micros();
      if (node.scheduled_micros() > start / 2) {
        node.set_scheduled_micros(Sum(node.scheduled_micros(), micros));
        node.set_scheduled_nanos(Sum(node.scheduled_nanos(), nanos));
      }
      node.set_all_start_micros(Sum(start, micros));
      if (node.all_start_nanos() != 0)
        node.set_all_start_nanos(Sum(node.all_start_nanos(), nanos));
      for (tf::AllocatorMemoryUsed& memory : *node.mutable_memory()) {
        for (tf::AllocationRecord& each : *memory.mutable_allocation_records())
          each.set_alloc_micros(Sum(each.alloc_micros(), micros));
      }
    }
  }
}

}  // namespace

void AddArrivals(absl::Span<const Arrival> arrivals, tf::StepStats& stats) {
  std::map<std::string_view, tf::DeviceStepStats*> devices;
  for (const auto& [key, bytes, start, end] : arrivals) {
    tf::DeviceStepStats*& device = devices[key.destination];
    if (device == nullptr) {
      device = stats.add_dev_stats();
      device->set_device(key.destination);
      (*device->mutable_thread_names())[0] = "transfers";
    }
    const int64_t micros = std::max<int64_t>(end - start, 1);
    tf::NodeExecStats& node = *device->add_node_stats();
    node.set_node_name("RecvTensor");
    node.set_all_start_micros(start);
    node.set_op_end_rel_micros(micros);
    node.set_all_end_rel_micros(micros);
    node.set_timeline_label(absl::StrFormat(
        "[%dB] [%.2fMb/s] %s from %s to %s", bytes, 8.0 * bytes / micros,
        key.tensor_name, key.source, key.destination));
    node.add_output()
        ->mutable_tensor_description()
        ->mutable_allocation_description()
        ->set_requested_bytes(bytes);
  }
}

void CorrectClock(int64_t asked, int64_t answered, tf::StepStats& stats,
                  tf::StepStats& transfers) {
  int64_t first = std::numeric_limits<int64_t>::max();
  int64_t last = 0;
  for (const tf::DeviceStepStats& device : stats.dev_stats()) {
    for (const tf::NodeExecStats& node : device.node_stats()) {
      if (node.all_start_micros() <= 0) continue;
      first = std::min(first, node.all_start_micros());
      last = std::max(last,
                      Sum(node.all_start_micros(), node.all_end_rel_micros()));
    }
  }
  if (first > last || (asked <= first && last <= answered)) return;
  const int64_t offset =
      std::midpoint(asked, answered) - std::midpoint(first, last);
  Shift(offset, stats);
  Shift(offset, transfers);
}

void AddCostGraph(tf::CostGraphDef part, tf::CostGraphDef& whole) {
  int32_t first = 0;
  for (const tf::CostGraphDef::Node& node : whole.node())
    first = std::max(first, Sum(node.id(), 1));
  for (tf::CostGraphDef::Node& node : *part.mutable_node()) {
    node.set_id(Sum(node.id(), first));
    for (auto& input : *node.mutable_input_info())
      input.set_preceding_node(Sum(input.preceding_node(), first));
    for (int32_t& control : *node.mutable_control_input())
      control = Sum(control, first);
    *whole.add_node() = std::move(node);
  }
}

}  // namespace stepscope
