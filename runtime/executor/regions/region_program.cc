#include "runtime/executor/regions/region_program.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "runtime/devices/gpu/gpu_streams.h"
#include "runtime/executor/gpu_step_log.h"
#include "runtime/executor/regions/describe_work.h"
#include "runtime/executor/tracing/trace_buffers.h"
#include "runtime/kernels/gpu/gpu_node.h"
#include "runtime/passes/ir/op_names.h"

namespace stepscope {
namespace {

using Binding = LoweredGraph::Binding;

// A loop of more iterations than this may outlast a timeout by far.
constexpr int64_t kLongLoop = 10'000;

bool MayRunLong(const GpuProgram& program, int64_t iterations = 1) {
  return std::ranges::any_of(program.values, [&](const GpuValue& value) {
    if (const auto* scan = value.As<gpu_op::Scan>()) {
      return scan->steps > kLongLoop / iterations ||
             MayRunLong(*scan->body,
                        iterations * std::max<int64_t>(scan->steps, 1));
    }
    if (const auto* choice = value.As<gpu_op::If>()) {
      return std::ranges::any_of(choice->branches, [&](const auto& branch) {
        return MayRunLong(*branch, iterations);
      });
    }
    return value.Is<gpu_op::While>();
  });
}

bool IsReceive(const StepNode& node) {
  return node.is_transfer && node.shown_op == op_names::kReceive;
}

// A program keeps its memory between steps, so it must leave room for the
// session's other plans and shapes.
absl::Status CheckRoom(const Allocator& memory, int64_t arena_bytes) {
  const int64_t room = memory.bytes_limit() - memory.bytes_in_use();
  if (arena_bytes <= room) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the program would keep ", arena_bytes,
                   " bytes, which is over half of the GPU's free memory"));
}

}  // namespace

absl::StatusOr<std::unique_ptr<RegionProgram>> RegionProgram::Create(
    const std::shared_ptr<Gpu>& gpu, const Executor& body,
    absl::Span<const Tensor> inputs, CompileOptions options,
    const KernelHost* host, const StepResources& resources) {
  ASSIGN_OR_RETURN(
      LoweredGraph lowered,
      LowerGraph(body, inputs, gpu->settings().precision, resources));
  std::unique_ptr<RegionProgram> region(new RegionProgram(gpu, body));
  for (const Tensor& input : inputs)
    region->input_types_.push_back({input.dtype(), input.shape()});
  region->fixed_inputs_ = lowered.fixed_inputs;
  for (const int index : lowered.fixed_inputs)
    region->fixed_values_.push_back(inputs[index]);
  RETURN_IF_ERROR(region->Bind(lowered, host));
  RETURN_IF_ERROR(region->BindInputs(lowered, inputs));
  options.generation =
      gpu->streams().platform().physical_gpus()[gpu->settings().ordinal].major;
  ASSIGN_OR_RETURN(region->program_,
                   CompiledProgram::Create(gpu, lowered.program, options,
                                           resources.cancellation));
  RETURN_IF_ERROR(CheckRoom(gpu->session_allocator(),
                            region->program_->report().arena_bytes));
  CompiledWork work = DescribeWork(lowered.program, region->program_->report());
  for (const StepNode& node : region->body_.nodes) {
    if (IsReceive(node)) work.transfers.push_back(&node);
  }
  region->work_ = std::make_shared<const CompiledWork>(std::move(work));
  return region;
}

// The program's kernels must stay loaded while they are queued.
RegionProgram::~RegionProgram() { std::ignore = gpu_->streams().Drain(); }

