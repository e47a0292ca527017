// Runs a sequence of ops that share state, as the steps of one session do, for
// the tests of variables, queues and datasets.

#ifndef STEPSCOPE_RUNTIME_OPS_STATEFUL_TESTING_H_
#define STEPSCOPE_RUNTIME_OPS_STATEFUL_TESTING_H_

#include <memory>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/kernel_host.h"
#include "runtime/ops/registry.h"

namespace stepscope {

class OpSequence {
 public:
  // An op that takes an old-style variable needs the attribute T. `functions`
  // stand for the functions that the attributes name.
  absl::StatusOr<std::vector<Tensor>> Try(
      std::string_view op, const Attrs& attrs,
      const std::vector<Tensor>& inputs,
      absl::Span<const Subplan* const> functions = {}) {
    const Op& definition = *FindOp(op);
    std::vector<DType> types(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      const bool is_reference = i < definition.schema.inputs.size() &&
                                definition.schema.inputs[i].is_reference;
      types[i] =
          is_reference ? ReferenceTo(attrs.Type("T")) : inputs[i].dtype();
    }
    ASSIGN_OR_RETURN(const BoundNode node,
                     definition.schema.Bind(attrs, types));
    const std::vector<const Tensor*> no_constants(inputs.size());
    ASSIGN_OR_RETURN(
        const std::unique_ptr<Kernel> kernel,
        definition.cpu({node.attrs, no_constants, op, &host_, functions}));
    return RunKernel(*kernel, inputs,
                     static_cast<int>(node.output_types.size()),
                     {DefaultAllocator(), *pool_, cancellation_});
  }

  // Fails the test if the op fails. Returns its first output, if it has one.
  Tensor Call(std::string_view op, const Attrs& attrs,
              const std::vector<Tensor>& inputs = {},
              absl::Span<const Subplan* const> functions = {}) {
    const auto outputs = Try(op, attrs, inputs, functions);
    EXPECT_EQ(outputs.status(), absl::OkStatus()) << op;
    return outputs.ok() && !outputs->empty() ? outputs->front() : Tensor();
  }

  absl::StatusCode CodeOf(std::string_view op, const Attrs& attrs,
                          const std::vector<Tensor>& inputs) {
    return Try(op, attrs, inputs).status().code();
  }

  // Returns the handle of a resource variable that holds `value`.
  Tensor NewVariable(const std::string& name, const Tensor& value) {
    Tensor handle = Call("VarHandleOp", {{"shared_name", name},
                                         {"dtype", value.dtype()},
                                         {"shape", value.shape()}});
    Call("AssignVariableOp", {}, {handle, value});
    return handle;
  }

  const KernelHost& host() const { return host_; }
  Cancellation& cancellation() { return cancellation_; }

 private:
  const std::unique_ptr<IntraOpPool> pool_ = *IntraOpPool::Create(2);
  Cancellation cancellation_;
  ResourceStore store_;
  FileAccess no_files_;
  const KernelHost host_{store_, store_, no_files_};
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_STATEFUL_TESTING_H_
