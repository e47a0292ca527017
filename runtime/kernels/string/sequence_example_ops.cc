// Ops that parse tf.SequenceExample records, and the old op for one tf.Example.
// All are made of ParseExampleV2: a record's context is an Example on the wire,
// and each step of a feature list is parsed as one.

#include <algorithm>

#include "runtime/formats/example.h"
#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/list/stack_rows.h"
#include "runtime/ops/composition.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

using Strings = std::vector<std::string>;
using Tensors = std::vector<Tensor>;

// The features to parse, of the context or of the lists.
struct Wanted {
  Strings sparse_keys, dense_keys, ragged_keys;
  std::vector<DType> sparse_types, dense_types, ragged_types, split_types;
  std::vector<Shape> dense_shapes;
  Tensors defaults;
};

absl::StatusOr<Tensors> ParseAs(const Wanted& wanted, const Tensor& records,
                                const KernelContext& context) {
  Tensors inputs = {
      records, Tensor::Vector(Strings()), Tensor::Vector(wanted.sparse_keys),
      Tensor::Vector(wanted.dense_keys), Tensor::Vector(wanted.ragged_keys)};
  inputs.insert(inputs.end(), wanted.defaults.begin(), wanted.defaults.end());
  return Evaluate("ParseExampleV2",
                  {{"num_sparse", std::ssize(wanted.sparse_types)},
                   {"sparse_types", wanted.sparse_types},
                   {"Tdense", wanted.dense_types},
                   {"ragged_value_types", wanted.ragged_types},
                   {"ragged_split_types", wanted.split_types},
                   {"dense_shapes", wanted.dense_shapes}},
                  inputs, context.resources());
}

absl::Status ParseSingle(KernelContext& context, const Attrs& attrs) {
  RETURN_IF_ERROR(CheckRank(context.input(0), 0, "the record"));
  if (attrs.Int("num_sparse") != std::ssize(attrs.TypeList("sparse_types")))
    return InvalidArgument("the attributes disagree on the number of features");
  return SetOutputs(context,
                    ParseAs({.sparse_keys = attrs.Strings("sparse_keys"),
                             .dense_keys = attrs.Strings("dense_keys"),
                             .sparse_types = attrs.TypeList("sparse_types"),
                             .dense_types = attrs.TypeList("Tdense"),
                             .dense_shapes = attrs.Shapes("dense_shapes"),
                             .defaults = InputsOf(context, 1)},
                            context.input(0), context));
}

// One feature list of every record.
struct ListColumn {
  FeatureSteps steps;
  // Where each record's steps begin, and where the last one's end.
  std::vector<int64_t> splits = {0};
  int64_t longest = 0;
  bool is_missing = false;
};

class SequenceParser {
 public:
  SequenceParser(KernelContext& context, const Attrs& attrs)
      : context_(context), records_(context.input(0)), op_(context) {
    const auto types = [&](std::string_view name) {
      return attrs.Find(name) != nullptr ? attrs.TypeList(name)
                                         : std::vector<DType>();
    };
    of_context = {.sparse_types = types("context_sparse_types"),
                  .dense_types = types("Tcontext_dense"),
                  .ragged_types = types("context_ragged_value_types"),
                  .split_types = types("context_ragged_split_types"),
                  .dense_shapes = attrs.Shapes("context_dense_shapes")};
    of_lists = {.sparse_types = types("feature_list_sparse_types"),
                .dense_types = types("feature_list_dense_types"),
                .ragged_types = types("feature_list_ragged_value_types"),
                .split_types = types("feature_list_ragged_split_types"),
                .dense_shapes = attrs.Shapes("feature_list_dense_shapes")};
  }

