// Softmax, its cross-entropy, and layer normalisation.

#include <cmath>

#include "runtime/kernels/gpu/lowering/symbolic.h"

namespace stepscope {
namespace {

Symbolic RowSums(Symbolic x) {
  return x.Reduced(ScalarOp::kAdd, {x.shape().rank() - 1});
}

// The parts of a softmax along the last axis.
struct Exponentials {
  explicit Exponentials(Symbolic x)
      : shifted(x - x.Reduced(ScalarOp::kMaximum, {x.shape().rank() - 1})),
        sums(RowSums(exp(shifted))) {}

  Symbolic Shares() const { return exp(shifted) / sums; }

  Symbolic shifted;
  Symbolic sums;
};

template <bool kIsLog>
absl::Status Softmax(RuleContext& node) {
  ASSIGN_OR_RETURN(const Symbolic x, WideInputOf(node, 0));
  if (x.shape().rank() == 0)
    return InvalidArgument("the input must have at least one axis");
  const Exponentials all(x);
  return SetResult(node, kIsLog ? all.shifted - log(all.sums) : all.Shares());
}

absl::Status LayerNorm(RuleContext& node) {
  ASSIGN_OR_RETURN(const Symbolic x, WideInputOf(node, 0));
  ASSIGN_OR_RETURN(const Symbolic scale, WideInputOf(node, 1));
  ASSIGN_OR_RETURN(const Symbolic shift, WideInputOf(node, 2));
  const auto length = static_cast<double>(x.shape().back());
  const Symbolic mean = RowSums(x) / length;
  const Symbolic centred = x - mean;
  const Symbolic inverse = 1 / sqrt(RowSums(centred * centred) / length +
                                    node.attrs().Float("epsilon"));
  const Symbolic y = centred * inverse * scale + shift;
  if (!(node.attrs().Float("mean_factor") > 0)) return SetResult(node, y);
  // The graph's own product with the mean may overflow, and leave a NaN.
  const Symbolic factor = inverse * scale;
  const Symbolic product = mean * factor;
  return SetResult(
      node, Select(abs(product) < 1e37, y, x * factor + (shift - product)));
}

// A class that is out of range gives a row of NaN.
Symbolic DenseLabels(Symbolic classes, int64_t count, DType dtype) {
  const Symbolic wanted = classes.AsColumn(2);
  const Symbolic is_valid =
      (-1 < wanted) * (wanted < static_cast<double>(count));
  const Symbolic is_wanted =
      Equal(wanted, Symbolic::Iota(classes.builder(), count));
  return Select(is_valid.As(dtype), is_wanted.As(dtype), NAN);
}

template <bool kIsSparse>
absl::Status CrossEntropy(RuleContext& node) {
  ASSIGN_OR_RETURN(const Shape shape, OutputShapeOf(node, 1));
  ASSIGN_OR_RETURN(const Symbolic logits, WideInputOf(node, 0));
  ASSIGN_OR_RETURN(Symbolic labels, WideInputOf(node, 1));
  if (kIsSparse) labels = DenseLabels(labels, shape[1], logits.dtype());
  const Exponentials all(logits.BroadcastTo(shape));
  Symbolic terms = labels * (log(all.sums) - all.shifted);
  if (kIsSparse) terms = Select(Equal(labels, 0), 0, terms);
  RETURN_IF_ERROR(SetResult(node, RowSums(terms).Reshaped({shape[0]})));
  return SetResult(node, all.Shares() - labels, 1);
}

const RuleRegistration kRules = {
    {"Softmax", Softmax<false>},
    {"LogSoftmax", Softmax<true>},
    {"_LayerNorm", LayerNorm},
    {"SoftmaxCrossEntropyWithLogits", CrossEntropy<false>},
    {"SparseSoftmaxCrossEntropyWithLogits", CrossEntropy<true>},
};

}  // namespace
}  // namespace stepscope
