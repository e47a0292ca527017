#include "runtime/runner/weight_summary.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/core/status_macros.h"
#include "runtime/formats/checkpoint/checkpoint_reader.h"
#include "runtime/runner/model_files.h"
#include "runtime/runner/model_info.h"
#include "runtime/runner/output_preview.h"
#include "runtime/runner/typed_graph.h"

namespace stepscope {
namespace {

struct Values {
  TensorType type;
  // A checkpoint may hold a variable in several parts.
  std::vector<Tensor> parts;
};

const Literal* LiteralOf(const Node& constant) {
  const AttrValue* value = constant.attrs.Find("value");
  return value == nullptr || value->values<Literal>().empty()
             ? nullptr
             : value->values<Literal>().data();
}

// Returns the checkpoint's name for `tensor`, if a restoring op gives it.
std::optional<std::string> RestoredName(const FlatGraph& flat,
                                        Endpoint tensor) {
  const Graph& graph = flat.graph;
  if (PassesValueOn(graph[tensor.node])) tensor = graph[tensor.node].inputs[0];
  const Node& restore = graph[tensor.node];
  if (!restore.op.starts_with("Restore") || restore.inputs.size() < 2)
    return std::nullopt;
  const Literal* literal = LiteralOf(graph[restore.inputs[1].node]);
  if (literal == nullptr || literal->dtype() != DType::kString)
    return std::nullopt;
  const absl::StatusOr<Tensor> names = literal->ToTensor(DefaultAllocator());
  if (!names.ok() || tensor.port >= names->num_elements()) return std::nullopt;
  return names->values<std::string>()[tensor.port];
}

// Only the graph's saver knows a variable's name in the checkpoint.
absl::StatusOr<std::string> NameInCheckpoint(const FlatGraph& flat,
                                             NodeId variable) {
  for (const Node& node : flat.graph.nodes()) {
    if (node.inputs.size() != 2 || node.inputs[0].node != variable) continue;
    if (auto name = RestoredName(flat, node.inputs[1])) return *std::move(name);
  }
  return NotFound("the checkpoint does not restore this variable");
}

absl::StatusOr<Values> ReadValues(const Model& model, const FlatGraph& flat,
                                  NodeId weight, Allocator& allocator) {
  if (!IsVariable(flat.graph[weight])) {
    const Literal* literal = LiteralOf(flat.graph[weight]);
    if (literal == nullptr) return InvalidArgument("the constant has no value");
    ASSIGN_OR_RETURN(const Tensor tensor, literal->ToTensor(allocator));
    return Values{{tensor.dtype(), tensor.shape()}, {tensor}};
  }
  if (model.checkpoint.empty())
    return NotFound("the model has no checkpoint with this variable's value");
  ASSIGN_OR_RETURN(const std::string name, NameInCheckpoint(flat, weight));
  FileAccess files;
  RETURN_IF_ERROR(AllowReadingModel(model, files));
  ASSIGN_OR_RETURN(auto reader, OpenV2Checkpoint(model.checkpoint, files));
  if (reader == nullptr) {
    ASSIGN_OR_RETURN(reader, OpenV1Checkpoint(model.checkpoint, files));
  }
  ASSIGN_OR_RETURN(const StoredTensor stored, reader->Find(name));
  Values values = {{stored.dtype, stored.shape}};
  for (const StoredPart& part : stored.parts) {
    ASSIGN_OR_RETURN(values.parts.emplace_back(),
                     reader->Read(stored.dtype, part, allocator));
  }
  return values;
}

template <typename T>
absl::Status AddStatistics(const std::vector<Tensor>& parts,
                           proto::WeightSummary& summary) {
  const auto for_each_finite = [&](const auto& visit) {
    for (const Tensor& part : parts) {
      for (const T element : part.values<T>()) {
        if (const auto value = static_cast<double>(element);
            std::isfinite(value))
          visit(value);
      }
    }
  };
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  int64_t finite = 0;
  int64_t zeros = 0;
  for_each_finite([&](double value) {
    least = std::min(least, value);
    most = std::max(most, value);
    ++finite;
    zeros += value == 0;
  });
  int64_t all = 0;
  for (const Tensor& part : parts) all += part.num_elements();
  summary.set_not_finite(all - finite);
  if (finite == 0) return absl::OkStatus();
  std::vector<int64_t> bins(kHistogramBins);
  // Halves, because the whole range may be too large for a double.
  const double half_range = most / 2 - least / 2;
  double mean = 0;
  for_each_finite([&](double value) {
    mean += value / static_cast<double>(finite);
    const double place =
        half_range > 0 ? (value / 2 - least / 2) / half_range : 0;
    ++bins[std::min(static_cast<int>(place * kHistogramBins),
                    kHistogramBins - 1)];
  });
  summary.set_least(least);
  summary.set_most(most);
  summary.set_mean(mean);
  summary.set_zeros(zeros);
  summary.mutable_histogram()->Assign(bins.begin(), bins.end());
  return absl::OkStatus();
}

}  // namespace

proto::WeightSummary SummarizeWeight(const Model& model, const FlatGraph& flat,
                                     NodeId weight, Allocator& allocator) {
  proto::WeightSummary summary;
  const std::string& name = flat.graph[weight].name;
  const absl::StatusOr<Values> values =
      ReadValues(model, flat, weight, allocator);
  if (!values.ok()) {
    summary.mutable_tensor()->set_name(name);
    summary.set_fault(values.status().message());
    return summary;
  }
  *summary.mutable_tensor() = MakeTensorSpec(name, values->type, "");
  for (const Tensor& part : values->parts)
    summary.set_bytes(summary.bytes() + part.num_bytes());
  if (!values->parts.empty())
    summary.set_preview(FirstValues(values->parts.front()));
  VisitDType(kRealTypes, values->type.dtype, [&]<typename T>() {
    return AddStatistics<T>(values->parts, summary);
  }).IgnoreError();
  return summary;
}

}  // namespace stepscope