  // `optional` lists the dense feature lists that a record may lack.
  absl::Status Parse(const Strings& optional, bool gives_lengths) {
    ASSIGN_OR_RETURN(Tensors outputs, ParseAs(of_context, records_, context_));
    const size_t sparse = of_lists.sparse_keys.size();
    const size_t dense = of_lists.dense_keys.size();
    const size_t ragged = of_lists.ragged_keys.size();
    if (of_lists.sparse_types.size() != sparse ||
        of_lists.dense_types.size() != dense ||
        of_lists.dense_shapes.size() != dense ||
        of_lists.ragged_types.size() != ragged ||
        of_lists.split_types.size() != ragged ||
        outputs.size() + 3 * sparse + (gives_lengths ? 2 : 1) * dense +
                3 * ragged !=
            context_.num_outputs())
      return InvalidArgument(
          "the keys and attributes disagree on the number of feature lists");
    // A single record has the splits of a batch of one.
    for (size_t i = 0, count = of_context.ragged_keys.size();
         i < count && records_.rank() == 0; ++i)
      outputs.end()[i - count] =
          op_.Cast(op_.Integers({0, outputs.end()[i - 2 * count].dim(0)}),
                   of_context.split_types[i]);
    ASSIGN_OR_RETURN(const std::vector<ListColumn> columns, FindColumns());
    const auto append =
        [&](size_t count, size_t each,
            absl::FunctionRef<absl::StatusOr<Tensors>(size_t)> parse) {
          const size_t first = outputs.size();
          outputs.resize(first + count * each);
          for (size_t i = 0; i < count; ++i) {
            ASSIGN_OR_RETURN(const Tensors parts, parse(i));
            for (size_t part = 0; part < each; ++part)
              outputs[first + part * count + i] = parts[part];
          }
          return absl::OkStatus();
        };
    RETURN_IF_ERROR(
        append(sparse, 3, [&](size_t i) { return Sparse(i, columns[i]); }));
    RETURN_IF_ERROR(append(dense, gives_lengths ? 2 : 1, [&](size_t i) {
      return Dense(i, columns[sparse + i], optional);
    }));
    RETURN_IF_ERROR(append(ragged, 3, [&](size_t i) {
      return Ragged(i, columns[sparse + dense + i]);
    }));
    return op_.Return(std::move(outputs));
  }

  // The caller sets the keys, and the context's defaults.
  Wanted of_context;
  Wanted of_lists;

 private:
  absl::StatusOr<std::vector<ListColumn>> FindColumns() const {
    Strings keys = of_lists.sparse_keys;
    keys.insert(keys.end(), of_lists.dense_keys.begin(),
                of_lists.dense_keys.end());
    keys.insert(keys.end(), of_lists.ragged_keys.begin(),
                of_lists.ragged_keys.end());
    std::vector<ListColumn> columns(keys.size());
    for (const std::string& record : records_.values<std::string>()) {
      ASSIGN_OR_RETURN(auto lists, FindFeatureLists(record, keys));
      for (size_t i = 0; i < keys.size(); ++i) {
        ListColumn& column = columns[i];
        column.is_missing |= !lists[i];
        if (lists[i])
          std::ranges::move(*lists[i], std::back_inserter(column.steps));
        column.longest = std::max(
            column.longest, std::ssize(column.steps) - column.splits.back());
        column.splits.push_back(std::ssize(column.steps));
      }
    }
    return columns;
  }

  absl::StatusOr<Tensors> Sparse(size_t i, const ListColumn& column) {
    ASSIGN_OR_RETURN(Tensors parts,
                     ParseAs({.sparse_keys = {of_lists.sparse_keys[i]},
                              .sparse_types = {of_lists.sparse_types[i]}},
                             Tensor::Vector(column.steps), context_));
    const int64_t count = parts[1].dim(0);
    std::vector<int64_t> indices;
    for (int64_t entry = 0, record = 0; entry < count; ++entry) {
      const int64_t* at = parts[0].data<int64_t>() + 2 * entry;
      while (column.splits[record + 1] <= at[0]) ++record;
      if (records_.rank() > 0) indices.push_back(record);
      indices.insert(indices.end(), {at[0] - column.splits[record], at[1]});
    }
    Shape shape = records_.shape();
    shape.Append({column.longest, parts[2].data<int64_t>()[1]});
    return Tensors{op_.Reshape(op_.Integers(indices), {count, shape.rank()}),
                   parts[1], op_.Integers(shape.dims())};
  }

