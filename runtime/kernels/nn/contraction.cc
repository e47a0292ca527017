#include "runtime/kernels/nn/contraction.h"

#include <algorithm>
#include <string>
#include <utility>

#include "runtime/devices/cpu/instruction_set.h"
#include "runtime/kernels/nn/precision.h"

namespace stepscope {
namespace {

// The layout as oneDNN serialises it.
std::string NameOf(dnnl::memory::desc layout) {
  const std::vector<uint8_t> bytes = layout.get_blob();
  return {bytes.begin(), bytes.end()};
}

// oneDNN passes an integer sum through float32 as it stores it.
bool MayBeRounded(const Tensor& sums) {
  if (sums.dtype() != DType::kInt32) return false;
  const auto [least, most] = std::ranges::minmax(sums.values<int32_t>());
  return least <= -(1 << 24) || most >= 1 << 24;
}

}  // namespace

absl::StatusOr<Contraction::Setup> Contraction::Setup::Of(
    const KernelSpec& spec) {
  Setup setup;
  ASSIGN_OR_RETURN(setup.descriptor, ContractionDescriptor::Parse(spec.attrs));
  if (setup.descriptor.epilogue) {
    ASSIGN_OR_RETURN(setup.epilogue, CpuEpilogue::Create(setup.descriptor));
  }
  return setup;
}

Contraction::Contraction(const KernelSpec& spec, const Setup& setup,
                         Direction direction)
    : is_forward_(direction == Direction::kForward),
      descriptor_(setup.descriptor),
      epilogue_(setup.epilogue),
      weights_are_constant_(spec.constant_inputs[1] != nullptr),
      shared_weights_(WeightsStoreOf(spec)),
      tiled_(spec.constant_inputs[1],
             descriptor_.cpu_method == ContractionMethod::kTiledOrTransformed,
             shared_weights_) {}

absl::Status Contraction::Run(KernelContext& context) const {
  const Tensor& input = context.input(is_forward_ ? 0 : 2);
  ASSIGN_OR_RETURN(const Shape shape, OutputShape(context));
  if (const std::optional<Epilogue>& epilogue = descriptor_.epilogue) {
    RETURN_IF_ERROR(epilogue->CheckOperands(
        context.input(Epilogue::kOperandsInput), shape));
    if (descriptor_.result_type == DType::kFloat32 &&
        input.num_elements() > 0 && shape.num_elements() > 0 &&
        (!epilogue->has_addend ||
         context.input(Epilogue::kAddendInput).shape() == shape))
      return RunFusedFloats(context, shape);
  }
  ASSIGN_OR_RETURN(Tensor result,
                   Sums(input, context.input(1), shape, context.resources()));
  if (epilogue_) {
    ASSIGN_OR_RETURN(result, epilogue_->ApplyTo(std::move(result), context));
  }
  return SetOutputAs(context, 0, descriptor_.result_type, result);
}

absl::Status Contraction::RunFusedFloats(KernelContext& context,
                                         const Shape& shape) const {
  ASSIGN_OR_RETURN(
      Tensor * output,
      descriptor_.epilogue->has_addend
          ? context.ReuseInputOrAllocateOutput({Epilogue::kAddendInput}, 0,
                                               DType::kFloat32, shape)
          : context.AllocateOutput(0, DType::kFloat32, shape));
  return RunFloats(context.input(0), context.input(1),
                   epilogue_->InRegisters(context, shape.back()),
                   epilogue_->late_activation(), *output, context.resources());
}

absl::StatusOr<Tensor> Contraction::Sums(const Tensor& input,
                                         const Tensor& weights,
                                         const Shape& shape,
                                         const StepResources& resources) const {
  if (!IsPlainData(input.dtype())) return UnsupportedDType(input.dtype());
  const bool has_terms = input.num_elements() > 0 &&
                         weights.num_elements() > 0 && shape.num_elements() > 0;
  if (has_terms && StaysNarrow(input, weights, shape)) {
    ASSIGN_OR_RETURN(Tensor sums, Tensor::Create(descriptor_.sum_type, shape,
                                                 resources.allocator));
    RETURN_IF_ERROR(RunOneDnn(input, weights, sums, resources));
    // Where float32 holds every sum, none was rounded.
    if (WideType(input, weights) == DType::kFloat32 || !MayBeRounded(sums))
      return sums;
  }
  const DType wide =
      has_terms ? WideType(input, weights) : descriptor_.sum_type;
  ASSIGN_OR_RETURN(Tensor output,
                   Tensor::Create(wide, shape, resources.allocator));
  if (wide != DType::kFloat32 || !has_terms)
    std::fill_n(output.mutable_bytes(), output.num_bytes(), std::byte{0});
  if (!has_terms) return output;
  ASSIGN_OR_RETURN(const Tensor x, CastTo(wide, input, resources));
  ASSIGN_OR_RETURN(const Tensor w, WeightsAs(wide, weights, resources));
  RETURN_IF_ERROR(wide == DType::kFloat32
                      ? RunFloats(x, w, {}, {}, output, resources)
                      : AddContractionTo(output, x, w, resources));
  return CastTo(descriptor_.sum_type, output, resources);
}

bool Contraction::StaysNarrow(const Tensor& input, const Tensor& weights,
                              const Shape& shape) const {
  static const bool kHasBFloat16 = HasBFloat16Arithmetic();
  static const bool kHasInt8 = HasInt8DotProduct();
  if (!is_forward_ || input.dtype() != weights.dtype()) return false;
  if (input.dtype() == DType::kInt8)
    return kHasInt8 && descriptor_.sum_type == DType::kInt32;
  if (!kHasBFloat16 || input.dtype() != DType::kBFloat16 ||
      descriptor_.sum_type != DType::kFloat32)
    return false;
  const std::optional<ConvolutionJob> job =
      AsConvolution({input.shape(), weights.shape(), shape}, nullptr);
  return job && job->geometry.groups == 1;
}

DType Contraction::WideType(const Tensor& input, const Tensor& weights) const {
  if (input.dtype() != DType::kInt8 || weights.dtype() != DType::kInt8 ||
      descriptor_.sum_type != DType::kInt32)
    return descriptor_.sum_type;
  // Floats are quicker, and exact while no sum passes 2^24 or 2^31. A product
  // is at most 2^14.
  const int64_t depth =
      weights.dim(weights.rank() - (descriptor_.transposes.weights ? 1 : 2));
  return depth <= 1 << 10  ? DType::kFloat32
         : depth < 1 << 17 ? DType::kFloat64
                           : DType::kInt32;
}

absl::StatusOr<Tensor> Contraction::WeightsAs(
    DType dtype, const Tensor& weights, const StepResources& resources) const {
  const auto convert = [&] { return CastTo(dtype, weights, resources); };
  if (!weights_are_constant_ || weights.dtype() == dtype) return convert();
  const std::lock_guard lock(widening_);
  if (wide_weights_ == nullptr) {
    ASSIGN_OR_RETURN(wide_weights_, shared_weights_->Packed(
                                        weights, DTypeName(dtype), convert));
  }
  return wide_weights_->Reshaped(weights.shape());
}

absl::Status Contraction::RunFloats(const Tensor& input, const Tensor& weights,
                                    const TileEpilogue& epilogue,
                                    const LateActivation& activation,
                                    Tensor& output,
                                    const StepResources& resources) const {
  std::optional<ConvolutionJob> job;
  if (IsTiled(descriptor_.cpu_method))
    job = AsConvolution({input.shape(), weights.shape(), output.shape()},
                        weights.data<float>());
  if (job && TiledConvolution::Takes(job->geometry)) {
    job->input = input.data<float>();
    job->output = output.mutable_data<float>();
    job->epilogue = epilogue;
    job->activation = activation;
    return tiled_.Run(*job, resources);
  }
  ASSIGN_OR_RETURN(const Tensor operand,
                   CastTo(OneDnnOperandType(), input, resources));
  Tensor sums = output;
  if (epilogue.addend == output.data<float>()) {
    ASSIGN_OR_RETURN(sums, Tensor::Create(DType::kFloat32, output.shape(),
                                          resources.allocator));
  }
  bool is_done = false;
  if (descriptor_.cpu_method == ContractionMethod::kTiledInPlace) {
    ASSIGN_OR_RETURN(is_done, TryOwnMethod(operand, weights, sums, resources));
  }
  if (!is_done) RETURN_IF_ERROR(RunOneDnn(operand, weights, sums, resources));
  // oneDNN's own activations turn a NaN into a number.
  if (epilogue.operand_stride > 0)
    FinishSums(sums, epilogue, activation, output, resources.pool);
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

DType Contraction::OneDnnOperandType() const {
  // The operands of a 16-bit node are widened, since most processors have no
  // 16-bit arithmetic.
  return descriptor_.result_type == DType::kFloat32 ? descriptor_.operand_type
                                                    : DType::kFloat32;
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
        using Type = dnnl::memory::data_type;
        const auto type_of = [](DType dtype) {
          return dtype == DType::kInt8       ? Type::s8
                 : dtype == DType::kBFloat16 ? Type::bf16
                                             : Type::f32;
        };
        stored = Retyped(WeightsLayout(shapes), type_of(weights.dtype()));
        const DType operands = weights.dtype() == DType::kFloat32
                                   ? OneDnnOperandType()
                                   : weights.dtype();
        const bool may_pack = weights_are_constant_ || AlwaysPacks() ||
                              operands != weights.dtype();
        return Describe(
            engine, attributes, shapes,
            may_pack ? dnnl::memory::desc(stored.get_dims(), type_of(operands),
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
