#include "tests/conformance/dtype_probe.h"

#include <algorithm>
#include <array>
#include <random>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/gpu_registry.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op_traits.h"
#include "runtime/ops/variable.h"

namespace stepscope {
namespace {

using Kind = AttrValue::Kind;

constexpr int kMaxAttempts = 15'000;
// A scalar often takes a short cut, so it is the search's second choice.
constexpr int kAttemptsWithoutScalars = 1000;
// One example is too few, because a kernel may have a short cut, such as for a
// sum of one term, that never looks at the dtype.
constexpr size_t kExamples = 8;
constexpr int kAttemptsForMoreExamples = 300;

template <typename... Ts>
constexpr auto ListOf(Types<Ts...> /*types*/) {
  return std::array{kDTypeOf<Ts>...};
}
constexpr auto kDTypes = ListOf(kAllTypes);

// The value of each type attribute.
using Typing = std::map<std::string, DType>;

// A node apart from its dtypes.
struct Example {
  struct Input {
    Shape shape;
    // The first element, and what each further element adds, up to the ninth.
    int value = 1;
    int step = 0;

    bool operator==(const Input&) const = default;
  };

  Attrs attrs;
  // One for each argument. The tensors of a list argument are all alike.
  std::vector<Input> inputs;

  bool operator==(const Example&) const = default;
};

Tensor Filled(DType dtype, const Example::Input& input) {
  return *VisitDType(
      kAllTypes, dtype, [&]<typename T>() -> absl::StatusOr<Tensor> {
        std::vector<T> values;
        for (int i = 0; i < input.shape.num_elements(); ++i) {
          const int value = input.value + std::min(i, 8) * input.step;
          if constexpr (std::is_same_v<T, std::string>) {
            // DecodeRaw needs as many bytes as the widest dtype has.
            values.push_back(absl::StrCat(absl::Dec(value, absl::kZeroPad16)));
          } else {
            values.push_back(static_cast<T>(static_cast<float>(value)));
          }
        }
        return Tensor::Of(input.shape, values);
      });
}

class Probe {
 public:
  explicit Probe(const Op& op) : op_(op) {}

  OpSupport Run() {
    FindExamples();
    OpSupport support = {.was_run = runs_};
    for (const Typing& typing : Typings()) {
      if (!Accepts(typing)) continue;
      Record(typing, support.cpu);
      if (std::ranges::any_of(examples_, [&](const Example& example) {
            return HasGpuKernel(example, typing);
          }))
        Record(typing, support.gpu);
    }
    return support;
  }

 private:
  static void Record(const Typing& typing, DeviceSupport& device) {
    device.has_kernel = true;
    for (const auto& [name, dtype] : typing) device.dtypes[name].insert(dtype);
  }

  template <typename T>
  T OneOf(const std::vector<T>& options) {
    return options[random_() % options.size()];
  }

  AttrValue Invent(const AttrSchema& attr) {
    const int64_t least = attr.minimum.value_or(0);
    switch (attr.kind) {
      case Kind::kInt:
        if (!attr.is_list) return std::max(least, OneOf<int64_t>({1, 2}));
        return std::vector<int64_t>(
            std::max(least, OneOf<int64_t>({0, 1, 4, 5})), 1);
      case Kind::kFloat:
        return attr.is_list ? AttrValue(std::vector(least, 1.F))
                            : AttrValue(1.F);
      case Kind::kBool:
        return false;
      case Kind::kString:
        if (attr.is_list) return std::vector<std::string>{"ROW_SPLITS"};
        return attr.choices.empty()
                   ? OneOf<std::string>({"", "i,i->i", "NEAREST"})
                   : OneOf(attr.choices);
      case Kind::kShape:
        return attr.is_list ? AttrValue(std::vector{Shape()})
                            : AttrValue(Shape::UnknownRank());
      case Kind::kTensor:
        return Literal(Tensor::Scalar(0.F));
      default:
        return attr.is_list ? AttrValue(std::vector{AttrValue::Function()})
                            : AttrValue(AttrValue::Function());
    }
  }

  Shape InventShape() {
    Shape shape;
    const bool only_ones = random_() % 3 == 0;
    for (int rank = OneOf<int>({0, 1, 1, 1, 2, 2, 3, 4, 4, 5}); rank > 0;
         --rank)
      shape.Append(
          only_ones ? 1 : OneOf<int>({1, 1, 1, 1, 1, 2, 2, 2, 3, 4, 5, 8}));
    return shape;
  }

  void MutateAttr(Example& example, Typing& typing) {
    const AttrSchema attr = OneOf(op_.schema.attrs);
    if (attr.kind == Kind::kType) {
      typing[attr.name] =
          OneOf<DType>({DType::kFloat32, DType::kInt32, DType::kInt64,
                        DType::kComplex64, DType::kString, DType::kUint8});
    } else if (!attr.default_value || attr.kind == Kind::kShape) {
      example.attrs.Set(attr.name, Invent(attr));
    }
  }

