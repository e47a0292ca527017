// Variables, old-style (Ref) and resource alike: during a step both are a
// resource tensor that holds a Variable. An old-style op passes that on as its
// output.

#include <memory>
#include <utility>

#include "absl/strings/escaping.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"
#include "runtime/ops/variable.h"

namespace stepscope {
namespace {

// The shared name that asks for a new variable in every step.
constexpr std::string_view kAnonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";

DType ElementType(const Attrs& attrs) {
  return attrs.Type(attrs.Find("dtype") != nullptr ? "dtype" : "T");
}

absl::StatusOr<Variable*> VariableOf(const KernelContext& context) {
  return ObjectOf<Variable>(context.input(0));
}

absl::Status PassVariableOn(KernelContext& context) {
  if (context.num_outputs() > 0) context.SetOutput(0, context.input(0));
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Apply(const Kernel& kernel, std::vector<Tensor> inputs,
                             const KernelContext& context) {
  ASSIGN_OR_RETURN(
      std::vector<Tensor> outputs,
      RunKernel(kernel, std::move(inputs), 1, context.resources()));
  return std::move(outputs[0]);
}

class Handle final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    const std::string& shared_name = spec.attrs.String("shared_name");
    auto kernel = std::make_unique<Handle>();
    if (shared_name == kAnonymous) return kernel;
    const std::string shown = shared_name.empty() ? std::string(spec.node_name)
                                                  : absl::CEscape(shared_name);
    ASSIGN_OR_RETURN(kernel->handle_,
                     ResourceOfNode(spec, /*share_by_node_name=*/true, [&] {
                       return std::make_shared<Variable>(shown);
                     }));
    return kernel;
  }

  absl::Status Run(KernelContext& context) const override {
    Tensor handle = handle_;
    if (!handle.has_value()) {
      ASSIGN_OR_RETURN(
          handle, Tensor::OfObject(DType::kResource,
                                   std::make_shared<Variable>("anonymous")));
    }
    context.SetOutput(0, std::move(handle));
    return absl::OkStatus();
  }

 private:
  Tensor handle_;
};

class Read final : public Kernel {
 public:
  explicit Read(const KernelSpec& spec) : dtype_(ElementType(spec.attrs)) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Variable* variable, VariableOf(context));
    ASSIGN_OR_RETURN(Tensor value, variable->Read(dtype_));
    context.SetOutput(0, std::move(value));
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
};

absl::Status IsInitialised(KernelContext& context) {
  ASSIGN_OR_RETURN(const Variable* variable, VariableOf(context));
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, DType::kBool, {}));
  *output->mutable_data<bool>() = variable->IsInitialised();
  return absl::OkStatus();
}

class Assign final : public Kernel {
 public:
  explicit Assign(const KernelSpec& spec)
      : must_keep_shape_(spec.attrs.Bool("validate_shape")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(Variable * variable, VariableOf(context));
    RETURN_IF_ERROR(variable->Write(context.input(1), must_keep_shape_));
    return PassVariableOn(context);
  }

 private:
  const bool must_keep_shape_;
};

enum class Change { kAdd, kSubtract, kDescend };

// The last input is added or subtracted, for kDescend times the learning rate.
class Update final : public Kernel {
 public:
  template <Change kChange>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    const DType dtype = ElementType(spec.attrs);
    auto kernel = std::make_unique<Update>();
    ASSIGN_OR_RETURN(kernel->combine_,
                     MakeKernel(kChange == Change::kAdd ? "AddV2" : "Sub", {},
                                {dtype, dtype}));
    if (kChange == Change::kDescend) {
      ASSIGN_OR_RETURN(kernel->scale_, MakeKernel("Mul", {}, {dtype, dtype}));
    }
    return kernel;
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(Variable * variable, VariableOf(context));
    Tensor delta = context.input(context.num_inputs() - 1);
    if (scale_ != nullptr) {
      const Tensor& rate = context.input(1);
      if (rate.rank() != 0)
        return InvalidArgument(
            "the learning rate must be a scalar, but its shape is ",
            rate.shape());
      ASSIGN_OR_RETURN(delta, Apply(*scale_, {delta, rate}, context));
    }
    RETURN_IF_ERROR(variable->Update(
        delta.dtype(), [&](const Tensor& value) -> absl::StatusOr<Tensor> {
          if (value.shape() != delta.shape())
            return InvalidArgument("the variable's shape is ", value.shape(),
                                   " but the update's is ", delta.shape());
          return Apply(*combine_, {value, delta}, context);
        }));
    return PassVariableOn(context);
  }

 private:
  std::unique_ptr<Kernel> combine_;
  std::unique_ptr<Kernel> scale_;
};

