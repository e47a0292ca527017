#include "runtime/devices/gpu/fusion/roots.h"

#include <algorithm>

#include "runtime/devices/gpu/libraries/convolution_tensors.h"

namespace stepscope {
namespace {

// A cost is a rough count of instructions for each element. A GPU runs about 60
// in the time that it takes to read a float and write another.
constexpr int kCostOfFunction = 16;
constexpr int kMostCostToRepeat = 64;
// A value that is broadcast, or read by windows, is computed many times over.
constexpr int kMostCostToBroadcast = 20;
constexpr int kMostCostInWindows = 3;
// These two bound the size of one root's text.
constexpr int kMostCost = 256;
constexpr int kMostLoads = 48;

int CostOf(const GpuValue& value) {
  if (value.Is<gpu_op::Literal, gpu_op::View>()) return 0;
  const auto* map = value.As<gpu_op::Map>();
  if (map == nullptr) return 1;
  if (map->op == ScalarOp::kDiv) return kCostOfFunction / 2;
  return TakesAnyIntegers(map->op) ? 1 : kCostOfFunction;
}

// How a value is read, summed over its readers and through views.
struct Demand {
  int64_t elements = 0;
  bool is_broadcast = false;
  bool is_in_windows = false;
};

std::vector<Demand> FindDemands(const GpuProgram& program) {
  std::vector<Demand> demands(program.size());
  const std::vector<std::vector<ValueId>> readers = program.Readers();
  for (ValueId id = program.size() - 1; id >= 0; --id) {
    Demand& demand = demands[id];
    const int64_t own = program[id].num_elements();
    for (const ValueId reader_id : readers[id]) {
      const GpuValue& reader = program[reader_id];
      const bool picks = reader.Is<gpu_op::View, gpu_op::Gather>();
      const int64_t taken = picks ? reader.num_elements() : own;
      const Demand through =
          reader.Is<gpu_op::View>() ? demands[reader_id] : Demand{};
      demand.elements += std::max(taken, through.elements);
      demand.is_broadcast |=
          through.is_broadcast || taken > own || reader.Is<gpu_op::Random>();
      demand.is_in_windows |= through.is_in_windows || IsWindowed(reader);
    }
  }
  return demands;
}

// What inlining a value brings into a kernel.
struct Tree {
  int cost = 0;
  // The roots and loaded values that it reads.
  std::vector<ValueId> loads;
};

Tree TreeOf(const GpuProgram& program, ValueId id, absl::Span<const Role> roles,
            absl::Span<const Tree> trees) {
  Tree tree = {CostOf(program[id])};
  absl::InlinedVector<ValueId, 3> operands = program[id].operands;
  operands.erase(std::unique(operands.begin(), operands.end()), operands.end());
  for (const ValueId operand : operands) {
    if (roles[operand] != Role::kInlined) {
      tree.loads.push_back(operand);
      continue;
    }
    tree.cost += trees[operand].cost;
    tree.loads.insert(tree.loads.end(), trees[operand].loads.begin(),
                      trees[operand].loads.end());
  }
  std::ranges::sort(tree.loads);
  tree.loads.erase(std::unique(tree.loads.begin(), tree.loads.end()),
                   tree.loads.end());
  return tree;
}

bool IsWorthInlining(const GpuProgram& program, const GpuValue& value,
                     const Tree& tree, const Demand& demand) {
  if (value.Is<gpu_op::View, gpu_op::Literal, gpu_op::Iota>()) return true;
  if (tree.cost > kMostCost || tree.loads.size() > kMostLoads) return false;
  if (demand.is_in_windows)
    return tree.cost <= kMostCostInWindows && tree.loads.size() <= 1;
  if (demand.is_broadcast) {
    // As a root, a value that comes from a reduction joins that kernel.
    return tree.cost <= kMostCostToBroadcast && tree.loads.size() <= 2 &&
           std::ranges::none_of(tree.loads, [&](ValueId id) {
             return program[id].Is<gpu_op::Reduce>();
           });
  }
  if (demand.elements <= value.num_elements()) return true;
  // Computing the value again must read little more than loading it would.
  int64_t bytes = 0;
  for (const ValueId id : tree.loads)
    bytes += std::min(program[id].num_elements(), value.num_elements()) *
             DTypeSize(program[id].dtype);
  return tree.cost <= kMostCostToRepeat &&
         bytes <= value.num_bytes() + value.num_bytes() / 4;
}

// Whether a constant is better loaded than computed, which holds if it comes
// from a tensor. A mask that comes from positions is computed instead.
bool IsComputedBySetup(const GpuValue& value, const Tree& tree) {
  return !value.Is<gpu_op::View>() &&
         (!tree.loads.empty() || tree.cost > kMostCostToBroadcast);
}

// The values that the roots so far need. That leaves out those which only a
// fixed group computes, for its own use.
std::vector<bool> FindNeeded(const GpuProgram& program,
                             absl::Span<const Role> roles) {
  std::vector<bool> is_needed(program.size());
  for (ValueId id = program.size() - 1; id >= 0; --id) {
    if (roles[id] == Role::kRoot) is_needed[id] = true;
    if (!is_needed[id] || roles[id] == Role::kLoaded) continue;
    for (const ValueId operand : program[id].operands)
      is_needed[operand] = true;
  }
  return is_needed;
}

}  // namespace

bool IsFusible(const GpuProgram& program, ValueId id) {
  const GpuValue& value = program[id];
  if (value.Is<gpu_op::Assemble>()) return value.operands.size() <= kMostLoads;
  if (value.Is<gpu_op::Convolution>()) return IsDepthwise(program, id);
  return value
      .Is<gpu_op::Literal, gpu_op::Iota, gpu_op::View, gpu_op::Store,
          gpu_op::Gather, gpu_op::Map, gpu_op::Convert, gpu_op::RoundToTf32,
          gpu_op::Reduce, gpu_op::Random, gpu_op::Pool>();
}

std::vector<Role> ChooseRoles(const GpuProgram& program,
                              absl::Span<const Group> fixed) {
  std::vector<Role> roles(program.size(), Role::kInlined);
  for (const ProgramOutput& output : program.outputs)
    roles[SkipReshape(program, output.value)] = Role::kRoot;
  for (const Group& group : fixed) {
    for (const ValueId id : group.inputs) roles[id] = Role::kRoot;
  }
  for (const Group& group : fixed) {
    for (const ValueId id : group.outputs) roles[id] = Role::kLoaded;
  }
  const std::vector<bool> is_needed = FindNeeded(program, roles);

  const std::vector<Demand> demands = FindDemands(program);
  std::vector<Tree> trees(program.size());
  for (ValueId id = 0; id < program.size(); ++id) {
    const GpuValue& value = program[id];
    if (value.Is<gpu_op::Parameter>() || !is_needed[id])
      roles[id] = Role::kLoaded;
    if (roles[id] != Role::kInlined && !value.is_constant) continue;
    Tree tree = TreeOf(program, id, roles, trees);
    const bool stands_alone =
        !IsFusible(program, id) || IsWindowed(value) ||
        value.Is<gpu_op::Reduce, gpu_op::Random, gpu_op::Store>();
    if (value.is_constant) {
      roles[id] = stands_alone || IsComputedBySetup(value, tree)
                      ? Role::kLoaded
                      : Role::kInlined;
    } else if (stands_alone ||
               !IsWorthInlining(program, value, tree, demands[id])) {
      roles[id] = Role::kRoot;
    }
    if (roles[id] == Role::kInlined) trees[id] = std::move(tree);
  }
  return roles;
}

}  // namespace stepscope
