// A tf.data dataset: a description of a sequence of elements, and the way to
// declare an op that makes one.

#ifndef STEPSCOPE_RUNTIME_KERNELS_DATA_DATASET_H_
#define STEPSCOPE_RUNTIME_KERNELS_DATA_DATASET_H_

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runtime/kernels/data/cursor.h"
#include "runtime/kernels/list/variant.h"
#include "runtime/ops/host_values.h"
#include "runtime/ops/op.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {

inline constexpr int64_t kInfinite = -1;
inline constexpr int64_t kUnknownCardinality = -2;
// A count of threads or of buffered elements that the runtime chooses.
inline constexpr int64_t kAutotune = -1;

// A function that a dataset applies to its elements.
class ElementFunction {
 public:
  // Returns one for each function of the node.
  static absl::StatusOr<std::vector<ElementFunction>> AllOf(
      const KernelSpec& spec);

  // With these tensors as its last arguments.
  ElementFunction Capturing(absl::Span<const Tensor> captured) const;

  const Subplan::Effects& effects() const { return effects_; }

  absl::StatusOr<Element> Call(Element element,
                               const ElementRequest& request) const;

  // For a function that must return one scalar of dtype T.
  template <typename T>
  absl::StatusOr<T> CallForScalar(Element element,
                                  const ElementRequest& request) const {
    ASSIGN_OR_RETURN(const Element results, Call(std::move(element), request));
    if (results.size() != 1 || results[0].dtype() != kDTypeOf<T> ||
        results[0].num_elements() != 1)
      return InvalidArgument("the dataset's function must return one ",
                             kDTypeOf<T>);
    return *results[0].data<T>();
  }

  // For a function that must return one dataset. Opens that dataset.
  absl::StatusOr<Cursor> CallForCursor(Element element,
                                       const ElementRequest& request) const;

 private:
  std::shared_ptr<const Subplan> plan_;
  Subplan::Effects effects_;
  Tensor session_;
  std::vector<Tensor> captured_;
};

struct Dataset;
struct DatasetNode;

// Sets `open`, and whatever else is known of the dataset.
using DatasetBuilder = absl::Status (*)(const DatasetNode&, Dataset&);

// One run of a dataset op.
struct DatasetNode {
  // What all runs of the op share.
  struct Op {
    DatasetBuilder build;
    Attrs attrs;
    std::vector<ElementFunction> functions;
    // As in KernelSpec. They are empty for a stage that another op made.
    std::string_view name;
    std::vector<std::shared_ptr<const Function>> definitions;
  };

  const Attrs& attrs() const { return op->attrs; }

  // For the attributes and inputs that only some versions of an op have.
  bool Has(std::string_view attr) const {
    return attrs().Find(attr) != nullptr;
  }
  bool Flag(std::string_view attr) const {
    return Has(attr) && attrs().Bool(attr);
  }
  int num_inputs() const { return static_cast<int>(inputs.size()); }

  // The input's dataset, kept alive.
  absl::StatusOr<std::shared_ptr<const Dataset>> Input(int index) const;

  // Each reads a scalar input. `what` names it in the error.
  absl::StatusOr<int64_t> Integer(int index, std::string_view what) const;
  absl::StatusOr<int64_t> Positive(int index, std::string_view what) const;
  // The input is positive or kAutotune.
  absl::StatusOr<int64_t> Parallelism(int index, std::string_view what) const;

  // Returns a function with its captured inputs, which begin at `next_input`
  // and have the dtypes that `types_attr` lists. Advances `next_input` past
  // them.
  ElementFunction Closure(int function, std::string_view types_attr,
                          int& next_input) const;

  // Returns the dataset, as a variant.
  absl::StatusOr<Tensor> Build() const;

  std::shared_ptr<const Op> op;
  std::vector<Tensor> inputs;
};

struct Dataset final : Container {
  static constexpr std::string_view kKind = "a dataset";
  std::string_view kind() const override { return kKind; }

  // Only a dataset of elements that exist already has parts.
  absl::StatusOr<std::vector<Tensor>> Parts() const override;

  // The stage's name in traces, or empty if it only passes on its input.
  std::string_view stage;
  // Starts from the first element. The cursor may outlive the dataset.
  std::function<Cursor()> open;
  // Returns the element at an index below the cardinality. It is null unless
  // the elements can be read in any order.
  std::function<absl::StatusOr<Element>(int64_t, const ElementRequest&)> at;
  int64_t cardinality = kUnknownCardinality;
  // A serialised Options message. Joining two merges them.
  std::string options;
  // Itself and its inputs, as often as they are read.
  int64_t stages = 1;
  // Those of its own functions and of its inputs'.
  Subplan::Effects effects;
  // What made it. The op is null for a dataset that no op made, such as a
  // window.
  DatasetNode origin;
  // The elements of such a dataset.
  std::shared_ptr<const std::vector<Element>> elements;
};

// Returns a dataset of elements that exist already, as a variant.
absl::StatusOr<Tensor> DatasetOfElements(std::vector<Element> elements);

// Makes a dataset whose elements can be read in any order.
void SetIndexed(int64_t count, decltype(Dataset::at) at, Dataset& dataset);

// Fails unless the dataset has `at`, and a finite cardinality.
absl::Status CheckRandomAccess(const Dataset& dataset);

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
          .traits = op_traits::kDataset | op_traits::kOwnsCalls};
}

// What most of these ops declare.
#define STEPSCOPE_ELEMENT_ATTRS \
  "output_types: list(type) >= 1; output_shapes: list(shape) >= 1"
#define STEPSCOPE_DATASET_ATTRS \
  STEPSCOPE_ELEMENT_ATTRS "; metadata: string = ''"

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_DATA_DATASET_H_
