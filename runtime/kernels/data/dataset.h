// A tf.data dataset: a description of a sequence of elements. Each element is
// made on the thread that asks for it, so nothing runs between steps.

#ifndef STEPSCOPE_RUNTIME_KERNELS_DATA_DATASET_H_
#define STEPSCOPE_RUNTIME_KERNELS_DATA_DATASET_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "runtime/kernels/list/variant.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {

using Element = std::vector<Tensor>;

// The step that asks for an element.
struct ElementRequest {
  const StepResources& resources;
  // See SessionMark.
  const Object* session;
};

// Nothing at the end, and from then on.
using NextElement = absl::StatusOr<std::optional<Element>>;
using Cursor = std::function<NextElement(const ElementRequest&)>;

inline constexpr int64_t kInfinite = -1;
inline constexpr int64_t kUnknownCardinality = -2;

struct Dataset final : Container {
  static constexpr std::string_view kKind = "a dataset";
  std::string_view kind() const override { return kKind; }

  // Starts from the first element. The cursor may outlive the dataset.
  std::function<Cursor()> open;
  int64_t cardinality = kUnknownCardinality;
  // A serialised Options message. Joining two merges them.
  std::string options;
  // Itself and its inputs, as often as they are read.
  int64_t stages = 1;
};

// Tells a session from all others, for as long as the tensor is held.
absl::StatusOr<Tensor> SessionMark(const KernelSpec& spec);

// A function that a dataset applies to its elements.
class ElementFunction {
 public:
  ElementFunction() = default;
  ElementFunction(std::shared_ptr<const Subplan> plan, Tensor session)
      : plan_(std::move(plan)), session_(std::move(session)) {}

  // With these inputs of the node as its last arguments.
  ElementFunction Capturing(const KernelContext& context, int first,
                            int end) const;

  absl::StatusOr<Element> Call(Element element,
                               const ElementRequest& request) const;

 private:
  std::shared_ptr<const Subplan> plan_;
  Tensor session_;
  std::vector<Tensor> captured_;
};

// What a dataset op is given.
struct DatasetNode {
  const KernelContext& context;
  const Attrs& attrs;
  const ElementFunction& function;

  // The input's dataset, kept alive.
  absl::StatusOr<std::shared_ptr<const Dataset>> Input(int index) const;
  absl::StatusOr<int64_t> Integer(int index, std::string_view what) const {
    return ToInteger(context.input(index), what);
  }
};

// Sets `open`, and the cardinality if it is known.
using DatasetBuilder = absl::Status (*)(const DatasetNode&, Dataset&);

absl::StatusOr<std::unique_ptr<Kernel>> MakeDatasetKernel(
    const KernelSpec& spec, DatasetBuilder build);

// `stateful` is as TensorFlow has it. No dataset is ever folded or merged.
template <DatasetBuilder kBuild>
constexpr OpDefinition DatasetOp(std::string_view name,
                                 std::string_view signature,
                                 std::string_view attrs,
                                 bool stateful = false) {
  return {.name = name,
          .signature = signature,
          .attrs = attrs,
          .shape = ScalarShape,
          .cost = NoCost,
          .cpu =
              [](const KernelSpec& spec) {
                return MakeDatasetKernel(spec, kBuild);
              },
          .stateful = stateful,
          .generic_over_objects = true,
          .traits = op_traits::kDataset};
}

// What most of these ops declare.
#define STEPSCOPE_ELEMENT_ATTRS \
  "output_types: list(type) >= 1; output_shapes: list(shape) >= 1"
#define STEPSCOPE_DATASET_ATTRS \
  STEPSCOPE_ELEMENT_ATTRS "; metadata: string = ''"

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_DATA_DATASET_H_