  absl::StatusOr<Tensors> Dense(size_t i, const ListColumn& column,
                                const Strings& optional) {
    const std::string& key = of_lists.dense_keys[i];
    const Shape& shape = of_lists.dense_shapes[i];
    if (column.is_missing && std::ranges::count(optional, key) == 0)
      return InvalidArgument("the feature list '", key,
                             "' is required, but a record lacks it");
    if (!shape.IsFullyKnown())
      return InvalidArgument("the feature list '", key,
                             "' needs a known shape");
    const DType dtype = of_lists.dense_types[i];
    ASSIGN_OR_RETURN(const Tensor none, context_.AllocateTemporary(dtype, {0}));
    ASSIGN_OR_RETURN(const Tensors parts,
                     ParseAs({.dense_keys = {key},
                              .dense_types = {dtype},
                              .dense_shapes = {shape},
                              .defaults = {none}},
                             Tensor::Vector(column.steps), context_));
    Tensors rows(records_.num_elements());
    std::vector<const Tensor*> pointers(rows.size());
    std::vector<int64_t> lengths(rows.size());
    for (size_t row = 0; row < rows.size(); ++row) {
      lengths[row] = column.splits[row + 1] - column.splits[row];
      rows[row] = parts[0].View(column.splits[row] * shape.num_elements(),
                                StackedShape(lengths[row], shape));
      pointers[row] = &rows[row];
    }
    if (records_.rank() == 0)
      return Tensors{rows[0], Tensor::Scalar(lengths[0])};
    ASSIGN_OR_RETURN(
        const Tensor padded,
        StackRows(pointers, dtype, StackedShape(kUnknownDim, shape), nullptr,
                  context_.resources()));
    return Tensors{padded, op_.Integers(lengths)};
  }

  absl::StatusOr<Tensors> Ragged(size_t i, const ListColumn& column) {
    const DType splits = of_lists.split_types[i];
    ASSIGN_OR_RETURN(const Tensors parts,
                     ParseAs({.ragged_keys = {of_lists.ragged_keys[i]},
                              .ragged_types = {of_lists.ragged_types[i]},
                              .split_types = {splits}},
                             Tensor::Vector(column.steps), context_));
    return Tensors{parts[0], op_.Cast(op_.Integers(column.splits), splits),
                   parts[1]};
  }

  KernelContext& context_;
  const Tensor& records_;
  Composition op_;
};

Strings StringsIn(const Tensor& tensor) {
  return {tensor.values<std::string>().begin(),
          tensor.values<std::string>().end()};
}

absl::Status ParseSequencesV2(KernelContext& context, const Attrs& attrs) {
  SequenceParser parser(context, attrs);
  int input = 2;
  for (Wanted* wanted : {&parser.of_context, &parser.of_lists}) {
    for (Strings* keys :
         {&wanted->sparse_keys, &wanted->dense_keys, &wanted->ragged_keys})
      *keys = StringsIn(context.input(input++));
  }
  const auto is_optional = context.input(input).values<bool>();
  if (is_optional.size() != parser.of_lists.dense_keys.size())
    return InvalidArgument(
        "each dense feature list needs to say whether it may be missing");
  Strings optional;
  for (size_t i = 0; i < is_optional.size(); ++i) {
    if (is_optional[i]) optional.push_back(parser.of_lists.dense_keys[i]);
  }
  parser.of_context.defaults = InputsOf(context, input + 1);
  return parser.Parse(optional, /*gives_lengths=*/true);
}

