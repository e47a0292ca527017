// The arrays of old-style loops. An array is changed in place through its
// handle, and lives as long as that does. The `flow` tensors carry no data:
// they only put the reads after the writes.

#include <utility>

#include "runtime/kernels/array/listed_shape.h"
#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/list/elements.h"
#include "runtime/kernels/list/tensor_array.h"

namespace stepscope {
namespace {

absl::StatusOr<TensorArray*> ArrayOf(const KernelContext& context,
                                     DType dtype) {
  ASSIGN_OR_RETURN(TensorArray * array,
                   ObjectOf<TensorArray>(context.input(0)));
  RETURN_IF_ERROR(CheckElementType(array->dtype(), dtype));
  return array;
}

absl::StatusOr<absl::Span<const int32_t>> IndicesOf(
    const KernelContext& context) {
  const Tensor& indices = context.input(1);
  RETURN_IF_ERROR(WithRank(indices.shape(), 1, "the indices").status());
  return indices.values<int32_t>();
}

// With no element to go by, the node itself must declare their shape.
absl::Status SetOutputToNoElements(KernelContext& context, DType dtype,
                                   const Shape& declared) {
  if (!declared.IsFullyKnown()) {
    return Unimplemented("there are no elements, and their shape ", declared,
                         " is not fully known; give a full element_shape");
  }
  return context.AllocateOutput(0, dtype, StackedShape(0, declared)).status();
}

class CreateKernel final : public Kernel {
 public:
  explicit CreateKernel(const KernelSpec& spec)
      : options_{spec.attrs.Type("dtype"), spec.attrs.ShapeOf("element_shape"),
                 spec.attrs.Bool("dynamic_size"),
                 spec.attrs.Bool("clear_after_read"),
                 spec.attrs.Bool("identical_element_shapes")} {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(const int32_t size, ScalarInput(context, 0, "the size"));
    ASSIGN_OR_RETURN(
        std::shared_ptr<TensorArray> array,
        TensorArray::Create(options_, size, context.resources().allocator));
    ASSIGN_OR_RETURN(Tensor handle,
                     Tensor::OfObject(DType::kResource, std::move(array)));
    context.SetOutput(0, std::move(handle));
    context.SetOutput(1, flow_);
    return absl::OkStatus();
  }

 private:
  const TensorArray::Options options_;
  const Tensor flow_ = Tensor::Scalar(0.F);
};

absl::Status Size(KernelContext& context) {
  ASSIGN_OR_RETURN(const TensorArray* array,
                   ObjectOf<TensorArray>(context.input(0)));
  ASSIGN_OR_RETURN(Tensor * size, context.AllocateOutput(0, DType::kInt32, {}));
  *size->mutable_data<int32_t>() = array->size();
  return absl::OkStatus();
}

absl::Status Write(KernelContext& context) {
  const Tensor& value = context.input(2);
  ASSIGN_OR_RETURN(TensorArray * array, ArrayOf(context, value.dtype()));
  ASSIGN_OR_RETURN(const int32_t index, ScalarInput(context, 1, "the index"));
  context.SetOutput(0, context.input(3));
  return array->Write(index, value, context.resources());
}

absl::Status Scatter(KernelContext& context) {
  const Tensor& value = context.input(2);
  ASSIGN_OR_RETURN(TensorArray * array, ArrayOf(context, value.dtype()));
  ASSIGN_OR_RETURN(const absl::Span<const int32_t> indices, IndicesOf(context));
  ASSIGN_OR_RETURN(const Shape shape,
                   RowShape(value, context.resources().allocator));
  if (std::ssize(indices) != value.dim(0)) {
    return InvalidArgument("there are ", indices.size(), " indices for ",
                           value.dim(0), " rows");
  }
  for (int64_t i = 0; i < value.dim(0); ++i)
    RETURN_IF_ERROR(
        array->Write(indices[i], Row(value, i, shape), context.resources()));
  context.SetOutput(0, context.input(3));
  return absl::OkStatus();
}

absl::Status Split(KernelContext& context) {
  const Tensor& value = context.input(1);
  const Tensor& lengths = context.input(2);
  ASSIGN_OR_RETURN(TensorArray * array, ArrayOf(context, value.dtype()));
  if (lengths.num_elements() < array->size())
    return InvalidArgument("there are ", lengths.num_elements(),
                           " lengths for ", array->size(), " elements");
  context.SetOutput(0, context.input(3));
  return ForEachPiece(value, lengths, [&](int64_t index, Tensor piece) {
    return array->Write(static_cast<int32_t>(index), std::move(piece),
                        context.resources());
  });
}

absl::Status Close(KernelContext& context) {
  ASSIGN_OR_RETURN(TensorArray * array,
                   ObjectOf<TensorArray>(context.input(0)));
  array->Close();
  return absl::OkStatus();
}

class GradientKernel final : public Kernel {
 public:
  explicit GradientKernel(const KernelSpec& spec)
      : source_(spec.attrs.String("source")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(TensorArray * array,
                     ObjectOf<TensorArray>(context.input(0)));
    Shape outer;
    if (context.num_inputs() > 2) {
      ASSIGN_OR_RETURN(outer, ListedShape(Operands(context), 2));
    }
    ASSIGN_OR_RETURN(
        Tensor gradient,
        array->Gradient(source_, outer, context.resources().allocator));
    context.SetOutput(0, std::move(gradient));
    context.SetOutput(1, context.input(1));
    return absl::OkStatus();
  }

