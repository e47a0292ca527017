#include "runtime/runner/step_inputs.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "runtime/core/status_macros.h"
#include "runtime/ops/traits_of.h"
#include "runtime/runner/input_values.h"
#include "runtime/runner/invented_text.h"
#include "runtime/runner/shape_candidates.h"
#include "runtime/runner/shape_search.h"

namespace stepscope {
namespace {

// An input that gets random values.
struct RandomInput {
  // Among the step's inputs.
  size_t position = 0;
  Endpoint tensor;
  std::string name;
  DType dtype = DType::kInvalid;
  // What the graph and the user say of its shape.
  Shape known;
  // The values of the largest shape so far; a smaller one is a view of them.
  Tensor stock;
  // Set for an input of strings.
  InventedText text;
};

bool HasOpenBatch(const Shape& shape) {
  return shape.rank() > 0 && shape[0] == kUnknownDim;
}

// Whether the input's value, rather than its shape, reaches a loop's condition.
bool SteersLoop(const TypedGraph& typed, NodeId input) {
  const Graph& graph = typed.graph();
  const std::vector<bool> reached = typed.Spread(
      [&](NodeId id) { return id == input; },
      [&](NodeId id) {
        return !TraitsOf(graph[id].op).Has(op_traits::kReadsOnlyShape);
      });
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (reached[id] && TraitsOf(graph[id].op).Has(op_traits::kLoopCondition))
      return true;
  }
  return false;
}

absl::StatusOr<Tensor> RandomStrings(const InventedText& text,
                                     const Shape& shape, std::string_view seed,
                                     Allocator& allocator) {
  ASSIGN_OR_RETURN(Tensor strings,
                   Tensor::Create(DType::kString, shape, allocator));
  std::seed_seq sequence(seed.begin(), seed.end());
  std::mt19937 engine(sequence);
  for (std::string& each : strings.mutable_values<std::string>()) {
    ASSIGN_OR_RETURN(each, text.make(engine));
    if (!strings.ReserveText(each.size())) break;
  }
  RETURN_IF_ERROR(strings.CountText());
  return strings;
}

class InputMaker {
 public:
  InputMaker(const TypedGraph& typed, const RequestedStep& step,
             Allocator& allocator)
      : typed_(typed), step_(step), allocator_(allocator) {}

  absl::StatusOr<InputValues> Make(TryFeeds try_feeds) && {
    std::vector<std::string> refusals;
    for (const StepInput& input : step_.inputs) {
      const std::string name = typed_.ShortName(input.tensor);
      const bool is_given =
          input.given != nullptr && input.given->value.has_value();
      const Literal* fallback =
          ConstantDefault(typed_.graph(), input.tensor.node);
      if (is_given) {
        RETURN_IF_ERROR(AddGiven(input, name));
      } else if (input.given == nullptr && fallback != nullptr) {
        ASSIGN_OR_RETURN(values_.feeds.emplace_back(),
                         fallback->ToTensor(allocator_));
        values_.sources.emplace_back("default");
      } else if (const absl::Status status = AddRandom(input, name);
                 !status.ok()) {
        refusals.emplace_back(status.message());
      }
      if (!input.is_read) {
        values_.notes.push_back(
            absl::StrCat("The input '", name,
                         "' has no effect: the step does not read it."));
      }
    }
    if (!refusals.empty())
      return InvalidArgument(absl::StrJoin(refusals, "\n"));
    RETURN_IF_ERROR(FillRandomInputs(try_feeds));
    NoteRandomInputs();
    return std::move(values_);
  }

 private:
  absl::Status AddGiven(const StepInput& input, const std::string& name) {
    const std::string& file = input.given->file_name;
    const std::string origin =
        file.empty() ? "the given value" : absl::StrCat("'", file, "'");
    const std::string context =
        absl::StrCat("cannot feed '", name, "' with ", origin);
    const TensorType wanted = typed_.TypeOf(input.tensor);
    const Tensor& given = input.given->value;
    absl::StatusOr<Tensor> fitted = FitToInput(given, wanted, allocator_);
    RETURN_IF_ERROR(WithContext(fitted.status(), context));
    if (fitted->dtype() != given.dtype()) {
      values_.notes.push_back(absl::StrCat(
          "For the input '", name, "', ", origin, " was converted from ",
          given.dtype(), " to ", fitted->dtype(), "."));
    }
    AdoptBatch(wanted.shape, fitted->shape());
    values_.feeds.push_back(*std::move(fitted));
    values_.sources.push_back(file.empty() ? "client" : file);
    return absl::OkStatus();
  }

  absl::Status AddRandom(const StepInput& input, const std::string& name) {
    const auto [dtype, declared] = typed_.TypeOf(input.tensor);
    const absl::StatusOr<InventedText> text =
        dtype == DType::kString ? InventText(typed_.model(), input.tensor)
                                : InventedText();
    if (!text.ok())
      return InvalidArgument("cannot invent a value for the input '", name,
                             "', ", text.status().message(),
                             "; give one with --feed ", name, "=FILE");
    if (!CanBeRandom(dtype) && dtype != DType::kString) {
      return InvalidArgument(
          "cannot invent a value for the input '", name, "', whose type is ",
          dtype == DType::kInvalid ? "unknown" : DTypeName(dtype),
          "; give one with --feed ", name, "=FILE");
    }
    // With a random rate or limit, a loop may take any time.
    if (kFloatTypes.Contains(dtype) && declared.rank() <= 0 && input.is_read &&
        (input.given == nullptr || !input.given->random_shape) &&
        SteersLoop(typed_, input.tensor.node)) {
      return InvalidArgument(
          "cannot invent a value for the input '", name,
          "', which decides how long a loop runs; give one with --feed ", name,
          "=FILE");
    }
    Shape known = declared;
    if (input.given != nullptr && input.given->random_shape) {
      const Shape& asked = *input.given->random_shape;
      const absl::StatusOr<Shape> merged = MergeShapes(asked, declared);
      if (!merged.ok()) {
        return InvalidArgument("cannot use ", ShapeFlag(name, asked),
                               ": the model takes ", dtype, declared);
      }
      known = *merged;
      AdoptBatch(declared, known);
    }
    random_.push_back(
        {values_.feeds.size(), input.tensor, name, dtype, known, {}, *text});
    values_.feeds.emplace_back();
    values_.sources.emplace_back("random");
    return absl::OkStatus();
  }

