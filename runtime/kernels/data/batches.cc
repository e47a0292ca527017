#include "runtime/kernels/data/batches.h"

#include <utility>

#include "runtime/kernels/list/stack_rows.h"

namespace stepscope {

absl::Status Fill(const Cursor& cursor, const ElementRequest& request,
                  int64_t size, HeldElements& held) {
  while (size < 0 || std::ssize(held) < size) {
    ASSIGN_OR_RETURN(std::optional<Element> next,
                     NextUnlessStopped(cursor, request));
    if (!next) break;
    ASSIGN_OR_RETURN(
        HeldElement element,
        HeldElement::Create(*std::move(next), request.resources.allocator));
    held.push_back(std::move(element));
  }
  return absl::OkStatus();
}

absl::StatusOr<BatchSize> BatchSize::Of(const DatasetNode& node, int size_input,
                                        int drop_input) {
  ASSIGN_OR_RETURN(const int64_t size,
                   node.Positive(size_input, "the batch size"));
  if (drop_input >= node.num_inputs()) return BatchSize{size};
  ASSIGN_OR_RETURN(const bool drops,
                   ScalarOf<bool>(node.inputs[drop_input], "drop_remainder"));
  return BatchSize{size, drops ? size : 1};
}

absl::StatusOr<std::vector<const Tensor*>> ComponentOf(const HeldElements& rows,
                                                       size_t component) {
  std::vector<const Tensor*> parts;
  parts.reserve(rows.size());
  for (const HeldElement& row : rows) {
    if (component >= row.tensors.size())
      return InvalidArgument(
          "cannot make a batch: an element has too few tensors");
    parts.push_back(&row.tensors[component]);
  }
  return parts;
}

absl::StatusOr<Element> Stack(const HeldElements& rows,
                              const ElementRequest& request) {
  Element batch(rows[0].tensors.size());
  for (size_t component = 0; component < batch.size(); ++component) {
    ASSIGN_OR_RETURN(const std::vector<const Tensor*> parts,
                     ComponentOf(rows, component));
    for (const Tensor* part : parts) {
      if (part->shape() != parts[0]->shape())
        return InvalidArgument(
            "cannot make a batch of tensors with different shapes: component ",
            component, " is ", parts[0]->shape(), " in one element and ",
            part->shape(), " in another; use padded_batch or ragged_batch");
    }
    ASSIGN_OR_RETURN(batch[component],
                     StackRows(parts, parts[0]->dtype(), parts[0]->shape(),
                               nullptr, request.resources));
  }
  return batch;
}

Cursor Batched(Cursor input, BatchSize size, Stacker stack) {
  return CursorOf(
      [size, stack = std::move(stack)](const ElementRequest& request,
                                       const Cursor& cursor) -> NextElement {
        HeldElements rows;
        RETURN_IF_ERROR(Fill(cursor, request, size.most, rows));
        if (std::ssize(rows) < size.least) return std::nullopt;
        return stack(rows, request);
      },
      std::move(input));
}

absl::StatusOr<int64_t> CountRows(const Element& batch) {
  if (batch.empty()) return InvalidArgument("an element has no components");
  for (const Tensor& component : batch) {
    if (component.rank() == 0 || component.dim(0) != batch[0].dim(0))
      return InvalidArgument(
          "the components must agree in their first dimension, but two are ",
          batch[0].Describe(), " and ", component.Describe());
  }
  return batch[0].dim(0);
}

absl::StatusOr<Element> RowOf(const Element& batch, int64_t row) {
  ASSIGN_OR_RETURN(const int64_t rows, CountRows(batch));
  if (row < 0 || row >= rows)
    return InvalidArgument("there is no row ", row, " in an element of ", rows);
  Element element;
  element.reserve(batch.size());
  for (const Tensor& component : batch) {
    const Shape shape(component.shape().dims().subspan(1));
    element.push_back(component.View(row * shape.num_elements(), shape));
  }
  return element;
}

}  // namespace stepscope
