// Fourier transforms, and the parts of complex numbers, on a GPU.

#include "runtime/kernels/gpu/complex_jobs.h"
#include "runtime/kernels/gpu/gpu_call.h"

namespace stepscope {
namespace {

using enum InputPlace;
using enum FftCall::Kind;

template <FftCall::Kind kKind, int kRank>
absl::Status Transform(const GpuCall& call) {
  const Tensor& x = call.input(0);
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  const DType dtype = call.attrs.Type(kKind == kToReal ? "Treal" : "Tcomplex");
  if (x.num_elements() == 0 || shape.num_elements() == 0)
    return call.SetOutput(0, ZerosOnGpu(call.gpu, dtype, shape));
  Dims length;
  if (call.context.num_inputs() > 1) {
    ASSIGN_OR_RETURN(length, ToIntegers(call.input(1)));
  }
  ASSIGN_OR_RETURN(const JobList jobs,
                   FftJobs(kKind, kRank, TypeOf(x), {dtype, shape}, length));
  ASSIGN_OR_RETURN(const Tensor y, NewOnGpu(call.gpu, dtype, shape));
  RETURN_IF_ERROR(RunJobs(call.gpu, jobs, {x, y}));
  return call.SetOutput(0, y);
}

template <ComplexPart kPart>
absl::Status Part(const GpuCall& call) {
  const Tensor& z = call.input(0);
  ASSIGN_OR_RETURN(const Tensor* y,
                   call.context.AllocateOutput(0, DType::kFloat32, z.shape()));
  if (z.num_elements() == 0) return absl::OkStatus();
  return RunJobs(call.gpu, ComplexPartJobs(kPart, z.num_elements()), {z, *y});
}

absl::Status MakeComplex(const GpuCall& call) {
  ASSIGN_OR_RETURN(const Shape shape, call.OutputShape());
  ASSIGN_OR_RETURN(const Tensor* z,
                   call.context.AllocateOutput(0, DType::kComplex64, shape));
  if (z->num_elements() == 0) return absl::OkStatus();
  ASSIGN_OR_RETURN(const Tensor real, Spread(call.gpu, call.input(0), shape));
  ASSIGN_OR_RETURN(const Tensor imaginary,
                   Spread(call.gpu, call.input(1), shape));
  return RunJobs(call.gpu, MakeComplexJobs(z->num_elements()),
                 {real, imaginary, *z});
}

// Refuses a node unless one attribute is float32 and the other complex64.
template <const char* kReal, const char* kComplex>
std::string_view RefuseOtherTypes(const Attrs& attrs) {
  const bool fits =
      (attrs.Find(kReal) == nullptr || attrs.Type(kReal) == DType::kFloat32) &&
      attrs.Type(kComplex) == DType::kComplex64;
  return fits ? "" : "for other dtypes than float32 and complex64";
}

constexpr char kT[] = "T";
constexpr char kTout[] = "Tout";
constexpr char kTreal[] = "Treal";
constexpr char kTcomplex[] = "Tcomplex";

template <FftCall::Kind kKind, int kRank>
constexpr GpuKernelDefinition Transformer(std::string_view op) {
  return {.op = op,
          .inputs = {kDevice, AnyNumber(kHost)},
          .factory = OnGpu<Transform<kKind, kRank>>,
          .refusal = RefuseOtherTypes<kTreal, kTcomplex>,
          .takes_complex64 = true};
}

template <ComplexPart kPart>
constexpr GpuKernelDefinition PartTaker(std::string_view op) {
  return {.op = op,
          .factory = OnGpu<Part<kPart>>,
          .refusal = RefuseOtherTypes<kTout, kT>,
          .takes_complex64 = true};
}

const GpuKernelRegistration kKernels = {
    Transformer<kForward, 1>("FFT"),
    Transformer<kForward, 2>("FFT2D"),
    Transformer<kForward, 3>("FFT3D"),
    Transformer<kInverse, 1>("IFFT"),
    Transformer<kInverse, 2>("IFFT2D"),
    Transformer<kInverse, 3>("IFFT3D"),
    Transformer<kFromReal, 1>("RFFT"),
    Transformer<kFromReal, 2>("RFFT2D"),
    Transformer<kFromReal, 3>("RFFT3D"),
    Transformer<kToReal, 1>("IRFFT"),
    Transformer<kToReal, 2>("IRFFT2D"),
    Transformer<kToReal, 3>("IRFFT3D"),
    PartTaker<ComplexPart::kReal>("Real"),
    PartTaker<ComplexPart::kImaginary>("Imag"),
    PartTaker<ComplexPart::kMagnitude>("ComplexAbs"),
    {.op = "Complex",
     .factory = OnGpu<MakeComplex>,
     .refusal = RefuseOtherTypes<kT, kTout>,
     .takes_complex64 = true},
};

}  // namespace
}  // namespace stepscope
