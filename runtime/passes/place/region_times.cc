#include "runtime/passes/place/region_times.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "runtime/ops/gpu_registry.h"
#include "runtime/ops/op_traits.h"
#include "runtime/ops/variable.h"
#include "runtime/passes/ir/op_names.h"
#include "runtime/passes/place/device_rates.h"

namespace stepscope {
namespace {

// A site says where a node runs. It is a free region, or one of these two.
constexpr int kCpu = -1;
constexpr int kGpu = -2;

// A tensor on its way through the step.
struct Flow {
  TensorGuess guess;
  int site = kCpu;
  // Whether it holds integers that stay in main memory even on a GPU.
  bool stays_on_host = false;
  // Whether a kernel computes it, into which an element-wise reader can fuse.
  bool is_computed = false;
  // For a loop's condition, in how many iterations it will be true.
  std::optional<double> trips;
};

using Flows = std::vector<Flow>;

// How often a graph runs in a step, and what each of its kernels costs to
// launch. With a weight of 0, a visit only learns the shapes.
struct Visit {
  double weight = 1;
  double launch_micros = 0;
};

bool IsIndex(DType dtype) {
  return dtype == DType::kInt32 || dtype == DType::kInt64 ||
         dtype == DType::kBool;
}

// A condition such as `i < 10 && j < 20` is taken to count up in ones.
std::optional<double> TripsOf(const StepNode& node,
                              absl::Span<const Flow* const> inputs) {
  if (node.Has(op_traits::kIdentity) && inputs.size() == 1)
    return inputs[0]->trips;
  if (node.Is(op_names::kLogicalAnd) && inputs[0]->trips && inputs[1]->trips)
    return std::min(inputs[0]->trips, inputs[1]->trips);
  if (!node.Is(op_names::kLess)) return std::nullopt;
  const auto from = ToInteger(inputs[0]->guess.value, "the counter");
  const auto to = ToInteger(inputs[1]->guess.value, "the limit");
  if (!from.ok() || !to.ok()) return std::nullopt;
  return std::max(0., static_cast<double>(*to) - static_cast<double>(*from));
}

class Estimator {
 public:
  Estimator(const FreeRegions& regions, absl::Span<const Device> devices,
            const StepConditions& conditions, const Unknowns& unknowns,
            const StepResources& resources)
      : regions_(regions),
        devices_(devices),
        conditions_(conditions),
        unknowns_(unknowns),
        resources_(resources),
        times_{std::vector<RegionTime>(regions.count)} {}

  RegionTimes Run(const StepGraph& step) {
    folds_variables_ = !step.AnyNodeHas(op_traits::kUpdatesVariable);
    Flows feeds;
    for (size_t i = 0; i < step.feeds.size(); ++i)
      feeds.push_back(Feed(step, i));
    const Flows fetches =
        Walk(step, feeds,
             {1, conditions_.is_compiled ? kReplayedLaunchMicros
                                         : kSingleLaunchMicros})
            .fetches;
    if (conditions_.leaves_results_on_gpu) return std::move(times_);
    // The fetches share the wait with which every step on a GPU ends.
    for (size_t i = 0; i < fetches.size(); ++i)
      Carry(fetches[i], step.TypeOf(step.fetches[i]).dtype, kCpu, 1, 0);
    for (RegionTime& time : times_.regions) time.gpu_micros += kHostWaitMicros;
    return std::move(times_);
  }

 private:
  struct Walked {
    Flows fetches;
    // For the body of an old-style loop, what its condition gives.
    std::optional<double> trips;
  };

  int SiteOf(const StepNode& node) const {
    if (const auto found = regions_.region_of.find(&node);
        found != regions_.region_of.end())
      return found->second;
    return devices_[node.placement.device].is_gpu() ? kGpu : kCpu;
  }

