#include "runtime/executor/regions/lower/graph_walker.h"

#include <algorithm>
#include <utility>

#include "runtime/executor/regions/lower/apply_rule.h"
#include "runtime/executor/regions/lower/control_flow.h"
#include "runtime/executor/regions/lower/copy_recorder.h"
#include "runtime/graph/node_error.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

using enum NodeForm::Kind;

// The host computes with known tensors of up to this many elements. The GPU
// computes larger ones, once, or in the kernels that read them.
constexpr int64_t kMaxHostElements = 1024;

// A fed tensor with more elements than this is data, and no shape.
constexpr int64_t kMaxPreviewElements = 64;

bool IsDead(const Instruction& instruction, const Tensors& inputs,
            const std::vector<bool>& dead_instructions) {
  if (instruction.accepts_dead_inputs)
    return !inputs.empty() && std::ranges::none_of(inputs, &Tensor::has_value);
  return !std::ranges::all_of(inputs, &Tensor::has_value) ||
         std::ranges::any_of(instruction.control_inputs, [&](int32_t control) {
           return dead_instructions[control];
         });
}

// A list may have symbolic elements, so it does not count as known.
bool IsKnown(const Tensor& tensor) {
  return tensor.device() == nullptr && !HoldsObject(tensor.dtype());
}

bool AreSmall(const Tensors& tensors, int64_t most) {
  return std::ranges::all_of(tensors, [&](const Tensor& tensor) {
    return tensor.num_elements() <= most;
  });
}

bool AreSmall(absl::Span<const Shape> shapes, int64_t most) {
  return std::ranges::all_of(
      shapes, [&](const Shape& shape) { return shape.num_elements() <= most; });
}

absl::StatusOr<Tensors> EmptyOutputs(const StepNode& node,
                                     absl::Span<const Shape> shapes) {
  Tensors outputs(shapes.size());
  for (size_t port = 0; port < shapes.size(); ++port) {
    ASSIGN_OR_RETURN(outputs[port],
                     Tensor::Create(node.outputs[port].dtype, shapes[port]));
  }
  return outputs;
}

}  // namespace

GraphWalker::GraphWalker(MatMulPrecision precision,
                         const StepResources& resources)
    : precision_(precision),
      resources_{resources.allocator, resources.pool, resources.cancellation},
      state_(tensors_) {}

absl::StatusOr<Tensors> GraphWalker::Walk(const Executor& executor,
                                          absl::Span<const Tensor> feeds,
                                          LoopPredicate* predicate) {
  const Plan& plan = executor.plan();
  const StepGraph& graph = plan.graph();
  num_nodes_ += graph.size() + 1;
  if (num_nodes_ > kMaxLoweredNodes)
    return Unimplemented("with its loops unrolled, the graph has more than ",
                         kMaxLoweredNodes, " nodes");
  Tensors slots(plan.num_slots());
  for (size_t i = 0; i < feeds.size(); ++i)
    slots[plan.SlotOf({graph.feeds[i], 0})] = feeds[i];
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph.nodes[id].kind != StepNode::Kind::kConstant) continue;
    ASSIGN_OR_RETURN(slots[plan.SlotOf({id, 0})], ConstantOf(graph.nodes[id]));
  }

  std::vector<bool> is_dead;
  for (const Instruction& instruction : plan.instructions()) {
    RETURN_IF_ERROR(resources_.cancellation.status());
    Tensors inputs;
    inputs.reserve(instruction.input_slots.size());
    for (const int32_t slot : instruction.input_slots)
      inputs.push_back(tensors_.IfKnown(slots[slot]));
    is_dead.push_back(graph.has_dead_tensors &&
                      IsDead(instruction, inputs, is_dead));
    if (is_dead.back()) continue;
    const StepNode& node = graph.nodes[instruction.node];
    if (predicate != nullptr &&
        std::ranges::binary_search(predicate->switches, instruction.node)) {
      predicate->computed = inputs[1];
      if (predicate->forced) inputs[1] = Tensor::Scalar(*predicate->forced);
    }
    tensors_.set_node(&node);
    absl::StatusOr<Tensors> outputs =
        LowerNode(executor, instruction, std::move(inputs));
    if (!outputs.ok()) {
      return FailedNode(outputs.status())
                 ? outputs.status()
                 : NodeError(outputs.status(), node.name, node.shown_op);
    }
    std::ranges::move(*outputs, slots.begin() + instruction.first_output_slot);
  }

  Tensors fetches;
  for (const Endpoint fetch : graph.fetches) {
    fetches.push_back(slots[plan.SlotOf(fetch)]);
    if (!fetches.back().has_value() && !graph.is_frame)
      return NotTaken(graph.nodes[fetch.node].name);
  }
  return fetches;
}

