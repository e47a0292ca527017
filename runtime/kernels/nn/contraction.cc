#include "runtime/kernels/nn/contraction.h"

#include <cstring>
#include <utility>

#include "runtime/kernels/nn/precision.h"
#include "runtime/ops/channel_steps.h"

namespace stepscope {
namespace {

constexpr int kOperands = 2;
constexpr int kAddend = 3;

void FinishSums(const Tensor& sums, const Finish& finish, const Curve& curve,
                Tensor& output, IntraOpPool& pool) {
  const int64_t channels = output.shape().back();
  pool.ParallelFor(
      output.num_elements() / channels, static_cast<double>(channels),
      [&](int64_t begin, int64_t end) {
        // A few rows at a time, so that they are still cached for the curve.
        const int64_t band = 1 + 4096 / channels;
        for (int64_t row = begin; row < end; row += band) {
          const int64_t rows = std::min(band, end - row);
          float* results = output.mutable_data<float>() + row * channels;
          BestMatMulLoops().finish_rows(sums.data<float>() + row * channels,
                                        rows, channels, results,
                                        finish.At(row * channels, 0));
          curve.Apply(results, rows * channels);
        }
      });
}

// The layout as oneDNN serialises it.
std::string NameOf(dnnl::memory::desc layout) {
  const std::vector<uint8_t> bytes = layout.get_blob();
  return {bytes.begin(), bytes.end()};
}

Curve CurveOf(const std::string& activation, float alpha) {
  if (activation.empty()) return {};
  const BoundExpression bound = *BindExpression(activation, {alpha});
  if (AsClamp(bound.Program())) return {};
  return {.function = *ElementFunction::Create(bound, DType::kFloat32)};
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

Cost ContractionCost(const CostContext& context, int64_t sums, int64_t depth) {
  const TensorType& output = context.outputs[0];
  const int64_t each_term = kComplexTypes.Contains(output.dtype) ? 8 : 2;
  Cost cost = {sums * depth * each_term, context.TotalBytes()};
  if (context.attrs.Find("steps") == nullptr) return cost;
  cost.flops += sums * std::ssize(context.attrs.String("steps")) +
                output.shape.num_elements() *
                    (context.attrs.Int("num_addends") +
                     (context.attrs.String("activation").empty() ? 0 : 1));
  return cost;
}

Contraction::Contraction(const KernelSpec& spec, Direction direction)
    : is_forward_(direction == Direction::kForward),
      result_type_(spec.attrs.Find("Tout") != nullptr ? spec.attrs.Type("Tout")
                                                      : DType::kInvalid),
      weights_are_constant_(spec.constant_inputs[1] != nullptr),
      has_epilogue_(is_forward_ && spec.constant_inputs.size() > kOperands),
      has_addend_(spec.constant_inputs.size() > kAddend),
      steps_(has_epilogue_ ? spec.attrs.String("steps") : ""),
      activation_(has_epilogue_ ? spec.attrs.String("activation") : ""),
      alpha_(has_epilogue_ ? spec.attrs.Float("alpha") : 0),
      method_(MethodOf(spec.attrs)),
      curve_(CurveOf(activation_, alpha_)),
      shared_weights_(spec.shared_weights != nullptr
                          ? spec.shared_weights
                          : std::make_shared<SharedWeights>()),
      tiled_(spec.constant_inputs[1],
             method_ == ContractionMethod::kTiledOrTransformed,
             shared_weights_) {}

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
  const Tensor& operands = context.input(kOperands);
  const int64_t channels = shape.back();
  if (steps_.size() > kMaxChannelSteps ||
      operands.num_elements() != std::ssize(steps_) * channels)
    return InvalidArgument("the operands ", operands.shape(), " do not fit ",
                           steps_.size(), " steps on ", channels, " channels");
  Finish finish = {steps_, operands.data<float>(), channels};
  const bool is_empty = input.num_elements() == 0 || shape.num_elements() == 0;
  if (!is_empty && (!has_addend_ || context.input(kAddend).shape() == shape)) {
    ASSIGN_OR_RETURN(Tensor * output,
                     has_addend_
                         ? context.ReuseInputOrAllocateOutput(
                               {kAddend}, 0, DType::kFloat32, shape)
                         : context.AllocateOutput(0, DType::kFloat32, shape));
    if (has_addend_) finish.addend = context.input(kAddend).data<float>();
    if (activation_.starts_with("Relu")) finish.low = 0;
    if (activation_ == "Relu6") finish.high = 6;
    return RunFloats(input, weights, finish, curve_, *output, resources);
  }

  // Rare: a tensor is empty, or the sum broadcasts. Run the ops one by one.
  std::vector<Tensor> result(1);
  ASSIGN_OR_RETURN(result[0], Product(input, weights, shape, resources));
  if (shape.num_elements() > 0)
    FinishSums(result[0], finish, {}, result[0], resources.pool);
  if (has_addend_) {
    ASSIGN_OR_RETURN(
        result,
        Evaluate("AddV2", {}, {result[0], context.input(kAddend)}, resources));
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
    RETURN_IF_ERROR(RunFloats(input, weights, {}, {}, output, resources));
    return output;
  }
  std::memset(output.mutable_bytes(), 0, output.num_bytes());
  if (has_terms)
    RETURN_IF_ERROR(AddContractionTo(output, input, weights, resources));
  return output;
}

absl::Status Contraction::RunFloats(const Tensor& input, const Tensor& weights,
                                    const Finish& finish, const Curve& curve,
                                    Tensor& output,
                                    const StepResources& resources) const {
  std::optional<ConvolutionJob> job;
  if (method_ >= ContractionMethod::kTiled)
    job = AsConvolution({input.shape(), weights.shape(), output.shape()},
                        weights.data<float>());
  if (job && TiledConvolution::Takes(job->geometry)) {
    job->input = input.data<float>();
    job->output = output.mutable_data<float>();
    job->finish = finish;
    job->curve = curve;
    return tiled_.Run(*job, resources);
  }
  ASSIGN_OR_RETURN(
      const Tensor operand,
      CastTo(method_ == ContractionMethod::kBFloat16 ? DType::kBFloat16
                                                     : DType::kFloat32,
             input, resources));
  Tensor sums = output;
  if (finish.addend == output.data<float>()) {
    ASSIGN_OR_RETURN(sums, Tensor::Create(DType::kFloat32, output.shape(),
                                          resources.allocator));
  }
  RETURN_IF_ERROR(RunOneDnn(operand, weights, sums, resources));
  // oneDNN's own activations turn a NaN into a number.
  if (finish.operand_stride > 0)
    FinishSums(sums, finish, curve, output, resources.pool);
  return absl::OkStatus();
}

absl::Status Contraction::RunOneDnn(const Tensor& input, const Tensor& weights,
                                    Tensor& output,
                                    const StepResources& resources) const {
  ASSIGN_OR_RETURN(
      const std::shared_ptr<const Prepared> prepared,
      cache_.Get({input.shape(), weights.shape(), resources.pool.width()}, [&] {
        return Prepare({input.shape(), weights.shape(), output.shape()},
                       weights, resources);
      }));
  Tensor laid_out = prepared->packed != nullptr ? *prepared->packed : weights;
  if (prepared->packer && prepared->packed == nullptr) {
    ASSIGN_OR_RETURN(laid_out, Pack(*prepared, weights, resources));
  }
  return prepared->primitive.Run(
      {{is_forward_ ? DNNL_ARG_SRC : DNNL_ARG_DIFF_DST, input.bytes()},
       {DNNL_ARG_WEIGHTS, laid_out.bytes()},
       {is_forward_ ? DNNL_ARG_DST : DNNL_ARG_DIFF_SRC,
        output.mutable_bytes()}},
      resources.pool, resources.allocator);
}

absl::StatusOr<Contraction::Prepared> Contraction::Prepare(
    const Shapes& shapes, const Tensor& weights,
    const StepResources& resources) const {
  const int threads = resources.pool.width();
  dnnl::memory::desc stored;
  ASSIGN_OR_RETURN(
      OneDnnPrimitive primitive,
      OneDnnPrimitive::Create(threads, [&](const dnnl::engine& engine,
                                           dnnl::primitive_attr& attributes) {
        stored = WeightsLayout(shapes);
        const bool rounds = method_ == ContractionMethod::kBFloat16;
        using Type = dnnl::memory::data_type;
        const bool may_pack = weights_are_constant_ || AlwaysPacks() || rounds;
        return Describe(
            engine, attributes, shapes,
            may_pack ? dnnl::memory::desc(stored.get_dims(),
                                          rounds ? Type::bf16 : Type::f32,
                                          dnnl::memory::format_tag::any)
                     : stored);
      }));
  Prepared prepared{std::move(primitive)};
  const dnnl::memory::desc wanted =
      prepared.primitive.LayoutOf(DNNL_ARG_WEIGHTS);
  if (wanted == stored) return prepared;

  prepared.packed_bytes = static_cast<int64_t>(wanted.get_size());
  ASSIGN_OR_RETURN(prepared.packer,
                   OneDnnPrimitive::CreateReorder(threads, stored, wanted));
  if (weights_are_constant_) {
    ASSIGN_OR_RETURN(
        prepared.packed,
        shared_weights_->Packed(weights, NameOf(stored) + NameOf(wanted), [&] {
          return Pack(prepared, weights, resources);
        }));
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

}  // namespace stepscope
