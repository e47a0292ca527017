// Feature crosses: for each row, every combination of one value from each
// column, as a joined string or as a hash. The last column varies fastest.

#include <algorithm>
#include <functional>
#include <optional>

#include "runtime/kernels/sparse/rows.h"
#include "runtime/kernels/string/bucket_hashes.h"
#include "runtime/kernels/string/fingerprint.h"
#include "runtime/kernels/string/text_budget.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

struct Crossing {
  std::vector<Rows> columns;
  std::string separator = "_X_";
  // Null for a cross of strings. It takes the position of a column, and of a
  // value in it.
  std::function<uint64_t(size_t, const Tensor&, int64_t)> hash;
  // If there is none, the first column's hash begins the chain.
  std::optional<uint64_t> key;
  int64_t buckets = 0;
};

uint64_t Chained(uint64_t first, uint64_t second) {
  constexpr uint64_t kFactor = 0xc6a4a7935bd1e995;
  const auto folded = [](uint64_t x) { return x ^ (x >> 47); };
  const uint64_t mixed =
      (first ^ kFactor ^ folded(second * kFactor) * kFactor) * kFactor;
  return folded(folded(mixed) * kFactor);
}

uint64_t PlainHash(size_t /*column*/, const Tensor& values, int64_t i) {
  return values.dtype() == DType::kString
             ? Fingerprint64(values.data<std::string>()[i])
             : values.data<int64_t>()[i];
}

absl::StatusOr<Dims> SplitsOfCross(const std::vector<Rows>& columns) {
  Dims splits = {0};
  for (const Rows& column : columns) {
    if (!Types<int64_t, std::string>::Contains(column.values.dtype()))
      return UnsupportedDType(column.values.dtype());
    if (column.is_vector || column.count() != columns[0].count())
      return InvalidArgument(
          "the inputs must be matrices with equally many rows");
  }
  for (int64_t row = 0; !columns.empty() && row < columns[0].count(); ++row) {
    double count = 1;
    for (const Rows& column : columns)
      count *= static_cast<double>(column.length(row));
    if (count + static_cast<double>(splits.back()) > 0x1p50)
      return absl::ResourceExhaustedError("the cross has too many values");
    splits.push_back(splits.back() + static_cast<int64_t>(count));
  }
  return splits;
}

// Sets an output to the values, and returns their row splits.
absl::StatusOr<Dims> SetCrossed(KernelContext& context, int output,
                                const Crossing& how) {
  const std::vector<Rows>& columns = how.columns;
  ASSIGN_OR_RETURN(Dims splits, SplitsOfCross(columns));
  ASSIGN_OR_RETURN(
      Tensor * values,
      context.AllocateOutput(
          output, how.hash != nullptr ? DType::kInt64 : DType::kString,
          {splits.back()}));
  TextBudget budget(context);
  Dims chosen(columns.size());
  for (size_t row = 0; row + 1 < splits.size(); ++row) {
    for (int64_t out = splits[row]; out < splits[row + 1]; ++out) {
      for (int64_t c = std::ssize(columns) - 1, rest = out - splits[row];
           c >= 0; rest /= columns[c--].length(row))
        chosen[c] = columns[c].splits[row] + rest % columns[c].length(row);
      if (how.hash != nullptr) {
        std::optional<uint64_t> chain = how.key;
        for (size_t c = 0; c < columns.size(); ++c) {
          const uint64_t hash = how.hash(c, columns[c].values, chosen[c]);
          chain = chain ? Chained(*chain, hash) : hash;
        }
        values->mutable_data<int64_t>()[out] = static_cast<int64_t>(
            *chain % (how.buckets > 0 ? how.buckets : INT64_MAX));
        continue;
      }
      std::string& text = values->mutable_data<std::string>()[out];
      for (size_t c = 0; c < columns.size(); ++c) {
        const Tensor& column = columns[c].values;
        absl::StrAppend(&text, c > 0 ? how.separator : "",
                        column.dtype() == DType::kString
                            ? column.data<std::string>()[chosen[c]]
                            : absl::StrCat(column.data<int64_t>()[chosen[c]]));
      }
      RETURN_IF_ERROR(budget.Spend(text.size()));
    }
  }
  return splits;
}

