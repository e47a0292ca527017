// Ops that make, fill and read lookup tables.

#include "runtime/kernels/table/table.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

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

absl::Status Initialise(KernelContext& context) {
  RETURN_IF_ERROR(WithRank(context.input(1).shape(), 1, "the keys").status());
  return Import(context);
}

absl::Status Insert(KernelContext& context) {
  ASSIGN_OR_RETURN(Table * table, ObjectOf<Table>(context.input(0)));
  return table->Insert(context.input(1), context.input(2), context);
}

absl::Status Remove(KernelContext& context) {
  ASSIGN_OR_RETURN(Table * table, ObjectOf<Table>(context.input(0)));
  return table->Remove(context.input(1), context);
}

class ExportKernel final : public Kernel {
 public:
  explicit ExportKernel(const KernelSpec& spec)
      : key_dtype_(spec.attrs.Type("Tkeys")),
        value_dtype_(spec.attrs.Type("Tvalues")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const Table* table, ObjectOf<Table>(context.input(0)));
    RETURN_IF_ERROR(table->CheckDTypes(key_dtype_, value_dtype_));
    ASSIGN_OR_RETURN(auto contents, table->Export(context));
    context.SetOutput(0, std::move(contents.first));
    context.SetOutput(1, std::move(contents.second));
    return absl::OkStatus();
  }

 private:
  const DType key_dtype_;
  const DType value_dtype_;
};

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

constexpr std::string_view kPairAttrs = "Tin: type; Tout: type";

constexpr OpDefinition TableOp(std::string_view name,
                               std::string_view signature,
                               std::string_view attrs, KernelFactory cpu,
                               ShapeFunction shape = UnknownShape) {
  return {name, signature, attrs, shape, TrafficCost, cpu, /*stateful=*/true};
}

// An old-style op calls its handle a reference to a string.
const OpRegistration kOps = {
    TableOp("HashTable", "() -> (table_handle: Ref(string))", kHandleAttrs,
            HandleKernel::Create<Table::Mode::kFixed>)
        .With(op_traits::kStaticTable),
    TableOp("HashTableV2", "() -> (table_handle: resource)", kHandleAttrs,
            HandleKernel::Create<Table::Mode::kFixed>, ScalarShape)
        .With(op_traits::kStaticTable),
    TableOp("MutableHashTableV2", "() -> (table_handle: resource)",
            kHandleAttrs, HandleKernel::Create<Table::Mode::kMutable>,
            ScalarShape),
    TableOp("InitializeTable",
            "(table_handle: Ref(string), keys: Tkey, values: Tval) -> ()",
            "Tkey: type; Tval: type", FromFunction<Initialise>),
    TableOp("InitializeTableV2",
            "(table_handle: resource, keys: Tkey, values: Tval) -> ()",
            "Tkey: type; Tval: type", FromFunction<Initialise>),
    TableOp("LookupTableImportV2",
            "(table_handle: resource, keys: Tin, values: Tout) -> ()",
            kPairAttrs, FromFunction<Import>),
    TableOp("LookupTableInsertV2",
            "(table_handle: resource, keys: Tin, values: Tout) -> ()",
            kPairAttrs, FromFunction<Insert>),
    TableOp("LookupTableRemoveV2", "(table_handle: resource, keys: Tin) -> ()",
            "Tin: type", FromFunction<Remove>),
    TableOp("LookupTableExportV2",
            "(table_handle: resource) -> (keys: Tkeys, values: Tvalues)",
            "Tkeys: type; Tvalues: type", Construct<ExportKernel>),
    TableOp("LookupTableFind",
            "(table_handle: Ref(string), keys: Tin, default_value: Tout) -> "
            "(values: Tout)",
            kPairAttrs, FromFunction<Find>, ShapeOfKeys),
    TableOp("LookupTableFindV2",
            "(table_handle: resource, keys: Tin, default_value: Tout) -> "
            "(values: Tout)",
            kPairAttrs, FromFunction<Find>, ShapeOfKeys),
    TableOp("LookupTableSize", "(table_handle: Ref(string)) -> (size: int64)",
            "", FromFunction<Size>, ScalarShape),
    TableOp("LookupTableSizeV2", "(table_handle: resource) -> (size: int64)",
            "", FromFunction<Size>, ScalarShape),
};

}  // namespace
}  // namespace stepscope
