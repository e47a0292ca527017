#include "runtime/kernels/nn/contraction.h"

#include <cstring>
#include <utility>

#include "runtime/kernels/math/float_loops.h"
#include "runtime/kernels/math/named_loops.h"
#include "runtime/kernels/nn/precision.h"

namespace stepscope {
namespace {

constexpr int kBias = 2;
constexpr int kAddend = 3;

void ParallelCopy(const Tensor& from, Tensor& to, IntraOpPool& pool) {
  constexpr double kCyclesPerByte = 0.15;
  pool.ParallelFor(from.num_bytes(), kCyclesPerByte,
                   [&](int64_t begin, int64_t end) {
                     std::memcpy(to.mutable_bytes() + begin,
                                 from.bytes() + begin, end - begin);
                   });
}

Curve CurveOf(const std::string& activation, float alpha) {
  if (activation == "LeakyRelu")
    return {.with_alpha = BestFloatBinaryLoops().leaky_relu.vector_scalar,
            .alpha = alpha};
  return {activation.starts_with("Relu") ? nullptr
                                         : FindLoop(activation).unary};
}

}  // namespace

absl::Status SetContractionShape(const ShapeContext& context,
                                 const Shape& product) {
  ASSIGN_OR_RETURN(context.outputs[0],
                   BroadcastShapes(product, context.inputs.size() > kAddend
                                                ? context.inputs[kAddend]
                                                : Shape()));
  return absl::OkStatus();
}

Cost ContractionCost(const CostContext& context, int64_t depth) {
  const int64_t epilogue = std::ssize(context.inputs) - kBias;
  return {context.outputs[0].shape.num_elements() * (2 * depth + epilogue),
          context.TotalBytes()};
}

Contraction::Contraction(const KernelSpec& spec, Direction direction)
    : is_forward_(direction == Direction::kForward),
      result_type_(spec.attrs.Find("Tout") != nullptr ? spec.attrs.Type("Tout")
                                                      : DType::kInvalid),
      weights_are_constant_(spec.constant_inputs[1] != nullptr),
      has_epilogue_(is_forward_ && spec.constant_inputs.size() > kBias),
      has_addend_(spec.constant_inputs.size() > kAddend),
      activation_(has_epilogue_ ? spec.attrs.String("activation") : ""),
      alpha_(has_epilogue_ ? spec.attrs.Float("alpha") : 0),
      method_(MethodOf(spec.attrs)),
      curve_(CurveOf(activation_, alpha_)),
      tiled_(weights_are_constant_,
             method_ == ProductMethod::kTiledOrTransformed) {}

absl::Status Contraction::Run(KernelContext& context) const {
  const Tensor& input = context.input(is_forward_ ? 0 : 2);
  const Tensor& weights = context.input(1);
  ASSIGN_OR_RETURN(const Shape shape, OutputShape(context));
  if (has_epilogue_) return RunWithEpilogue(context, shape);

  const StepResources& resources = context.resources();
  const DType dtype =
      result_type_ == DType::kInvalid ? input.dtype() : result_type_;
  const DType compute_type = ComputeType(dtype);
  ASSIGN_OR_RETURN(const Tensor wide_input,
                   CastTo(compute_type, input, resources));
  ASSIGN_OR_RETURN(const Tensor wide_weights,
                   CastTo(compute_type, weights, resources));
  ASSIGN_OR_RETURN(const Tensor product,
                   Product(wide_input, wide_weights, shape, resources));
  return SetOutputAs(context, 0, dtype, product);
}

absl::Status Contraction::RunWithEpilogue(KernelContext& context,
                                          const Shape& shape) const {
  const StepResources& resources = context.resources();
  const Tensor& input = context.input(0);
  const Tensor& weights = context.input(1);
  const bool is_empty = input.num_elements() == 0 || shape.num_elements() == 0;
  if (!is_empty && !has_addend_) {
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, DType::kFloat32, shape));
    return RunFloats(input, weights, &context.input(kBias), /*addend=*/nullptr,
                     *output, resources);
  }
  if (!is_empty && context.input(kAddend).shape() == shape) {
    ASSIGN_OR_RETURN(Tensor * output,
                     context.ReuseInputOrAllocateOutput(
                         {kAddend}, 0, DType::kFloat32, shape));
    return RunFloats(input, weights, &context.input(kBias),
                     &context.input(kAddend), *output, resources);
  }

  // Rare: a tensor is empty, or the sum broadcasts. Run the ops one by one.
  std::vector<Tensor> result(1);
  ASSIGN_OR_RETURN(result[0], Product(input, weights, shape, resources));
  for (int term = kBias; term < context.num_inputs(); ++term) {
    ASSIGN_OR_RETURN(
        result,
        Evaluate("AddV2", {}, {result[0], context.input(term)}, resources));
  }
  if (!activation_.empty()) {
    ASSIGN_OR_RETURN(
        result, Evaluate(activation_, {{"alpha", alpha_}}, result, resources));
  }
  context.SetOutput(0, std::move(result[0]));
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Contraction::Product(
    const Tensor& input, const Tensor& weights, const Shape& shape,
    const StepResources& resources) const {
  if (!IsPlainData(input.dtype())) return UnsupportedDType(input.dtype());
  ASSIGN_OR_RETURN(Tensor output,
                   Tensor::Create(input.dtype(), shape, resources.allocator));
  if (output.num_elements() == 0) return output;
  const bool has_terms = input.num_elements() > 0 && weights.num_elements() > 0;
  if (has_terms && input.dtype() == DType::kFloat32) {
    RETURN_IF_ERROR(RunFloats(input, weights, /*bias=*/nullptr,
                              /*addend=*/nullptr, output, resources));
    return output;
  }
  std::memset(output.mutable_bytes(), 0, output.num_bytes());
  if (has_terms)
    RETURN_IF_ERROR(AddProductTo(output, input, weights, resources));
  return output;
}

