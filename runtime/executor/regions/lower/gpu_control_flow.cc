#include "runtime/executor/regions/lower/gpu_control_flow.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "runtime/executor/regions/lower/program_edits.h"

namespace stepscope {
namespace {

// The tensors that a branch or an iteration gives: its results, by their ports,
// and the variables that it wrote, by the complements of their parameters.
using Results = std::map<int, Tensor>;

// Walks a branch, a condition or an iteration, given its arguments.
using Part = std::function<absl::StatusOr<Tensors>(absl::Span<const Tensor>)>;

Part PartOf(GraphWalker& walker, const Executor& body) {
  return [&](absl::Span<const Tensor> arguments) {
    return walker.Walk(body, arguments);
  };
}

bool AreSame(const SymbolicTensors& tensors, const Tensor& a, const Tensor& b) {
  if (tensors.IsSymbolic(a) != tensors.IsSymbolic(b)) return false;
  return tensors.IsSymbolic(a) ? tensors.SymbolOf(a) == tensors.SymbolOf(b)
                               : AreIdentical(a, b);
}

absl::Status CheckAlike(const Tensor& a, const Tensor& b) {
  if (a.dtype() == b.dtype() && a.shape() == b.shape() &&
      a.num_elements() > 0 && IsProgramType(a.dtype()))
    return absl::OkStatus();
  if (HoldsObject(a.dtype()))
    return Unimplemented("the GPU would decide which list or handle it gives");
  return Unimplemented("the GPU would decide between a ", a.Describe(),
                       " and a ", b.Describe(), " tensor");
}

// Returns a scalar bool, which is true as it is in Python.
absl::StatusOr<ValueId> Truth(SymbolicTensors& tensors,
                              const Tensor& condition) {
  ProgramBuilder& builder = tensors.builder();
  if (condition.rank() > 0)
    return builder.Literal(condition.num_elements() > 0 ? 1 : 0, DType::kBool);
  ASSIGN_OR_RETURN(const ValueId value, tensors.ValueOf(condition));
  return builder.Convert(value, DType::kBool);
}

absl::StatusOr<ValueId> BranchIndex(SymbolicTensors& tensors,
                                    const StepNode& node,
                                    const Tensor& choice) {
  if (node.attrs.Find("branches") != nullptr) return tensors.ValueOf(choice);
  ASSIGN_OR_RETURN(const ValueId truth, Truth(tensors, choice));
  ProgramBuilder& builder = tensors.builder();
  return builder.Convert(
      builder.Map(ScalarOp::kNot, {builder.Convert(truth, DType::kInt64)}),
      DType::kInt32);
}

// Walks a body, and then takes back what it wrote.
absl::StatusOr<Results> Try(GraphWalker& walker, const Part& body,
                            absl::Span<const Tensor> arguments) {
  if (std::ranges::any_of(arguments, IsTensorArray))
    return Unimplemented("the GPU would decide what a tensor array holds");
  StepState::Writes& writes = walker.state().writes();
  const StepState::Writes before = writes;
  const void* node = walker.tensors().node();
  const absl::StatusOr<Tensors> fetches = body(arguments);
  walker.tensors().set_node(node);
  const StepState::Writes after = std::exchange(writes, before);
  RETURN_IF_ERROR(fetches.status());
  if (after.random_blocks != before.random_blocks)
    return Unimplemented(
        "the GPU would decide how many random numbers to draw");
  Results results;
  for (int port = 0; port < std::ssize(*fetches); ++port)
    results[port] = (*fetches)[port];
  for (const auto& [parameter, value] : after.values) {
    if (!AreSame(walker.tensors(), value, walker.state().Current(parameter)))
      results[~parameter] = value;
  }
  return results;
}

absl::StatusOr<ValueId> TryCondition(GraphWalker& walker, const Part& condition,
                                     absl::Span<const Tensor> arguments) {
  ASSIGN_OR_RETURN(const Results results, Try(walker, condition, arguments));
  if (results.size() > 1)
    return Unimplemented("the loop's condition writes to a variable");
  return Truth(walker.tensors(), results.at(0));
}

// Returns the port's tensor or the variable's value that a key of Results
// names.
Tensor& Named(int key, Tensors& ports, StepState& state) {
  if (key >= 0) return ports[key];
  return state.writes()
      .values.try_emplace(~key, state.Current(~key))
      .first->second;
}

// A variable that was not written keeps its value.
const Tensor& ResultOf(const Results& results, int key,
                       const StepState& state) {
  const auto found = results.find(key);
  return found != results.end() ? found->second : state.Current(~key);
}

// Builds a program in a scope of its own. `build` returns its outputs.
absl::StatusOr<Subprogram> BuildInScope(
    SymbolicTensors& tensors,
    absl::FunctionRef<absl::StatusOr<std::vector<ValueId>>()> build) {
  tensors.OpenScope();
  const absl::StatusOr<std::vector<ValueId>> outputs = build();
  Subprogram built =
      tensors.CloseScope(outputs.value_or(std::vector<ValueId>()));
  RETURN_IF_ERROR(outputs.status());
  return built;
}

// Appends the program's captures that are not listed yet, and their values.
void AddCaptures(SymbolicTensors& tensors, const Subprogram& built,
                 std::vector<Symbol>& captures,
                 std::vector<ValueId>& operands) {
  const absl::flat_hash_set<Symbol> listed(captures.begin(), captures.end());
  for (const Symbol& capture : built.captures) {
    if (listed.contains(capture)) continue;
    captures.push_back(capture);
    operands.push_back(tensors.ValueOf(capture));
  }
}

// Gives a program one parameter for each of `captures`, which include its own.
std::shared_ptr<const GpuProgram> WithParameters(
    const Subprogram& built, absl::Span<const Symbol> captures) {
  ProgramBuilder builder;
  absl::flat_hash_map<Symbol, ValueId> parameters;
  for (const Symbol& capture : captures)
    parameters[capture] = builder.Parameter(capture.dtype, capture.shape);
  std::vector<ValueId> arguments;
  arguments.reserve(built.captures.size());
  for (const Symbol& capture : built.captures)
    arguments.push_back(parameters.at(capture));
  std::vector<ProgramOutput> outputs;
  for (const ValueId value : InlineProgram(builder, built.program, arguments))
    outputs.push_back({value});
  return std::make_shared<GpuProgram>(
      std::move(builder).Finish(std::move(outputs)));
}

// Adds the operation, whose results replace the tensors that the keys name.
absl::Status AddOperation(GraphWalker& walker, GpuOperation operation,
                          absl::Span<const ValueId> operands,
                          const Results& changed, Tensors& ports) {
  std::vector<ProgramBuilder::ResultType> types;
  for (const auto& [key, tensor] : changed)
    types.push_back({tensor.dtype(), tensor.shape()});
  const std::vector<ValueId> values = walker.tensors().builder().AddWithResults(
      std::move(operation), operands, types);
  for (auto value = values.begin(); const auto& [key, tensor] : changed) {
    ASSIGN_OR_RETURN(Named(key, ports, walker.state()),
                     walker.tensors().TensorOf(*value++));
  }
  return absl::OkStatus();
}

// Returns an example of each result that depends on the branch. The others go
// to `ports` and to their variables.
absl::StatusOr<Results> FindDifferences(GraphWalker& walker, Bodies branches,
                                        absl::Span<const Tensor> arguments,
                                        Tensors& ports) {
  std::vector<Results> tried;
  std::set<int> keys;
  for (const std::shared_ptr<const Executor>& branch : branches) {
    walker.tensors().OpenScope();
    absl::StatusOr<Results> results =
        Try(walker, PartOf(walker, *branch), arguments);
    walker.tensors().CloseScope({});
    RETURN_IF_ERROR(results.status());
    for (const auto& [key, tensor] : *results) keys.insert(key);
    tried.push_back(*std::move(results));
  }
  Results differing;
  for (const int key : keys) {
    const Tensor& first = ResultOf(tried[0], key, walker.state());
    for (const Results& results : tried) {
      const Tensor& other = ResultOf(results, key, walker.state());
      // The branches must still see a variable's old value.
      if (key >= 0 && AreSame(walker.tensors(), first, other)) continue;
      RETURN_IF_ERROR(CheckAlike(first, other));
      differing[key] = first;
    }
    if (key >= 0) ports[key] = first;
  }
  return differing;
}

// Builds one iteration, in which placeholders stand for the `carried` tensors.
// Its outputs are the next condition and the next carried tensors. If other
// tensors change too, it adds them to `carried`, and has no outputs.
absl::StatusOr<std::vector<ValueId>> BuildIteration(
    GraphWalker& walker, const Part& condition, const Part& body, Tensors ports,
    absl::Span<const Symbol> placeholders, Results& carried) {
  SymbolicTensors& tensors = walker.tensors();
  StepState& state = walker.state();
  for (auto symbol = placeholders.begin(); const auto& [key, first] : carried) {
    ASSIGN_OR_RETURN(Named(key, ports, state), tensors.TensorOf(*symbol++));
  }
  ASSIGN_OR_RETURN(const Results results, Try(walker, body, ports));
  for (const auto& [key, after] : results) {
    Tensor& before = Named(key, ports, state);
    if (AreSame(tensors, before, after)) continue;
    RETURN_IF_ERROR(CheckAlike(before, after));
    carried.try_emplace(key, std::exchange(before, after));
  }
  if (carried.size() > placeholders.size()) return std::vector<ValueId>();
  std::vector<ValueId> outputs(1);
  ASSIGN_OR_RETURN(outputs[0], TryCondition(walker, condition, ports));
  for (const auto& [key, first] : carried) {
    ASSIGN_OR_RETURN(outputs.emplace_back(),
                     tensors.ValueOf(Named(key, ports, state)));
  }
  return outputs;
}

// The body is walked until it is known which tensors the loop changes.
absl::StatusOr<Tensors> AddWhile(GraphWalker& walker, const Part& condition,
                                 const Part& body, Tensors inputs) {
  SymbolicTensors& tensors = walker.tensors();
  const StepState::Writes writes_before = walker.state().writes();
  Results carried;
  std::vector<Symbol> captures;
  Subprogram built;
  const int placeholder_scope = tensors.NewScopeNumber();
  do {
    captures.clear();
    for (const auto& [key, first] : carried)
      captures.push_back({.scope = placeholder_scope,
                          .value = static_cast<ValueId>(captures.size()),
                          .dtype = first.dtype(),
                          .shape = first.shape()});
    ASSIGN_OR_RETURN(built, BuildInScope(tensors, [&] {
                       return BuildIteration(walker, condition, body, inputs,
                                             captures, carried);
                     }));
    walker.state().writes() = writes_before;
  } while (built.program.outputs.empty());
  if (carried.empty()) return Unimplemented("the loop changes nothing");

  std::vector<ValueId> operands(1);
  ASSIGN_OR_RETURN(operands[0], TryCondition(walker, condition, inputs));
  for (const auto& [key, first] : carried) {
    ASSIGN_OR_RETURN(operands.emplace_back(), tensors.ValueOf(first));
  }
  AddCaptures(tensors, built, captures, operands);
  RETURN_IF_ERROR(AddOperation(walker,
                               gpu_op::While{WithParameters(built, captures)},
                               operands, carried, inputs));
  return inputs;
}

}  // namespace

absl::StatusOr<Tensors> LowerGpuConditional(GraphWalker& walker,
                                            const StepNode& node,
                                            Bodies branches,
                                            absl::Span<const Tensor> inputs) {
  SymbolicTensors& tensors = walker.tensors();
  const absl::Span<const Tensor> arguments = inputs.subspan(1);
  if (branches.size() == 1) return walker.Walk(*branches[0], arguments);
  Tensors ports(node.outputs.size());
  ASSIGN_OR_RETURN(const Results differing,
                   FindDifferences(walker, branches, arguments, ports));
  if (differing.empty()) return ports;

  std::vector<ValueId> operands(1);
  ASSIGN_OR_RETURN(operands[0], BranchIndex(tensors, node, inputs[0]));
  std::vector<Subprogram> built;
  std::vector<Symbol> captures;
  for (const std::shared_ptr<const Executor>& branch : branches) {
    const auto build = [&]() -> absl::StatusOr<std::vector<ValueId>> {
      ASSIGN_OR_RETURN(const Results results,
                       Try(walker, PartOf(walker, *branch), arguments));
      std::vector<ValueId> outputs;
      for (const auto& [key, example] : differing) {
        ASSIGN_OR_RETURN(
            outputs.emplace_back(),
            tensors.ValueOf(ResultOf(results, key, walker.state())));
      }
      return outputs;
    };
    ASSIGN_OR_RETURN(built.emplace_back(), BuildInScope(tensors, build));
    AddCaptures(tensors, built.back(), captures, operands);
  }
  gpu_op::If operation;
  for (const Subprogram& branch : built)
    operation.branches.push_back(WithParameters(branch, captures));
  RETURN_IF_ERROR(
      AddOperation(walker, std::move(operation), operands, differing, ports));
  return ports;
}

absl::StatusOr<Tensors> LowerGpuWhile(GraphWalker& walker,
                                      const Executor& condition,
                                      const Executor& body, Tensors inputs) {
  return AddWhile(walker, PartOf(walker, condition), PartOf(walker, body),
                  std::move(inputs));
}

absl::StatusOr<Tensors> LowerGpuFrame(GraphWalker& walker, const StepNode& node,
                                      const FrameLoop& loop,
                                      const Executor& body, Tensors inputs) {
  LoopPredicate predicate = {loop.switches};
  const auto walk = [&](absl::Span<const Tensor> ports, bool goes_on) {
    predicate.forced = goes_on;
    return walker.Walk(body, loop.Feeds({ports.begin(), ports.end()}),
                       &predicate);
  };
  const Part condition =
      [&](absl::Span<const Tensor> ports) -> absl::StatusOr<Tensors> {
    ASSIGN_OR_RETURN(const Tensors fetches, walk(ports, false));
    if (std::any_of(fetches.begin() + std::ssize(node.outputs), fetches.end(),
                    std::mem_fn(&Tensor::has_value)))
      return Unimplemented("a part of the loop ignores its condition");
    return Tensors{std::exchange(predicate.computed, {})};
  };
  const Part iteration =
      [&](absl::Span<const Tensor> ports) -> absl::StatusOr<Tensors> {
    ASSIGN_OR_RETURN(const Tensors fetches, walk(ports, true));
    return loop.Next({ports.begin(), ports.end()}, fetches);
  };
  ASSIGN_OR_RETURN(inputs,
                   AddWhile(walker, condition, iteration, std::move(inputs)));
  ASSIGN_OR_RETURN(Tensors exits, walk(inputs, false));
  exits.resize(node.outputs.size());
  return exits;
}

}  // namespace stepscope