absl::StatusOr<Tensors> GraphWalker::LowerNode(const Executor& executor,
                                               const Instruction& instruction,
                                               Tensors inputs) {
  const StepGraph& graph = executor.plan().graph();
  const StepNode& node = graph.nodes[instruction.node];
  const auto [entry, is_new] = prepared_.try_emplace(&node);
  Prepared& prepared = entry->second;
  if (is_new) prepared.form = FormOf(graph, node);
  switch (prepared.form.kind) {
    case kNone:
      return Unimplemented("it has no compiled form");
    case kHandle: {
      // The plan's own kernel holds the variable.
      ASSIGN_OR_RETURN(Tensors handle,
                       RunKernel(*instruction.kernel, {}, 1, resources_));
      if (handle[0].IsSoleOwner())
        return Unimplemented("it makes a new variable in each step");
      return handle;
    }
    case kRead: {
      ASSIGN_OR_RETURN(Tensor value,
                       state_.Read(inputs[0], node.outputs[0].dtype));
      return Tensors{std::move(value)};
    }
    case kVariableShape:
      // Reading the variable ties the program to its shape.
      for (const DType dtype : {DType::kFloat32, DType::kFloat16,
                                DType::kBFloat16, DType::kFloat64}) {
        if (state_.Read(inputs[0], dtype).ok())
          return RunCpuKernel(node, prepared, inputs, resources_);
      }
      return Unimplemented("its variable holds no floats");
    case kBodies:
      return LowerControlFlow(*this, node, executor.BodiesOf(instruction.node),
                              std::move(inputs));
    case kHostOnly:
      return ReadAndRun(node, prepared, std::move(inputs));
    case kSharedKernel:
    case kRule:
      break;
  }
  if (node.is_transfer) return RunCpuKernel(node, prepared, inputs, resources_);
  if (!inputs.empty() || node.outputs.empty() || node.op->stateful)
    return LowerComputation(node, prepared, std::move(inputs));
  if (prepared.constants.empty()) {
    ASSIGN_OR_RETURN(prepared.constants,
                     RunCpuKernel(node, prepared, {}, resources_));
  }
  return prepared.constants;
}

absl::StatusOr<Tensors> GraphWalker::LowerComputation(const StepNode& node,
                                                      Prepared& prepared,
                                                      Tensors inputs) {
  const GpuChoice& choice = prepared.form.choice;
  const int count = static_cast<int>(inputs.size());
  for (int i = 0; i < count; ++i) {
    // A random op's rule reads its key and its counter on the GPU.
    if (choice.kernel->inputs.Of(i, count) != InputPlace::kHost ||
        inputs[i].dtype() == DType::kUint64)
      continue;
    ASSIGN_OR_RETURN(inputs[i], tensors_.Read(inputs[i]));
  }
  if (prepared.form.kind == kSharedKernel &&
      !choice.kernel->allocates_on_device)
    return RunSharedKernel(node, prepared, inputs, resources_.allocator);

  ASSIGN_OR_RETURN(const std::vector<Shape> shapes, OutputShapes(node, inputs));
  const bool is_known =
      !node.op->stateful && std::ranges::all_of(inputs, IsKnown);
  if (is_known && AreSmall(inputs, kMaxHostElements) &&
      AreSmall(shapes, kMaxHostElements))
    return RunCpuKernel(node, prepared, inputs, resources_);
  if (!node.op->stateful && std::ranges::all_of(shapes, [](const Shape& shape) {
        return shape.num_elements() == 0;
      }))
    return EmptyOutputs(node, shapes);

  absl::StatusOr<Tensors> outputs =
      AddToProgram(node, prepared, inputs, shapes);
  if (!outputs.ok())
    return is_known ? RunCpuKernel(node, prepared, inputs, resources_)
                    : outputs.status();
  if (choice.only_integers)
    RETURN_IF_ERROR(AddPreviews(node, prepared, inputs, *outputs));
  return outputs;
}