 private:
  const std::string source_;
};

absl::Status FlowShape(const ShapeContext& context) {
  context.outputs[0] = context.inputs[3];
  return absl::OkStatus();
}

class ReadKernel final : public Kernel {
 public:
  explicit ReadKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("dtype")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(TensorArray * array, ArrayOf(context, dtype_));
    ASSIGN_OR_RETURN(const int32_t index, ScalarInput(context, 1, "the index"));
    ASSIGN_OR_RETURN(Tensor value, array->Read(index, context.resources()));
    context.SetOutput(0, std::move(value));
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
};

class GatherKernel final : public Kernel {
 public:
  explicit GatherKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("dtype")),
        declared_(spec.attrs.ShapeOf("element_shape")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(TensorArray * array, ArrayOf(context, dtype_));
    RETURN_IF_ERROR(array->NarrowElementShape(declared_));
    ASSIGN_OR_RETURN(const absl::Span<const int32_t> indices,
                     IndicesOf(context));
    if (indices.empty())
      return SetOutputToNoElements(context, dtype_, declared_);

    Shape shape = declared_;
    Tensor* output = nullptr;
    for (int64_t i = 0; i < std::ssize(indices); ++i) {
      ASSIGN_OR_RETURN(const Tensor element,
                       array->Read(indices[i], context.resources()));
      RETURN_IF_ERROR(CheckElementShape(shape, element.shape()));
      if (output == nullptr) {
        shape = element.shape();
        ASSIGN_OR_RETURN(
            output, context.AllocateOutput(
                        0, dtype_, StackedShape(std::ssize(indices), shape)));
      }
      const int64_t count = element.num_elements();
      PlaceElement(element, *output, i * count, count, context.resources());
    }
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
  const Shape declared_;
};

absl::Status GatherShape(const ShapeContext& context) {
  ASSIGN_OR_RETURN(const Shape indices,
                   WithRank(context.inputs[1], 1, "the indices"));
  context.outputs[0] =
      StackedShape(indices[0], context.attrs.ShapeOf("element_shape"));
  return absl::OkStatus();
}

class ConcatKernel final : public Kernel {
 public:
  explicit ConcatKernel(const KernelSpec& spec)
      : dtype_(spec.attrs.Type("dtype")),
        declared_(spec.attrs.ShapeOf("element_shape_except0")) {}

  absl::Status Run(KernelContext& context) const override {
    ASSIGN_OR_RETURN(TensorArray * array, ArrayOf(context, dtype_));
    const int32_t size = array->size();
    ASSIGN_OR_RETURN(Tensor * lengths,
                     context.AllocateOutput(1, DType::kInt64, {size}));
    if (size == 0) return SetOutputToNoElements(context, dtype_, declared_);

    ChargedVector<Tensor> elements(context.resources().allocator);
    RETURN_IF_ERROR(elements.GrowTo(size));
    Shape shape = StackedShape(kUnknownDim, declared_);
    int64_t total = 0;
    for (int32_t i = 0; i < size; ++i) {
      ASSIGN_OR_RETURN(elements[i], array->Read(i, context.resources()));
      const Tensor& element = elements[i];
      if (element.rank() == 0)
        return InvalidArgument("element ", i, " is a scalar; stack it instead");
      RETURN_IF_ERROR(CheckElementShape(shape, element.shape()));
      shape = element.shape();
      shape[0] = kUnknownDim;
      lengths->mutable_data<int64_t>()[i] = element.dim(0);
      ASSIGN_OR_RETURN(total, AddDims(total, element.dim(0)));
    }
    shape[0] = total;
    ASSIGN_OR_RETURN(Tensor * output, context.AllocateOutput(0, dtype_, shape));
    int64_t first = 0;
    for (const Tensor& element : elements) {
      PlaceElement(element, *output, first, element.num_elements(),
                   context.resources());
      first += element.num_elements();
    }
    return absl::OkStatus();
  }

