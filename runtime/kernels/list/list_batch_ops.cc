// The ops on tensors whose elements are tensor lists.

#include <utility>

#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/list/tensor_list.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

// Sets the output to a copy of each list of input 0, after `change` has seen
// it.
absl::Status ChangeEach(
    KernelContext& context, DType dtype,
    absl::FunctionRef<absl::Status(int64_t, TensorList&)> change) {
  const Tensor& lists = context.input(0);
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, DType::kVariant, lists.shape()));
  for (int64_t i = 0; i < lists.num_elements(); ++i) {
    const Tensor handle = lists.View(i, {});
    ASSIGN_OR_RETURN(const TensorList* list, ObjectOf<TensorList>(handle));
    RETURN_IF_ERROR(CheckElementType(list->dtype(), dtype));
    auto copy = std::make_shared<TensorList>(*list);
    RETURN_IF_ERROR(change(i, *copy));
    output->mutable_data<ObjectElement>()[i] = std::move(copy);
  }
  return absl::OkStatus();
}

absl::Status Concatenate(KernelContext& context, DType dtype) {
  const Tensor& tails = context.input(1);
  if (tails.shape() != context.input(0).shape())
    return InvalidArgument("the lists have the shapes ",
                           context.input(0).shape(), " and ", tails.shape());
  return ChangeEach(context, dtype, [&](int64_t i, TensorList& list) {
    const Tensor handle = tails.View(i, {});
    ASSIGN_OR_RETURN(const TensorList* tail, ObjectOf<TensorList>(handle));
    RETURN_IF_ERROR(CheckElementType(tail->dtype(), dtype));
    if (tail->element_shape() != list.element_shape())
      return InvalidArgument("the element shapes ", list.element_shape(),
                             " and ", tail->element_shape(), " differ");
    const int64_t first = list.size();
    RETURN_IF_ERROR(list.Resize(first + tail->size()));
    for (int64_t k = 0; k < tail->size(); ++k)
      RETURN_IF_ERROR(list.Set(first + k, (*tail)[k]));
    return absl::OkStatus();
  });
}

absl::Status PushEach(KernelContext& context, DType dtype) {
  const Tensor& rows = context.input(1);
  ASSIGN_OR_RETURN(const Shape shape,
                   RowShape(rows, context.resources().allocator));
  if (context.input(0).shape() != Shape{rows.dim(0)})
    return InvalidArgument("there are ", rows.dim(0),
                           " rows, but the lists have the shape ",
                           context.input(0).shape());
  return ChangeEach(context, dtype, [&](int64_t i, TensorList& list) {
    RETURN_IF_ERROR(CheckElementShape(list.element_shape(), shape));
    return list.Push(Row(rows, i, shape));
  });
}

const OpRegistration kOps = {
    OpaqueOp("TensorListConcatLists",
             "(input_a: variant, input_b: variant) -> (output: variant)",
             "element_dtype: type", Construct<WithElementType<Concatenate>>,
             /*stateful=*/false),
    OpaqueOp("TensorListPushBackBatch",
             "(input_handles: variant, tensor: element_dtype) -> "
             "(output_handles: variant)",
             "element_dtype: type", Construct<WithElementType<PushEach>>,
             /*stateful=*/false),
};

}  // namespace
}  // namespace stepscope