absl::Status ParseSequences(KernelContext& context, const Attrs& attrs) {
  RETURN_IF_ERROR(CheckRank(context.input(0), 1, "the records"));
  SequenceParser parser(context, attrs);
  parser.of_context.sparse_keys = attrs.Strings("context_sparse_keys");
  parser.of_context.dense_keys = attrs.Strings("context_dense_keys");
  parser.of_context.defaults = InputsOf(context, 2);
  parser.of_lists.sparse_keys = attrs.Strings("feature_list_sparse_keys");
  parser.of_lists.dense_keys = attrs.Strings("feature_list_dense_keys");
  return parser.Parse(attrs.Strings("feature_list_dense_missing_assumed_empty"),
                      /*gives_lengths=*/true);
}

absl::Status ParseOneSequence(KernelContext& context, const Attrs& attrs) {
  RETURN_IF_ERROR(CheckRank(context.input(0), 0, "the record"));
  SequenceParser parser(context, attrs);
  int input = 2;
  for (const auto& [keys, count] :
       {std::pair{&parser.of_context.sparse_keys, "Ncontext_sparse"},
        {&parser.of_context.dense_keys, "Ncontext_dense"},
        {&parser.of_lists.sparse_keys, "Nfeature_list_sparse"},
        {&parser.of_lists.dense_keys, "Nfeature_list_dense"}}) {
    for (int64_t i = 0; i < attrs.Int(count); ++i) {
      ASSIGN_OR_RETURN(keys->emplace_back(),
                       ScalarOf<std::string>(context.input(input++), "a key"));
    }
  }
  parser.of_context.defaults = InputsOf(context, input);
  // The last input is a name for errors.
  parser.of_context.defaults.pop_back();
  return parser.Parse(StringsIn(context.input(1)), /*gives_lengths=*/false);
}

