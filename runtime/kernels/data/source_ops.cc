// The datasets that make their elements from tensors, or with functions.

#include <algorithm>
#include <limits>
#include <ranges>
#include <utility>

#include "absl/numeric/int128.h"
#include "runtime/kernels/data/batches.h"
#include "runtime/kernels/data/dataset.h"
#include "runtime/ops/background_work.h"

namespace stepscope {
namespace {

absl::Status Range(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const int64_t start, node.Integer(0, "the start"));
  ASSIGN_OR_RETURN(const int64_t stop, node.Integer(1, "the stop"));
  ASSIGN_OR_RETURN(const int64_t step, node.Integer(2, "the step"));
  if (step == 0) return InvalidArgument("the step must not be 0");
  const DType dtype = node.attrs().TypeList("output_types")[0];
  if (!kRealTypes.Contains(dtype))
    return Unimplemented("a range cannot be of ", dtype);
  const absl::int128 wide_step = step;
  const absl::int128 count =
      (absl::int128(stop) - start + wide_step - (step > 0 ? 1 : -1)) /
      wide_step;
  constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();
  const auto make =
      [=](int64_t index,
          const ElementRequest& request) -> absl::StatusOr<Element> {
    Element element(1);
    ASSIGN_OR_RETURN(element[0],
                     Tensor::Create(dtype, {}, request.resources.allocator));
    RETURN_IF_ERROR(VisitDType(kRealTypes, dtype, [&]<typename T>() {
      *element[0].mutable_data<T>() =
          static_cast<T>(static_cast<int64_t>(start + index * wide_step));
      return absl::OkStatus();
    }));
    return element;
  };
  dataset.stage = "Range";
  SetIndexed(static_cast<int64_t>(std::clamp<absl::int128>(count, 0, kLargest)),
             make, dataset);
  // That is how tf.data spells a counter.
  if (stop == kLargest && step > 0) dataset.cardinality = kInfinite;
  return absl::OkStatus();
}

absl::Status Whole(const DatasetNode& node, Dataset& dataset) {
  dataset.stage = "Tensor";
  SetIndexed(
      1,
      [inputs = node.inputs](int64_t, const ElementRequest&) { return inputs; },
      dataset);
  return absl::OkStatus();
}

absl::Status Slices(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const int64_t rows, CountRows(node.inputs));
  dataset.stage = "TensorSlice";
  SetIndexed(
      rows,
      [inputs = node.inputs](int64_t row, const ElementRequest&) {
        return RowOf(inputs, row);
      },
      dataset);
  return absl::OkStatus();
}

// The inputs are the components of all elements, one element after another.
absl::Status List(const DatasetNode& node, Dataset& dataset) {
  const int64_t each = std::ssize(node.attrs().TypeList("output_types"));
  if (node.num_inputs() % each != 0)
    return InvalidArgument(node.num_inputs(),
                           " tensors do not make elements of ", each);
  dataset.stage = "List";
  SetIndexed(
      node.num_inputs() / each,
      [each, inputs = node.inputs](int64_t index, const ElementRequest&) {
        return Element(inputs.begin() + index * each,
                       inputs.begin() + (index + 1) * each);
      },
      dataset);
  return absl::OkStatus();
}

absl::Status SparseSlices(const DatasetNode& node, Dataset& dataset) {
  const Tensor& indices = node.inputs[0];
  const Tensor& values = node.inputs[1];
  const Tensor& shape = node.inputs[2];
  if (values.rank() != 1 || shape.rank() != 1 || shape.dim(0) == 0 ||
      indices.shape() != Shape{values.dim(0), shape.dim(0)} ||
      *shape.data<int64_t>() < 0)
    return InvalidArgument(
        "the indices, values and shape do not make a sparse tensor of rank 1 "
        "or more");
  const int64_t rank = shape.dim(0);
  const auto row_of = [indices, rank](int64_t entry) {
    return indices.data<int64_t>()[entry * rank];
  };
  const auto entries = std::views::iota(int64_t{0}, values.dim(0));
  if (!std::ranges::is_sorted(entries, {}, row_of))
    return Unimplemented(
        "the indices must be ordered by their first dimension");
  const auto make =
      [=](int64_t row,
          const ElementRequest& request) -> absl::StatusOr<Element> {
    const auto own = std::ranges::equal_range(entries, row, {}, row_of);
    ASSIGN_OR_RETURN(
        Tensor inner,
        Tensor::Create(DType::kInt64,
                       {static_cast<int64_t>(own.size()), rank - 1},
                       request.resources.allocator));
    int64_t* out = inner.mutable_data<int64_t>();
    for (const int64_t entry : own)
      out = std::copy_n(indices.data<int64_t>() + entry * rank + 1, rank - 1,
                        out);
    return Element{inner,
                   values.View(own.empty() ? 0 : own.front(), {inner.dim(0)}),
                   shape.View(1, {rank - 1})};
  };
  dataset.stage = "SparseTensorSlice";
  SetIndexed(*shape.data<int64_t>(), make, dataset);
  return absl::OkStatus();
}