absl::Status Contraction::RunFloats(const Tensor& input, const Tensor& weights,
                                    const Tensor* bias, const Tensor* addend,
                                    Tensor& output,
                                    const StepResources& resources) const {
  std::optional<ConvolutionJob> job;
  if (method_ >= ProductMethod::kTiled)
    job = AsConvolution({input.shape(), weights.shape(), output.shape()},
                        weights.data<float>());
  if (job && TiledConvolution::Takes(job->geometry)) {
    job->input = input.data<float>();
    job->output = output.mutable_data<float>();
    if (bias != nullptr) {
      job->finish = {bias->data<float>(),
                     addend != nullptr ? addend->data<float>() : nullptr};
      if (activation_.starts_with("Relu")) job->finish.low = 0;
      if (activation_ == "Relu6") job->finish.high = 6;
      job->curve = curve_;
    }
    return tiled_.Run(*job, resources);
  }
  // The primitive adds to what the output holds.
  if (addend != nullptr && output.bytes() != addend->bytes())
    ParallelCopy(*addend, output, resources.pool);
  ASSIGN_OR_RETURN(const Tensor operand,
                   CastTo(method_ == ProductMethod::kBFloat16 ? DType::kBFloat16
                                                              : DType::kFloat32,
                          input, resources));
  return RunOneDnn(operand, weights, bias, output, resources);
}

absl::Status Contraction::RunOneDnn(const Tensor& input, const Tensor& weights,
                                    const Tensor* bias, Tensor& output,
                                    const StepResources& resources) const {
  const bool with_epilogue = bias != nullptr;
  ASSIGN_OR_RETURN(
      const std::shared_ptr<const Prepared> prepared,
      cache_.Get({input.shape(), weights.shape(), with_epilogue,
                  resources.pool.width()},
                 [&](const Prepared* previous) {
                   return Prepare(
                       {input.shape(), weights.shape(), output.shape()},
                       weights, with_epilogue, previous, resources);
                 }));
  const std::byte* weights_data =
      prepared->packer ? prepared->packed.bytes() : weights.bytes();
  Tensor packed_now;
  if (weights_data == nullptr) {
    ASSIGN_OR_RETURN(packed_now, Pack(*prepared, weights, resources));
    weights_data = packed_now.bytes();
  }
  return prepared->primitive.Run(
      {{is_forward_ ? DNNL_ARG_SRC : DNNL_ARG_DIFF_DST, input.bytes()},
       {DNNL_ARG_WEIGHTS, weights_data},
       {DNNL_ARG_BIAS, with_epilogue ? bias->bytes() : nullptr},
       {is_forward_ ? DNNL_ARG_DST : DNNL_ARG_DIFF_SRC,
        output.mutable_bytes()}},
      resources.pool, resources.allocator);
}

