#include "runtime/devices/gpu/commands/value_emitter.h"

#include <algorithm>
#include <utility>

#include "runtime/devices/gpu/commands/group_facts.h"
#include "runtime/devices/gpu/jobs/simple_forms.h"

namespace stepscope {
namespace {

// The elements that a walk reads, less those that it repeats.
int64_t DistinctBytes(const StridedArray& array) {
  int64_t bytes = DTypeSize(array.array.dtype);
  for (int axis = 0; axis < array.shape.rank(); ++axis)
    bytes *= array.strides[axis] != 0 ? array.shape[axis] : 1;
  return bytes;
}

auto SimpleFormOf(GpuOperation operation) {
  return [operation = std::move(operation)](
             JobLauncher& jobs, absl::Span<const StridedArray> operands,
             const StridedArray& result) {
    return LaunchSimpleForm(jobs, operation, operands, result);
  };
}

}  // namespace

std::vector<ValueId> ResultsOf(const GpuProgram& program, ValueId id) {
  std::vector<ValueId> results;
  for (++id; id < program.size() && program[id].Is<gpu_op::Result>(); ++id)
    results.push_back(id);
  return results;
}

struct ValueEmitter::Chain {
  // While the chain grows, the steps' results are numbered from here on.
  static constexpr int kFirstStep = FusedMapJob::kMaxInputs;

