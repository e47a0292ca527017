#include "runtime/executor/regions/choose_regions.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "runtime/executor/regions/liveness.h"
#include "runtime/executor/regions/lower_graph.h"
#include "runtime/ops/op_traits.h"
#include "runtime/passes/ir/op_names.h"
#include "runtime/passes/place/gpu_choice.h"

namespace stepscope {
namespace {

constexpr int kOutside = -1;

// A program copies its inputs and outputs, which would cost a smaller region
// more than compiling gains. Transfers count, since they copy in any case.
constexpr size_t kLeastMembers = 3;

// Each node gets a level, which rises along every edge that leaves a region.
// The nodes of one level, one GPU and one liveness class then form a region.
class Chooser {
 public:
  Chooser(const StepGraph& graph, absl::Span<const Device> devices)
      : graph_(graph),
        devices_(devices),
        liveness_(LivenessClasses(graph)),
        gpu_(graph.size(), kOutside),
        level_(graph.size()),
        successors_(graph.size()),
        is_fetched_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id)
      ForEachPredecessor(id,
                         [&](NodeId from) { successors_[from].push_back(id); });
    for (const Endpoint fetch : graph.fetches) is_fetched_[fetch.node] = true;
  }

  RegionChoice Run(int least_computing) && {
    AdmitLowerableNodes();
    ExpelSharedLists();
    AdmitTransfers();
    ExpelHostIntegers();
    AssignLevels();
    ExpelSharedUploads();
    Group(least_computing);
    return std::move(choice_);
  }

 private:
  template <typename Visit>
  void ForEachPredecessor(NodeId id, Visit visit) const {
    for (const Endpoint input : graph_.nodes[id].inputs) visit(input.node);
    for (const NodeId control : graph_.nodes[id].control_inputs) visit(control);
  }

  bool IsOnGpu(const StepNode& node) const {
    return devices_[node.placement.device].is_gpu();
  }

  bool IsUpload(const StepNode& node) const {
    return node.is_transfer && node.shown_op == op_names::kReceive &&
           IsOnGpu(node);
  }

  bool MayShareRegion(NodeId a, NodeId b) const {
    return gpu_[a] == gpu_[b] && liveness_[a] == liveness_[b];
  }