  // Many ops need inputs of equal shapes, so a shape is often copied from
  // another input, or given to all the inputs of one type.
  void MutateInput(Example& example) {
    const std::vector<ArgumentSchema>& arguments = op_.schema.inputs;
    const size_t chosen = random_() % arguments.size();
    if (random_() % 4 == 0) {
      example.inputs[chosen].value = OneOf<int>({0, 1, 2});
      example.inputs[chosen].step = OneOf<int>({0, 0, 1});
      return;
    }
    const Shape shape =
        random_() % 3 == 0 ? OneOf(example.inputs).shape : InventShape();
    const bool changes_all = random_() % 4 == 0;
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (i == chosen ||
          (changes_all &&
           arguments[i].type_attr == arguments[chosen].type_attr &&
           IsVariable(arguments[i]) == IsVariable(arguments[chosen])))
        example.inputs[i].shape = shape;
    }
  }

  void Mutate(Example& example, Typing& typing) {
    for (int changes = OneOf<int>({1, 1, 2, 3}); changes > 0; --changes) {
      if (example.inputs.empty() || random_() % 6 == 0) {
        MutateAttr(example, typing);
      } else {
        MutateInput(example);
      }
    }
  }

  void FindExamples() {
    Example first = {.inputs =
                         std::vector<Example::Input>(op_.schema.inputs.size())};
    for (const AttrSchema& attr : op_.schema.attrs) {
      if (attr.kind == Kind::kType) {
        const std::vector<DType> usual =
            attr.default_value.value_or(AttrValue()).values<DType>();
        base_[attr.name] = usual.empty() ? DType::kFloat32 : usual[0];
      } else if (!attr.default_value) {
        first.attrs.Set(attr.name, Invent(attr));
      }
    }
    // A length in bytes must hold an element of the widest real dtype.
    for (size_t i = 0; i < first.inputs.size(); ++i) {
      if (op_.schema.inputs[i].name == "fixed_length")
        first.inputs[i].value = 8;
    }
    runs_ = !base_.empty() && CanInventInputs();
    if (runs_ && Search(first)) return AddVariations();
    runs_ = false;
    if (base_.empty() || !Search(first)) examples_ = {first};
  }

  // A random search for one valid node. An attempt that fails with a new
  // message has probably passed a check, so the search goes on from the
  // messages that it has met least often.
  bool Search(const Example& first) {
    struct Lead {
      Example example;
      Typing typing;
      int visits = 0;
    };
    std::map<std::string, Lead> leads;
    Lead next = {first, base_};
    for (int attempt = 0; attempt < kMaxAttempts; ++attempt) {
      absl::Status status = Try(next.example, next.typing);
      if (attempt < kAttemptsWithoutScalars && !next.example.inputs.empty() &&
          next.example.inputs[0].shape.rank() == 0)
        status.Update(InvalidArgument("the first input is a scalar"));
      if (status.ok()) {
        base_ = next.typing;
        examples_ = {next.example};
        return true;
      }
      // The sizes in a message do not make it new.
      std::string message(status.message());
      std::erase_if(message, [](char c) { return !absl::ascii_isalpha(c); });
      Lead& met = leads[message];
      met = {next.example, next.typing, met.visits + 1};
      Lead& rarest = std::ranges::min_element(leads, {}, [](const auto& each) {
                       return each.second.visits;
                     })->second;
      ++rarest.visits;
      next = rarest;
      Mutate(next.example, next.typing);
    }
    return false;
  }

  void AddVariations() {
    for (int attempt = 0;
         attempt < kAttemptsForMoreExamples && examples_.size() < kExamples;
         ++attempt) {
      Example example = examples_.back();
      Typing ignored = base_;
      Mutate(example, ignored);
      if (std::ranges::count(examples_, example) == 0 &&
          Try(example, base_).ok())
        examples_.push_back(std::move(example));
    }
  }

  bool RunsFunctions() const {
    return std::ranges::count(op_.schema.attrs, Kind::kFunction,
                              &AttrSchema::kind) > 0;
  }

  bool IsVariable(const ArgumentSchema& argument) const {
    return argument.is_reference ? !argument.type_attr.empty()
                                 : argument.dtype == DType::kResource &&
                                       op_.Has(op_traits::kReadsVariable |
                                               op_traits::kUpdatesVariable);
  }

  bool CanInventInputs() const {
    return !RunsFunctions() &&
           !op_.Has(op_traits::kCollective | op_traits::kEnqueue |
                    op_traits::kDequeue) &&
           std::ranges::all_of(
               op_.schema.inputs, [&](const ArgumentSchema& argument) {
                 return IsVariable(argument) ||
                        !(argument.is_reference || HoldsObject(argument.dtype));
               });
  }

