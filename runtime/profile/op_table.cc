#include "runtime/profile/op_table.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "proto/stepscope/run.pb.h"
#include "runtime/profile/labels.h"
#include "runtime/profile/step_times.h"

namespace stepscope {
namespace {

using tensorflow::NodeExecStats;

// What the traced steps saw of one node on one device.
struct Sightings {
  // One for each step that ran the node.
  std::vector<double> step_us;
  int last_step = -1;
  int64_t calls_in_last_step = 0;
  int64_t most_calls = 0;
  const NodeExecStats* last_call = nullptr;
};

using DeviceAndName = std::pair<std::string_view, std::string_view>;

// Older versions of TensorFlow record only microseconds.
double DurationMicros(const NodeExecStats& call) {
  return call.all_end_rel_nanos() > 0 ? call.all_end_rel_nanos() / 1e3
                                      : call.all_end_rel_micros();
}

// The label is "name = Op(inputs)".
std::string OpFromLabel(std::string_view label) {
  constexpr std::string_view kEquals = " = ";
  const size_t equals = label.find(kEquals);
  if (equals == std::string_view::npos) return "unknown";
  label.remove_prefix(equals + kEquals.size());
  return std::string(label.substr(0, label.find('(')));
}

absl::flat_hash_map<DeviceAndName, Sightings> Gather(const proto::Run& run) {
  absl::flat_hash_map<DeviceAndName, Sightings> nodes;
  for (int step = 0; step < run.traced_steps_size(); ++step) {
    for (const auto& device :
         run.traced_steps(step).metadata().step_stats().dev_stats()) {
      for (const NodeExecStats& call : device.node_stats()) {
        Sightings& node =
            nodes[DeviceAndName(device.device(), call.node_name())];
        if (std::exchange(node.last_step, step) != step) {
          node.step_us.push_back(0);
          node.calls_in_last_step = 0;
        }
        node.step_us.back() += DurationMicros(call);
        node.most_calls = std::max(node.most_calls, ++node.calls_in_last_step);
        node.last_call = &call;
      }
    }
  }
  return nodes;
}

std::vector<NodeRow> NodeRows(const proto::Run& run) {
  absl::flat_hash_map<std::string_view, const proto::PlannedNode*> plan;
  for (const proto::PlannedNode& node : run.plan().nodes())
    plan[node.name()] = &node;

  std::vector<NodeRow> rows;
  for (auto& [key, node] : Gather(run)) {
    std::vector<double> step_us = std::move(node.step_us);
    step_us.resize(run.traced_steps_size());
    NodeRow& row = rows.emplace_back(
        NodeRow{.name = std::string(key.second),
                .op = OpFromLabel(node.last_call->timeline_label()),
                .device = std::string(key.first),
                .time_us = Median(step_us),
                .calls = node.most_calls});
    for (const tensorflow::NodeOutput& output : node.last_call->output()) {
      const auto& tensor = output.tensor_description();
      row.outputs.push_back(TensorLabel(tensor.dtype(), tensor.shape()));
    }
    if (const auto found = plan.find(row.name); found != plan.end()) {
      const proto::PlannedNode& planned = *found->second;
      row.op = planned.op();
      row.flops = planned.flops();
      row.bytes_accessed = planned.bytes_accessed();
      row.fused_nodes.assign(planned.fused_nodes().begin(),
                             planned.fused_nodes().end());
    }
  }
  std::ranges::sort(rows, [](const NodeRow& a, const NodeRow& b) {
    return std::tie(b.time_us, a.name, a.device) <
           std::tie(a.time_us, b.name, b.device);
  });
  return rows;
}

std::vector<OpRow> OpRows(const std::vector<NodeRow>& nodes) {
  std::map<std::string_view, OpRow> by_op;
  for (const NodeRow& node : nodes) {
    OpRow& row = by_op[node.op];
    row.op = node.op;
    ++row.nodes;
    row.time_us += node.time_us;
    row.share += node.share;
    row.calls += node.calls;
    row.flops += node.flops;
    row.bytes_accessed += node.bytes_accessed;
  }
  std::vector<OpRow> rows;
  rows.reserve(by_op.size());
  for (auto& [op, row] : by_op) rows.push_back(std::move(row));
  std::ranges::sort(rows, [](const OpRow& a, const OpRow& b) {
    return std::tie(b.time_us, a.op) < std::tie(a.time_us, b.op);
  });
  return rows;
}

}  // namespace

OpTable BuildOpTable(const proto::Run& run) {
  OpTable table{.nodes = NodeRows(run)};
  for (const NodeRow& row : table.nodes) table.total_us += row.time_us;
  if (table.total_us > 0) {
    for (NodeRow& row : table.nodes) row.share = row.time_us / table.total_us;
  }
  table.ops = OpRows(table.nodes);
  return table;
}

}  // namespace stepscope
