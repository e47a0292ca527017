// The datasets that put consecutive elements together, or take batches apart.

#include <algorithm>
#include <limits>
#include <utility>

#include "runtime/kernels/data/batches.h"
#include "runtime/kernels/data/dataset.h"
#include "runtime/kernels/data/run_ahead.h"
#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/list/stack_rows.h"
#include "runtime/ops/evaluate.h"

namespace stepscope {
namespace {

absl::Status SetBatched(const DatasetNode& node, BatchSize size,
                        const Stacker& stack, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  dataset.cardinality = size.BatchesIn(input->cardinality);
  dataset.open = [=] { return Batched(input->open(), size, stack); };
  if (input->at == nullptr) return absl::OkStatus();
  dataset.at = [=](int64_t index,
                   const ElementRequest& request) -> absl::StatusOr<Element> {
    HeldElements rows;
    for (int64_t row = index * size.most;
         row < input->cardinality && std::ssize(rows) < size.most; ++row) {
      ASSIGN_OR_RETURN(Element element, input->at(row, request));
      ASSIGN_OR_RETURN(
          rows.emplace_back(),
          HeldElement::Create(std::move(element), request.resources.allocator));
    }
    return stack(rows, request);
  };
  return absl::OkStatus();
}

absl::Status Batch(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const BatchSize size, BatchSize::Of(node, 1, 2));
  dataset.stage = "Batch";
  return SetBatched(node, size, Stack, dataset);
}

// Copying is bound by memory, so one thread makes the batches ahead.
absl::Status ParallelBatch(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const BatchSize size, BatchSize::Of(node, 1, 3));
  ASSIGN_OR_RETURN(const int64_t calls,
                   node.Parallelism(2, "num_parallel_calls"));
  RETURN_IF_ERROR(SetBatched(node, size, Stack, dataset));
  dataset.stage = "ParallelBatch";
  dataset.open = [calls, open = dataset.open] {
    return RunAhead::Open(open(), {.capacity = calls});
  };
  return absl::OkStatus();
}

absl::StatusOr<Shape> PartialShapeIn(const Tensor& sizes) {
  RETURN_IF_ERROR(CheckRank(sizes, 1, "a padded shape"));
  if (sizes.dim(0) >= kMaxRank ||
      std::ranges::any_of(sizes.values<int64_t>(),
                          [](int64_t size) { return size < kUnknownDim; }))
    return InvalidArgument("a padded shape has at most ", kMaxRank - 1,
                           " sizes, and each is -1 or more");
  return Shape(sizes.values<int64_t>());
}

absl::Status PaddedBatch(const DatasetNode& node, Dataset& dataset) {
  const auto count = static_cast<int>(node.attrs().Int("N"));
  if (std::ssize(node.attrs().TypeList("Toutput_types")) != count)
    return InvalidArgument(
        "each component needs one padded shape and one padding value");
  ASSIGN_OR_RETURN(const BatchSize size, BatchSize::Of(node, 1, 2 + 2 * count));
  std::vector<std::pair<Shape, Tensor>> paddings(count);
  for (int i = 0; i < count; ++i) {
    ASSIGN_OR_RETURN(paddings[i].first, PartialShapeIn(node.inputs[2 + i]));
    paddings[i].second = node.inputs[2 + count + i];
    RETURN_IF_ERROR(CheckRank(paddings[i].second, 0, "a padding value"));
  }
  const auto stack =
      [paddings](const HeldElements& rows,
                 const ElementRequest& request) -> absl::StatusOr<Element> {
    Element batch;
    for (const auto& [shape, value] : paddings) {
      ASSIGN_OR_RETURN(const auto parts, ComponentOf(rows, batch.size()));
      ASSIGN_OR_RETURN(
          batch.emplace_back(),
          StackRows(parts, value.dtype(), shape, &value, request.resources));
    }
    return batch;
  };
  dataset.stage = "PaddedBatch";
  return SetBatched(node, size, stack, dataset);
}

