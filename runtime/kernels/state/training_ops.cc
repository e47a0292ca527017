// The Apply family. Each rule of update_rules.h makes up to four ops: for an
// old-style or a resource variable, and for a dense gradient or some rows of
// one.

#include <algorithm>
#include <deque>
#include <string>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_split.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/state/variable_op.h"
#include "runtime/kernels/state/variable_rows.h"
#include "runtime/ops/op_traits.h"
#include "runtime/ops/portable/update_rules.h"

namespace stepscope {
namespace {

constexpr int kMaxScalars = 6;
constexpr int kFlopsPerSlot = 4;

// What a rule gets besides the state and the gradient.
struct Settings {
  std::array<double, kMaxScalars> scalars = {};
  bool flag = false;

  template <typename Rule, typename T>
  auto ScalarsFor() const {
    Values<T, CountWords(Rule::kOperands) - 1> values;
    std::copy_n(scalars.begin(), values.size(), values.begin());
    return values;
  }
};

// Updates `count` elements of the state from `to` on, by those of the gradient
// from `from` on.
using UpdateLoop = void (*)(absl::Span<Tensor> state, int64_t to,
                            const Tensor& gradient, int64_t from, int64_t count,
                            const Settings& settings);

template <typename Rule, typename T>
void Update(absl::Span<Tensor> state, int64_t to, const Tensor& gradient,
            int64_t from, int64_t count, const Settings& settings) {
  using Wide = std::conditional_t<sizeof(T) == 2, float, T>;
  constexpr int kSlots = CountWords(Rule::kState);
  const auto scalars = settings.ScalarsFor<Rule, Wide>();
  const bool flag = settings.flag;
  const T* g = gradient.data<T>() + from;
  std::array<T*, kSlots> slots;
  for (int s = 0; s < kSlots; ++s) slots[s] = state[s].mutable_data<T>() + to;
  for (int64_t i = 0; i < count; ++i) {
    Values<Wide, kSlots> values;
    for (int s = 0; s < kSlots; ++s) values[s] = slots[s][i];
    Rule::Apply(values, static_cast<Wide>(g[i]), scalars, flag);
    for (int s = 0; s < kSlots; ++s) slots[s][i] = static_cast<T>(values[s]);
  }
}

template <typename Rule>
absl::Status CheckRanges(const Settings& settings) {
  if constexpr (requires { Rule::kRanges; }) {
    if (!Rule::InRange(settings.ScalarsFor<Rule, double>(), settings.flag))
      return InvalidArgument(Rule::kRanges);
  }
  return absl::OkStatus();
}

// A rule without its types.
struct Recipe {
  std::string_view state;
  std::string_view operands;
  std::string_view flag;
  absl::Status (*check)(const Settings&);

  template <typename Rule>
  static Recipe Of() {
    Recipe recipe{Rule::kState, Rule::kOperands, "", CheckRanges<Rule>};
    if constexpr (requires { Rule::kFlag; }) recipe.flag = Rule::kFlag;
    return recipe;
  }
};

class Optimiser final : public Kernel {
 public:
  Optimiser(const Attrs& attrs, const Recipe& recipe, UpdateLoop loop)
      : recipe_(recipe),
        loop_(loop),
        operands_(absl::StrSplit(recipe.operands, ' ')),
        is_sparse_(attrs.Find("Tindices") != nullptr),
        flag_(!recipe.flag.empty() &&
              attrs.Bool(recipe.flag.substr(0, recipe.flag.find(':')))) {}

  absl::Status Run(KernelContext& context) const override {
    absl::InlinedVector<Variable*, 4> variables(CountWords(recipe_.state));
    int input = 0;
    for (Variable*& variable : variables) {
      ASSIGN_OR_RETURN(variable, ObjectOf<Variable>(context.input(input++)));
    }
    Settings settings{.flag = flag_};
    int gradient = 0;
    int scalars = 0;
    for (const std::string_view operand : operands_) {
      if (IsGradient(operand)) {
        gradient = input;
        input += is_sparse_ ? 2 : 1;
        continue;
      }
      RETURN_IF_ERROR(Operands(context).CheckScalar(input, operand));
      ASSIGN_OR_RETURN(
          const Tensor value,
          Converted(context, context.input(input++), DType::kFloat64));
      settings.scalars[scalars++] = *value.data<double>();
    }
    RETURN_IF_ERROR(recipe_.check(settings));
    RETURN_IF_ERROR(Variable::Modify(
        variables, context.input(gradient).dtype(),
        context.resources().allocator, context.resources().device_observer,
        [&](absl::Span<Tensor> state) {
          return Step(context, gradient, settings, state);
        }));
    return PassVariableOn(context);
  }