  Flow Feed(const StepGraph& step, size_t index) {
    const TensorType& type = step.TypeOf({step.feeds[index], 0});
    Flow flow = {.guess = {type.shape}};
    // A feed of the wrong dtype is refused later, by the step.
    if (index < conditions_.feeds.size() &&
        conditions_.feeds[index].dtype() == type.dtype) {
      flow.guess = TensorGuess::Of(conditions_.feeds[index]);
      if (ValueBehind(conditions_.feeds[index]).device() != nullptr)
        flow.site = kGpu;
    } else if (!type.shape.IsFullyKnown()) {
      times_.has_unknowns = true;
      Shape& shape = flow.guess.shape;
      const auto open = std::ranges::count(shape.dims(), kUnknownDim);
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] == kUnknownDim)
          shape[axis] = std::llround(std::pow(unknowns_.size, 1. / open));
      }
    }
    flow.stays_on_host = flow.site == kCpu && IsIndex(type.dtype);
    return flow;
  }

  double BytesOf(const TensorGuess& guess, DType dtype) {
    const bool is_object = HoldsObject(dtype) || IsReference(dtype);
    Shape shape = is_object ? guess.element : guess.shape;
    if (dtype == DType::kVariant && shape.has_rank())
      shape.Append(guess.length);
    times_.has_unknowns |= !shape.IsFullyKnown();
    return CountElements(shape, unknowns_.size) *
           (is_object ? sizeof(float) : DTypeSize(dtype));
  }

  // Charges a copy to the choice that would put `site` and the tensor on
  // different devices. A download makes the host wait as well.
  void Carry(const Flow& flow, DType dtype, int site, double weight,
             double wait_micros = kHostWaitMicros) {
    const bool leaves = flow.site >= 0;
    const int region = leaves ? flow.site : site;
    const int other = leaves ? site : flow.site;
    if (region < 0 || other >= 0 || flow.guess.is_constant ||
        flow.guess.is_dead || (leaves && flow.stays_on_host))
      return;
    const bool is_download = leaves == (other == kCpu);
    RegionTime& time = times_.regions[region];
    (other == kCpu ? time.gpu_micros : time.cpu_micros) +=
        weight * (CopyMicros(BytesOf(flow.guess, dtype)) +
                  (is_download ? wait_micros : 0));
  }

  Walked Walk(const StepGraph& graph, const Flows& feeds, const Visit& visit) {
    std::vector<Flows> flows(graph.size());
    for (size_t i = 0; i < graph.feeds.size(); ++i)
      flows[graph.feeds[i]] = {i < feeds.size() ? feeds[i] : Flow()};
    Walked walked;
    // A tensor is copied to a site once, however many nodes read it there.
    absl::flat_hash_set<std::pair<Endpoint, int>> carried;
    std::vector<const Flow*> inputs;
    for (NodeId id = 0; id < graph.size(); ++id) {
      const StepNode& node = graph.nodes[id];
      if (node.kind == StepNode::Kind::kConstant) {
        flows[id] = {{.guess = TensorGuess::Of(node.value),
                      .stays_on_host = IsIndex(node.value.dtype())}};
        flows[id][0].guess.is_constant = true;
      }
      if (node.kind != StepNode::Kind::kKernel) continue;
      inputs.clear();
      for (const auto [producer, port] : node.inputs)
        inputs.push_back(&flows[producer][port]);
      if (IsSkipped(node, inputs)) {
        flows[id].assign(node.outputs.size(), {.guess = {.is_dead = true}});
        continue;
      }
      for (size_t i = 0; visit.weight > 0 && i < inputs.size(); ++i) {
        const int site = SiteOfInput(graph, node, inputs, i);
        if (site != inputs[i]->site &&
            carried.emplace(node.inputs[i], site).second)
          Carry(*inputs[i], graph.TypeOf(node.inputs[i]).dtype, site,
                visit.weight);
      }
      flows[id] = node.bodies.empty() ? RunKernel(graph, node, inputs, visit)
                                      : RunBodies(node, inputs, visit);
      if (node.Has(op_traits::kLoopCondition)) walked.trips = inputs[0]->trips;
    }
    for (const auto [id, port] : graph.fetches)
      walked.fetches.push_back(flows[id][port]);
    return walked;
  }

  static bool IsSkipped(const StepNode& node,
                        absl::Span<const Flow* const> inputs) {
    const auto dead = std::ranges::count_if(
        inputs, [](const Flow* input) { return input->guess.is_dead; });
    return dead > 0 &&
           (!node.op->accepts_dead_inputs || dead == std::ssize(inputs));
  }

  static bool RunsOnHost(const StepNode& node,
                         absl::Span<const Flow* const> inputs) {
    return node.Has(op_traits::kReadsOnlyShape) ||
           (std::ranges::all_of(node.outputs, IsIndex, &TensorType::dtype) &&
            std::ranges::all_of(inputs, [](const Flow* input) {
              return input->stays_on_host || input->guess.is_dead;
            }));
  }

  // Returns where the node needs an input to be.
  int SiteOfInput(const StepGraph& graph, const StepNode& node,
                  absl::Span<const Flow* const> inputs, size_t index) const {
    const int site = SiteOf(node);
    const int own = inputs[index]->site;
    if (site == kCpu) return site;
    if (!IsIndex(graph.TypeOf(node.inputs[index]).dtype)) return site;
    if (RunsOnHost(node, inputs)) return own;
    const GpuKernelDefinition* kernel = FindGpuKernel(node.op->name);
    const bool is_predicate = index == 0 && node.Has(op_traits::kConditional);
    const InputPlace place =
        kernel == nullptr || is_predicate
            ? InputPlace::kHost
            : kernel->inputs.Of(static_cast<int>(index),
                                static_cast<int>(inputs.size()));
    if (place == InputPlace::kAnywhere) return own;
    return place == InputPlace::kHost ? kCpu : site;
  }

  Flows RunKernel(const StepGraph& graph, const StepNode& node,
                  absl::Span<const Flow* const> inputs, const Visit& visit) {
    const int site = SiteOf(node);
    absl::InlinedVector<const TensorGuess*, 4> guesses;
    bool follows_kernel = false;
    for (const Flow* input : inputs) {
      guesses.push_back(&input->guess);
      follows_kernel |= input->is_computed && input->site == site;
    }
    NodeGuess guess = GuessOutputs(node, guesses, resources_);
    const bool runs_on_host = RunsOnHost(node, inputs);
    const bool is_folded =
        !guess.outputs.empty() && guess.outputs[0].is_constant;
    NodeWork work;
    if (site >= 0 && !is_folded && visit.weight > 0)
      work = WorkOf(graph, node, guesses, guess, unknowns_.size);
    if (!work.is_none()) {
      times_.has_unknowns |= !guess.is_exact;
      work.is_fused = follows_kernel &&
                      node.Has(op_traits::kElementwise | op_traits::kBatchNorm);
      const double on_cpu = CpuMicros(work, conditions_.cpu_threads);
      work.is_fused &= conditions_.is_compiled;
      RegionTime& time = times_.regions[site];
      time.cpu_micros += visit.weight * on_cpu;
      time.gpu_micros +=
          visit.weight *
          (runs_on_host ? on_cpu : GpuMicros(work, visit.launch_micros));
    }
    Flows outputs;
    for (size_t port = 0; port < node.outputs.size(); ++port) {
      const bool is_index = IsIndex(node.outputs[port].dtype);
      outputs.push_back(
          {.guess = std::move(guess.outputs[port]),
           .site = site,
           .stays_on_host = is_index && (runs_on_host || site == kCpu),
           .is_computed = follows_kernel || !work.is_none(),
           .trips = TripsOf(node, inputs)});
    }
    if (node.Has(op_traits::kVariable))
      outputs[0].guess.is_constant = folds_variables_;
    return outputs;
  }

  Flows RunBodies(const StepNode& node, absl::Span<const Flow* const> inputs,
                  const Visit& visit) {
    Flows arguments;
    for (const Flow* input :
         inputs.subspan(FirstArgument(node, node.bodies[0]))) {
      Flow& argument = arguments.emplace_back(*input);
      argument.site = SiteOf(node);
      argument.is_computed = argument.guess.is_constant = false;
    }
    Flows results;
    if (node.Has(op_traits::kWhile)) {
      results = RunWhile(node, arguments, visit);
    } else if (node.Has(op_traits::kFrame)) {
      results = RunFrame(node, std::move(arguments), visit);
    } else if (!node.Has(op_traits::kOwnsCalls)) {
      // Each branch is taken equally often.
      const Visit of_branch = {visit.weight / std::ssize(node.bodies),
                               visit.launch_micros};
      for (const StepGraph& body : node.bodies)
        results = Call(node, body, arguments, of_branch).fetches;
    }
    results.resize(node.outputs.size());
    for (Flow& result : results) {
      result.site = SiteOf(node);
      result.guess.value.Reset();
      result.is_computed = result.guess.is_constant = false;
    }
    return results;
  }

  // A body returns its results on its owner's device.
  Walked Call(const StepNode& owner, const StepGraph& body,
              const Flows& arguments, const Visit& visit) {
    Walked walked = Walk(body, arguments, visit);
    for (size_t i = 0; i < body.fetches.size(); ++i) {
      Flow& result = walked.fetches[i];
      if (!result.stays_on_host)
        Carry(result, body.TypeOf(body.fetches[i]).dtype, SiteOf(owner),
              visit.weight);
      result.site = SiteOf(owner);
    }
    return walked;
  }

  Flows RunWhile(const StepNode& node, const Flows& arguments,
                 const Visit& visit) {
    const StepGraph& condition = node.bodies[0];
    const Visit inside = Iterations(
        node, Walk(condition, arguments, {0}).fetches[0].trips, visit);
    if (inside.weight > 0) Call(node, condition, arguments, inside);
    return Call(node, node.bodies[1], arguments, inside).fetches;
  }

  // The feeds end with the values of the previous iteration, and the fetches
  // with those of the next. The first iteration has no previous values, and
  // its exits show nothing that the loop computes, so the second one is timed.
  Flows RunFrame(const StepNode& node, Flows feeds, const Visit& visit) {
    const StepGraph& body = node.bodies[0];
    const int64_t back_edges = node.attrs.Int("back_edges");
    feeds.resize(body.feeds.size(), {.guess = {.is_dead = true}});
    Walked first = Call(node, body, feeds, {0});
    if (visit.weight == 0) return std::move(first.fetches);
    std::move(first.fetches.end() - back_edges, first.fetches.end(),
              feeds.end() - back_edges);
    return Call(node, body, feeds, Iterations(node, first.trips, visit))
        .fetches;
  }

  Visit Iterations(const StepNode& loop, std::optional<double> trips,
                   Visit visit) {
    // No step that ends has more iterations, and nested loops stay finite.
    constexpr double kMaxWeight = 1e12;
    const int site = SiteOf(loop);
    times_.has_unknowns |= !trips;
    visit.weight =
        std::min(visit.weight * trips.value_or(unknowns_.trips), kMaxWeight);
    const bool is_whole =
        std::ranges::all_of(loop.bodies.back().nodes, [&](const auto& node) {
          return node.op == nullptr || SiteOf(node) == site;
        });
    if (!trips && site >= 0) {
      // The host has to read the condition.
      times_.regions[site].gpu_micros += visit.weight * kHostWaitMicros;
    } else if (is_whole && conditions_.is_compiled) {
      visit.launch_micros = kBarrierMicros;
    }
    return visit;
  }

  const FreeRegions& regions_;
  const absl::Span<const Device> devices_;
  const StepConditions& conditions_;
  const Unknowns& unknowns_;
  const StepResources& resources_;
  RegionTimes times_;
  bool folds_variables_ = false;
};

}  // namespace

RegionTimes EstimateRegions(const StepGraph& step, const FreeRegions& regions,
                            absl::Span<const Device> devices,
                            const StepConditions& conditions,
                            const Unknowns& unknowns,
                            const StepResources& resources) {
  return Estimator(regions, devices, conditions, unknowns, resources).Run(step);
}

Tensor ValueBehind(const Tensor& tensor) {
  const auto* variable = dynamic_cast<const Variable*>(tensor.object());
  return variable != nullptr ? variable->Peek() : tensor;
}

}  // namespace stepscope
