// Ops that make, fill and read lookup tables.

#include "runtime/kernels/table/table.h"
#include "runtime/ops/host_values.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// A dense table's inputs are its reserved keys.
absl::StatusOr<std::shared_ptr<Object>> NewTable(Table::Mode mode,
                                                 const Attrs& attrs,
                                                 std::vector<Tensor> inputs) {
  Table::Options options = {mode, attrs.Type("key_dtype"),
                            attrs.Type("value_dtype")};
  if (attrs.Find("value_shape") != nullptr)
    options.value_shape = attrs.ShapeOf("value_shape");
  if (!inputs.empty()) {
    options.reserved_keys = std::move(inputs);
    options.buckets = attrs.Int("initial_num_buckets");
    options.max_load = attrs.Float("max_load_factor");
  }
  return Table::Create(std::move(options));
}

template <Table::Mode kMode>
absl::Status Anonymous(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(std::shared_ptr<Object> table,
                   NewTable(kMode, attrs, InputsOf(context)));
  return SetOutputToObject(context, 0, DType::kResource, std::move(table));
}

absl::StatusOr<Tensor> FindOrCreateTable(Table::Mode mode,
                                         const KernelSpec& spec,
                                         const std::vector<Tensor>& inputs) {
  ASSIGN_OR_RETURN(
      Tensor handle,
      ResourceOfNode(spec, spec.attrs.Bool("use_node_name_sharing"),
                     [&] { return NewTable(mode, spec.attrs, inputs); }));
  // Another node may have made a resource of this name.
  ASSIGN_OR_RETURN(const Table* table, ObjectOf<Table>(handle));
  RETURN_IF_ERROR(table->CheckDTypes(spec.attrs.Type("key_dtype"),
                                     spec.attrs.Type("value_dtype")));
  return handle;
}

template <Table::Mode kMode>
absl::StatusOr<std::unique_ptr<Kernel>> Named(const KernelSpec& spec) {
  ASSIGN_OR_RETURN(Tensor handle, FindOrCreateTable(kMode, spec, {}));
  return MakeValueKernel(std::move(handle));
}

// The table is made in the first run, which gives the reserved keys.
absl::StatusOr<std::unique_ptr<Kernel>> NamedDense(const KernelSpec& spec) {
  return MakeClosureKernel([attrs = spec.attrs,
                            name = std::string(spec.node_name),
                            host = spec.host](KernelContext& context) {
    ASSIGN_OR_RETURN(Tensor handle, FindOrCreateTable(Table::Mode::kMutable,
                                                      {attrs, {}, name, host},
                                                      InputsOf(context)));
    context.SetOutput(0, std::move(handle));
    return absl::OkStatus();
  });
}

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

absl::Status Size(KernelContext& context) {
  ASSIGN_OR_RETURN(const Table* table, ObjectOf<Table>(context.input(0)));
  ASSIGN_OR_RETURN(Tensor * size, context.AllocateOutput(0, DType::kInt64, {}));
  size->mutable_data<int64_t>()[0] = table->size();
  return absl::OkStatus();
}

constexpr std::string_view kHandleAttrs =
    "container: string = ''; shared_name: string = ''; "
    "use_node_name_sharing: bool = false; key_dtype: type; value_dtype: type";

constexpr std::string_view kPairAttrs = "Tin: type; Tout: type";