 private:
  absl::Status Step(const KernelContext& context, int gradient_input,
                    const Settings& settings, absl::Span<Tensor> state) const {
    const Tensor& gradient = context.input(gradient_input);
    const Shape& shape = state[0].shape();
    for (const Tensor& slot : state) {
      if (slot.shape() != shape)
        return InvalidArgument("the variable's shape is ", shape,
                               " but a slot's is ", slot.shape());
    }
    if (is_sparse_) {
      RETURN_IF_ERROR(
          WithRank(context.input(gradient_input + 1).shape(), 1, "the indices")
              .status());
      ASSIGN_OR_RETURN(
          const Integers rows,
          PickedRows(context, gradient_input + 1, shape, gradient.shape()));
      const int64_t width = shape.Product(1, shape.rank());
      // In order, since a row may come twice.
      for (int64_t i = 0; i < rows.size(); ++i)
        loop_(state, rows[i] * width, gradient, i * width, width, settings);
      return absl::OkStatus();
    }
    if (gradient.shape() != shape)
      return InvalidArgument("the variable's shape is ", shape,
                             " but the gradient's is ", gradient.shape());
    context.pool().ParallelFor(
        gradient.num_elements(), static_cast<double>(state.size()),
        [&](int64_t begin, int64_t end) {
          loop_(state, begin, gradient, begin, end - begin, settings);
        });
    return absl::OkStatus();
  }