// One function makes a state, and a second gives elements of it until it fails
// with OUT_OF_RANGE. A third then releases the state, even if the pass is
// abandoned.
class Generator final : public Cursor::State {
 public:
  struct Functions {
    ElementFunction start;
    ElementFunction next;
    ElementFunction finish;
  };

  explicit Generator(Functions functions) : functions_(std::move(functions)) {}

  ~Generator() override {
    if (!state_ || pipeline_->background == nullptr) return;
    std::ignore = pipeline_->background->Start(
        std::make_shared<Cancellation>(),
        [finish = functions_.finish, state = *state_,
         pipeline = pipeline_](const StepResources& resources) {
          finish.Call(state, {resources, pipeline, nullptr}).IgnoreError();
        });
  }

  void Keep(Bookmark& bookmark) override {
    if (bookmark.mode() != Bookmark::Mode::kCount)
      bookmark.Fail(Unimplemented(
          "the position of a generator is in its Python code, and cannot be "
          "saved"));
  }

  NextElement Next(const ElementRequest& request) override {
    if (pipeline_ == nullptr) {
      ASSIGN_OR_RETURN(state_, functions_.start.Call({}, request));
      pipeline_ = request.pipeline;
    }
    if (!state_) return std::nullopt;
    absl::StatusOr<Element> element = functions_.next.Call(*state_, request);
    if (!absl::IsOutOfRange(element.status())) return element;
    RETURN_IF_ERROR(
        functions_.finish.Call(*std::exchange(state_, {}), request).status());
    return std::nullopt;
  }

 private:
  const Functions functions_;
  std::shared_ptr<Pipeline> pipeline_;
  std::optional<Element> state_;
};

absl::Status Generate(const DatasetNode& node, Dataset& dataset) {
  int next_input = 0;
  const Generator::Functions functions = {
      node.Closure(0, "Tinit_func_args", next_input),
      node.Closure(1, "Tnext_func_args", next_input),
      node.Closure(2, "Tfinalize_func_args", next_input)};
  dataset.stage = "Generator";
  dataset.open = [=] { return Cursor::Make<Generator>(functions); };
  return absl::OkStatus();
}

const OpRegistration kOps = {
    DatasetOp<Range>(
        "RangeDataset",
        "(start: int64, stop: int64, step: int64) -> (handle: variant)",
        "replicate_on_split: bool = false; " STEPSCOPE_DATASET_ATTRS, true),
    DatasetOp<Whole>("TensorDataset",
                     "(components: Toutput_types) -> (handle: variant)",
                     "Toutput_types: list(type) >= 1; output_shapes: "
                     "list(shape) >= 1; metadata: string = ''",
                     true),
    DatasetOp<Slices>("TensorSliceDataset",
                      "(components: Toutput_types) -> (handle: variant)",
                      "Toutput_types: list(type) >= 1; output_shapes: "
                      "list(shape) >= 1; is_files: bool = false; metadata: "
                      "string = ''; replicate_on_split: bool = false",
                      true),
    DatasetOp<List>(
        "ListDataset", "(tensors: Tinput_types) -> (handle: variant)",
        "Tinput_types: list(type) >= 1; " STEPSCOPE_DATASET_ATTRS, true),
    DatasetOp<SparseSlices>("SparseTensorSliceDataset",
                            "(indices: int64, values: Tvalues, dense_shape: "
                            "int64) -> (handle: variant)",
                            "Tvalues: type", true),
    DatasetOp<Generate>(
        "GeneratorDataset",
        "(init_func_other_args: Tinit_func_args, next_func_other_args: "
        "Tnext_func_args, finalize_func_other_args: Tfinalize_func_args) -> "
        "(handle: variant)",
        "init_func: func; next_func: func; finalize_func: func; "
        "Tinit_func_args: list(type) >= 0; Tnext_func_args: list(type) >= 0; "
        "Tfinalize_func_args: list(type) >= 0; " STEPSCOPE_DATASET_ATTRS,
        true),
};

}  // namespace
}  // namespace stepscope
