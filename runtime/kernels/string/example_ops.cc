// Ops that parse serialised tf.Example records. ParseExample takes each key as
// an input of its own; ParseExampleV2 takes a tensor of keys for each kind of
// feature, and adds ragged features and a single example with no batch axis.

#include <algorithm>
#include <atomic>

#include "absl/strings/escaping.h"
#include "runtime/kernels/string/feature_column.h"
#include "runtime/kernels/string/text_budget.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

enum class Version { kV1, kV2 };

// The keys are followed by the dense defaults.
enum Input { kSerialized, kNames, kFirstKeys };

struct Feature {
  enum class Form { kSparse, kDense, kPadded, kRagged };

  Form form;
  DType dtype;
  // The key is this element of this input.
  int key_input = 0;
  int key_element = 0;
  // The output that holds the values.
  int output = 0;
  // The shape of a dense feature, or of one item of a padded feature.
  Shape shape;
  int default_input = 0;
  DType splits_dtype = DType::kInvalid;
};

// What the attributes ask for. The outputs are lists: sparse indices, values
// and shapes; dense values; ragged values and splits.
struct Features {
  std::vector<Feature> all;
  int num_sparse = 0;
  int num_dense = 0;
  int num_ragged = 0;
};

absl::Status SetDenseShape(Shape shape, Feature& feature) {
  if (shape.rank() > 0 && shape[0] == kUnknownDim) {
    feature.form = Feature::Form::kPadded;
    shape.Erase(0);
  }
  if (!shape.IsFullyKnown()) {
    return InvalidArgument(
        "only the first dimension of a dense shape may be unknown");
  }
  feature.shape = std::move(shape);
  return feature.shape.Validate();
}

absl::StatusOr<Features> ReadFeatures(const Attrs& attrs, Version version) {
  const bool is_v2 = version == Version::kV2;
  const std::vector<DType> none;
  const auto& sparse = attrs.TypeList("sparse_types");
  const auto& dense = attrs.TypeList("Tdense");
  const auto& shapes = attrs.Shapes("dense_shapes");
  const auto& ragged = is_v2 ? attrs.TypeList("ragged_value_types") : none;
  const auto& splits = is_v2 ? attrs.TypeList("ragged_split_types") : none;
  if (attrs.Int(is_v2 ? "num_sparse" : "Nsparse") != std::ssize(sparse) ||
      (!is_v2 && attrs.Int("Ndense") != std::ssize(dense)) ||
      shapes.size() != dense.size() || splits.size() != ragged.size()) {
    return InvalidArgument("the attributes disagree on the number of features");
  }

  const int num_sparse = std::ssize(sparse);
  const int num_dense = std::ssize(dense);
  Features features{{}, num_sparse, num_dense, static_cast<int>(ragged.size())};
  const auto add = [&](Feature::Form form, DType dtype, int key_list,
                       int position, int output) -> Feature& {
    const int v1_key = std::ssize(features.all);
    return features.all.emplace_back(
        Feature{.form = form,
                .dtype = dtype,
                .key_input = kFirstKeys + (is_v2 ? key_list : v1_key),
                .key_element = is_v2 ? position : 0,
                .output = output + position});
  };
  for (int i = 0; i < num_sparse; ++i)
    add(Feature::Form::kSparse, sparse[i], 0, i, num_sparse);
  const int first_default = kFirstKeys + (is_v2 ? 3 : num_sparse + num_dense);
  for (int i = 0; i < num_dense; ++i) {
    Feature& added = add(Feature::Form::kDense, dense[i], 1, i, 3 * num_sparse);
    added.default_input = first_default + i;
    RETURN_IF_ERROR(SetDenseShape(shapes[i], added));
  }
  for (int i = 0; i < features.num_ragged; ++i) {
    if (!kIndexTypes.Contains(splits[i])) return UnsupportedDType(splits[i]);
    add(Feature::Form::kRagged, ragged[i], 2, i, 3 * num_sparse + num_dense)
        .splits_dtype = splits[i];
  }
  for (const Feature& feature : features.all) {
    if (!kFeatureTypes.Contains(feature.dtype))
      return UnsupportedDType(feature.dtype);
  }
  return features;
}

