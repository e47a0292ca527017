// Ops that run functions: calls, conditionals and loops.

#include <algorithm>
#include <utility>

#include "runtime/ops/loop_body.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// As in Python: a scalar is true unless it is zero or empty, and any other
// tensor unless it has no elements.
absl::StatusOr<bool> IsTrue(const Tensor& tensor,
                            const DeviceObserver* observer) {
  if (tensor.rank() > 0) return tensor.num_elements() > 0;
  ASSIGN_OR_RETURN(const Tensor scalar,
                   tensor.OnHost(DefaultAllocator(), observer));
  return VisitDType(kRealTypes + Types<bool, std::string>(), scalar.dtype(),
                    [&]<typename T>() -> absl::StatusOr<bool> {
                      return *scalar.data<T>() != T();
                    });
}

// An input that nothing else will read is moved out of its slot, so that the
// function can change it in place. Otherwise a branch or an inner loop would
// copy a list in each iteration of the loop around it.
LoopValues InputsFrom(KernelContext& context, int first) {
  LoopValues inputs;
  inputs.reserve(context.num_inputs() - first);
  for (int i = first; i < context.num_inputs(); ++i)
    inputs.push_back(context.TakeInput(i));
  return inputs;
}

absl::Status SetOutputs(KernelContext& context, absl::Span<Tensor> outputs) {
  for (int i = 0; i < context.num_outputs(); ++i)
    context.SetOutput(i, std::move(outputs[i]));
  return absl::OkStatus();
}

absl::Status RunBranch(const Subplan& function, KernelContext& context) {
  LoopValues inputs = InputsFrom(context, 1);
  LoopValues outputs(context.num_outputs());
  RETURN_IF_ERROR(function.Open(context.resources(), [&](LoopBody& body) {
    return body.Iterate(absl::MakeSpan(inputs), absl::MakeSpan(outputs));
  }));
  return SetOutputs(context, absl::MakeSpan(outputs));
}

absl::StatusOr<size_t> ChooseIfBranch(const Tensor& condition,
                                      size_t /*branches*/,
                                      const DeviceObserver* observer) {
  ASSIGN_OR_RETURN(const bool is_true, IsTrue(condition, observer));
  return is_true ? 0 : 1;
}

// The last branch is the default.
absl::StatusOr<size_t> ChooseCaseBranch(const Tensor& index, size_t branches,
                                        const DeviceObserver* observer) {
  if (index.rank() != 0)
    return InvalidArgument(
        "the branch index must be a scalar, but its shape is ", index.shape());
  ASSIGN_OR_RETURN(const Tensor readable,
                   index.OnHost(DefaultAllocator(), observer));
  const int32_t chosen = *readable.data<int32_t>();
  return chosen >= 0 && static_cast<size_t>(chosen) < branches ? chosen
                                                               : branches - 1;
}

template <absl::StatusOr<size_t> (*Choose)(const Tensor&, size_t,
                                           const DeviceObserver*)>
class Conditional final : public Kernel {
 public:
  explicit Conditional(const KernelSpec& spec)
      : branches_(spec.subplans.begin(), spec.subplans.end()) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const size_t branch,
                     Choose(context.input(0), branches_.size(),
                            context.resources().device_observer));
    return RunBranch(*branches_[branch], context);
  }

 private:
  const std::vector<const Subplan*> branches_;
};

class While final : public Kernel {
 public:
  explicit While(const KernelSpec& spec)
      : condition_(*spec.subplans[0]), body_(*spec.subplans[1]) {}

  absl::Status Run(KernelContext& context) const override {
    LoopValues values = InputsFrom(context, 0);
    RETURN_IF_ERROR(
        condition_.Open(context.resources(), [&](LoopBody& condition) {
          return body_.Open(context.resources(), [&](LoopBody& body) {
            return Loop(condition, body, absl::MakeSpan(values),
                        context.resources().device_observer);
          });
        }));
    return SetOutputs(context, absl::MakeSpan(values));
  }

 private:
  static absl::Status Loop(LoopBody& condition, LoopBody& body,
                           absl::Span<Tensor> values,
                           const DeviceObserver* observer) {
    while (true) {
      Tensor predicate;
      RETURN_IF_ERROR(condition.Evaluate(values, {&predicate, 1}));
      ASSIGN_OR_RETURN(const bool goes_on, IsTrue(predicate, observer));
      if (!goes_on) return absl::OkStatus();
      RETURN_IF_ERROR(body.Iterate(values, values));
    }
  }

  const Subplan& condition_;
  const Subplan& body_;
};

// A While whose condition the pass CountIterations has replaced by attributes.
class CountedWhile final : public Kernel {
 public:
  explicit CountedWhile(const KernelSpec& spec)
      : body_(*spec.subplans[1]),
        counters_(spec.attrs.Ints("_counters")),
        limit_inputs_(spec.attrs.Ints("_limit_inputs")),
        limit_values_(spec.attrs.Ints("_limit_values")),
        idle_counters_(spec.attrs.Ints("_idle_counters")) {}