  void AdmitLowerableNodes() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const StepNode& node = graph_.nodes[id];
      if (node.op == nullptr || node.is_transfer || !IsOnGpu(node)) continue;
      if (liveness_[id] != kLivesAlone && CanLower(graph_, node)) {
        gpu_[id] = node.placement.device;
      } else {
        choice_.refused.push_back(id);
      }
    }
  }

  // A tensor list or array cannot cross a region's border, so the nodes that
  // pass one to each other are all inside or all outside.
  void ExpelSharedLists() {
    const auto is_list = [&](Endpoint tensor) {
      return graph_.TypeOf(tensor).dtype == DType::kVariant ||
             (tensor.port == 0 &&
              graph_.nodes[tensor.node].Is("TensorArrayV3"));
    };
    std::vector<std::vector<NodeId>> partners(graph_.size());
    std::vector<NodeId> outside;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (gpu_[id] == kOutside) outside.push_back(id);
      for (const Endpoint input : graph_.nodes[id].inputs) {
        if (!is_list(input) || graph_.ConstantOf(input) != nullptr) continue;
        partners[id].push_back(input.node);
        partners[input.node].push_back(id);
      }
    }
    const auto expel = [&](NodeId id) {
      if (std::exchange(gpu_[id], kOutside) != kOutside) outside.push_back(id);
    };
    for (const Endpoint fetch : graph_.fetches) {
      if (is_list(fetch)) expel(fetch.node);
    }
    while (!outside.empty()) {
      const NodeId id = outside.back();
      outside.pop_back();
      std::ranges::for_each(partners[id], expel);
    }
  }

  // An upload goes with its readers, and any other transfer with its producer.
  void AdmitTransfers() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const StepNode& node = graph_.nodes[id];
      if (!node.is_transfer) continue;
      if (IsUpload(node)) {
        gpu_[id] = node.placement.device;
      } else {
        ForEachPredecessor(id, [&](NodeId from) {
          if (IsOnGpu(graph_.nodes[from])) gpu_[id] = gpu_[from];
        });
      }
    }
  }

  // Integers that come from main memory and go back there, such as an
  // optimiser's step count or the seed of a dropout layer, stay on the host.
  // Inside a region they would cost a wait for the GPU.
  void ExpelHostIntegers() {
    std::vector<bool> is_on_host(graph_.size());
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const StepNode& node = graph_.nodes[id];
      if (gpu_[id] == kOutside) continue;
      const auto comes_from_host = [&](Endpoint input) {
        return is_on_host[input.node] || !IsOnGpu(graph_.nodes[input.node]) ||
               graph_.ConstantOf(input) != nullptr;
      };
      is_on_host[id] = node.bodies.empty() &&
                       ChooseGpuKernel(graph_, node).only_integers &&
                       std::ranges::all_of(node.inputs, comes_from_host);
    }
    std::vector<bool> goes_back(graph_.size());
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      const StepNode& node = graph_.nodes[id];
      if (!is_on_host[id] || (IsOnGpu(node) && !goes_back[id])) continue;
      gpu_[id] = kOutside;
      for (const Endpoint input : node.inputs) goes_back[input.node] = true;
    }
  }

  void AssignLevels() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      ForEachPredecessor(id, [&](NodeId from) {
        const bool leaves = gpu_[from] != kOutside && !MayShareRegion(from, id);
        level_[id] = std::max(level_[id], level_[from] + (leaves ? 1 : 0));
      });
    }
    // A node that could run early, such as the read of a variable, joins its
    // first reader, so that its result need not be copied between regions.
    for (NodeId id = graph_.size() - 1; id >= 0; --id) {
      const std::vector<NodeId>& readers = successors_[id];
      if (gpu_[id] == kOutside || readers.empty() ||
          !std::ranges::all_of(
              readers, [&](NodeId to) { return MayShareRegion(id, to); }))
        continue;
      level_[id] = level_[std::ranges::min(
          readers, {}, [&](NodeId to) { return level_[to]; })];
    }
  }

  void ExpelSharedUploads() {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const auto is_elsewhere = [&](NodeId to) {
        return !MayShareRegion(id, to) || level_[to] != level_[id];
      };
      if (IsUpload(graph_.nodes[id]) &&
          (is_fetched_[id] ||
           std::ranges::any_of(successors_[id], is_elsewhere)))
        gpu_[id] = kOutside;
    }
  }

  void Group(int least_computing) {
    // Within a level, the nodes outside of regions come first.
    std::map<std::tuple<int, int, int>, std::vector<NodeId>> groups;
    for (NodeId id = 0; id < graph_.size(); ++id) {
      groups[{level_[id], gpu_[id], gpu_[id] == kOutside ? 0 : liveness_[id]}]
          .push_back(id);
    }
    choice_.region_of.assign(graph_.size(), RegionChoice::kNone);
    for (const auto& [key, members] : groups) {
      choice_.order.insert(choice_.order.end(), members.begin(), members.end());
      const int gpu = gpu_[members[0]];
      const int64_t computing = std::ranges::count_if(
          members, [&](NodeId id) { return Computes(graph_.nodes[id]); });
      if (gpu == kOutside || members.size() < kLeastMembers ||
          computing < least_computing)
        continue;
      for (const NodeId id : members)
        choice_.region_of[id] = static_cast<int>(choice_.devices.size());
      choice_.devices.push_back(gpu);
    }
  }

  const StepGraph& graph_;
  const absl::Span<const Device> devices_;
  const std::vector<int> liveness_;
  // For each node, the device of the region that it may join, or kOutside.
  std::vector<int> gpu_;
  std::vector<int> level_;
  std::vector<std::vector<NodeId>> successors_;
  std::vector<bool> is_fetched_;
  RegionChoice choice_;
};

}  // namespace

bool Computes(const StepNode& node) {
  return node.op != nullptr && !node.is_transfer &&
         !node.Has(op_traits::kVariable | op_traits::kAssignment |
                   op_traits::kIdentity | op_traits::kConstant |
                   op_traits::kReadsOnlyShape |
                   op_traits::kTestsInitialisation) &&
         !node.Is(op_names::kReadVariable) && !node.Is(op_names::kNoOp);
}

RegionChoice ChooseRegions(const StepGraph& graph,
                           absl::Span<const Device> devices,
                           int least_computing) {
  return Chooser(graph, devices).Run(least_computing);
}

}  // namespace stepscope
