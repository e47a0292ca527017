#include "runtime/formats/model_signatures.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "proto/tensorflow/meta_graph.pb.h"
#include "runtime/core/status_macros.h"
#include "runtime/formats/tensor_proto.h"

namespace stepscope {
namespace {

using tensorflow::TensorInfo;
using Entries = std::vector<Signature::Entry>;

// The parser's limit bounds the recursion.
absl::Status AddEntries(const std::string& key, const TensorInfo& info,
                        const Graph& graph, Entries& entries) {
  const auto add = [&](std::string_view part, std::string_view name,
                       DType dtype, const Shape& shape) -> absl::Status {
    const auto [node_name, port] = SplitTensorName(name);
    const std::optional<NodeId> node = graph.FindNode(node_name);
    if (!node) return NotFound("its tensor '", name, "' is not in the graph");
    entries.push_back({absl::StrCat(key, part), {*node, port}, dtype, shape});
    return absl::OkStatus();
  };
  const DType dtype = DTypeFromProto(info.dtype());
  if (info.has_composite_tensor()) {
    int index = 0;
    for (const TensorInfo& part : info.composite_tensor().components()) {
      RETURN_IF_ERROR(
          AddEntries(absl::StrCat(key, ".", index++), part, graph, entries));
    }
    return absl::OkStatus();
  }
  if (info.has_coo_sparse()) {
    const TensorInfo::CooSparse& sparse = info.coo_sparse();
    RETURN_IF_ERROR(add(".indices", sparse.indices_tensor_name(), DType::kInt64,
                        Shape::UnknownDims(2)));
    RETURN_IF_ERROR(add(".values", sparse.values_tensor_name(), dtype,
                        Shape::UnknownDims(1)));
    return add(".dense_shape", sparse.dense_shape_tensor_name(), DType::kInt64,
               Shape::UnknownDims(1));
  }
  Shape shape = Shape::UnknownRank();
  if (info.has_tensor_shape()) {
    ASSIGN_OR_RETURN(shape, ShapeFromProto(info.tensor_shape()));
  }
  return add("", info.name(), dtype, shape);
}

absl::Status ImportEntries(
    const google::protobuf::Map<std::string, TensorInfo>& infos,
    const Graph& graph, Entries& entries) {
  for (const auto& [key, info] : infos)
    RETURN_IF_ERROR(AddEntries(key, info, graph, entries));
  std::ranges::sort(entries, {}, &Signature::Entry::key);
  return absl::OkStatus();
}

// Returns the position of the only signature that `accepts` takes, or nothing
// if there is none or several.
template <typename Predicate>
std::optional<size_t> Only(const std::vector<Signature>& signatures,
                           Predicate accepts) {
  if (std::ranges::count_if(signatures, accepts) != 1) return std::nullopt;
  return std::ranges::find_if(signatures, accepts) - signatures.begin();
}

}  // namespace

void ImportSignatures(const tensorflow::MetaGraphDef& def, Model& model) {
  for (const auto& [name, source] : def.signature_def()) {
    if (name.starts_with("__saved_model_")) continue;
    Signature signature{.name = name};
    absl::Status status =
        ImportEntries(source.inputs(), model.graph, signature.inputs);
    status.Update(
        ImportEntries(source.outputs(), model.graph, signature.outputs));
    if (status.ok()) {
      model.signatures.push_back(std::move(signature));
    } else {
      model.notes.push_back(absl::StrCat(
          "The signature '", name, "' was skipped: ", status.message(), "."));
    }
  }
  std::ranges::sort(model.signatures, {}, &Signature::name);
}

absl::Status ChooseSignature(std::string_view name, Model& model) {
  const std::vector<Signature>& all = model.signatures;
  std::optional<size_t>& chosen = model.chosen_signature;
  chosen = Only(all, [&](const Signature& each) {
    return each.name == (name.empty() ? "serving_default" : name);
  });
  if (chosen) return absl::OkStatus();
  if (!name.empty()) {
    if (all.empty())
      return NotFound("it has no signatures; leave out --signature");
    const auto append_name = [](std::string* text, const Signature& each) {
      *text += each.name;
    };
    return NotFound("it has no signature '", name,
                    "'; set --signature to one of ",
                    absl::StrJoin(all, ", ", append_name));
  }
  chosen =
      Only(all, [](const Signature& each) { return each.name == "__call__"; });
  if (chosen) return absl::OkStatus();
  chosen =
      Only(all, [](const Signature& each) { return !each.outputs.empty(); });
  if (chosen) return absl::OkStatus();
  chosen = Only(all, [](const Signature& each) {
    return !each.inputs.empty() && !each.outputs.empty();
  });
  return absl::OkStatus();
}

void GuessSignature(Model& model) {
  if (model.chosen_signature || model.signatures.empty()) return;
  const auto likelihood = [](const Signature& signature) {
    const auto mentions = [&](std::initializer_list<std::string_view> words) {
      return std::ranges::any_of(words, [&](std::string_view word) {
        return absl::StrContainsIgnoreCase(signature.name, word);
      });
    };
    return std::tuple(
        !signature.outputs.empty(), !signature.inputs.empty(),
        !mentions(
            {"train", "eval", "loss", "init", "save", "restore", "reset"}),
        mentions({"default", "serv", "predict", "infer", "call", "forward"}));
  };
  const auto best = std::ranges::max_element(model.signatures, {}, likelihood);
  model.chosen_signature = best - model.signatures.begin();
  model.notes.push_back(
      absl::StrCat("The model has no default signature, so '", best->name,
                   "' was taken; --signature chooses another."));
}

}  // namespace stepscope