class Gather final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    auto kernel = std::make_unique<Gather>();
    const int64_t batch_dims = spec.attrs.Int("batch_dims");
    kernel->dtype_ = ElementType(spec.attrs);
    kernel->axis_ = Tensor::Scalar(batch_dims);
    ASSIGN_OR_RETURN(kernel->gather_,
                     MakeKernel("GatherV2", {{"batch_dims", batch_dims}},
                                {kernel->dtype_, spec.attrs.Type("Tindices"),
                                 DType::kInt64}));
    return kernel;
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Variable* variable, VariableOf(context));
    ASSIGN_OR_RETURN(const Tensor value, variable->Read(dtype_));
    ASSIGN_OR_RETURN(
        Tensor gathered,
        Apply(*gather_, {value, context.input(1), axis_}, context));
    context.SetOutput(0, std::move(gathered));
    return absl::OkStatus();
  }

 private:
  DType dtype_ = DType::kInvalid;
  Tensor axis_;
  std::unique_ptr<Kernel> gather_;
};

template <int kFlops>
Cost UpdateCost(const CostContext& context) {
  const TensorType& delta = context.inputs.back();
  return {kFlops * delta.shape.num_elements(), 3 * delta.num_bytes()};
}

// A variable's shape may change, so none is inferred from it.
constexpr OpDefinition VariableOp(std::string_view name,
                                  std::string_view signature,
                                  std::string_view attrs, KernelFactory cpu,
                                  CostFunction cost = NoCost) {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = UnknownShape,
          .cost = cost,
          .cpu = cpu,
          .stateful = true};
}

constexpr std::string_view kOldVariableAttrs =
    "shape: shape; dtype: type; container: string = ''; shared_name: string = "
    "''";
constexpr std::string_view kOldUpdate =
    "(ref: Ref(T), value: T) -> (output_ref: Ref(T))";
constexpr std::string_view kUpdateAttrs = "T: type; use_locking: bool = false";
constexpr std::string_view kResourceUpdate =
    "(resource: resource, value: dtype) -> ()";

const OpRegistration kOps = {
    VariableOp("Variable", "() -> (ref: Ref(dtype))", kOldVariableAttrs,
               Handle::Create),
    VariableOp("VariableV2", "() -> (ref: Ref(dtype))", kOldVariableAttrs,
               Handle::Create),
    VariableOp("IsVariableInitialized",
               "(ref: Ref(dtype)) -> (is_initialized: bool)", "dtype: type",
               FromFunction<IsInitialised>),
    VariableOp("Assign", kOldUpdate,
               "T: type; validate_shape: bool = true; use_locking: bool = true",
               Construct<Assign>),
    VariableOp("AssignAdd", kOldUpdate, kUpdateAttrs,
               Update::Create<Change::kAdd>, UpdateCost<1>),
    VariableOp("AssignSub", kOldUpdate, kUpdateAttrs,
               Update::Create<Change::kSubtract>, UpdateCost<1>),
    VariableOp("ApplyGradientDescent",
               "(var: Ref(T), alpha: T, delta: T) -> (out: Ref(T))",
               kUpdateAttrs, Update::Create<Change::kDescend>, UpdateCost<2>),

    VariableOp(
        "VarHandleOp", "() -> (resource: resource)",
        "container: string = ''; shared_name: string = ''; debug_name: string "
        "= ''; dtype: type; shape: shape; allowed_devices: list(string) = []",
        Handle::Create),
    VariableOp("VarIsInitializedOp",
               "(resource: resource) -> (is_initialized: bool)", "",
               FromFunction<IsInitialised>),
    VariableOp("ReadVariableOp", "(resource: resource) -> (value: dtype)",
               "dtype: type", Construct<Read>),
    // Reads never copy here.
    VariableOp("DisableCopyOnRead", "(resource: resource) -> ()", "",
               FromFunction<PassVariableOn>),
    VariableOp("AssignVariableOp", kResourceUpdate,
               "dtype: type; validate_shape: bool = false", Construct<Assign>),
    VariableOp("AssignAddVariableOp", kResourceUpdate, "dtype: type",
               Update::Create<Change::kAdd>, UpdateCost<1>),
    VariableOp("AssignSubVariableOp", kResourceUpdate, "dtype: type",
               Update::Create<Change::kSubtract>, UpdateCost<1>),
    VariableOp("ResourceApplyGradientDescent",
               "(var: resource, alpha: T, delta: T) -> ()", kUpdateAttrs,
               Update::Create<Change::kDescend>, UpdateCost<2>),
    VariableOp("ResourceGather",
               "(resource: resource, indices: Tindices) -> (output: dtype)",
               "batch_dims: int = 0; validate_indices: bool = true; dtype: "
               "type; Tindices: type",
               Gather::Create, CopyCost),
};

}  // namespace
}  // namespace stepscope