// Every element of every row is an entry of the sparse tensor, zero or not.
absl::Status DenseToSparseBatch(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const int64_t size, node.Positive(1, "the batch size"));
  ASSIGN_OR_RETURN(const Shape row_shape, PartialShapeIn(node.inputs[2]));
  const auto stack =
      [row_shape](const HeldElements& rows,
                  const ElementRequest& request) -> absl::StatusOr<Element> {
    ASSIGN_OR_RETURN(const auto parts, ComponentOf(rows, 0));
    Shape shape = StackedShape(std::ssize(parts), row_shape);
    int64_t count = 0;
    for (const Tensor* part : parts) {
      RETURN_IF_ERROR(CheckElementType(parts[0]->dtype(), part->dtype()));
      RETURN_IF_ERROR(CheckRank(*part, row_shape.rank(), "an element"));
      for (int axis = 0; axis < part->rank(); ++axis) {
        if (row_shape[axis] >= 0 && part->dim(axis) > row_shape[axis])
          return absl::DataLossError(
              absl::StrCat("a ", part->Describe(),
                           " element does not fit the row shape ", row_shape));
        shape[axis + 1] = std::max(shape[axis + 1], part->dim(axis));
      }
      count += part->num_elements();
    }
    Allocator& allocator = request.resources.allocator;
    ASSIGN_OR_RETURN(
        Tensor indices,
        Tensor::Create(DType::kInt64, {count, shape.rank()}, allocator));
    ASSIGN_OR_RETURN(Tensor values,
                     Tensor::Create(parts[0]->dtype(), {count}, allocator));
    int64_t* index = indices.mutable_data<int64_t>();
    for (int64_t row = 0, first = 0; row < std::ssize(parts);
         first += parts[row++]->num_elements()) {
      const Tensor& part = *parts[row];
      PlaceElement(part, values, first, part.num_elements(), request.resources);
      const Dims strides = RowMajorStrides(part.shape());
      for (int64_t i = 0; i < part.num_elements(); ++i) {
        *index++ = row;
        for (int axis = 0; axis < part.rank(); ++axis)
          *index++ = i / strides[axis] % part.dim(axis);
      }
    }
    return Evaluate(
        "SerializeSparse", {{"out_type", DType::kVariant}},
        {indices, values,
         Tensor::Vector<int64_t>({shape.dims().begin(), shape.dims().end()})},
        request.resources);
  };
  dataset.stage = "DenseToSparseBatch";
  return SetBatched(node, {size}, stack, dataset);
}

Cursor Unbatched(Cursor input) {
  return CursorOf(
      [](const ElementRequest& request, const Cursor& cursor, Element& batch,
         int64_t& row, int64_t& rows) -> NextElement {
        while (row == rows) {
          NextElement next = NextUnlessStopped(cursor, request);
          if (!next.ok() || !*next) return next;
          ASSIGN_OR_RETURN(rows, CountRows(**next));
          batch = **std::move(next);
          row = 0;
        }
        return RowOf(batch, row++);
      },
      std::move(input), Element(), int64_t{0}, int64_t{0});
}

absl::Status Unbatch(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  int64_t rows = 0;
  if (input->origin.op != nullptr && input->origin.Has("output_shapes")) {
    for (const Shape& shape : input->origin.attrs().Shapes("output_shapes"))
      rows = std::max(rows, shape.rank() > 0 ? shape[0] : 0);
  }
  if (const int64_t batches = input->cardinality; batches < 0) {
    dataset.cardinality = batches;
  } else if (rows > 0 &&
             batches <= std::numeric_limits<int64_t>::max() / rows) {
    dataset.cardinality = batches * rows;
  }
  dataset.stage = "Unbatch";
  dataset.open = [=] { return Unbatched(input->open()); };
  return absl::OkStatus();
}