absl::Status ReadHashing(const Attrs& attrs, std::string_view type_attr,
                         Crossing& how) {
  const bool is_hashed = attrs.Bool("hashed_output");
  if (attrs.Type(type_attr) != (is_hashed ? DType::kInt64 : DType::kString))
    return UnsupportedDType(attrs.Type(type_attr));
  if (is_hashed) how.hash = PlainHash;
  how.key = attrs.Int("hash_key");
  how.buckets = attrs.Int("num_buckets");
  return absl::OkStatus();
}

absl::Status ReadSaltedHashing(const KernelContext& context, int first,
                               size_t sparse_columns, Crossing& how) {
  ASSIGN_OR_RETURN(how.buckets,
                   ScalarOf<int64_t>(context.input(first), "num_buckets"));
  ASSIGN_OR_RETURN(const bool is_strong,
                   ScalarOf<bool>(context.input(first + 1), "strong_hash"));
  const auto salt = context.input(first + 2).values<int64_t>();
  if (salt.size() != 2) return InvalidArgument("the salt must be two numbers");
  how.hash = [=](size_t column, const Tensor& values, int64_t i) {
    const bool is_text = values.dtype() == DType::kString;
    if (!is_strong && (is_text || column >= sparse_columns))
      return PlainHash(column, values, i);
    // TensorFlow hashes only the low four bytes of an integer.
    const std::string_view bytes =
        is_text
            ? values.data<std::string>()[i]
            : std::string_view(values.data<char>() + i * sizeof(int64_t), 4);
    return is_strong ? SipHash(bytes, salt[0], salt[1]) : Fingerprint64(bytes);
  };
  return absl::OkStatus();
}

absl::Status SparseCross(KernelContext& context, const Attrs& attrs) {
  const auto sparse = static_cast<int>(attrs.Int("N"));
  if (std::ssize(attrs.TypeList("sparse_types")) != sparse)
    return InvalidArgument(
        "each sparse input needs indices, values and a shape");
  const int end =
      3 * sparse + static_cast<int>(attrs.TypeList("dense_types").size());
  Crossing how;
  for (int i = 0; i < sparse; ++i) {
    ASSIGN_OR_RETURN(
        how.columns.emplace_back(),
        Rows::OfSparse(context, context.input(i), context.input(sparse + i),
                       context.input(2 * sparse + i)));
  }
  for (int i = 3 * sparse; i < end; ++i) {
    ASSIGN_OR_RETURN(how.columns.emplace_back(),
                     Rows::OfDense(context.input(i)));
  }
  if (context.num_inputs() == end) {
    RETURN_IF_ERROR(ReadHashing(attrs, "out_type", how));
  } else if (context.num_inputs() == end + 1) {
    ASSIGN_OR_RETURN(how.separator, ScalarOf<std::string>(context.input(end),
                                                          "the separator"));
  } else {
    RETURN_IF_ERROR(ReadSaltedHashing(context, end, sparse, how));
  }
  ASSIGN_OR_RETURN(const Dims splits, SetCrossed(context, 1, how));
  ASSIGN_OR_RETURN(Tensor * indices, context.AllocateOutput(
                                         0, DType::kInt64, {splits.back(), 2}));
  int64_t* index = indices->mutable_data<int64_t>();
  int64_t width = 0;
  for (int64_t row = 0; row + 1 < std::ssize(splits); ++row) {
    width = std::max(width, splits[row + 1] - splits[row]);
    for (int64_t i = splits[row]; i < splits[row + 1]; ++i)
      index = std::ranges::copy(std::array{row, i - splits[row]}, index).out;
  }
  return SetOutputToVector<int64_t>(context, 2,
                                    {std::ssize(splits) - 1, width});
}

