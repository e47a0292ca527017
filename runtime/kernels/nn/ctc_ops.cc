// Connectionist temporal classification (Graves et al., 2006): its loss, and
// its beam search. The logits are [time, batch, classes], and the last class is
// the blank.

#include <algorithm>
#include <cmath>
#include <map>
#include <queue>

#include "runtime/core/memory_charge.h"
#include "runtime/kernels/sparse/sparse_tensor.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr double kNever = -INFINITY;

double LogSum(double a, double b) {
  if (a < b) std::swap(a, b);
  return b == kNever ? a : a + std::log1p(std::exp(b - a));
}

// The logarithms of each class's probability, in float64.
struct Frames {
  static absl::StatusOr<Frames> Of(KernelContext& context,
                                   const Tensor& lengths) {
    const Tensor& logits = context.input(0);
    if (!Types<float, double>::Contains(logits.dtype()))
      return UnsupportedDType(logits.dtype());
    if (logits.rank() != 3 || logits.dim(0) == 0 || logits.dim(2) == 0 ||
        lengths.shape() != Shape{logits.dim(1)})
      return InvalidArgument("the logits ", logits.shape(),
                             " must be [time, batch, classes], with one length "
                             "for each of the batch");
    if (std::ranges::any_of(lengths.values<int32_t>(), [&](int32_t length) {
          return length < 0 || length > logits.dim(0);
        }))
      return FailedPrecondition("a sequence length is not between 0 and ",
                                logits.dim(0));
    Composition op(context);
    const Tensor logs = op("LogSoftmax", {op.Cast(logits, DType::kFloat64)});
    RETURN_IF_ERROR(op.status());
    return Frames{logs, lengths.values<int32_t>()};
  }

  int64_t blank() const { return logs.dim(2) - 1; }
  int64_t OffsetOf(int64_t time, int64_t item) const {
    return (time * logs.dim(1) + item) * logs.dim(2);
  }
  const double* At(int64_t time, int64_t item) const {
    return logs.data<double>() + OffsetOf(time, item);
  }

  Tensor logs;
  absl::Span<const int32_t> lengths;
};

// Returns the loss of one item, and writes its gradient. `path` is its labels,
// with a blank before, between and after them.
absl::StatusOr<double> LossOf(const KernelContext& context,
                              const Frames& frames, int64_t item,
                              const Dims& path, bool merges, double* gradient) {
  const int64_t length = frames.lengths[item];
  const int64_t states = std::ssize(path);
  ASSIGN_OR_RETURN(Tensor table, context.AllocateTemporary(
                                     DType::kFloat64, {2, length, states}));
  std::ranges::fill(table.mutable_values<double>(), kNever);
  const auto forward = [&](int64_t time) {
    return table.mutable_data<double>() + time * states;
  };
  const auto backward = [&](int64_t time) { return forward(length + time); };
  const auto can_move = [&](int64_t from, int64_t to) {
    if (from < 0 || to >= states) return false;
    if (from == to) return merges || path[to] == frames.blank();
    return to == from + 1 ||
           (path[to] != frames.blank() && !(merges && path[to] == path[from]));
  };
  for (int64_t state = 0; state < std::min<int64_t>(states, 2); ++state) {
    forward(0)[state] = frames.At(0, item)[path[state]];
    backward(length - 1)[states - 1 - state] = 0;
  }
  for (int64_t time = 1, back = length - 2; time < length; ++time, --back) {
    for (int64_t state = 0; state < states; ++state) {
      for (int64_t step = 0; step <= 2; ++step) {
        if (can_move(state - step, state))
          forward(time)[state] = LogSum(forward(time)[state],
                                        forward(time - 1)[state - step] +
                                            frames.At(time, item)[path[state]]);
        if (can_move(state, state + step))
          backward(back)[state] =
              LogSum(backward(back)[state],
                     backward(back + 1)[state + step] +
                         frames.At(back + 1, item)[path[state + step]]);
      }
    }
  }
  double total = kNever;
  for (int64_t state = 0; state < states; ++state)
    total = LogSum(total, forward(0)[state] + backward(0)[state]);
  for (int64_t time = 0; time < length; ++time) {
    double* row = gradient + frames.OffsetOf(time, item);
    for (int64_t label = 0; label <= frames.blank(); ++label)
      row[label] = std::exp(frames.At(time, item)[label]);
    for (int64_t state = 0; state < states && total != kNever; ++state)
      row[path[state]] -=
          std::exp(forward(time)[state] + backward(time)[state] - total);
  }
  return -total;
}

