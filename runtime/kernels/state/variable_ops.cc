// Ops that name, read and write whole variables.

#include <algorithm>
#include <limits>
#include <memory>
#include <utility>

#include "absl/strings/escaping.h"
#include "runtime/kernels/list/variant.h"
#include "runtime/kernels/math/conversion.h"
#include "runtime/kernels/math/row_folds.h"
#include "runtime/kernels/state/variable_op.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/host_values.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

class Handle final : public Kernel {
 public:
  template <bool kIsOldStyle>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    const std::string& shared_name = spec.attrs.String("shared_name");
    auto kernel = std::make_unique<Handle>();
    if (shared_name == kAnonymousName) return kernel;
    const std::string shown = shared_name.empty() ? std::string(spec.node_name)
                                                  : absl::CEscape(shared_name);
    ASSIGN_OR_RETURN(kernel->handle_,
                     ResourceOfNode(spec, /*share_by_node_name=*/true, [&] {
                       return std::make_shared<Variable>(shown);
                     }));
    if (kIsOldStyle) {
      ASSIGN_OR_RETURN(kernel->declared_variable_,
                       ObjectOf<Variable>(kernel->handle_));
      kernel->shape_ = spec.attrs.ShapeOf("shape");
    }
    return kernel;
  }

  absl::Status Run(KernelContext& context) const override {
    if (declared_variable_ != nullptr) declared_variable_->Declare(shape_);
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
  // As in TensorFlow, only an old-style variable is held to its node's shape.
  Variable* declared_variable_ = nullptr;
  Shape shape_;
};

// The pass FoldVariables sets this where the step cannot change the shape.
Shape PlannedShape(const Attrs& attrs) {
  return attrs.Find("_shape") != nullptr ? attrs.ShapeOf("_shape")
                                         : Shape::UnknownRank();
}

constexpr OpDefinition WithPlannedShape(OpDefinition op) {
  op.shape = [](const ShapeContext& context) {
    context.outputs[0] = PlannedShape(context.attrs);
    return absl::OkStatus();
  };
  return op;
}

class Read final : public Kernel {
 public:
  explicit Read(const KernelSpec& spec)
      : dtype_(ElementType(spec.attrs)), planned_(PlannedShape(spec.attrs)) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Variable* variable, VariableOf(context));
    ASSIGN_OR_RETURN(
        Tensor value,
        variable->Read(dtype_, context.resources().device_observer));
    if (planned_.has_rank() && value.shape() != planned_)
      return absl::AbortedError(
          "another step changed the variable's shape; run this step again");
    context.SetOutput(0, std::move(value));
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
  const Shape planned_;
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
    RETURN_IF_ERROR(CheckHoldsNoHandle(context.input(1)));
    RETURN_IF_ERROR(variable->Write(context.input(1), must_keep_shape_));
    return PassVariableOn(context);
  }

 private:
  const bool must_keep_shape_;
};

// Any other resource goes with its last handle, or with its store.
absl::Status Destroy(KernelContext& context) {
  if (const auto variable = VariableOf(context); variable.ok())
    (*variable)->Clear();
  return absl::OkStatus();
}

class ShapeOfVariable final : public Kernel {
 public:
  explicit ShapeOfVariable(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("out_type")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Variable* variable, VariableOf(context));
    ASSIGN_OR_RETURN(const Shape shape, variable->ReadShape());
    ASSIGN_OR_RETURN(Tensor sizes,
                     context.AllocateTemporary(DType::kInt64, {shape.rank()}));
    std::ranges::copy(shape.dims(), sizes.mutable_data<int64_t>());
    ASSIGN_OR_RETURN(sizes, Converted(context, sizes, dtype_));
    context.SetOutput(0, std::move(sizes));
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
};

class Update final : public Kernel {
 public:
  template <Fold kFold>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(const RowFold fold,
                     RowFold::Find(kFold, ElementType(spec.attrs)));
    return std::make_unique<Update>(fold);
  }

  explicit Update(const RowFold& fold) : fold_(fold) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& delta = context.input(1);
    return ModifyVariable(context, delta.dtype(), [&](Tensor& value) {
      if (value.shape() != delta.shape())
        return InvalidArgument("the variable's shape is ", value.shape(),
                               " but the update's is ", delta.shape());
      context.pool().ParallelFor(delta.num_elements(), RowFold::kCyclesEach,
                                 [&](int64_t begin, int64_t end) {
                                   fold_.Join(delta, begin, value, begin,
                                              end - begin);
                                 });
      return absl::OkStatus();
    });
  }

 private:
  const RowFold fold_;
};

// Gives the value, and then raises it by one.
class CountUpTo final : public Kernel {
 public:
  explicit CountUpTo(const KernelSpec& spec)
      : dtype_(ElementType(spec.attrs)), limit_(spec.attrs.Int("limit")) {}