// `input_order` has a letter for each column: R for ragged, S for sparse and D
// for dense.
absl::Status RaggedCross(KernelContext& context, const Attrs& attrs) {
  const std::string& order = attrs.String("input_order");
  const auto ragged = static_cast<int>(std::ranges::count(order, 'R'));
  const auto sparse = static_cast<int>(std::ranges::count(order, 'S'));
  const auto listed = [&](std::string_view attr) {
    return std::ssize(attrs.TypeList(attr));
  };
  if (listed("ragged_values_types") != ragged ||
      listed("ragged_splits_types") != ragged ||
      listed("sparse_values_types") != sparse ||
      attrs.Int("Nsparse") != sparse ||
      listed("dense_types") != std::ranges::count(order, 'D') ||
      order.find_first_not_of("RSD") != std::string::npos)
    return InvalidArgument("input_order does not describe the inputs");
  Crossing how;
  RETURN_IF_ERROR(ReadHashing(attrs, "out_values_type", how));
  for (int r = 0, s = 2 * ragged, d = s + 3 * sparse; const char form : order) {
    const int at = form == 'R' ? r++ : form == 'S' ? s++ : d++;
    ASSIGN_OR_RETURN(
        how.columns.emplace_back(),
        form == 'R'
            ? Rows::OfRagged(context.input(ragged + at), context.input(at))
        : form == 'S' ? Rows::OfSparse(context, context.input(at),
                                       context.input(sparse + at),
                                       context.input(2 * sparse + at))
                      : Rows::OfDense(context.input(at)));
  }
  ASSIGN_OR_RETURN(const Dims splits, SetCrossed(context, 0, how));
  return SetOutputToIntegers(context, 1, attrs.Type("out_row_splits_type"),
                             {std::ssize(splits)}, splits);
}

const OpRegistration kOps = {
    PureOp("SparseCross",
           "(indices: N * int64, values: sparse_types, shapes: N * int64, "
           "dense_inputs: dense_types) -> (output_indices: int64, "
           "output_values: out_type, output_shape: int64)",
           "N: int >= 0; hashed_output: bool; num_buckets: int >= 0; hash_key: "
           "int; sparse_types: list(type) >= 0; dense_types: list(type) >= 0; "
           "out_type: type; internal_type: type",
           WithAttrs<SparseCross>),
    PureOp("SparseCrossV2",
           "(indices: N * int64, values: sparse_types, shapes: N * int64, "
           "dense_inputs: dense_types, sep: string) -> (output_indices: int64, "
           "output_values: string, output_shape: int64)",
           "N: int >= 0; sparse_types: list(type) >= 0; dense_types: "
           "list(type) >= 0",
           WithAttrs<SparseCross>),
    PureOp("SparseCrossHashed",
           "(indices: N * int64, values: sparse_types, shapes: N * int64, "
           "dense_inputs: dense_types, num_buckets: int64, strong_hash: bool, "
           "salt: int64) -> (output_indices: int64, output_values: int64, "
           "output_shape: int64)",
           "N: int >= 0; sparse_types: list(type) >= 0; dense_types: "
           "list(type) >= 0",
           WithAttrs<SparseCross>),
    PureOp("RaggedCross",
           "(ragged_values: ragged_values_types, ragged_row_splits: "
           "ragged_splits_types, sparse_indices: Nsparse * int64, "
           "sparse_values: sparse_values_types, sparse_shape: Nsparse * int64, "
           "dense_inputs: dense_types) -> (output_values: out_values_type, "
           "output_row_splits: out_row_splits_type)",
           "Nsparse: int >= 0; input_order: string; hashed_output: bool; "
           "num_buckets: int >= 0; hash_key: int; ragged_values_types: "
           "list(type) >= 0; ragged_splits_types: list(type) >= 0; "
           "sparse_values_types: list(type) >= 0; dense_types: list(type) >= "
           "0; out_values_type: type; out_row_splits_type: type",
           WithAttrs<RaggedCross>),
};

}  // namespace
}  // namespace stepscope