absl::Status Loss(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const Frames frames, Frames::Of(context, context.input(3)));
  const int64_t batch = frames.logs.dim(1);
  if (batch == 0) return InvalidArgument("the batch must not be empty");
  ASSIGN_OR_RETURN(
      const SparseTensor labels,
      SparseTensor::Of(context.input(1), context.input(2),
                       Tensor::Vector<int64_t>({batch, INT64_MAX})));
  RETURN_IF_ERROR(labels.CheckOrder());
  ASSIGN_OR_RETURN(Tensor gradient, context.AllocateTemporary(
                                        DType::kFloat64, frames.logs.shape()));
  std::ranges::fill(gradient.mutable_values<double>(), 0);
  std::vector<double> losses(batch);
  for (int64_t item = 0, entry = 0; item < batch; ++item) {
    RETURN_IF_ERROR(context.resources().cancellation.status());
    Dims path = {frames.blank()};
    // A label from the blank up ends the sequence.
    for (bool has_ended = false;
         entry < labels.size() && labels[entry][0] == item; ++entry) {
      const int32_t label = labels.values.data<int32_t>()[entry];
      if (label < 0 || (has_ended && label < frames.blank()))
        return InvalidArgument(
            "item ", item, " has a negative label, or a label after a blank");
      has_ended |= label >= frames.blank();
      if (has_ended || (attrs.Bool("preprocess_collapse_repeated") &&
                        path.size() > 1 && path.end()[-2] == label))
        continue;
      path.insert(path.end(), {label, frames.blank()});
    }
    if (frames.lengths[item] == 0) continue;
    if (std::ssize(path) / 2 > frames.lengths[item]) {
      if (attrs.Bool("ignore_longer_outputs_than_inputs")) continue;
      return InvalidArgument(
          "item ", item, " has ", path.size() / 2, " labels for ",
          frames.lengths[item],
          " frames; ignore_longer_outputs_than_inputs skips it");
    }
    ASSIGN_OR_RETURN(losses[item], LossOf(context, frames, item, path,
                                          attrs.Bool("ctc_merge_repeated"),
                                          gradient.mutable_data<double>()));
  }
  Composition op(context);
  return op.Return({op.Cast(Tensor::Vector(losses), attrs.Type("T")),
                    op.Cast(gradient, attrs.Type("T"))});
}

// A sequence of labels, with the chances that the frames so far spell it and
// end in a blank or in its last label.
struct Beam {
  double total() const { return LogSum(in_blank, in_label); }

  Dims labels;
  double in_blank = kNever;
  double in_label = kNever;
};

// A beam of the frame before, with one more label unless that is the blank.
struct Candidate {
  bool operator<(const Candidate& other) const { return total > other.total; }

  size_t beam;
  int64_t label;
  Beam chances;
  double total = std::fmax(chances.total(), kNever);
};

// Returns the best `width` beams after one more frame, best first.
std::vector<Beam> Advanced(const std::vector<Beam>& beams, const double* logs,
                           int64_t blank, int64_t width) {
  const auto extended = [&](const Beam& beam, int64_t label) {
    const bool repeats = !beam.labels.empty() && beam.labels.back() == label;
    return (repeats ? beam.in_blank : beam.total()) + logs[label];
  };
  std::map<Coordinates, size_t> positions;
  for (size_t i = 0; i < beams.size(); ++i) positions[beams[i].labels] = i;
  std::map<std::pair<size_t, int64_t>, size_t> children;
  std::priority_queue<Candidate> kept;
  for (size_t i = 0; i < beams.size(); ++i) {
    const Coordinates labels = beams[i].labels;
    Beam chances = {.in_blank = beams[i].total() + logs[blank]};
    if (!labels.empty()) {
      chances.in_label = beams[i].in_label + logs[labels.back()];
      if (const auto parent = positions.find(labels.first(labels.size() - 1));
          parent != positions.end()) {
        children[{parent->second, labels.back()}] = i;
        chances.in_label = LogSum(
            chances.in_label, extended(beams[parent->second], labels.back()));
      }
    }
    kept.push({i, blank, chances});
  }
  // As in TensorFlow, a beam that has been pushed out by the time its parent is
  // extended is not extended itself.
  std::vector<bool> is_out(beams.size());
  std::vector<bool> is_ended(beams.size());
  for (size_t i = 0; i < beams.size(); ++i) {
    for (int64_t label = 0; label < blank && !is_ended[i]; ++label) {
      if (const auto child = children.find({i, label});
          child != children.end()) {
        is_ended[child->second] = is_out[child->second];
        continue;
      }
      const double chance = extended(beams[i], label);
      const bool is_full = std::ssize(kept) == width;
      if (!(chance > (is_full ? kept.top().total : kNever))) continue;
      if (is_full) {
        if (kept.top().label == blank) is_out[kept.top().beam] = true;
        kept.pop();
      }
      kept.push({i, label, {.in_label = chance}});
    }
  }
  std::vector<Beam> next(kept.size());
  for (; !kept.empty(); kept.pop()) {
    Beam& beam = next[kept.size() - 1] = kept.top().chances;
    beam.labels = beams[kept.top().beam].labels;
    if (kept.top().label != blank) beam.labels.push_back(kept.top().label);
  }
  return next;
}