absl::StatusOr<Tensors> GraphWalker::AddToProgram(
    const StepNode& node, Prepared& prepared, const Tensors& inputs,
    absl::Span<const Shape> shapes) {
  if (prepared.form.kind == kRule)
    return ApplyRule(prepared.form.rule, node, inputs, shapes, precision_,
                     tensors_, state_);
  return RunSharedKernel(node, prepared, inputs, tensors_);
}

absl::StatusOr<Tensors> GraphWalker::RunSharedKernel(const StepNode& node,
                                                     Prepared& prepared,
                                                     const Tensors& inputs,
                                                     Allocator& allocator) {
  CopyRecorder recorder(tensors_);
  ASSIGN_OR_RETURN(Tensors outputs,
                   RunCpuKernel(node, prepared, inputs,
                                {.allocator = allocator,
                                 .pool = resources_.pool,
                                 .cancellation = resources_.cancellation,
                                 .device_copier = &recorder}));
  RETURN_IF_ERROR(recorder.Finish());
  return outputs;
}

// Integers that follow from small feeds may turn out to be shapes or counts, so
// the host computes them too.
absl::Status GraphWalker::AddPreviews(const StepNode& node, Prepared& prepared,
                                      const Tensors& inputs, Tensors& outputs) {
  if (!AreSmall(outputs, kMaxPreviewElements)) return absl::OkStatus();
  std::set<int> feeds;
  Tensors previews;
  for (const Tensor& input : inputs) {
    previews.push_back(tensors_.Preview(input, feeds));
    if (!previews.back().has_value() ||
        (!IsKnown(input) && input.num_elements() > kMaxPreviewElements))
      return absl::OkStatus();
  }
  // The CPU refuses some inputs that a GPU takes, such as a wrong index.
  const absl::StatusOr<Tensors> results =
      RunCpuKernel(node, prepared, previews, resources_);
  for (size_t port = 0; results.ok() && port < outputs.size(); ++port) {
    if (feeds.empty()) outputs[port] = (*results)[port];
    if (!tensors_.IsSymbolic(outputs[port])) continue;
    ASSIGN_OR_RETURN(outputs[port],
                     tensors_.TensorOf(tensors_.SymbolOf(outputs[port])));
    tensors_.SetPreview(outputs[port], (*results)[port], feeds);
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensors> GraphWalker::ReadAndRun(const StepNode& node,
                                                Prepared& prepared,
                                                Tensors inputs) {
  for (Tensor& input : inputs) {
    if (!IsKnown(input) && input.num_elements() > kMaxPreviewElements)
      return Unimplemented("it runs on the host, but its ", input.Describe(),
                           " input changes from step to step");
    ASSIGN_OR_RETURN(input, tensors_.Read(input));
  }
  return RunCpuKernel(node, prepared, inputs, resources_);
}

// The kernel gets copies of the inputs, so it never writes to one in place.
absl::StatusOr<Tensors> GraphWalker::RunCpuKernel(
    const StepNode& node, Prepared& prepared, const Tensors& inputs,
    const StepResources& resources) {
  if (prepared.cpu_kernel == nullptr) {
    const std::vector<const Tensor*> no_constants(inputs.size());
    ASSIGN_OR_RETURN(prepared.cpu_kernel,
                     node.op->cpu({node.attrs, no_constants, node.name}));
  }
  return RunKernel(*prepared.cpu_kernel, inputs,
                   static_cast<int>(node.outputs.size()), resources);
}

// A variable that the plan took for a constant may lie on a GPU.
absl::StatusOr<Tensor> GraphWalker::ConstantOf(const StepNode& node) {
  if (node.value.device() == nullptr) return node.value;
  Tensors& copy = prepared_[&node].constants;
  if (copy.empty()) {
    ASSIGN_OR_RETURN(Tensor value, node.value.OnHost(resources_.allocator));
    copy.push_back(std::move(value));
  }
  return copy[0];
}

}  // namespace stepscope