// Cuts each batch into one piece for each replica. The last pieces may be
// empty.
absl::Status SplitBatches(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const int64_t replicas, node.Positive(1, "num_replicas"));
  dataset.stage = "Rebatch";
  dataset.open = [=] {
    return CursorOf(
        [](const ElementRequest& request, const Cursor& cursor, Element& batch,
           Index& piece) -> NextElement {
          if (piece.at_end()) {
            NextElement next = cursor(request);
            if (!next.ok() || !*next) return next;
            RETURN_IF_ERROR(CountRows(**next).status());
            batch = **std::move(next);
            piece.value = 0;
          }
          ASSIGN_OR_RETURN(const int64_t rows, CountRows(batch));
          const int64_t each =
              rows / piece.size + (rows % piece.size > 0 ? 1 : 0);
          const int64_t first = std::min(rows, each * piece.value++);
          Element part = batch;
          for (Tensor& component : part) {
            Shape shape = component.shape();
            shape[0] = std::min(each, rows - first);
            component =
                component.View(first * shape.Product(1, shape.rank()), shape);
          }
          return part;
        },
        input->open(), Element(), Index{replicas, replicas});
  };
  return absl::OkStatus();
}

absl::StatusOr<Element> EmptyBatch(const Attrs& attrs) {
  const std::vector<DType>& dtypes = attrs.TypeList("output_types");
  const std::vector<Shape>& shapes = attrs.Shapes("output_shapes");
  Element batch(std::min(dtypes.size(), shapes.size()));
  for (size_t i = 0; i < batch.size(); ++i) {
    Shape shape = {0};
    for (int axis = 1; axis < shapes[i].rank(); ++axis)
      shape.Append(std::max<int64_t>(shapes[i][axis], 0));
    ASSIGN_OR_RETURN(batch[i], Tensor::Create(dtypes[i], shape));
  }
  return batch;
}

// Makes batches of the listed sizes, in turn.
absl::Status Rebatch(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  const Tensor& sizes = node.inputs[1];
  if (sizes.rank() > 1 || sizes.num_elements() == 0 ||
      std::ranges::min(sizes.values<int64_t>()) < 0)
    return InvalidArgument(
        "the batch sizes must be a scalar or a vector, and none negative");
  ASSIGN_OR_RETURN(const bool drops,
                   ScalarOf<bool>(node.inputs[2], "drop_remainder"));
  ASSIGN_OR_RETURN(const Element empty, EmptyBatch(node.attrs()));
  dataset.stage = "Rebatch";
  dataset.open = [=] {
    return CursorOf(
        [=](const ElementRequest& request, const Cursor& cursor, Index& turn,
            bool& has_ended) -> NextElement {
          if (has_ended) return std::nullopt;
          if (turn.at_end()) turn.value = 0;
          const int64_t size = sizes.data<int64_t>()[turn.value++];
          if (size == 0) return empty;
          HeldElements rows;
          RETURN_IF_ERROR(Fill(cursor, request, size, rows));
          has_ended = std::ssize(rows) < size;
          if (rows.empty() || (drops && has_ended)) return std::nullopt;
          return Stack(rows, request);
        },
        Unbatched(input->open()), Index{.size = sizes.num_elements()}, false);
  };
  return absl::OkStatus();
}

// Each component of the window becomes a dataset.
absl::StatusOr<Element> AsDatasets(const HeldElements& rows,
                                   const ElementRequest& /*request*/) {
  Element window(rows[0].tensors.size());
  for (size_t component = 0; component < window.size(); ++component) {
    ASSIGN_OR_RETURN(const auto parts, ComponentOf(rows, component));
    std::vector<Element> elements(parts.size());
    for (size_t i = 0; i < parts.size(); ++i) elements[i] = {*parts[i]};
    ASSIGN_OR_RETURN(window[component], DatasetOfElements(std::move(elements)));
  }
  return window;
}