  std::vector<ValueId> inputs;
  std::vector<ValueId> members;
  std::vector<ScalarStep> steps;
};

ValueEmitter::ValueEmitter(CommandBuilder& commands, const GpuProgram& program)
    : commands_(commands),
      program_(program),
      feeds_one_map_(program.size()),
      chain_sizes_(program.size()),
      places_(program.size()),
      scalars_(program.size()) {
  const std::vector<std::vector<ValueId>> readers = program.Readers();
  for (ValueId id = 0; id < program.size(); ++id)
    feeds_one_map_[id] =
        readers[id].size() == 1 && program[readers[id][0]].Is<gpu_op::Map>();
  for (const ProgramOutput& output : program.outputs)
    feeds_one_map_[output.value] = false;
}

void ValueEmitter::Start(absl::Span<const Place> parameters) {
  for (ValueId id = 0; id < program_.size(); ++id) {
    if (!program_[id].is_constant) places_[id] = {};
  }
  for (size_t i = 0; i < parameters.size(); ++i)
    places_[program_.parameters[i]] = parameters[i];
}

void ValueEmitter::Emit(ValueId id) {
  const GpuValue& value = program_[id];
  if (places_[id].is_set() || value.Is<gpu_op::Literal, gpu_op::Result>())
    return;
  if (const auto* jobs = value.As<gpu_op::Jobs>())
    return ComputeJobs(id, *jobs);
  if (value.Is<gpu_op::View>()) {
    // This bounds the recursion through views that could not be merged.
    if (program_[value.operands[0]].Is<gpu_op::View>())
      Stored(value.operands[0]);
    return;
  }
  if (value.Is<gpu_op::Map>() && feeds_one_map_[id] && !value.is_constant) {
    ChainSize& size = chain_sizes_[id] = {.steps = 1};
    for (const ValueId operand : value.operands) {
      size.steps += IsUnstoredMap(operand) ? chain_sizes_[operand].steps : 0;
      size.inputs += IsUnstoredMap(operand) ? chain_sizes_[operand].inputs : 1;
    }
    // The reader must have room for three such chains.
    const int most_steps =
        value.dtype == DType::kInt64 ? 0 : (FusedMapJob::kMaxSteps - 1) / 3;
    if (size.steps <= most_steps && size.inputs <= FusedMapJob::kMaxInputs / 3)
      return;
  }
  Compute(id);
}

bool ValueEmitter::IsUnstoredMap(ValueId id) const {
  return program_[id].Is<gpu_op::Map>() && !places_[id].is_set();
}

Place ValueEmitter::Stored(ValueId id) {
  if (!places_[id].is_set()) Compute(id);
  return places_[id];
}

Place ValueEmitter::Aligned(ValueId id) {
  const Place stored = Stored(id);
  if (stored.offset % kOperandAlignment == 0) return stored;
  const GpuValue& value = program_[id];
  places_[id] =
      commands_.NewBuffer(value.num_bytes(), commands_.IsConstant(stored));
  commands_.Copy({stored, places_[id], value.num_bytes(), value.node});
  return places_[id];
}

void ValueEmitter::WriteTo(ValueId id, Place target) {
  const GpuValue& value = program_[id];
  const Operand source = Read(id);
  if (source.array.IsContiguous())
    return commands_.Copy(
        {source.place.After(source.array.offset * DTypeSize(value.dtype)),
         target, value.num_bytes(), value.node});
  commands_.Add(
      MakeCommand(value, {source}, SimpleFormOf(gpu_op::Store()), target));
}

ValueEmitter::Operand ValueEmitter::Read(ValueId id) {
  const GpuValue& value = program_[id];
  const DeviceArray unbound = {nullptr, value.dtype};
  if (value.Is<gpu_op::Literal>()) {
    if (!scalars_[id].is_set()) {
      Command fill = MakeCommand({.dtype = value.dtype}, {},
                                 SimpleFormOf(value.operation));
      scalars_[id] = fill.writes[0];
      commands_.Add(std::move(fill));
    }
    return {scalars_[id], {unbound, value.shape, Dims(value.shape.rank(), 0)}};
  }
  const auto* view = value.As<gpu_op::View>();
  if (view == nullptr || places_[id].is_set())
    return {Stored(id), StridedArray::Dense(unbound, value.shape)};
  return {Stored(value.operands[0]),
          {unbound, value.shape, view->strides, view->offset}};
}

void ValueEmitter::Compute(ValueId id) {
  const GpuValue& value = program_[id];
  if (value.Is<gpu_op::Map>()) return ComputeMap(id);
  if (const auto* constant = value.As<gpu_op::Constant>())
    return SetPlace(id, commands_.Upload(constant->value));
  std::vector<Operand> operands;
  for (const ValueId operand : value.operands)
    operands.push_back(Read(value.Is<gpu_op::View>() ? id : operand));
  if (value.Is<gpu_op::View, gpu_op::Store>() &&
      operands[0].array.IsContiguous())
    return SetPlace(id, operands[0].place.After(operands[0].array.offset *
                                                DTypeSize(value.dtype)));
  Command command = MakeCommand(value, operands, SimpleFormOf(value.operation));
  command.facts =
      FactsOf(program_, {id}, value.node, command.facts.bytes_moved);
  command.has_contraction = value.Is<gpu_op::MatMul, gpu_op::Convolution>();
  places_[id] = command.writes[0];
  commands_.Add(std::move(command));
}

int ValueEmitter::AppendToChain(ValueId id, Chain& chain) {
  const auto member = std::ranges::find(chain.members, id);
  if (member != chain.members.end())
    return Chain::kFirstStep + static_cast<int>(member - chain.members.begin());
  if (!IsUnstoredMap(id)) {
    if (std::ranges::count(chain.inputs, id) == 0) chain.inputs.push_back(id);
    return static_cast<int>(std::ranges::find(chain.inputs, id) -
                            chain.inputs.begin());
  }
  const GpuValue& value = program_[id];
  ScalarStep step = {.op = value.As<gpu_op::Map>()->op, .operands = {}};
  for (size_t i = 0; i < value.operands.size(); ++i)
    step.operands[i] =
        static_cast<uint8_t>(AppendToChain(value.operands[i], chain));
  chain.steps.push_back(step);
  chain.members.push_back(id);
  return Chain::kFirstStep + static_cast<int>(chain.steps.size()) - 1;
}

void ValueEmitter::ComputeMap(ValueId id) {
  Chain chain;
  AppendToChain(id, chain);
  for (ScalarStep& step : chain.steps) {
    for (uint8_t& operand : step.operands) {
      if (operand >= Chain::kFirstStep)
        operand -= Chain::kFirstStep - chain.inputs.size();
    }
  }
  std::vector<Operand> operands;
  std::vector<bool> is_in_order;
  for (const ValueId input : chain.inputs) {
    const StridedArray& array = operands.emplace_back(Read(input)).array;
    is_in_order.push_back(array.IsContiguous() && array.offset == 0);
  }
  Command command =
      MakeCommand(program_[id], operands,
                  [steps = std::move(chain.steps)](
                      JobLauncher& jobs, absl::Span<const StridedArray> inputs,
                      const StridedArray& result) {
                    LaunchMap(jobs, result.shape, steps, inputs, result.array);
                    return absl::OkStatus();
                  });
  command.allows_in_place = [is_in_order](int read, int /*write*/) -> bool {
    return is_in_order[read];
  };
  command.facts = FactsOf(program_, chain.members, program_[id].node,
                          command.facts.bytes_moved);
  places_[id] = command.writes[0];
  commands_.Add(std::move(command));
}

void ValueEmitter::ComputeJobs(ValueId id, const gpu_op::Jobs& jobs) {
  const GpuValue& value = program_[id];
  const size_t num_updated = jobs.updates_operand ? 1 : 0;
  Command command = {.facts = FactsOf(program_, {id}, value.node, 0)};
  bool is_constant =
      num_updated == 0 || commands_.IsConstant(Read(value.operands[0]).place);
  for (size_t i = num_updated; i < value.operands.size(); ++i) {
    command.reads.push_back(Aligned(value.operands[i]));
    command.facts.bytes_moved += program_[value.operands[i]].num_bytes();
    is_constant &= commands_.IsConstant(command.reads.back());
  }
  std::vector<ValueId> results = ResultsOf(program_, id);
  if (results.empty()) results = {id};
  for (const ValueId result : results) {
    const int64_t bytes = program_[result].num_bytes();
    places_[result] = commands_.NewBuffer(bytes, is_constant);
    command.writes.push_back(places_[result]);
    if (num_updated == 0) command.facts.bytes_moved += bytes;
  }
  if (num_updated > 0) WriteTo(value.operands[0], command.writes[0]);
  // The updated operand is the result, so that its old memory may be taken
  // over.
  command.launch = [jobs, first_result = command.reads.size()](
                       JobLauncher& launcher,
                       absl::Span<const void* const> at) {
    std::vector<const void*> addresses(at.begin(), at.end());
    if (jobs.updates_operand)
      addresses.insert(addresses.begin(), at[first_result]);
    return (*jobs.launch)(launcher, addresses);
  };
  commands_.Add(std::move(command));
}

Command ValueEmitter::MakeCommand(const GpuValue& type,
                                  absl::Span<const Operand> operands, Form form,
                                  Place target) {
  Command command = {.facts = {type.node, {type.node}, type.num_bytes()}};
  std::vector<StridedArray> arrays;
  bool is_constant = true;
  for (const Operand& operand : operands) {
    command.reads.push_back(operand.place);
    command.facts.bytes_moved += DistinctBytes(operand.array);
    arrays.push_back(operand.array);
    is_constant &= commands_.IsConstant(operand.place);
  }
  arrays.push_back(StridedArray::Dense({nullptr, type.dtype}, type.shape));
  command.writes = {target.is_set()
                        ? target
                        : commands_.NewBuffer(type.num_bytes(), is_constant)};
  command.launch = [arrays = std::move(arrays), form = std::move(form)](
                       JobLauncher& jobs, absl::Span<const void* const> at) {
    std::vector<StridedArray> bound = arrays;
    for (size_t i = 0; i < bound.size(); ++i) bound[i].array.address = at[i];
    return form(jobs, absl::MakeSpan(bound).first(bound.size() - 1),
                bound.back());
  };
  return command;
}

}  // namespace stepscope
