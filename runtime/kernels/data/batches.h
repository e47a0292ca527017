// Collects elements, stacks them into batches, and cuts batches into rows.

#ifndef STEPSCOPE_RUNTIME_KERNELS_DATA_BATCHES_H_
#define STEPSCOPE_RUNTIME_KERNELS_DATA_BATCHES_H_

#include <deque>
#include <functional>

#include "runtime/kernels/data/dataset.h"
#include "runtime/kernels/list/held_element.h"

namespace stepscope {

using HeldElements = std::deque<HeldElement>;

// Appends elements until there are `size`, or the cursor ends. A negative size
// means all.
absl::Status Fill(const Cursor& cursor, const ElementRequest& request,
                  int64_t size, HeldElements& held);

struct BatchSize {
  // Reads the size and drop_remainder from these inputs. The node may lack the
  // second.
  static absl::StatusOr<BatchSize> Of(const DatasetNode& node, int size_input,
                                      int drop_input);

  // Takes and returns a cardinality.
  int64_t BatchesIn(int64_t elements) const {
    return elements < 0 ? elements
                        : elements / most + (elements % most >= least ? 1 : 0);
  }

  int64_t most = 1;
  int64_t least = 1;
};

// Returns one component of each row. Fails if a row lacks it.
absl::StatusOr<std::vector<const Tensor*>> ComponentOf(const HeldElements& rows,
                                                       size_t component);

// The rows must have equal shapes, and there must be at least one.
absl::StatusOr<Element> Stack(const HeldElements& rows,
                              const ElementRequest& request);

using Stacker = std::function<absl::StatusOr<Element>(const HeldElements&,
                                                      const ElementRequest&)>;

Cursor Batched(Cursor input, BatchSize size, Stacker stack);

// Returns the first dimension, on which all components must agree.
absl::StatusOr<int64_t> CountRows(const Element& batch);

// Returns a slice along the first axis of each component, which shares its
// elements.
absl::StatusOr<Element> RowOf(const Element& batch, int64_t row);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_DATA_BATCHES_H_