absl::StatusOr<Contraction::Prepared> Contraction::Prepare(
    const Shapes& shapes, const Tensor& weights, bool with_epilogue,
    const Prepared* previous, const StepResources& resources) const {
  const int threads = resources.pool.width();
  dnnl::memory::desc stored;
  ASSIGN_OR_RETURN(
      OneDnnPrimitive primitive,
      OneDnnPrimitive::Create(threads, [&](const dnnl::engine& engine,
                                           dnnl::primitive_attr& attributes) {
        stored = WeightsLayout(shapes);
        if (with_epilogue) attributes.set_post_ops(PostOps());
        const bool rounds = method_ == ProductMethod::kBFloat16;
        using Type = dnnl::memory::data_type;
        const bool may_pack = weights_are_constant_ || AlwaysPacks() || rounds;
        return Describe(
            engine, attributes, shapes,
            may_pack ? dnnl::memory::desc(stored.get_dims(),
                                          rounds ? Type::bf16 : Type::f32,
                                          dnnl::memory::format_tag::any)
                     : stored,
            with_epilogue);
      }));
  Prepared prepared{std::move(primitive)};
  const dnnl::memory::desc wanted =
      prepared.primitive.LayoutOf(DNNL_ARG_WEIGHTS);
  if (wanted == stored) return prepared;

  prepared.packed_bytes = static_cast<int64_t>(wanted.get_size());
  ASSIGN_OR_RETURN(prepared.packer,
                   OneDnnPrimitive::CreateReorder(threads, stored, wanted));
  if (previous != nullptr &&
      previous->primitive.LayoutOf(DNNL_ARG_WEIGHTS) == wanted)
    prepared.packed = previous->packed;
  if (weights_are_constant_ && !prepared.packed.has_value()) {
    ASSIGN_OR_RETURN(prepared.packed, Pack(prepared, weights, resources));
  }
  return prepared;
}

absl::StatusOr<Tensor> Contraction::Pack(const Prepared& prepared,
                                         const Tensor& weights,
                                         const StepResources& resources) {
  ASSIGN_OR_RETURN(Tensor packed,
                   Tensor::Create(DType::kUint8, {prepared.packed_bytes},
                                  resources.allocator));
  RETURN_IF_ERROR(prepared.packer->Run(
      {{DNNL_ARG_FROM, weights.bytes()}, {DNNL_ARG_TO, packed.mutable_bytes()}},
      resources.pool, resources.allocator));
  return packed;
}

dnnl::post_ops Contraction::PostOps() const {
  using dnnl::algorithm;
  dnnl::post_ops ops;
  if (has_addend_) ops.append_sum();
  if (activation_ == "Relu") ops.append_eltwise(algorithm::eltwise_relu, 0, 0);
  if (activation_ == "Relu6") ops.append_eltwise(algorithm::eltwise_clip, 0, 6);
  if (activation_ == "LeakyRelu")
    ops.append_eltwise(algorithm::eltwise_relu, alpha_, 0);
  if (activation_ == "Elu") ops.append_eltwise(algorithm::eltwise_elu, 1, 0);
  if (activation_ == "Tanh") ops.append_eltwise(algorithm::eltwise_tanh, 0, 0);
  if (activation_ == "Sigmoid")
    ops.append_eltwise(algorithm::eltwise_logistic, 0, 0);
  return ops;
}

}  // namespace stepscope