  absl::Status Run(KernelContext& context) const override {
    Tensor before;
    RETURN_IF_ERROR(ModifyVariable(context, dtype_, [&](Tensor& value) {
      return VisitDType(kIndexTypes, dtype_, [&]<typename T>() {
        RETURN_IF_ERROR(WithRank(value.shape(), 0, "the counter").status());
        T& count = *value.mutable_data<T>();
        if (count >= std::min<int64_t>(limit_, std::numeric_limits<T>::max()))
          return absl::OutOfRangeError(
              absl::StrCat("the counter has reached its limit of ", limit_));
        before = Tensor::Scalar(count++);
        return absl::OkStatus();
      });
    }));
    context.SetOutput(0, std::move(before));
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
  const int64_t limit_;
};

// Runs GatherV2 or GatherNd on the value.
class Gather final : public Kernel {
 public:
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    auto kernel = std::make_unique<Gather>();
    const DType dtype = kernel->dtype_ = ElementType(spec.attrs);
    const DType index_type = spec.attrs.Type("Tindices");
    if (spec.attrs.Find("batch_dims") == nullptr) {
      ASSIGN_OR_RETURN(kernel->gather_,
                       MakeKernel("GatherNd", {}, {dtype, index_type}));
      return kernel;
    }
    const int64_t batch_dims = spec.attrs.Int("batch_dims");
    kernel->axis_ = Tensor::Scalar(batch_dims);
    ASSIGN_OR_RETURN(kernel->gather_,
                     MakeKernel("GatherV2", {{"batch_dims", batch_dims}},
                                {dtype, index_type, DType::kInt64}));
    return kernel;
  }

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Variable* variable, VariableOf(context));
    ASSIGN_OR_RETURN(
        const Tensor value,
        variable->Read(dtype_, context.resources().device_observer));
    std::vector<Tensor> inputs = {value, context.input(1)};
    if (axis_.has_value()) inputs.push_back(axis_);
    ASSIGN_OR_RETURN(
        std::vector<Tensor> gathered,
        RunKernel(*gather_, std::move(inputs), 1, context.resources()));
    context.SetOutput(0, std::move(gathered[0]));
    return absl::OkStatus();
  }

 private:
  DType dtype_ = DType::kInvalid;
  Tensor axis_;
  std::unique_ptr<Kernel> gather_;
};

// What a tensor that shares an old-style variable's memory holds by now; see
// passes/alias_variables.h. A value of another size would have new memory.
absl::Status Aliased(KernelContext& context) {
  const Tensor& earlier = context.input(0);
  const Tensor& current = context.input(1);
  context.SetOutput(0, current.num_elements() == earlier.num_elements()
                           ? current.Reshaped(earlier.shape())
                           : earlier);
  return absl::OkStatus();
}

constexpr OpDefinition OfAnyDType(OpDefinition op) {
  op.generic_over_objects = true;
  return op;
}

constexpr std::string_view kOldVariableAttrs =
    "shape: shape; dtype: type; container: string = ''; shared_name: string = "
    "''";
constexpr std::string_view kOldUpdate =
    "(ref: Ref(T), value: T) -> (output_ref: Ref(T))";
constexpr std::string_view kUpdateAttrs = "T: type; use_locking: bool = false";
constexpr std::string_view kResourceUpdate =
    "(resource: resource, value: dtype) -> ()";

absl::Status NewTemporary(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(
      Tensor value,
      context.AllocateTemporary(attrs.Type("dtype"), attrs.ShapeOf("shape")));
  if (IsPlainData(value.dtype()))
    std::fill_n(value.mutable_bytes(), value.num_bytes(), std::byte{0});
  auto variable = std::make_shared<Variable>("temporary");
  RETURN_IF_ERROR(variable->Write(std::move(value), /*must_keep_shape=*/false));
  return SetOutputToObject(context, 0, DType::kResource, std::move(variable));
}

absl::Status DestroyTemporary(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(Variable * variable, VariableOf(context));
  ASSIGN_OR_RETURN(
      Tensor value,
      variable->Read(attrs.Type("T"), context.resources().device_observer));
  variable->Clear();
  context.SetOutput(0, std::move(value));
  return absl::OkStatus();
}