// An old-style op calls its handle a reference to a string.
const OpRegistration kOps = {
    StatefulOp("AnonymousHashTable", "() -> (table_handle: resource)",
               "key_dtype: type; value_dtype: type",
               WithAttrs<Anonymous<Table::Mode::kFixed>>, ScalarShape),
    StatefulOp("AnonymousMutableHashTable", "() -> (table_handle: resource)",
               "key_dtype: type; value_dtype: type",
               WithAttrs<Anonymous<Table::Mode::kMutable>>, ScalarShape),
    StatefulOp(
        "AnonymousMutableHashTableOfTensors", "() -> (table_handle: resource)",
        "key_dtype: type; value_dtype: type; value_shape: shape = scalar",
        WithAttrs<Anonymous<Table::Mode::kMutable>>, ScalarShape),
    StatefulOp(
        "AnonymousMutableDenseHashTable",
        "(empty_key: key_dtype, deleted_key: key_dtype) -> (table_handle: "
        "resource)",
        "key_dtype: type; value_dtype: type; value_shape: shape = scalar; "
        "initial_num_buckets: int = 131072; max_load_factor: float = 0.8",
        WithAttrs<Anonymous<Table::Mode::kMutable>>, ScalarShape),
    StatefulOp("MutableHashTable", "() -> (table_handle: Ref(string))",
               "container: string = ''; shared_name: string = ''; "
               "use_node_name_sharing: bool = false; key_dtype: type; "
               "value_dtype: type",
               Named<Table::Mode::kMutable>),
    StatefulOp("MutableHashTableOfTensors", "() -> (table_handle: Ref(string))",
               "container: string = ''; shared_name: string = ''; "
               "use_node_name_sharing: bool = false; key_dtype: type; "
               "value_dtype: type; value_shape: shape = scalar",
               Named<Table::Mode::kMutable>),
    StatefulOp("MutableHashTableOfTensorsV2", "() -> (table_handle: resource)",
               "container: string = ''; shared_name: string = ''; "
               "use_node_name_sharing: bool = false; key_dtype: type; "
               "value_dtype: type; value_shape: shape = scalar",
               Named<Table::Mode::kMutable>),
    StatefulOp(
        "MutableDenseHashTable",
        "(empty_key: key_dtype) -> (table_handle: Ref(string))",
        "container: string = ''; shared_name: string = ''; "
        "use_node_name_sharing: bool = false; key_dtype: type; value_dtype: "
        "type; value_shape: shape = scalar; initial_num_buckets: int = 131072; "
        "max_load_factor: float = 0.8",
        NamedDense),
    StatefulOp(
        "MutableDenseHashTableV2",
        "(empty_key: key_dtype, deleted_key: key_dtype) -> (table_handle: "
        "resource)",
        "container: string = ''; shared_name: string = ''; "
        "use_node_name_sharing: bool = false; key_dtype: type; value_dtype: "
        "type; value_shape: shape = scalar; initial_num_buckets: int = 131072; "
        "max_load_factor: float = 0.8",
        NamedDense),
    StatefulOp("LookupTableImport",
               "(table_handle: Ref(string), keys: Tin, values: Tout) -> ()",
               "Tin: type; Tout: type", FromFunction<Import>),
    StatefulOp("LookupTableInsert",
               "(table_handle: Ref(string), keys: Tin, values: Tout) -> ()",
               "Tin: type; Tout: type", FromFunction<Insert>),
    StatefulOp("LookupTableExport",
               "(table_handle: Ref(string)) -> (keys: Tkeys, values: Tvalues)",
               "Tkeys: type; Tvalues: type", Construct<ExportKernel>),
    StatefulOp("HashTable", "() -> (table_handle: Ref(string))", kHandleAttrs,
               Named<Table::Mode::kFixed>)
        .With(op_traits::kStaticTable),
    StatefulOp("HashTableV2", "() -> (table_handle: resource)", kHandleAttrs,
               Named<Table::Mode::kFixed>, ScalarShape)
        .With(op_traits::kStaticTable),
    StatefulOp("MutableHashTableV2", "() -> (table_handle: resource)",
               kHandleAttrs, Named<Table::Mode::kMutable>, ScalarShape),
    StatefulOp("InitializeTable",
               "(table_handle: Ref(string), keys: Tkey, values: Tval) -> ()",
               "Tkey: type; Tval: type", FromFunction<Initialise>),
    StatefulOp("InitializeTableV2",
               "(table_handle: resource, keys: Tkey, values: Tval) -> ()",
               "Tkey: type; Tval: type", FromFunction<Initialise>),
    StatefulOp("LookupTableImportV2",
               "(table_handle: resource, keys: Tin, values: Tout) -> ()",
               kPairAttrs, FromFunction<Import>),
    StatefulOp("LookupTableInsertV2",
               "(table_handle: resource, keys: Tin, values: Tout) -> ()",
               kPairAttrs, FromFunction<Insert>),
    StatefulOp("LookupTableRemoveV2",
               "(table_handle: resource, keys: Tin) -> ()", "Tin: type",
               FromFunction<Remove>),
    StatefulOp("LookupTableExportV2",
               "(table_handle: resource) -> (keys: Tkeys, values: Tvalues)",
               "Tkeys: type; Tvalues: type", Construct<ExportKernel>),
    StatefulOp("LookupTableFind",
               "(table_handle: Ref(string), keys: Tin, default_value: Tout) -> "
               "(values: Tout)",
               kPairAttrs, FromFunction<Find>),
    StatefulOp("LookupTableFindV2",
               "(table_handle: resource, keys: Tin, default_value: Tout) -> "
               "(values: Tout)",
               kPairAttrs, FromFunction<Find>),
    StatefulOp("LookupTableSize",
               "(table_handle: Ref(string)) -> (size: int64)", "",
               FromFunction<Size>, ScalarShape),
    StatefulOp("LookupTableSizeV2", "(table_handle: resource) -> (size: int64)",
               "", FromFunction<Size>, ScalarShape),
};

}  // namespace
}  // namespace stepscope
