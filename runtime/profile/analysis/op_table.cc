#include "runtime/profile/analysis/op_table.h"

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

#include "proto/stepscope/run.pb.h"
#include "runtime/profile/analysis/activity.h"
#include "runtime/profile/analysis/step_times.h"
#include "runtime/profile/report/labels.h"

namespace stepscope {
namespace {

// Counts how often something happens in each step, and keeps the largest count.
class MostInAStep {
 public:
  // Returns whether it is the step's first.
  bool Count(int step) {
    const bool is_first = std::exchange(last_step_, step) != step;
    in_last_step_ = is_first ? 1 : in_last_step_ + 1;
    most_ = std::max(most_, in_last_step_);
    return is_first;
  }

  int64_t most() const { return most_; }

 private:
  int last_step_ = -1;
  int64_t in_last_step_ = 0;
  int64_t most_ = 0;
};

// What the traced steps saw of one node on one device.
struct Sightings {
  std::string_view device;
  // One for each step that ran the node.
  std::vector<double> step_us;
  MostInAStep calls;
};

struct NodeSightings {
  std::vector<Sightings> devices;
  // A GPU kernel has none of its own: they are its launch's.
  const Call* last_outputs = nullptr;
  MostInAStep launches;
};

std::vector<NodeSightings> Gather(const Activity& activity) {
  std::vector<NodeSightings> nodes(activity.nodes.size());
  for (int step = 0; step < std::ssize(activity.steps); ++step) {
    for (const Call& call : activity.steps[step].calls) {
      auto& [devices, last_outputs, launches] = nodes[call.node];
      if (last_outputs == nullptr || !call.detail->outputs().empty())
        last_outputs = &call;
      if (call.is_uncounted()) {
        launches.Count(step);
        continue;
      }
      const std::string_view device =
          activity.steps[step].lanes[call.lane].device;
      const auto known = std::ranges::find(devices, device, &Sightings::device);
      Sightings& node =
          known != devices.end() ? *known : devices.emplace_back(device);
      if ((!call.is_resumed || node.step_us.empty()) && node.calls.Count(step))
        node.step_us.push_back(0);
      node.step_us.back() += static_cast<double>(call.duration_ns()) / 1e3;
    }
  }
  return nodes;
}

std::vector<NodeRow> NodeRows(const Activity& activity) {
  std::vector<NodeRow> rows;

  std::vector<NodeSightings> nodes = Gather(activity);
  for (int index = 0; index < std::ssize(nodes); ++index) {
    const ActiveNode& node = activity.nodes[index];
    for (Sightings& seen : nodes[index].devices) {
      seen.step_us.resize(activity.steps.size());
      NodeRow& row =
          rows.emplace_back(NodeRow{.node = index,
                                    .name = std::string(node.name),
                                    .op = std::string(node.op),
                                    .device = std::string(seen.device),
                                    .time_us = Median(seen.step_us),
                                    .calls = seen.calls.most()});
      for (const auto& output : nodes[index].last_outputs->detail->outputs())
        row.outputs.push_back(TensorLabel(output));
      if (node.planned == nullptr) continue;
      // Our runs list every launch of a GPU node, which may queue several
      // kernels.
      if (nodes[index].launches.most() > 0)
        row.calls = nodes[index].launches.most();
      row.flops = node.planned->flops();
      row.bytes_accessed = node.planned->bytes_accessed();
      row.fused_nodes.assign(node.planned->fused_nodes().begin(),
                             node.planned->fused_nodes().end());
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
  return BuildOpTable(ReadActivity(run));
}

OpTable BuildOpTable(const Activity& activity) {
  OpTable table{.nodes = NodeRows(activity)};
  for (const NodeRow& row : table.nodes) table.total_us += row.time_us;
  if (table.total_us > 0) {
    for (NodeRow& row : table.nodes) row.share = row.time_us / table.total_us;
  }
  table.ops = OpRows(table.nodes);
  return table;
}

}  // namespace stepscope