const OpRegistration kOps = {
    PureOp("ParseSingleExample",
           "(serialized: string, dense_defaults: Tdense) -> (sparse_indices: "
           "num_sparse * int64, sparse_values: sparse_types, sparse_shapes: "
           "num_sparse * int64, dense_values: Tdense)",
           "num_sparse: int >= 0; sparse_keys: list(string) >= 0; dense_keys: "
           "list(string) >= 0; sparse_types: list(type) >= 0; Tdense: "
           "list(type) >= 0; dense_shapes: list(shape) >= 0",
           WithAttrs<ParseSingle>),
    PureOp(
        "ParseSequenceExample",
        "(serialized: string, debug_name: string, context_dense_defaults: "
        "Tcontext_dense) -> (context_sparse_indices: Ncontext_sparse * int64, "
        "context_sparse_values: context_sparse_types, context_sparse_shapes: "
        "Ncontext_sparse * int64, context_dense_values: Tcontext_dense, "
        "feature_list_sparse_indices: Nfeature_list_sparse * int64, "
        "feature_list_sparse_values: feature_list_sparse_types, "
        "feature_list_sparse_shapes: Nfeature_list_sparse * int64, "
        "feature_list_dense_values: feature_list_dense_types, "
        "feature_list_dense_lengths: Nfeature_list_dense * int64)",
        "feature_list_dense_missing_assumed_empty: list(string) >= 0; "
        "context_sparse_keys: list(string) >= 0; context_dense_keys: "
        "list(string) >= 0; feature_list_sparse_keys: list(string) >= 0; "
        "feature_list_dense_keys: list(string) >= 0; Ncontext_sparse: int >= 0 "
        "= 0; Ncontext_dense: int >= 0 = 0; Nfeature_list_sparse: int >= 0 = "
        "0; Nfeature_list_dense: int >= 0 = 0; context_sparse_types: "
        "list(type) >= 0 = []; Tcontext_dense: list(type) >= 0 = []; "
        "feature_list_dense_types: list(type) >= 0 = []; context_dense_shapes: "
        "list(shape) >= 0 = []; feature_list_sparse_types: list(type) >= 0 = "
        "[]; feature_list_dense_shapes: list(shape) >= 0 = []",
        WithAttrs<ParseSequences>),
    PureOp(
        "ParseSequenceExampleV2",
        "(serialized: string, debug_name: string, context_sparse_keys: string, "
        "context_dense_keys: string, context_ragged_keys: string, "
        "feature_list_sparse_keys: string, feature_list_dense_keys: string, "
        "feature_list_ragged_keys: string, "
        "feature_list_dense_missing_assumed_empty: bool, "
        "context_dense_defaults: Tcontext_dense) -> (context_sparse_indices: "
        "Ncontext_sparse * int64, context_sparse_values: context_sparse_types, "
        "context_sparse_shapes: Ncontext_sparse * int64, context_dense_values: "
        "Tcontext_dense, context_ragged_values: context_ragged_value_types, "
        "context_ragged_row_splits: context_ragged_split_types, "
        "feature_list_sparse_indices: Nfeature_list_sparse * int64, "
        "feature_list_sparse_values: feature_list_sparse_types, "
        "feature_list_sparse_shapes: Nfeature_list_sparse * int64, "
        "feature_list_dense_values: feature_list_dense_types, "
        "feature_list_dense_lengths: Nfeature_list_dense * int64, "
        "feature_list_ragged_values: feature_list_ragged_value_types, "
        "feature_list_ragged_outer_splits: feature_list_ragged_split_types, "
        "feature_list_ragged_inner_splits: feature_list_ragged_split_types)",
        "Ncontext_sparse: int >= 0 = 0; Tcontext_dense: list(type) >= 0 = []; "
        "context_sparse_types: list(type) >= 0 = []; "
        "context_ragged_value_types: list(type) >= 0 = []; "
        "context_ragged_split_types: list(type) >= 0 = []; "
        "context_dense_shapes: list(shape) >= 0 = []; Nfeature_list_sparse: "
        "int >= 0 = 0; Nfeature_list_dense: int >= 0 = 0; "
        "feature_list_dense_types: list(type) >= 0 = []; "
        "feature_list_sparse_types: list(type) >= 0 = []; "
        "feature_list_ragged_value_types: list(type) >= 0 = []; "
        "feature_list_ragged_split_types: list(type) >= 0 = []; "
        "feature_list_dense_shapes: list(shape) >= 0 = []",
        WithAttrs<ParseSequencesV2>),
    PureOp(
        "ParseSingleSequenceExample",
        "(serialized: string, feature_list_dense_missing_assumed_empty: "
        "string, context_sparse_keys: Ncontext_sparse * string, "
        "context_dense_keys: Ncontext_dense * string, "
        "feature_list_sparse_keys: Nfeature_list_sparse * string, "
        "feature_list_dense_keys: Nfeature_list_dense * string, "
        "context_dense_defaults: Tcontext_dense, debug_name: string) -> "
        "(context_sparse_indices: Ncontext_sparse * int64, "
        "context_sparse_values: context_sparse_types, context_sparse_shapes: "
        "Ncontext_sparse * int64, context_dense_values: Tcontext_dense, "
        "feature_list_sparse_indices: Nfeature_list_sparse * int64, "
        "feature_list_sparse_values: feature_list_sparse_types, "
        "feature_list_sparse_shapes: Nfeature_list_sparse * int64, "
        "feature_list_dense_values: feature_list_dense_types)",
        "Ncontext_sparse: int >= 0 = 0; Ncontext_dense: int >= 0 = 0; "
        "Nfeature_list_sparse: int >= 0 = 0; Nfeature_list_dense: int >= 0 = "
        "0; context_sparse_types: list(type) >= 0 = []; Tcontext_dense: "
        "list(type) >= 0 = []; feature_list_dense_types: list(type) >= 0 = []; "
        "context_dense_shapes: list(shape) >= 0 = []; "
        "feature_list_sparse_types: list(type) >= 0 = []; "
        "feature_list_dense_shapes: list(shape) >= 0 = []",
        WithAttrs<ParseOneSequence>),
};

}  // namespace
}  // namespace stepscope