  // The examples' own typing, with any two attributes changed, and with all
  // attributes alike.
  std::set<Typing> Typings() const {
    std::set<Typing> typings = {base_};
    for (const DType dtype : kDTypes) {
      Typing alike = base_;
      for (const auto& first : base_) {
        alike[first.first] = dtype;
        for (const auto& second : base_) {
          for (const DType other : kDTypes) {
            Typing typing = base_;
            typing[first.first] = dtype;
            typing[second.first] = other;
            typings.insert(std::move(typing));
          }
        }
      }
      typings.insert(std::move(alike));
    }
    return typings;
  }

  // A failure that names none of the dtypes may be due to the example's values,
  // such as an integer division by zero.
  bool Accepts(const Typing& typing) {
    if (typing.empty()) return true;
    bool has_run = false;
    for (const Example& example : examples_) {
      const absl::Status status = Try(example, typing);
      has_run |= status.ok();
      for (const auto& [name, dtype] : typing) {
        if (absl::StrContains(status.message(), DTypeName(dtype))) return false;
      }
    }
    return has_run;
  }

  struct TypedNode {
    std::vector<DType> input_types;
    BoundNode bound;
  };

  absl::StatusOr<TypedNode> Bind(const Example& example,
                                 const Typing& typing) const {
    Attrs attrs = example.attrs;
    for (const AttrSchema& attr : op_.schema.attrs) {
      if (attr.kind != Kind::kType) continue;
      const DType dtype = typing.at(attr.name);
      attrs.Set(attr.name, attr.is_list ? AttrValue(std::vector{dtype})
                                        : AttrValue(dtype));
    }
    TypedNode node;
    ASSIGN_OR_RETURN(node.input_types, op_.schema.InputTypes(attrs));
    ASSIGN_OR_RETURN(node.bound, op_.schema.Bind(attrs, node.input_types));
    return node;
  }

  bool HasGpuKernel(const Example& example, const Typing& typing) const {
    const absl::StatusOr<TypedNode> node = Bind(example, typing);
    return node.ok() &&
           ChooseGpuKernel(op_, node->bound.attrs, node->input_types,
                           node->bound.output_types)
                   .kernel != nullptr;
  }

  absl::StatusOr<std::vector<Tensor>> InputsOf(const Example& example,
                                               const TypedNode& node) const {
    const Attrs& attrs = node.bound.attrs;
    std::vector<Tensor> inputs;
    for (size_t i = 0; i < example.inputs.size(); ++i) {
      const ArgumentSchema& argument = op_.schema.inputs[i];
      if (IsVariable(argument)) {
        const auto variable = std::make_shared<Variable>("v");
        const DType dtype =
            attrs.Type(attrs.Find("dtype") != nullptr ? "dtype" : "T");
        RETURN_IF_ERROR(variable->Write(Filled(dtype, example.inputs[i]),
                                        /*must_keep_shape=*/false));
        ASSIGN_OR_RETURN(inputs.emplace_back(),
                         Tensor::OfObject(DType::kResource, variable));
        continue;
      }
      for (int64_t left =
               argument.count_attr.empty() ? 1 : attrs.Int(argument.count_attr);
           left > 0; --left)
        inputs.push_back(
            Filled(node.input_types[inputs.size()], example.inputs[i]));
    }
    return inputs;
  }

  // Makes the kernel, and runs it if `runs_` is set.
  absl::Status Try(const Example& example, const Typing& typing) const {
    ASSIGN_OR_RETURN(const TypedNode node, Bind(example, typing));
    // Such a kernel passes on whatever its functions take.
    if (RunsFunctions()) return absl::OkStatus();
    ResourceStore store;
    const FileAccess no_files;
    const KernelHost host{store, store, no_files};
    const std::vector<const Tensor*> no_constants(node.input_types.size());
    ASSIGN_OR_RETURN(const std::unique_ptr<Kernel> kernel,
                     op_.cpu({node.bound.attrs, no_constants, "node", &host}));
    if (!runs_) return absl::OkStatus();

    ASSIGN_OR_RETURN(std::vector<Tensor> inputs, InputsOf(example, node));
    Cancellation cancellation;
    const std::vector<DType>& output_types = node.bound.output_types;
    ASSIGN_OR_RETURN(const std::vector<Tensor> outputs,
                     RunKernel(*kernel, std::move(inputs),
                               static_cast<int>(output_types.size()),
                               {DefaultAllocator(), *pool_, cancellation}));
    // A kernel may return before it has looked at the dtype.
    if (!outputs.empty() && outputs[0].has_value() &&
        outputs[0].num_elements() == 0)
      return InvalidArgument("the result is empty");
    return absl::OkStatus();
  }

  const Op& op_;
  const std::unique_ptr<IntraOpPool> pool_ = *IntraOpPool::Create(1);
  std::mt19937 random_;
  bool runs_ = false;
  // The dtypes with which the examples are valid.
  Typing base_;
  std::vector<Example> examples_;
};

}  // namespace

OpSupport ProbeDTypes(const Op& op) { return Probe(op).Run(); }

}  // namespace stepscope
