#include "runtime/kernels/data/dataset.h"

#include <utility>

namespace stepscope {
namespace {

// Zipping a dataset with itself again and again would double its cursors.
constexpr int64_t kMaxStages = 10'000;

// The first part is the number of tensors in each element.
const ContainerAssembler kAssembler(
    Dataset::kKind,
    [](absl::Span<const Tensor> parts,
       const StepResources&) -> absl::StatusOr<Tensor> {
      if (parts.empty()) return InvalidArgument("a window has no parts");
      ASSIGN_OR_RETURN(const int64_t each, ToInteger(parts[0], "its width"));
      parts.remove_prefix(1);
      if (each < 1 || std::ssize(parts) % each != 0)
        return InvalidArgument("a window's parts do not make elements");
      std::vector<Element> elements;
      for (; !parts.empty(); parts.remove_prefix(each))
        elements.emplace_back(parts.begin(), parts.begin() + each);
      return DatasetOfElements(std::move(elements));
    });

}  // namespace

absl::StatusOr<std::vector<Tensor>> Dataset::Parts() const {
  if (elements == nullptr)
    return Unimplemented(
        "an element that is itself a pipeline cannot be saved; only a window "
        "can");
  std::vector<Tensor> parts = {Tensor::Scalar<int64_t>(
      elements->empty() ? 1 : std::ssize(elements->front()))};
  for (const Element& element : *elements)
    parts.insert(parts.end(), element.begin(), element.end());
  return parts;
}

absl::StatusOr<std::vector<ElementFunction>> ElementFunction::AllOf(
    const KernelSpec& spec) {
  std::vector<ElementFunction> functions(spec.subplans.size());
  for (size_t i = 0; i < functions.size(); ++i) {
    functions[i].plan_ = spec.subplans[i]->Detach();
    functions[i].effects_ = spec.subplans[i]->effects();
    ASSIGN_OR_RETURN(functions[i].session_, SessionMark(*spec.host));
  }
  return functions;
}

ElementFunction ElementFunction::Capturing(
    absl::Span<const Tensor> captured) const {
  ElementFunction closure = *this;
  closure.captured_.assign(captured.begin(), captured.end());
  return closure;
}

absl::StatusOr<Element> ElementFunction::Call(
    Element element, const ElementRequest& request) const {
  // Its plan runs on threads that may be gone.
  if (request.pipeline->session.object() != session_.object())
    return FailedPrecondition("the dataset was made in another session");
  element.insert(element.end(), captured_.begin(), captured_.end());
  StepResources resources = request.resources;
  resources.iterator_state = &request.pipeline->state;
  return plan_->Call(std::move(element), resources);
}

absl::StatusOr<Cursor> ElementFunction::CallForCursor(
    Element element, const ElementRequest& request) const {
  ASSIGN_OR_RETURN(const Element made, Call(std::move(element), request));
  if (made.size() != 1)
    return InvalidArgument("the function must return one dataset");
  ASSIGN_OR_RETURN(const Dataset* dataset, ObjectOf<Dataset>(made[0]));
  return dataset->open();
}

absl::StatusOr<std::shared_ptr<const Dataset>> DatasetNode::Input(
    int index) const {
  ASSIGN_OR_RETURN(const Dataset* dataset, ObjectOf<Dataset>(inputs[index]));
  return std::shared_ptr<const Dataset>(*inputs[index].data<ObjectElement>(),
                                        dataset);
}

absl::StatusOr<int64_t> DatasetNode::Integer(int index,
                                             std::string_view what) const {
  RETURN_IF_ERROR(CheckRank(inputs[index], 0, what));
  return ToInteger(inputs[index], what);
}

absl::StatusOr<int64_t> DatasetNode::Positive(int index,
                                              std::string_view what) const {
  ASSIGN_OR_RETURN(const int64_t value, Integer(index, what));
  if (value > 0) return value;
  return InvalidArgument(what, " must be greater than zero, not ", value);
}

absl::StatusOr<int64_t> DatasetNode::Parallelism(int index,
                                                 std::string_view what) const {
  ASSIGN_OR_RETURN(const int64_t value, Integer(index, what));
  return value == kAutotune ? value : Positive(index, what);
}

ElementFunction DatasetNode::Closure(int function, std::string_view types_attr,
                                     int& next_input) const {
  const auto count = static_cast<int>(attrs().TypeList(types_attr).size());
  const int first = std::exchange(next_input, next_input + count);
  return op->functions[function].Capturing(
      absl::MakeConstSpan(inputs).subspan(first, count));
}

absl::StatusOr<Tensor> DatasetNode::Build() const {
  auto dataset = std::make_shared<Dataset>();
  dataset->origin = *this;
  for (const ElementFunction& function : op->functions)
    dataset->effects.Add(function.effects());
  for (const Tensor& each : inputs) {
    RETURN_IF_ERROR(dataset->Admit(each));
    const auto* input = dynamic_cast<Dataset*>(each.object());
    if (input == nullptr) continue;
    dataset->stages += input->stages;
    if (dataset->stages > kMaxStages)
      return InvalidArgument("a dataset has at most ", kMaxStages, " stages");
    dataset->options += input->options;
    dataset->effects.Add(input->effects);
  }
  RETURN_IF_ERROR(op->build(*this, *dataset));
  if (!dataset->stage.empty())
    dataset->open = [name = dataset->stage, open = std::move(dataset->open)] {
      return AsStage(name, open());
    };
  return Tensor::OfObject(DType::kVariant, std::move(dataset));
}

void SetIndexed(int64_t count, decltype(Dataset::at) at, Dataset& dataset) {
  dataset.cardinality = count;
  dataset.at = at;
  dataset.open = [count,
                  shared = std::make_shared<decltype(at)>(std::move(at))] {
    return CursorOf(
        [shared](const ElementRequest& request, Index& next) -> NextElement {
          if (next.at_end()) return std::nullopt;
          return (*shared)(next.value++, request);
        },
        Index{.size = count});
  };
}

absl::StatusOr<Tensor> DatasetOfElements(std::vector<Element> elements) {
  auto dataset = std::make_shared<Dataset>();
  for (const Element& element : elements) {
    for (const Tensor& component : element)
      RETURN_IF_ERROR(dataset->Admit(component));
  }
  const auto held = dataset->elements =
      std::make_shared<const std::vector<Element>>(std::move(elements));
  SetIndexed(
      std::ssize(*held),
      [held](int64_t index, const ElementRequest&) { return (*held)[index]; },
      *dataset);
  return Tensor::OfObject(DType::kVariant, std::move(dataset));
}

absl::Status CheckRandomAccess(const Dataset& dataset) {
  if (dataset.at != nullptr && dataset.cardinality >= 0)
    return absl::OkStatus();
  return FailedPrecondition(
      "the dataset's elements cannot be read in any order: its length must be "
      "known and "
      "finite, and no stage may filter or interleave");
}

absl::StatusOr<std::unique_ptr<Kernel>> MakeDatasetKernel(
    const KernelSpec& spec, DatasetBuilder build) {
  ASSIGN_OR_RETURN(std::vector<ElementFunction> functions,
                   ElementFunction::AllOf(spec));
  return MakeClosureKernel(
      [op = std::make_shared<const DatasetNode::Op>(
           build, spec.attrs, std::move(functions), spec.op_name,
           std::vector(spec.functions.begin(), spec.functions.end()))](
          KernelContext& context) {
        ASSIGN_OR_RETURN(Tensor dataset,
                         DatasetNode{op, InputsOf(context)}.Build());
        context.SetOutput(0, std::move(dataset));
        return absl::OkStatus();
      });
}

}  // namespace stepscope