const OpRegistration kOps = {
    VariableOp("TemporaryVariable", "() -> (ref: Ref(dtype))",
               "shape: shape; dtype: type; var_name: string = ''",
               WithAttrs<NewTemporary>),
    VariableOp("DestroyTemporaryVariable", "(ref: Ref(T)) -> (value: T)",
               "T: type; var_name: string", WithAttrs<DestroyTemporary>)
        .With(op_traits::kUpdatesVariable),
    VariableOp("Variable", "() -> (ref: Ref(dtype))", kOldVariableAttrs,
               Handle::Create<true>)
        .With(op_traits::kVariable),
    VariableOp("VariableV2", "() -> (ref: Ref(dtype))", kOldVariableAttrs,
               Handle::Create<true>)
        .With(op_traits::kVariable),
    VariableOp("IsVariableInitialized",
               "(ref: Ref(dtype)) -> (is_initialized: bool)", "dtype: type",
               FromFunction<IsInitialised>)
        .With(op_traits::kTestsInitialisation),
    VariableOp("Assign", kOldUpdate,
               "T: type; validate_shape: bool = true; use_locking: bool = true",
               Construct<Assign>)
        .With(op_traits::kUpdatesVariable | op_traits::kAssignment),
    VariableOp("AssignAdd", kOldUpdate, kUpdateAttrs,
               Update::Create<Fold::kAdd>, UpdateCost)
        .With(op_traits::kUpdatesVariable | op_traits::kAssignment),
    VariableOp("AssignSub", kOldUpdate, kUpdateAttrs,
               Update::Create<Fold::kSubtract>, UpdateCost)
        .With(op_traits::kUpdatesVariable | op_traits::kAssignment),
    VariableOp("CountUpTo", "(ref: Ref(T)) -> (output: T)",
               "limit: int; T: type", Construct<CountUpTo>)
        .With(op_traits::kUpdatesVariable),
    VariableOp("RefIdentity", "(input: Ref(T)) -> (output: Ref(T))", "T: type",
               FromFunction<PassVariableOn>),

    OfAnyDType(VariableOp("VarHandleOp", "() -> (resource: resource)",
                          "container: string = ''; shared_name: string = ''; "
                          "debug_name: string "
                          "= ''; dtype: type; shape: shape; allowed_devices: "
                          "list(string) = []",
                          Handle::Create<false>))
        .With(op_traits::kVariable),
    VariableOp("VarIsInitializedOp",
               "(resource: resource) -> (is_initialized: bool)", "",
               FromFunction<IsInitialised>)
        .With(op_traits::kTestsInitialisation),
    WithPlannedShape(
        OfAnyDType(VariableOp("ReadVariableOp",
                              "(resource: resource) -> (value: dtype)",
                              "dtype: type", Construct<Read>)))
        .With(op_traits::kReadsVariable | op_traits::kView),
    // Reads never copy here.
    VariableOp("DisableCopyOnRead", "(resource: resource) -> ()", "",
               FromFunction<PassVariableOn>),
    OfAnyDType(VariableOp("AssignVariableOp", kResourceUpdate,
                          "dtype: type; validate_shape: bool = false",
                          Construct<Assign>))
        .With(op_traits::kUpdatesVariable | op_traits::kAssignment),
    VariableOp("AssignAddVariableOp", kResourceUpdate, "dtype: type",
               Update::Create<Fold::kAdd>, UpdateCost)
        .With(op_traits::kUpdatesVariable | op_traits::kAssignment),
    VariableOp("AssignSubVariableOp", kResourceUpdate, "dtype: type",
               Update::Create<Fold::kSubtract>, UpdateCost)
        .With(op_traits::kUpdatesVariable | op_traits::kAssignment),
    VariableOp("ResourceCountUpTo", "(resource: resource) -> (output: T)",
               "limit: int; T: type", Construct<CountUpTo>)
        .With(op_traits::kUpdatesVariable),
    VariableOp("VariableShape", "(input: resource) -> (output: out_type)",
               "out_type: type = int32", Construct<ShapeOfVariable>),
    VariableOp("DestroyResourceOp", "(resource: resource) -> ()",
               "ignore_lookup_error: bool = true", FromFunction<Destroy>)
        .With(op_traits::kUpdatesVariable),
    VariableOp("ResourceGatherNd",
               "(resource: resource, indices: Tindices) -> (output: dtype)",
               "dtype: type; Tindices: type", Gather::Create, CopyCost)
        .With(op_traits::kReadsVariable),
    OfAnyDType(
        VariableOp("ResourceGather",
                   "(resource: resource, indices: Tindices) -> (output: dtype)",
                   "batch_dims: int = 0; validate_indices: bool = true; dtype: "
                   "type; Tindices: type",
                   Gather::Create, CopyCost))
        .With(op_traits::kReadsVariable),
    {.name = "_Aliased",
     .signature = "(earlier: T, current: T) -> (output: T)",
     .attrs = "T: type",
     .shape = SameShapeAsInput,
     .cost = NoCost,
     .cpu = FromFunction<Aliased>},
};

}  // namespace
}  // namespace stepscope