  absl::Status Run(KernelContext& context) const override {
    LoopValues values = InputsFrom(context, 0);
    uint64_t iterations = UINT64_MAX;
    for (size_t i = 0; i < counters_.size(); ++i) {
      ASSIGN_OR_RETURN(const int64_t start,
                       ToInteger(values[counters_[i]], "a counter"));
      ASSIGN_OR_RETURN(const int64_t limit,
                       limit_inputs_[i] < 0
                           ? limit_values_[i]
                           : ToInteger(values[limit_inputs_[i]], "a limit"));
      iterations = std::min(
          iterations, static_cast<uint64_t>(std::max(start, limit)) - start);
    }
    RETURN_IF_ERROR(body_.Open(context.resources(), [&](LoopBody& body) {
      for (uint64_t i = 0; i < iterations; ++i)
        RETURN_IF_ERROR(
            body.Iterate(absl::MakeSpan(values), absl::MakeSpan(values)));
      return absl::OkStatus();
    }));
    // The body leaves these as they were.
    for (const int64_t counter : idle_counters_) {
      const Tensor start = std::move(values[counter]);
      ASSIGN_OR_RETURN(values[counter],
                       context.AllocateTemporary(start.dtype(), {}));
      RETURN_IF_ERROR(VisitDType(kIndexTypes, start.dtype(), [&]<typename T>() {
        *values[counter].mutable_data<T>() =
            static_cast<T>(*start.data<T>() + iterations);
        return absl::OkStatus();
      }));
    }
    return SetOutputs(context, absl::MakeSpan(values));
  }

 private:
  const Subplan& body_;
  const std::vector<int64_t> counters_;
  // For each counter, the value that is its limit, or else -1 and a constant.
  const std::vector<int64_t> limit_inputs_;
  const std::vector<int64_t> limit_values_;
  const std::vector<int64_t> idle_counters_;
};

absl::StatusOr<std::unique_ptr<Kernel>> MakeLoop(const KernelSpec& spec) {
  return spec.attrs.Find("_counters") != nullptr ? Construct<CountedWhile>(spec)
                                                 : Construct<While>(spec);
}

// Runs only if inlining is off.
class Call final : public Kernel {
 public:
  explicit Call(const KernelSpec& spec) : function_(*spec.subplans[0]) {}

  absl::Status Run(KernelContext& context) const override {
    LoopValues inputs = InputsFrom(context, 0);
    ASSIGN_OR_RETURN(std::vector<Tensor> outputs,
                     function_.Call({std::move_iterator(inputs.begin()),
                                     std::move_iterator(inputs.end())},
                                    context.resources()));
    return SetOutputs(context, absl::MakeSpan(outputs));
  }

 private:
  const Subplan& function_;
};

// Ops that call functions count as stateful whatever their names say, since
// folding one could take forever.
constexpr OpDefinition CallOp(std::string_view name) {
  return OpaqueOp(name, "(args: Tin) -> (output: Tout)",
                  "Tin: list(type) >= 0; Tout: list(type) >= 0; f: func; "
                  "config: string = "
                  "''; config_proto: string = ''; executor_type: string = ''",
                  Construct<Call>)
      .With(op_traits::kCall);
}

constexpr OpDefinition IfOp(std::string_view name) {
  return OpaqueOp(name, "(cond: Tcond, input: Tin) -> (output: Tout)",
                  "Tcond: type; Tin: list(type) >= 0; Tout: list(type) >= 0; "
                  "then_branch: "
                  "func; else_branch: func; output_shapes: list(shape) = []",
                  Construct<Conditional<ChooseIfBranch>>)
      .With(op_traits::kConditional);
}

constexpr OpDefinition CaseOp(std::string_view name) {
  return OpaqueOp(name, "(branch_index: int32, input: Tin) -> (output: Tout)",
                  "Tin: list(type) >= 0; Tout: list(type) >= 0; branches: "
                  "list(func) >= 1; output_shapes: list(shape) = []",
                  Construct<Conditional<ChooseCaseBranch>>)
      .With(op_traits::kConditional);
}

constexpr OpDefinition WhileOp(std::string_view name) {
  return OpaqueOp(name, "(input: T) -> (output: T)",
                  "T: list(type) >= 0; cond: func; body: func; output_shapes: "
                  "list(shape) "
                  "= []; parallel_iterations: int = 10",
                  MakeLoop)
      .With(op_traits::kWhile);
}

absl::Status ToBool(KernelContext& context) {
  ASSIGN_OR_RETURN(
      const bool truth,
      IsTrue(context.input(0), context.resources().device_observer));
  context.SetOutput(0, Tensor::Scalar(truth));
  return absl::OkStatus();
}

const OpRegistration kOps = {
    PureOp("ToBool", "(input: T) -> (output: bool)", "T: type",
           FromFunction<ToBool>, ScalarShape),
    CallOp("PartitionedCall"),
    CallOp("StatefulPartitionedCall"),
    IfOp("If"),
    IfOp("StatelessIf"),
    CaseOp("Case"),
    CaseOp("StatelessCase"),
    WhileOp("While"),
    WhileOp("StatelessWhile"),
};

}  // namespace
}  // namespace stepscope
