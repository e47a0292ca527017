// The derivative of each op that SymbolicGradient can go through, as a formula
// of other ops.

#ifndef STEPSCOPE_RUNTIME_PASSES_BUILD_GRADIENT_RULES_H_
#define STEPSCOPE_RUNTIME_PASSES_BUILD_GRADIENT_RULES_H_

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/graph/function.h"

namespace stepscope {

// Appends the nodes that compute the gradients of one node's inputs.
class Derivative {
 public:
  using Value = FunctionTensor;
  using Values = std::vector<Value>;

  // `forward` is the node's index in the function's body. `dys` has a gradient
  // for each of its outputs.
  Derivative(Function& function, NodeId forward, Values dys)
      : function_(function),
        forward_(function.body[forward]),
        y_{forward},
        dys_(std::move(dys)) {}

  // Returns the gradients of the first inputs. What it gives for an
  // input of integers means nothing. Returns nothing if the op has no rule.
  std::optional<Values> OfInputs();

  // Adds a node, and returns its first output.
  Value operator()(std::string_view op, Values inputs, Attrs attrs = {});
  // The same, with the attributes of the forward node that are not dtypes.
  Value Alike(std::string_view op, Values inputs);

  Value Constant(const Tensor& value);
  // Returns a scalar of the dtype in the forward node's attribute T.
  Value Number(double value);

  const Values& xs() const { return forward_.inputs; }
  // A missing input is the output, and binding the node then reports it.
  const Value& x(size_t index = 0) const {
    return index < xs().size() ? xs()[index] : y_;
  }
  const Value& y() const { return y_; }
  const Values& dys() const { return dys_; }
  const Value& dy() const { return dys_.front(); }
  AttrValue Attr(std::string_view name, const AttrValue& otherwise) const;

 private:
  Function& function_;
  const FunctionNode forward_;
  const Value y_;
  const Values dys_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_PASSES_BUILD_GRADIENT_RULES_H_
