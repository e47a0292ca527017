#include "runtime/executor/regions/evaluate_compiled.h"

#include <utility>

#include "runtime/executor/gpu_step_log.h"
#include "runtime/executor/regions/region_program.h"
#include "runtime/kernels/gpu/gpu_node.h"
#include "runtime/kernels/gpu/twins.h"
#include "runtime/ops/evaluate.h"
#include "runtime/passes/place/gpu_choice.h"

namespace stepscope {
namespace {

// A graph on device 0, whose last node is the op and whose other nodes are the
// op's feeds.
absl::StatusOr<StepGraph> GraphOf(const Op& op, const Attrs& attrs,
                                  absl::Span<const Tensor> inputs) {
  const std::vector<DType> types = DeclaredTypes(op, attrs, inputs);
  ASSIGN_OR_RETURN(BoundNode bound, op.schema.Bind(attrs, types));
  StepGraph graph;
  StepNode node = {.name = std::string(op.name),
                   .shown_op = std::string(op.name),
                   .op = &op,
                   .attrs = std::move(bound.attrs)};
  for (const DType dtype : types) {
    graph.feeds.push_back(graph.size());
    node.inputs.push_back({graph.size(), 0});
    graph.nodes.push_back({.kind = StepNode::Kind::kFeed,
                           .name = absl::StrCat("input_", graph.size()),
                           .outputs = {{dtype, Shape::UnknownRank()}}});
  }
  for (const DType dtype : bound.output_types) {
    graph.fetches.push_back(
        {graph.size(), static_cast<int32_t>(node.outputs.size())});
    node.outputs.push_back({dtype, Shape::UnknownRank()});
  }
  graph.targets = {graph.size()};
  graph.nodes.push_back(std::move(node));
  return graph;
}

// Integers that stayed in main memory would be computed there.
absl::StatusOr<std::vector<Tensor>> Placed(Gpu& gpu, const StepGraph& graph,
                                           absl::Span<const Tensor> inputs) {
  const GpuChoice choice = ChooseGpuKernel(graph, graph.nodes.back());
  std::vector<Tensor> placed(inputs.begin(), inputs.end());
  const int count = static_cast<int>(placed.size());
  for (int i = 0; choice.kernel != nullptr && i < count; ++i) {
    if (choice.kernel->inputs.Of(i, count) != InputPlace::kDevice) continue;
    ASSIGN_OR_RETURN(placed[i], GpuQueue(gpu, nullptr).OnDevice(placed[i]));
  }
  return placed;
}

class ProgramKernel final : public Kernel {
 public:
  explicit ProgramKernel(RegionProgram& program) : program_(program) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const bool has_run,
                     program_.Run(context, /*is_last=*/false));
    return has_run ? absl::OkStatus()
                   : FailedPrecondition("its variables could not be bound");
  }

 private:
  RegionProgram& program_;
};

}  // namespace

absl::StatusOr<std::vector<Tensor>> EvaluateCompiled(
    const std::shared_ptr<Gpu>& gpu, const Op& op, const Attrs& attrs,
    absl::Span<const Tensor> inputs, const StepResources& resources,
    const KernelHost* host, std::vector<std::string>& fallbacks) {
  RETURN_IF_ERROR(gpu->Open());
  ASSIGN_OR_RETURN(StepGraph graph, GraphOf(op, attrs, inputs));
  const int num_outputs = static_cast<int>(graph.fetches.size());
  ASSIGN_OR_RETURN(std::vector<Tensor> placed, Placed(*gpu, graph, inputs));
  ASSIGN_OR_RETURN(const auto no_threads, ThreadPool::Create("checkup", 0));
  const Device device = {.type = "GPU", .gpu = gpu};
  ASSIGN_OR_RETURN(
      const auto body,
      Executor::Create(std::move(graph),
                       {resources.allocator, resources.pool, *no_threads,
                        resources.cancellation, host},
                       {.devices = {&device, 1}}, /*is_body=*/true));
  const absl::StatusOr<std::unique_ptr<RegionProgram>> program =
      RegionProgram::Create(gpu, *body, placed, {}, host, resources);
  if (!program.ok()) {
    fallbacks.push_back(absl::StrCat(
        "It runs on its simple kernel: ", program.status().message(), "."));
    return EvaluateOnGpu(gpu, op, attrs, inputs, resources, host);
  }
  GpuStepLog log(/*step=*/1, /*is_counted=*/true);
  const StepScope scope = {.gpu_log = &log};
  ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                   RunKernel(ProgramKernel(**program), std::move(placed),
                             num_outputs, WithScope(resources, scope)));
  fallbacks.insert(fallbacks.end(), log.notes().begin(), log.notes().end());
  for (Tensor& output : outputs) {
    ASSIGN_OR_RETURN(output, ValueOnHost(output, resources));
  }
  return outputs;
}

}  // namespace stepscope