absl::Status CheckBatchRank(const Shape& serialized, Version version) {
  if (version == Version::kV2 && serialized.rank() == 0)
    return absl::OkStatus();
  return WithRank(serialized, 1, "the batch of examples").status();
}

template <Version kVersion>
absl::Status ParseShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Features features,
                   ReadFeatures(context.attrs, kVersion));
  Shape batch = context.inputs[kSerialized];
  RETURN_IF_ERROR(CheckBatchRank(batch, kVersion));
  if (kVersion == Version::kV1 && !batch.has_rank()) batch = {kUnknownDim};
  const int64_t sparse_rank = batch.has_rank() ? batch.rank() + 1 : kUnknownDim;
  for (const Feature& feature : features.all) {
    Shape* values = &context.outputs[feature.output];
    if (feature.form == Feature::Form::kSparse) {
      values[-features.num_sparse] = {kUnknownDim, sparse_rank};
      *values = {kUnknownDim};
      values[features.num_sparse] = {sparse_rank};
    } else if (feature.form == Feature::Form::kRagged) {
      *values = values[features.num_ragged] = {kUnknownDim};
    } else if (batch.has_rank()) {
      *values = batch;
      if (feature.form == Feature::Form::kPadded) values->Append(kUnknownDim);
      values->Append(feature.shape.dims());
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<ExampleBatch> ParseAll(const KernelContext& context,
                                      absl::Span<const std::string_view> keys) {
  const auto records = context.input(kSerialized).values<std::string>();
  const int64_t count = std::ssize(records);
  double bytes = 0;
  for (const std::string& record : records) bytes += record.size();
  RETURN_IF_ERROR(TextBudget(context).CheckRoomFor(
      (bytes + count) * ExampleBatch::kMaxBytesPerInputByte +
      1.0 * count * keys.size() * sizeof(FeatureValues)));

  ExampleBatch examples(count, keys);
  std::atomic<int64_t> damaged = -1;
  context.pool().ParallelFor(
      count, /*cycles_each=*/2 * bytes / std::max<int64_t>(count, 1),
      [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end && damaged < 0; ++i) {
          if (!examples.Parse(i, records[i])) damaged = i;
        }
      });
  if (damaged < 0) return examples;
  return InvalidArgument("example ", damaged.load(),
                         " is not a serialised tf.Example");
}

class ParseKernel final : public Kernel {
 public:
  template <Version kVersion>
  static absl::StatusOr<std::unique_ptr<Kernel>> Create(
      const KernelSpec& spec) {
    ASSIGN_OR_RETURN(Features features, ReadFeatures(spec.attrs, kVersion));
    return std::unique_ptr<Kernel>(
        new ParseKernel(kVersion, std::move(features)));
  }

  absl::Status Run(KernelContext& context) const override {
    RETURN_IF_ERROR(CheckInputs(context));
    std::vector<std::string_view> keys;
    keys.reserve(features_.all.size());
    for (const Feature& feature : features_.all)
      keys.emplace_back(context.input(feature.key_input)
                            .data<std::string>()[feature.key_element]);
    ASSIGN_OR_RETURN(const ExampleBatch examples, ParseAll(context, keys));
    for (size_t i = 0; i < keys.size(); ++i) {
      RETURN_IF_ERROR(context.resources().cancellation.status());
      const std::string_view key = keys[i];
      const absl::Status status =
          Gather(examples, key, features_.all[i], context);
      if (!status.ok()) {
        return WithContext(status,
                           absl::StrCat("feature '", absl::CEscape(key), "'"));
      }
    }
    return absl::OkStatus();
  }

 private:
  ParseKernel(Version version, Features features)
      : version_(version), features_(std::move(features)) {}

  absl::Status CheckInputs(const KernelContext& context) const {
    const Shape& batch = context.input(kSerialized).shape();
    RETURN_IF_ERROR(CheckBatchRank(batch, version_));
    const Tensor& names = context.input(kNames);
    if (names.num_elements() > 0 && names.shape() != batch) {
      return InvalidArgument("the names must be empty or have the shape ",
                             batch, ", not ", names.shape());
    }
    const auto check_keys = [&](int input, int expected) {
      const int64_t count = context.input(input).num_elements();
      if (count == expected) return absl::OkStatus();
      return InvalidArgument("input ", input, " must hold ", expected,
                             " keys, not ", count);
    };
    if (version_ == Version::kV1) {
      for (const Feature& feature : features_.all)
        RETURN_IF_ERROR(check_keys(feature.key_input, 1));
      return absl::OkStatus();
    }
    RETURN_IF_ERROR(check_keys(kFirstKeys, features_.num_sparse));
    RETURN_IF_ERROR(check_keys(kFirstKeys + 1, features_.num_dense));
    return check_keys(kFirstKeys + 2, features_.num_ragged);
  }

  absl::Status Gather(const ExampleBatch& examples, std::string_view key,
                      const Feature& feature, KernelContext& context) const {
    const bool is_batched = context.input(kSerialized).rank() == 1;
    ASSIGN_OR_RETURN(
        const FeatureColumn column,
        FeatureColumn::Find(examples, is_batched, key, feature.dtype));
    const int output = feature.output;
    if (feature.form == Feature::Form::kSparse) {
      return column.SetSparse(context, output - features_.num_sparse, output,
                              output + features_.num_sparse);
    }
    if (feature.form == Feature::Form::kRagged) {
      return column.SetRagged(context, output, output + features_.num_ragged,
                              feature.splits_dtype);
    }
    const Tensor& fallback = context.input(feature.default_input);
    return feature.form == Feature::Form::kDense
               ? column.SetDense(context, output, feature.shape, fallback)
               : column.SetPadded(context, output, feature.shape, fallback);
  }

  const Version version_;
  const Features features_;
};

Cost ParseCost(const CostContext& context) { return {0, context.TotalBytes()}; }

const OpRegistration kOps = {
    {.name = "ParseExample",
     .signature =
         "(serialized: string, names: string, sparse_keys: Nsparse * string, "
         "dense_keys: Ndense * string, dense_defaults: Tdense) -> "
         "(sparse_indices: Nsparse * int64, sparse_values: sparse_types, "
         "sparse_shapes: Nsparse * int64, dense_values: Tdense)",
     .attrs = "Nsparse: int >= 0; Ndense: int >= 0; "
              "sparse_types: list(type) >= 0; Tdense: list(type) >= 0; "
              "dense_shapes: list(shape) >= 0",
     .shape = ParseShape<Version::kV1>,
     .cost = ParseCost,
     .cpu = ParseKernel::Create<Version::kV1>},
    {.name = "ParseExampleV2",
     .signature =
         "(serialized: string, names: string, sparse_keys: string, "
         "dense_keys: string, ragged_keys: string, dense_defaults: Tdense) -> "
         "(sparse_indices: num_sparse * int64, sparse_values: sparse_types, "
         "sparse_shapes: num_sparse * int64, dense_values: Tdense, "
         "ragged_values: ragged_value_types, "
         "ragged_row_splits: ragged_split_types)",
     .attrs = "Tdense: list(type) >= 0; num_sparse: int >= 0; "
              "sparse_types: list(type) >= 0; "
              "ragged_value_types: list(type) >= 0; "
              "ragged_split_types: list(type) >= 0; "
              "dense_shapes: list(shape) >= 0",
     .shape = ParseShape<Version::kV2>,
     .cost = ParseCost,
     .cpu = ParseKernel::Create<Version::kV2>},
};

}  // namespace
}  // namespace stepscope
