// The datasets that have no other for an input.

#include <limits>
#include <utility>

#include "absl/numeric/int128.h"
#include "runtime/kernels/data/dataset.h"

namespace stepscope {
namespace {

template <typename Make>
absl::Status Indexed(int64_t count, const Make& make, Dataset& dataset) {
  dataset.cardinality = count;
  dataset.open = [=] {
    return
        [=, next = int64_t{0}](const ElementRequest&) mutable -> NextElement {
          if (next == count) return std::nullopt;
          return make(next++);
        };
  };
  return absl::OkStatus();
}

Element Inputs(const KernelContext& context) {
  Element inputs(context.num_inputs());
  for (int i = 0; i < context.num_inputs(); ++i) inputs[i] = context.input(i);
  return inputs;
}

absl::Status Range(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const int64_t start, node.Integer(0, "the start"));
  ASSIGN_OR_RETURN(const int64_t stop, node.Integer(1, "the stop"));
  ASSIGN_OR_RETURN(const int64_t step, node.Integer(2, "the step"));
  if (step == 0) return InvalidArgument("the step must not be 0");
  const DType dtype = node.attrs.TypeList("output_types")[0];
  if (!kRealTypes.Contains(dtype))
    return Unimplemented("a range cannot be of ", dtype);
  const absl::int128 wide_step = step;
  const absl::int128 count =
      (absl::int128(stop) - start + wide_step - (step > 0 ? 1 : -1)) /
      wide_step;
  constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
  const auto make = [=](int64_t index) -> NextElement {
    const auto value = static_cast<int64_t>(start + index * wide_step);
    return VisitDType(kRealTypes, dtype, [&]<typename T>() -> NextElement {
      return Element{Tensor::Scalar(static_cast<T>(value))};
    });
  };
  RETURN_IF_ERROR(Indexed(
      static_cast<int64_t>(std::clamp<absl::int128>(count, 0, kLargest)), make,
      dataset));
  // That is how tf.data spells a counter.
  if (stop == kLargest && step > 0) dataset.cardinality = kInfinite;
  return absl::OkStatus();
}

absl::Status Whole(const DatasetNode& node, Dataset& dataset) {
  return Indexed(
      1, [inputs = Inputs(node.context)](int64_t) { return inputs; }, dataset);
}

absl::Status Slices(const DatasetNode& node, Dataset& dataset) {
  const Element inputs = Inputs(node.context);
  for (const Tensor& input : inputs) {
    if (input.rank() == 0 || input.dim(0) != inputs[0].dim(0))
      return InvalidArgument(
          "the components must agree in their first dimension, but two are ",
          inputs[0].Describe(), " and ", input.Describe());
  }
  const auto make = [inputs](int64_t row) {
    Element element;
    for (const Tensor& input : inputs) {
      Shape shape;
      for (const int64_t dim : input.shape().dims().subspan(1))
        shape.Append(dim);
      element.push_back(input.View(row * shape.num_elements(), shape));
    }
    return element;
  };
  return Indexed(inputs[0].dim(0), make, dataset);
}

constexpr std::string_view kOfComponents =
    "(components: Toutput_types) -> (handle: variant)";

const OpRegistration kOps = {
    DatasetOp<Range>(
        "RangeDataset",
        "(start: int64, stop: int64, step: int64) -> (handle: variant)",
        STEPSCOPE_DATASET_ATTRS "; replicate_on_split: bool = false", true),
    DatasetOp<Whole>("TensorDataset", kOfComponents,
                     "Toutput_types: list(type) >= 1; output_shapes: "
                     "list(shape) >= 1; metadata: string = ''",
                     true),
    DatasetOp<Slices>(
        "TensorSliceDataset", kOfComponents,
        "Toutput_types: list(type) >= 1; output_shapes: list(shape) >= 1; "
        "is_files: bool = false; metadata: string = ''; replicate_on_split: "
        "bool = false",
        true),
};

}  // namespace
}  // namespace stepscope