  // The inputs of one step share a batch size, so the user's one wins over 1.
  void AdoptBatch(const Shape& declared, const Shape& chosen) {
    if (HasOpenBatch(declared) && chosen[0] > 0) batch_ = chosen[0];
  }

  absl::Status Fill(RandomInput& input, const Shape& shape) {
    if (!input.stock.has_value() || shape.num_elements() == kUnknownDim ||
        input.stock.num_elements() < shape.num_elements()) {
      absl::StatusOr<Tensor> stock =
          input.dtype == DType::kString
              ? RandomStrings(input.text, shape, input.name, allocator_)
              : RandomTensor(input.dtype, shape, input.name, allocator_);
      RETURN_IF_ERROR(WithContext(
          stock.status(), absl::StrCat("cannot make a value of shape ", shape,
                                       " for the input '", input.name, "'")));
      input.stock = *std::move(stock);
    }
    values_.feeds[input.position] = input.stock.View(0, shape);
    return absl::OkStatus();
  }

  absl::Status FillRandomInputs(TryFeeds try_feeds) {
    std::vector<OpenInput> open;
    std::vector<RandomInput*> guessed;
    for (RandomInput& input : random_) {
      Shape shape = input.known;
      if (HasOpenBatch(shape)) shape[0] = batch_;
      if (shape.IsFullyKnown()) {
        RETURN_IF_ERROR(Fill(input, shape));
      } else {
        open.push_back({input.tensor, CandidateShapes(typed_, input.tensor,
                                                      input.known, batch_)});
        guessed.push_back(&input);
      }
    }
    if (open.empty()) return absl::OkStatus();

    const auto fill_all = [&](absl::Span<const Shape> shapes) -> absl::Status {
      for (size_t i = 0; i < shapes.size(); ++i)
        RETURN_IF_ERROR(Fill(*guessed[i], shapes[i]));
      return absl::OkStatus();
    };
    const auto trial = [&](absl::Span<const Shape> shapes)
        -> absl::StatusOr<std::vector<Tensor>> {
      RETURN_IF_ERROR(fill_all(shapes));
      return try_feeds(values_.feeds);
    };
    ASSIGN_OR_RETURN(const std::vector<Shape> shapes,
                     SearchShapes(typed_, step_.nodes, open, trial));
    return fill_all(shapes);
  }

  void NoteRandomInputs() {
    if (random_.empty()) return;
    const auto describe = [&](std::string* text, const RandomInput& input) {
      absl::StrAppend(text, "'", input.name, "' (",
                      values_.feeds[input.position].Describe(),
                      input.text.kind.empty() ? "" : ": ", input.text.kind,
                      ")");
    };
    values_.notes.push_back(
        absl::StrCat("Seeded random values were used for ",
                     absl::StrJoin(random_, ", ", describe), "; --feed ",
                     random_.size() == 1 ? random_[0].name : "NAME",
                     "=FILE gives real ones."));
    for (const RandomInput& input : random_) {
      if (input.known.IsFullyKnown()) continue;
      const Shape& shape = values_.feeds[input.position].shape();
      values_.notes.push_back(absl::StrCat(
          "The model leaves the shape of '", input.name, "' open",
          input.known.has_rank() ? absl::StrCat(" (", input.known, ")") : "",
          ", so it was guessed; set it with a flag like ",
          ShapeFlag(input.name, shape), "."));
    }
  }

  const TypedGraph& typed_;
  const RequestedStep& step_;
  Allocator& allocator_;
  InputValues values_;
  std::vector<RandomInput> random_;
  int64_t batch_ = 1;
};

}  // namespace

absl::Status CheckNoInputIsInvented(const TypedGraph& typed,
                                    const RequestedStep& step) {
  std::vector<std::string> refusals;
  for (const StepInput& input : step.inputs) {
    if (input.given != nullptr || !input.is_read ||
        ConstantDefault(typed.graph(), input.tensor.node) != nullptr)
      continue;
    const std::string name = typed.ShortName(input.tensor);
    refusals.push_back(absl::StrCat("the input '", name,
                                    "' is not fed; give a value with --feed ",
                                    name, "=FILE"));
    if (CanBeRandom(typed.TypeOf(input.tensor).dtype)) {
      absl::StrAppend(&refusals.back(),
                      ", or ask for random ones with --shape ", name,
                      "=SIZE,... or --random-inputs");
    }
  }
  if (refusals.empty()) return absl::OkStatus();
  return InvalidArgument(absl::StrJoin(refusals, "\n"));
}

absl::StatusOr<InputValues> MakeInputValues(const TypedGraph& typed,
                                            const RequestedStep& step,
                                            Allocator& allocator,
                                            TryFeeds try_feeds) {
  return InputMaker(typed, step, allocator).Make(try_feeds);
}

}  // namespace stepscope
