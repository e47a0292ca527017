// Writes graphs with loops and branches for tests, together with their feeds:
//
//   const Name y = g.Op("Tanh", {g.Feed({2, 3})});

#ifndef STEPSCOPE_RUNTIME_SESSION_LOWERING_GRAPH_WRITER_H_
#define STEPSCOPE_RUNTIME_SESSION_LOWERING_GRAPH_WRITER_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "runtime/graph/function.h"

namespace stepscope {

// A tensor's name, such as "Split_3:1".
using Name = std::string;
using Names = std::vector<Name>;

class GraphWriter {
 public:
  // It gets the arguments of a branch or a loop, and returns the results.
  using Body = std::function<Names(const Names&)>;

  // Both add a node. An input may be a control input, as in "^Assign_2".
  Names Outputs(const std::string& op, const Names& inputs,
                const Attrs& attrs = {}, const std::string& device = "");
  // For a node without outputs, this returns its name as a control input.
  Name Op(const std::string& op, const Names& inputs, const Attrs& attrs = {});

  Name Const(const Tensor& value);
  Name Float(float x) { return Const(Tensor::Scalar(x)); }
  Name Int(int32_t x) { return Const(Tensor::Scalar(x)); }
  Name List(const std::vector<int32_t>& x) { return Const(Tensor::Vector(x)); }
  // The elements are random, and small enough to keep a recurrence calm.
  Name Weights(const Shape& shape);

  // The placeholder gets the values in turn, or other random floats each step.
  Name Feed(std::vector<Tensor> values);
  Name FeedFloats(const Shape& shape);

  // The bodies of a loop get its carried tensors and then its invariants, and
  // `body` returns the carried ones. Frame spells the loop as TensorFlow 1 did.
  Names While(const Names& carried, const Names& invariants,
              const Body& condition, const Body& body);
  Names Frame(const Names& carried, const Names& invariants,
              const Body& condition, const Body& body);
  // This is an If for a bool, and a Case for an int32.
  Names Choose(const Name& choice, const Names& arguments,
               const std::vector<Body>& branches);

  Graph ToGraph() const;
  const std::map<Name, std::vector<Tensor>>& feeds() const { return feeds_; }

 private:
  struct Written {
    Endpoint endpoint;
    DType dtype;
  };

  std::shared_ptr<Function> AddFunction(const Names& arguments,
                                        const Body& body);

  // The nodes of the graph, or of the function that is being written.
  std::vector<Node> nodes_;
  std::vector<std::shared_ptr<const Function>> functions_;
  // The keys are tensors and control inputs.
  std::map<Name, Written> written_;
  std::map<Name, std::vector<Tensor>> feeds_;
  // In a frame, a node without inputs waits for this control input.
  Name pivot_;
  int count_ = 0;
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_SESSION_LOWERING_GRAPH_WRITER_H_
