// Ops that make, fill and read lookup tables.

#include "runtime/kernels/table/table.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

class HandleKernel final : public Kernel {
 public:
  template <Table::Mode kMode>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    const DType key_dtype = spec.attrs.Type("key_dtype");
    const DType value_dtype = spec.attrs.Type("value_dtype");
    const auto make = [&] {
      return Table::Create(kMode, key_dtype, value_dtype);
    };
    ASSIGN_OR_RETURN(
        Tensor handle,
        ResourceOfNode(spec, spec.attrs.Bool("use_node_name_sharing"), make));
    // Another node may have made a resource of this name.
    ASSIGN_OR_RETURN(const Table* table, ObjectOf<Table>(handle));
    RETURN_IF_ERROR(table->CheckDTypes(key_dtype, value_dtype));
    return std::unique_ptr<Kernel>(new HandleKernel(std::move(handle)));
  }

  absl::Status Run(KernelContext& context) const override {
    context.SetOutput(0, handle_);
    return absl::OkStatus();
  }

 private:
  explicit HandleKernel(Tensor handle) : handle_(std::move(handle)) {}

  const Tensor handle_;
};

absl::Status Import(KernelContext& context) {
  ASSIGN_OR_RETURN(Table * table, ObjectOf<Table>(context.input(0)));
  return table->Fill(context.input(1), context.input(2), context);
}

absl::Status Find(KernelContext& context) {
  ASSIGN_OR_RETURN(const Table* table, ObjectOf<Table>(context.input(0)));
  ASSIGN_OR_RETURN(Tensor values,
                   table->Find(context.input(1), context.input(2), context));
  context.SetOutput(0, std::move(values));
  return absl::OkStatus();
}

absl::Status ShapeOfKeys(const ShapeContext& context) {
  context.outputs[0] = context.inputs[1];
  return absl::OkStatus();
}

absl::Status Size(KernelContext& context) {
  ASSIGN_OR_RETURN(const Table* table, ObjectOf<Table>(context.input(0)));
  ASSIGN_OR_RETURN(Tensor * size, context.AllocateOutput(0, DType::kInt64, {}));
  size->mutable_data<int64_t>()[0] = table->size();
  return absl::OkStatus();
}

Cost TrafficCost(const CostContext& context) {
  return {0, context.TotalBytes()};
}

constexpr std::string_view kHandleAttrs =
    "container: string = ''; shared_name: string = ''; "
    "use_node_name_sharing: bool = false; key_dtype: type; value_dtype: type";

const OpRegistration kOps = {
    {.name = "HashTableV2",
     .signature = "() -> (table_handle: resource)",
     .attrs = kHandleAttrs,
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = HandleKernel::Create<Table::Mode::kFixed>,
     .stateful = true},
    {.name = "MutableHashTableV2",
     .signature = "() -> (table_handle: resource)",
     .attrs = kHandleAttrs,
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = HandleKernel::Create<Table::Mode::kMutable>,
     .stateful = true},
    {.name = "LookupTableImportV2",
     .signature = "(table_handle: resource, keys: Tin, values: Tout) -> ()",
     .attrs = "Tin: type; Tout: type",
     .shape = UnknownShape,
     .cost = TrafficCost,
     .cpu = FromFunction<Import>,
     .stateful = true},
    {.name = "LookupTableFindV2",
     .signature = "(table_handle: resource, keys: Tin, default_value: Tout) -> "
                  "(values: Tout)",
     .attrs = "Tin: type; Tout: type",
     .shape = ShapeOfKeys,
     .cost = TrafficCost,
     .cpu = FromFunction<Find>,
     .stateful = true},
    {.name = "LookupTableSizeV2",
     .signature = "(table_handle: resource) -> (size: int64)",
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = FromFunction<Size>,
     .stateful = true},
};

}  // namespace
}  // namespace stepscope
