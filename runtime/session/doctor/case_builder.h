// A small graph for `stepscope doctor`, and a short way to write one.

#ifndef STEPSCOPE_RUNTIME_SESSION_DOCTOR_CASE_BUILDER_H_
#define STEPSCOPE_RUNTIME_SESSION_DOCTOR_CASE_BUILDER_H_

#include <cmath>
#include <optional>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "runtime/core/tensor.h"
#include "runtime/graph/graph.h"

namespace stepscope {

struct GraphCase {
  std::string name;
  // Its one feed is "x".
  Graph graph;
  Shape feed_shape;
  std::vector<std::string> fetches;
  // The nodes that give the graph's variables their first values.
  std::vector<std::string> initialisers;
  // What the last step's feed has in place of one element, if anything.
  std::optional<float> odd_value;
  // The options that the GPU's session sets, as pairs of a path and a value.
  std::vector<std::pair<std::string, std::string>> options;
  // The largest difference that the case's precision explains; see
  // TwinComparison.
  double tolerance = 1e-4;
  // Whether one of the compiled steps is traced.
  bool is_traced = false;
};

// Returns float32 values between -scale and scale.
Tensor UniformFloats(const Shape& shape, float scale, std::mt19937& random);

// Each call adds nodes to the case's graph. The weights are seeded.
class CaseBuilder {
 public:
  using Tensors = std::vector<Endpoint>;

  CaseBuilder(std::string name, const Shape& feed_shape);

  static Endpoint x() { return {0, 0}; }

  Endpoint Op(const std::string& op, Tensors inputs, Attrs attrs = {},
              std::vector<NodeId> after = {});

  Endpoint Constant(const Tensor& value);
  Endpoint Float(float value) { return Constant(Tensor::Scalar(value)); }
  Endpoint Int(int32_t value) { return Constant(Tensor::Scalar(value)); }
  Endpoint List(const std::vector<int32_t>& values) {
    return Constant(Tensor::Vector(values));
  }
  Endpoint Weights(const Shape& shape, float scale = 0.3F) {
    return Constant(UniformFloats(shape, scale, random_));
  }

  // The result keeps the operand's rank.
  Endpoint Reduce(const std::string& op, Endpoint x,
                  const std::vector<int32_t>& axes) {
    return Op(op, {x, List(axes)}, {{"keep_dims", true}});
  }

  // Returns the handle of a float32 variable.
  Endpoint Variable(const Shape& shape, float scale);
  Endpoint Read(Endpoint handle, std::vector<NodeId> after = {});

  // Returns a function that gives `op(a, a)` of its float32 argument.
  AttrValue::Function WithItself(const std::string& op);

  // Brings a tensor that never changes into the loop.
  Endpoint Invariant(Endpoint tensor);
  // Adds an old-style loop, and returns its last values.
  Tensors Loop(const Tensors& first,
               absl::FunctionRef<Endpoint(const Tensors&)> condition,
               absl::FunctionRef<Tensors(const Tensors&)> body);

  GraphCase Finish(const Tensors& fetches,
                   std::optional<float> odd_value = NAN);

 private:
  GraphCase case_;
  std::mt19937 random_{1};
  // Each Merge, with the NextIteration that it is to read.
  std::vector<std::pair<NodeId, Endpoint>> back_edges_;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_DOCTOR_CASE_BUILDER_H_