  const Recipe recipe_;
  const UpdateLoop loop_;
  const std::vector<std::string_view> operands_;
  const bool is_sparse_;
  const bool flag_;
};

template <typename Rule>
absl::StatusOr<std::unique_ptr<Kernel>> MakeOptimiser(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(const UpdateLoop loop,
                   VisitDType(kFloatTypes, spec.attrs.Type("T"),
                              []<typename T>() -> absl::StatusOr<UpdateLoop> {
                                return UpdateLoop{Update<Rule, T>};
                              }));
  return std::make_unique<Optimiser>(spec.attrs, Recipe::Of<Rule>(), loop);
}

// The gradient is the largest input, and each slot is read and written.
template <int kSlots>
Cost OptimiserCost(const CostContext& context) {
  const TensorType& gradient =
      *std::ranges::max_element(context.inputs, {}, &TensorType::num_bytes);
  return {int64_t{kFlopsPerSlot} * kSlots * gradient.shape.num_elements(),
          (1 + 2 * kSlots) * gradient.num_bytes()};
}

// The registry keeps only views of a schema's text.
std::string_view Kept(std::string text) {
  static absl::NoDestructor<std::deque<std::string>> texts;
  return texts->emplace_back(std::move(text));
}

// The name tells which of the four forms it is.
OpDefinition Define(std::string_view name, const Recipe& recipe,
                    KernelFactory cpu, CostFunction cost) {
  const bool is_resource = name.starts_with("Resource");
  const bool is_sparse = name.find("Sparse") != std::string_view::npos;
  std::string inputs;
  for (const std::string_view slot : absl::StrSplit(recipe.state, ' '))
    absl::StrAppend(&inputs, inputs.empty() ? "" : ", ", slot,
                    is_resource ? ": resource" : ": Ref(T)");
  for (const std::string_view operand : absl::StrSplit(recipe.operands, ' ')) {
    absl::StrAppend(
        &inputs, ", ",
        is_sparse && IsGradient(operand)
            ? "grad: T, indices: Tindices"
            : absl::StrCat(operand,
                           operand == "global_step" ? ": int64" : ": T"));
  }
  return VariableOp(
             name,
             Kept(absl::StrCat("(", inputs,
                               is_resource ? ") -> ()" : ") -> (out: Ref(T))")),
             Kept(absl::StrCat("T: type; use_locking: bool = false; ",
                               is_sparse ? "Tindices: type; " : "",
                               recipe.flag)),
             cpu, cost)
      .With(op_traits::kUpdatesVariable | op_traits::kOptimiser);
}

template <typename Rule>
OpDefinition Op(std::string_view name) {
  return Define(name, Recipe::Of<Rule>(), MakeOptimiser<Rule>,
                OptimiserCost<CountWords(Rule::kState)>);
}

const OpRegistration kOps = {
    Op<GradientDescent>("ApplyGradientDescent"),
    Op<GradientDescent>("ResourceApplyGradientDescent"),
    Op<ProximalGradientDescent>("ApplyProximalGradientDescent"),
    Op<ProximalGradientDescent>("ResourceApplyProximalGradientDescent"),
    Op<ProximalGradientDescent>("SparseApplyProximalGradientDescent"),
    Op<ProximalGradientDescent>("ResourceSparseApplyProximalGradientDescent"),
    Op<Momentum>("ApplyMomentum"),
    Op<Momentum>("ResourceApplyMomentum"),
    Op<Momentum>("SparseApplyMomentum"),
    Op<Momentum>("ResourceSparseApplyMomentum"),
    Op<KerasMomentum>("ResourceApplyKerasMomentum"),
    Op<KerasMomentum>("ResourceSparseApplyKerasMomentum"),
    Op<Adagrad>("ApplyAdagrad"),
    Op<Adagrad>("ResourceApplyAdagrad"),
    Op<Adagrad>("SparseApplyAdagrad"),
    Op<Adagrad>("ResourceSparseApplyAdagrad"),
    Op<AdagradV2>("ApplyAdagradV2"),
    Op<AdagradV2>("ResourceApplyAdagradV2"),
    Op<AdagradV2>("SparseApplyAdagradV2"),
    Op<AdagradV2>("ResourceSparseApplyAdagradV2"),
    Op<ProximalAdagrad>("ApplyProximalAdagrad"),
    Op<ProximalAdagrad>("ResourceApplyProximalAdagrad"),
    Op<ProximalAdagrad>("SparseApplyProximalAdagrad"),
    Op<ProximalAdagrad>("ResourceSparseApplyProximalAdagrad"),
    Op<AdagradDa>("ApplyAdagradDA"),
    Op<AdagradDa>("ResourceApplyAdagradDA"),
    Op<AdagradDa>("SparseApplyAdagradDA"),
    Op<AdagradDa>("ResourceSparseApplyAdagradDA"),
    Op<Adadelta>("ApplyAdadelta"),
    Op<Adadelta>("ResourceApplyAdadelta"),
    Op<Adadelta>("SparseApplyAdadelta"),
    Op<Adadelta>("ResourceSparseApplyAdadelta"),
    Op<Adam>("ApplyAdam"),
    Op<Adam>("ResourceApplyAdam"),
    Op<AdamWithAmsgrad>("ResourceApplyAdamWithAmsgrad"),
    Op<AdaMax>("ApplyAdaMax"),
    Op<AdaMax>("ResourceApplyAdaMax"),
    Op<RmsProp>("ApplyRMSProp"),
    Op<RmsProp>("ResourceApplyRMSProp"),
    Op<RmsProp>("SparseApplyRMSProp"),
    Op<RmsProp>("ResourceSparseApplyRMSProp"),
    Op<CenteredRmsProp>("ApplyCenteredRMSProp"),
    Op<CenteredRmsProp>("ResourceApplyCenteredRMSProp"),
    Op<CenteredRmsProp>("SparseApplyCenteredRMSProp"),
    Op<CenteredRmsProp>("ResourceSparseApplyCenteredRMSProp"),
    Op<Ftrl>("ApplyFtrl"),
    Op<Ftrl>("ResourceApplyFtrl"),
    Op<Ftrl>("SparseApplyFtrl"),
    Op<Ftrl>("ResourceSparseApplyFtrl"),
    Op<FtrlV2>("ApplyFtrlV2"),
    Op<FtrlV2>("ResourceApplyFtrlV2"),
    Op<FtrlV2>("SparseApplyFtrlV2"),
    Op<FtrlV2>("ResourceSparseApplyFtrlV2"),
    Op<AddSign>("ApplyAddSign"),
    Op<AddSign>("ResourceApplyAddSign"),
    Op<PowerSign>("ApplyPowerSign"),
    Op<PowerSign>("ResourceApplyPowerSign"),
};

}  // namespace
}  // namespace stepscope