absl::StatusOr<std::vector<Beam>> Search(const KernelContext& context,
                                         const Frames& frames, int64_t item,
                                         int64_t width) {
  std::vector<Beam> beams = {{.in_blank = 0}};
  MemoryCharge room;
  for (int64_t time = 0; time < frames.lengths[item]; ++time) {
    RETURN_IF_ERROR(context.resources().cancellation.status());
    RETURN_IF_ERROR(room.Resize(
        context.resources().allocator,
        1.0 * std::min(width, std::ssize(beams) * frames.logs.dim(2)) *
            (3 * sizeof(Candidate) + 2 * time * sizeof(int64_t))));
    beams = Advanced(beams, frames.At(time, item), frames.blank(), width);
  }
  return beams;
}

absl::Status Decode(KernelContext& context, const Attrs& attrs) {
  ASSIGN_OR_RETURN(const Frames frames, Frames::Of(context, context.input(1)));
  const int64_t batch = frames.logs.dim(1);
  const int paths = context.num_outputs() / 3;
  std::vector<std::vector<Beam>> best(batch);
  ASSIGN_OR_RETURN(Tensor chances,
                   context.AllocateTemporary(DType::kFloat64, {batch, paths}));
  for (int64_t item = 0; item < batch; ++item) {
    ASSIGN_OR_RETURN(best[item],
                     Search(context, frames, item, attrs.Int("beam_width")));
    if (std::ssize(best[item]) < paths)
      return InvalidArgument("the search found ", best[item].size(),
                             " paths, and not the ", paths,
                             " that are asked for");
    best[item].resize(paths);
  }
  for (int path = 0; path < paths; ++path) {
    std::vector<int64_t> indices;
    std::vector<int64_t> values;
    int64_t longest = 0;
    for (int64_t item = 0; item < batch; ++item) {
      Dims& labels = best[item][path].labels;
      chances.mutable_data<double>()[item * paths + path] =
          best[item][path].total();
      if (attrs.Bool("merge_repeated"))
        labels.erase(std::ranges::unique(labels).begin(), labels.end());
      for (int64_t i = 0; i < std::ssize(labels); ++i)
        indices.insert(indices.end(), {item, i});
      values.insert(values.end(), labels.begin(), labels.end());
      longest = std::max(longest, std::ssize(labels));
    }
    RETURN_IF_ERROR(SetSparseOutputs(context, std::move(indices),
                                     Tensor::Vector(values), {batch, longest},
                                     path, paths));
  }
  Composition op(context);
  return op.Return({op.Cast(chances, attrs.Type("T"))}, 3 * paths);
}

const OpRegistration kOps = {
    PureOp("CTCLoss",
           "(inputs: T, labels_indices: int64, labels_values: int32, "
           "sequence_length: int32) -> (loss: T, gradient: T)",
           "preprocess_collapse_repeated: bool = false; ctc_merge_repeated: "
           "bool = true; ignore_longer_outputs_than_inputs: bool = false; T: "
           "type = float32",
           WithAttrs<Loss>),
    PureOp("CTCBeamSearchDecoder",
           "(inputs: T, sequence_length: int32) -> (decoded_indices: top_paths "
           "* int64, decoded_values: top_paths * int64, decoded_shape: "
           "top_paths * int64, log_probability: T)",
           "beam_width: int >= 1; top_paths: int >= 1; merge_repeated: bool = "
           "true; T: type = float32",
           WithAttrs<Decode>),
};

}  // namespace
}  // namespace stepscope