absl::Status RegionProgram::Bind(const LoweredGraph& lowered,
                                 const KernelHost* host) {
  const GpuProgram& program = lowered.program;
  may_run_long_ = MayRunLong(program);
  fetches_ = lowered.fetches;
  for (const Endpoint fetch : body_.fetches)
    is_download_.push_back(IsReceive(body_.nodes[fetch.node]));
  std::vector<bool> is_written(program.parameters.size());
  for (const ProgramOutput& output : program.outputs) {
    if (output.updated_parameter >= 0)
      is_written[output.updated_parameter] = true;
  }
  parameters_.resize(program.parameters.size());
  // The uses of the variables point at these shapes.
  variable_shapes_.reserve(parameters_.size());
  for (int i = 0; i < std::ssize(parameters_); ++i) {
    const Binding& binding = lowered.bindings[i];
    if (binding.kind == Binding::Kind::kInput) continue;
    const GpuValue& value = program[program.parameters[i]];
    if (binding.kind == Binding::Kind::kVariable) {
      ASSIGN_OR_RETURN(Variable * variable,
                       ObjectOf<Variable>(binding.variable));
      handles_.push_back(binding.variable);
      variable_parameters_.push_back(i);
      variables_.push_back({variable, value.dtype, is_written[i],
                            &variable_shapes_.emplace_back(value.shape)});
      continue;
    }
    ASSIGN_OR_RETURN(parameters_[i], Tensor::Create(value.dtype, value.shape,
                                                    gpu_->session_allocator()));
    const StepNode& node = *binding.random_node;
    ASSIGN_OR_RETURN(RandomSource source,
                     RandomSource::Create({node.attrs, {}, node.name, host},
                                          Seeding::kAttributes, 0));
    random_states_.push_back(
        {std::move(source), binding.random_blocks, i, &node});
  }
  return absl::OkStatus();
}

absl::Status RegionProgram::BindInputs(const LoweredGraph& lowered,
                                       absl::Span<const Tensor> inputs) {
  std::vector<int> indices;
  std::vector<int> parameters;
  for (int i = 0; i < std::ssize(lowered.bindings); ++i) {
    if (lowered.bindings[i].kind != Binding::Kind::kInput) continue;
    indices.push_back(lowered.bindings[i].input);
    parameters.push_back(i);
  }
  ASSIGN_OR_RETURN(inputs_,
                   InputBuffers::Create(*gpu_, body_, inputs, indices));
  for (size_t i = 0; i < parameters.size(); ++i)
    parameters_[parameters[i]] = inputs_[i];
  return absl::OkStatus();
}

bool RegionProgram::Fits(const KernelContext& context) const {
  for (int i = 0; i < context.num_inputs(); ++i) {
    const Tensor& input = context.input(i);
    if (input.dtype() != input_types_[i].dtype ||
        input.shape() != input_types_[i].shape)
      return false;
  }
  for (size_t i = 0; i < fixed_inputs_.size(); ++i) {
    const Tensor& input = context.input(fixed_inputs_[i]);
    if (input.device() != nullptr || !AreIdentical(input, fixed_values_[i]))
      return false;
  }
  return std::ranges::all_of(variables_, [](const Variable::Use& use) {
    const absl::StatusOr<Shape> shape = use.variable->ReadShape();
    return shape.ok() && *shape == *use.shape;
  });
}

absl::StatusOr<bool> RegionProgram::Run(KernelContext& context, bool is_last) {
  const StepScope& scope = ScopeOf(context);
  GpuCounts counts;
  DeviceObserver observer;
  if (const DeviceObserver* of_node = context.resources().device_observer)
    observer = *of_node;
  observer.counts = &counts;

  std::unique_lock lock(mutex_);
  const int64_t start_nanos = scope.trace != nullptr ? SteadyNanos() : 0;
  RETURN_IF_ERROR(
      inputs_.Fill(*gpu_, context, {observer.trace, nullptr, &counts}));
  bool is_bound = false;
  std::shared_ptr<StreamEvent> downloaded;
  const absl::Status status =
      Variable::Bind(variables_, gpu_->variable_allocator(), &observer,
                     [&](absl::Span<Tensor> values) {
                       is_bound = true;
                       RETURN_IF_ERROR(Launch(context, values, observer));
                       // An output may be a variable's own memory.
                       ASSIGN_OR_RETURN(downloaded, CopyOut(context, observer));
                       return absl::OkStatus();
                     });
  if (!is_bound) return false;
  RETURN_IF_ERROR(status);
  if (downloaded != nullptr) ++counts.host_waits;
  if (scope.trace != nullptr) scope.gpu_log->AddLaunch(work_, start_nanos);
  Report(counts, *scope.gpu_log);
  lock.unlock();

  if (downloaded != nullptr) {
    RETURN_IF_ERROR(downloaded->WaitUntilReached());
    if (is_last) scope.gpu_log->MarkFinished();
  }
  return true;
}

