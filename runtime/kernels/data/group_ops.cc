// The datasets that group the elements of another by a key. Groups that are
// left at the end come in the order of their keys.

#include <map>
#include <utility>

#include "runtime/kernels/data/batches.h"
#include "runtime/kernels/data/dataset.h"

namespace stepscope {
namespace {

// Hands each full group to a function, which returns a dataset of the output.
class WindowGrouper final : public Cursor::State {
 public:
  struct Functions {
    ElementFunction key;
    ElementFunction reduce;
    ElementFunction window_size;
  };

  WindowGrouper(Cursor input, Functions functions)
      : input_(std::move(input)), functions_(std::move(functions)) {}

  void Keep(Bookmark& bookmark) override {
    bookmark.Keep(input_, groups_, reduced_);
    output_.Keep(bookmark, [&] {
      return functions_.reduce.CallForCursor(reduced_, bookmark.request());
    });
  }

  NextElement Next(const ElementRequest& request) override {
    while (true) {
      if (NextElement next = output_(request); !next.ok() || *next) return next;
      output_.Close();
      reduced_.clear();
      ASSIGN_OR_RETURN(const Groups::iterator full, NextGroup(request));
      if (full == groups_.end()) return std::nullopt;
      const Groups::node_type group = groups_.extract(full);
      std::vector<Element> elements;
      elements.reserve(group.mapped().elements.size());
      for (HeldElement& held : group.mapped().elements)
        elements.push_back(std::move(held.tensors));
      ASSIGN_OR_RETURN(Tensor window, DatasetOfElements(std::move(elements)));
      reduced_ = {Tensor::Scalar(group.key()), std::move(window)};
      ASSIGN_OR_RETURN(output_,
                       functions_.reduce.CallForCursor(reduced_, request));
    }
  }

 private:
  struct Group {
    void Keep(Bookmark& bookmark) { bookmark.Keep(size, elements); }

    int64_t size = 0;
    HeldElements elements;
  };
  using Groups = std::map<int64_t, Group>;

  absl::StatusOr<Groups::iterator> NextGroup(const ElementRequest& request) {
    while (true) {
      ASSIGN_OR_RETURN(std::optional<Element> next,
                       NextUnlessStopped(input_, request));
      if (!next) return groups_.begin();
      ASSIGN_OR_RETURN(const int64_t key,
                       functions_.key.CallForScalar<int64_t>(*next, request));
      auto group = groups_.find(key);
      if (group == groups_.end()) {
        ASSIGN_OR_RETURN(const int64_t size,
                         functions_.window_size.CallForScalar<int64_t>(
                             {Tensor::Scalar(key)}, request));
        if (size < 1)
          return InvalidArgument(
              "the window size must be greater than zero, not ", size);
        group = groups_.try_emplace(key, size).first;
      }
      ASSIGN_OR_RETURN(
          HeldElement held,
          HeldElement::Create(*std::move(next), request.resources.allocator));
      group->second.elements.push_back(std::move(held));
      if (std::ssize(group->second.elements) == group->second.size)
        return group;
    }
  }

  Cursor input_;
  const Functions functions_;
  Groups groups_;
  // The arguments from which the function made the output.
  Element reduced_;
  Cursor output_;
};

absl::Status GroupByWindow(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  int next_input = 1;
  const WindowGrouper::Functions functions = {
      node.Closure(0, "Tkey_func_other_arguments", next_input),
      node.Closure(1, "Treduce_func_other_arguments", next_input),
      node.Closure(2, "Twindow_size_func_other_arguments", next_input)};
  dataset.stage = "GroupByWindow";
  if (input->cardinality == kInfinite) dataset.cardinality = kInfinite;
  dataset.open = [=] {
    return Cursor::Make<WindowGrouper>(input->open(), functions);
  };
  return absl::OkStatus();
}

absl::Status GroupByReducer(const DatasetNode& node, Dataset& dataset) {
  ASSIGN_OR_RETURN(const auto input, node.Input(0));
  int next_input = 1;
  const ElementFunction key_of =
      node.Closure(0, "Tkey_func_other_arguments", next_input);
  const ElementFunction start =
      node.Closure(1, "Tinit_func_other_arguments", next_input);
  const ElementFunction reduce =
      node.Closure(2, "Treduce_func_other_arguments", next_input);
  const ElementFunction finish =
      node.Closure(3, "Tfinalize_func_other_arguments", next_input);
  dataset.stage = "GroupByReducer";
  dataset.open = [=] {
    return CursorOf(
        [=](const ElementRequest& request, const Cursor& cursor,
            std::map<int64_t, HeldElement>& states) -> NextElement {
          while (true) {
            ASSIGN_OR_RETURN(const std::optional<Element> next,
                             NextUnlessStopped(cursor, request));
            if (!next) break;
            ASSIGN_OR_RETURN(const int64_t key,
                             key_of.CallForScalar<int64_t>(*next, request));
            const auto found = states.find(key);
            ASSIGN_OR_RETURN(Element state,
                             found != states.end()
                                 ? found->second.tensors
                                 : start.Call({Tensor::Scalar(key)}, request));
            state.insert(state.end(), next->begin(), next->end());
            ASSIGN_OR_RETURN(state, reduce.Call(std::move(state), request));
            ASSIGN_OR_RETURN(states[key],
                             HeldElement::Create(std::move(state),
                                                 request.resources.allocator));
          }
          if (states.empty()) return std::nullopt;
          return finish.Call(
              std::move(states.extract(states.begin()).mapped().tensors),
              request);
        },
        input->open(), std::map<int64_t, HeldElement>());
  };
  return absl::OkStatus();
}

constexpr OpDefinition ReducerOp(std::string_view name) {
  return DatasetOp<GroupByReducer>(
      name,
      "(input_dataset: variant, key_func_other_arguments: "
      "Tkey_func_other_arguments, init_func_other_arguments: "
      "Tinit_func_other_arguments, reduce_func_other_arguments: "
      "Treduce_func_other_arguments, finalize_func_other_arguments: "
      "Tfinalize_func_other_arguments) -> (handle: variant)",
      "key_func: func; init_func: func; reduce_func: func; finalize_func: "
      "func; Tkey_func_other_arguments: list(type) >= 0; "
      "Tinit_func_other_arguments: list(type) >= 0; "
      "Treduce_func_other_arguments: list(type) >= 0; "
      "Tfinalize_func_other_arguments: list(type) >= "
      "0; " STEPSCOPE_ELEMENT_ATTRS,
      true);
}

const OpRegistration kOps = {
    DatasetOp<GroupByWindow>(
        "GroupByWindowDataset",
        "(input_dataset: variant, key_func_other_arguments: "
        "Tkey_func_other_arguments, reduce_func_other_arguments: "
        "Treduce_func_other_arguments, window_size_func_other_arguments: "
        "Twindow_size_func_other_arguments) -> (handle: variant)",
        "key_func: func; reduce_func: func; window_size_func: func; "
        "Tkey_func_other_arguments: list(type) >= 0; "
        "Treduce_func_other_arguments: list(type) >= 0; "
        "Twindow_size_func_other_arguments: list(type) >= "
        "0; " STEPSCOPE_DATASET_ATTRS,
        true),
    ReducerOp("GroupByReducerDataset"),
    ReducerOp("ExperimentalGroupByReducerDataset"),
};

}  // namespace
}  // namespace stepscope