template <auto kStack>
absl::Status Window(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  ASSIGN_OR_RETURN(const int64_t size, node.Positive(1, "the window size"));
  ASSIGN_OR_RETURN(const int64_t shift, node.Positive(2, "the window shift"));
  ASSIGN_OR_RETURN(const int64_t stride, node.Positive(3, "the window stride"));
  ASSIGN_OR_RETURN(const bool drops,
                   node.num_inputs() > 4
                       ? ScalarOf<bool>(node.inputs[4], "drop_remainder")
                       : node.Flag("drop_remainder"));
  const int64_t span =
      std::min(size - 1, (INT64_MAX - 1) / stride) * stride + 1;
  const int64_t least = drops ? span : 1;
  const int64_t had = input->cardinality;
  dataset.cardinality = had < 0       ? had
                        : had < least ? 0
                                      : (had - least) / shift + 1;
  dataset.stage = "Window";
  dataset.open = [=] {
    return CursorOf(
        [=](const ElementRequest& request, const Cursor& cursor,
            HeldElements& held, int64_t& to_drop) -> NextElement {
          for (; to_drop > 0; --to_drop) {
            RETURN_IF_ERROR(Fill(cursor, request, 1, held));
            if (held.empty()) return std::nullopt;
            held.pop_front();
          }
          RETURN_IF_ERROR(Fill(cursor, request, span, held));
          if (std::ssize(held) < least) return std::nullopt;
          to_drop = shift;
          HeldElements rows;
          for (uint64_t i = 0; i < held.size(); i += stride)
            rows.push_back({held[i].tensors});
          return kStack(rows, request);
        },
        input->open(), HeldElements(), int64_t{0});
  };
  return absl::OkStatus();
}

const OpRegistration kOps = {
    DatasetOp<Batch>(
        "BatchDataset",
        "(input_dataset: variant, batch_size: int64) -> (handle: variant)",
        STEPSCOPE_DATASET_ATTRS),
    DatasetOp<Batch>("BatchDatasetV2",
                     "(input_dataset: variant, batch_size: int64, "
                     "drop_remainder: bool) -> (handle: variant)",
                     "parallel_copy: bool = false; " STEPSCOPE_DATASET_ATTRS),
    DatasetOp<ParallelBatch>(
        "ParallelBatchDataset",
        "(input_dataset: variant, batch_size: int64, num_parallel_calls: "
        "int64, drop_remainder: bool) -> (handle: variant)",
        "parallel_copy: bool = false; deterministic: string = "
        "'default'; " STEPSCOPE_DATASET_ATTRS),
    DatasetOp<PaddedBatch>(
        "PaddedBatchDataset",
        "(input_dataset: variant, batch_size: int64, padded_shapes: N * int64, "
        "padding_values: Toutput_types) -> (handle: variant)",
        "Toutput_types: list(type) >= 1; output_shapes: list(shape) >= 1; N: "
        "int >= 1; metadata: string = ''"),
    DatasetOp<PaddedBatch>(
        "PaddedBatchDatasetV2",
        "(input_dataset: variant, batch_size: int64, padded_shapes: N * int64, "
        "padding_values: Toutput_types, drop_remainder: bool) -> (handle: "
        "variant)",
        "parallel_copy: bool = false; Toutput_types: list(type) >= 1; "
        "output_shapes: list(shape) >= 1; N: int >= 1; metadata: string = ''"),
    DatasetOp<DenseToSparseBatch>("DenseToSparseBatchDataset",
                                  "(input_dataset: variant, batch_size: int64, "
                                  "row_shape: int64) -> (handle: variant)",
                                  STEPSCOPE_ELEMENT_ATTRS),
    DatasetOp<Unbatch>("UnbatchDataset",
                       "(input_dataset: variant) -> (handle: variant)",
                       STEPSCOPE_DATASET_ATTRS),
    DatasetOp<SplitBatches>(
        "RebatchDataset",
        "(input_dataset: variant, num_replicas: int64) -> (handle: variant)",
        "use_fallback: bool = true; " STEPSCOPE_ELEMENT_ATTRS),
    DatasetOp<Rebatch>("RebatchDatasetV2",
                       "(input_dataset: variant, batch_sizes: int64, "
                       "drop_remainder: bool) -> (handle: variant)",
                       STEPSCOPE_ELEMENT_ATTRS),
    DatasetOp<Window<AsDatasets>>(
        "WindowDataset",
        "(input_dataset: variant, size: int64, shift: int64, stride: int64, "
        "drop_remainder: bool) -> (handle: variant)",
        STEPSCOPE_DATASET_ATTRS),
    DatasetOp<Window<Stack>>(
        "SlidingWindowDataset",
        "(input_dataset: variant, window_size: int64, window_shift: int64, "
        "window_stride: int64) -> (handle: variant)",
        "drop_remainder: bool = true; " STEPSCOPE_ELEMENT_ATTRS),
};

}  // namespace
}  // namespace stepscope