// The host's stream stays the authority. A launch advances the GPU's copy by as
// much, so that copy is replaced only if something else has drawn from the
// stream.
absl::Status RegionProgram::AdvanceRandomStates(const KernelContext& context,
                                                DeviceObserver observer) {
  for (RandomState& state : random_states_) {
    ASSIGN_OR_RETURN(const Philox start,
                     state.source.Reserve(context, state.blocks));
    const std::array<uint64_t, 3> words = start.State();
    if (state.on_device != words) {
      observer.node = state.node;
      RETURN_IF_ERROR(CopyToGpu(
          *gpu_,
          Tensor::Vector(std::vector<int64_t>(words.begin(), words.end())),
          parameters_[state.parameter], observer));
    }
    state.on_device = start.Skipped(state.blocks).State();
  }
  return absl::OkStatus();
}

absl::Status RegionProgram::Launch(KernelContext& context,
                                   absl::Span<Tensor> variables,
                                   const DeviceObserver& observer) {
  // A second holder would make the variables' next writer copy them.
  const absl::Cleanup release = [&] {
    for (const int parameter : variable_parameters_)
      parameters_[parameter].Reset();
  };
  for (size_t i = 0; i < variables.size(); ++i)
    parameters_[variable_parameters_[i]] = variables[i];
  absl::Status status = AdvanceRandomStates(context, observer);
  if (status.ok()) {
    status = program_->Launch(parameters_, &observer,
                              context.resources().cancellation);
  }
  if (!status.ok()) {
    for (RandomState& state : random_states_) state.on_device.reset();
  }
  return status;
}

absl::StatusOr<std::shared_ptr<StreamEvent>> RegionProgram::CopyOut(
    KernelContext& context, DeviceObserver observer) {
  GpuStreams& streams = gpu_->streams();
  std::shared_ptr<StreamEvent> downloaded;
  // No copy may outlive its target, whatever fails.
  absl::Cleanup settle = [&] {
    if (downloaded != nullptr) std::ignore = downloaded->WaitUntilReached();
  };
  for (int port = 0; port < std::ssize(fetches_); ++port) {
    const LoweredGraph::Fetch& fetch = fetches_[port];
    observer.node = &body_.nodes[body_.fetches[port].node];
    Tensor value = fetch.output >= 0  ? program_->Output(fetch.output)
                   : fetch.input >= 0 ? context.input(fetch.input)
                                      : fetch.known;
    if (is_download_[port] && value.device() == &streams) {
      ASSIGN_OR_RETURN(Tensor target,
                       Tensor::Create(value.dtype(), value.shape(),
                                      gpu_->pinned_allocator()));
      ASSIGN_OR_RETURN(const GpuStreams::Transfer download,
                       streams.Download(value, target, &observer));
      downloaded = download.done;
      value = std::move(target);
    } else if (is_download_[port]) {
      ASSIGN_OR_RETURN(value, ValueOnHost(value, context.resources()));
    } else if (fetch.output >= 0) {
      ASSIGN_OR_RETURN(value, value.Copy(gpu_->session_allocator(), &observer));
    }
    context.SetOutput(port, std::move(value));
  }
  // The next launch overwrites what the downloads read.
  if (downloaded != nullptr)
    RETURN_IF_ERROR(streams.compute().WaitFor(*downloaded));
  std::move(settle).Cancel();
  return downloaded;
}

void RegionProgram::Report(const GpuCounts& counts, GpuStepLog& log) const {
  if (!log.is_counted()) return;
  const ProgramReport& report = program_->report();
  const bool replayed = report.replayed && report.launches > 0;
  log.Add({.launches = report.launches,
           .host_waits = counts.host_waits,
           .bytes_moved = report.bytes_moved,
           .contraction_bytes = report.contraction_bytes,
           .replays = replayed ? 1 : 0,
           .replayed_launches = replayed ? report.launches : 0});
  for (const std::string& fallback : report.fallbacks) log.Note(fallback);
}

}  // namespace stepscope