 private:
  const DType dtype_;
  const Shape declared_;
};

absl::Status ConcatShape(const ShapeContext& context) {
  context.outputs[0] =
      StackedShape(kUnknownDim, context.attrs.ShapeOf("element_shape_except0"));
  context.outputs[1] = Shape::UnknownDims(1);
  return absl::OkStatus();
}

const OpRegistration kOps = {
    {.name = "TensorArrayV3",
     .signature = "(size: int32) -> (handle: resource, flow: float32)",
     .attrs = "dtype: type; element_shape: shape = unknown; "
              "dynamic_size: bool = false; clear_after_read: bool = true; "
              "identical_element_shapes: bool = false; "
              "tensor_array_name: string = ''",
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = Construct<CreateKernel>,
     .stateful = true,
     .generic_over_objects = true},
    {.name = "TensorArraySizeV3",
     .signature = "(handle: resource, flow_in: float32) -> (size: int32)",
     .shape = ScalarShape,
     .cost = NoCost,
     .cpu = FromFunction<Size>,
     .stateful = true},
    {.name = "TensorArrayWriteV3",
     .signature = "(handle: resource, index: int32, value: T, "
                  "flow_in: float32) -> (flow_out: float32)",
     .attrs = "T: type",
     .shape = FlowShape,
     .cost = NoCost,
     .cpu = FromFunction<Write>,
     .stateful = true,
     .generic_over_objects = true},
    {.name = "TensorArrayScatterV3",
     .signature = "(handle: resource, indices: int32, value: T, "
                  "flow_in: float32) -> (flow_out: float32)",
     .attrs = "T: type",
     .shape = FlowShape,
     .cost = NoCost,
     .cpu = FromFunction<Scatter>,
     .stateful = true,
     .generic_over_objects = true},
    {.name = "TensorArraySplitV3",
     .signature = "(handle: resource, value: T, lengths: int64, flow_in: "
                  "float32) -> (flow_out: float32)",
     .attrs = "T: type",
     .shape = FlowShape,
     .cost = NoCost,
     .cpu = FromFunction<Split>,
     .stateful = true},
    {.name = "TensorArrayGradV3",
     .signature = "(handle: resource, flow_in: float32) -> (grad_handle: "
                  "resource, flow_out: float32)",
     .attrs = "source: string",
     .shape = UnknownShape,
     .cost = NoCost,
     .cpu = Construct<GradientKernel>,
     .stateful = true},
    OpaqueOp("TensorArrayGradWithShape",
             "(handle: resource, flow_in: float32, shape_to_prepend: int32) -> "
             "(grad_handle: resource, flow_out: float32)",
             "source: string", Construct<GradientKernel>),
    {.name = "TensorArrayCloseV3",
     .signature = "(handle: resource) -> ()",
     .shape = UnknownShape,
     .cost = NoCost,
     .cpu = FromFunction<Close>,
     .stateful = true},
    {.name = "TensorArrayReadV3",
     .signature =
         "(handle: resource, index: int32, flow_in: float32) -> (value: dtype)",
     .attrs = "dtype: type",
     .shape = UnknownShape,
     .cost = NoCost,
     .cpu = Construct<ReadKernel>,
     .stateful = true,
     .generic_over_objects = true},
    {.name = "TensorArrayGatherV3",
     .signature = "(handle: resource, indices: int32, flow_in: float32) -> "
                  "(value: dtype)",
     .attrs = "dtype: type; element_shape: shape = unknown",
     .shape = GatherShape,
     .cost = CopyCost,
     .cpu = Construct<GatherKernel>,
     .stateful = true,
     .generic_over_objects = true},
    {.name = "TensorArrayConcatV3",
     .signature = "(handle: resource, flow_in: float32) -> "
                  "(value: dtype, lengths: int64)",
     .attrs = "dtype: type; element_shape_except0: shape = unknown",
     .shape = ConcatShape,
     .cost = CopyCost,
     .cpu = Construct<ConcatKernel>,
     .stateful = true},
};

}  // namespace
}  // namespace stepscope
