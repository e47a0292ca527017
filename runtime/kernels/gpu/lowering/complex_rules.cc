// Fourier transforms, and the parts of complex numbers.

#include "runtime/kernels/gpu/complex_jobs.h"
#include "runtime/kernels/gpu/lowering/symbolic.h"

namespace stepscope {
namespace {

template <FftCall::Kind kKind, int kRank>
absl::Status Transform(RuleContext& node) {
  RETURN_IF_ERROR(OutputShapeOf(node).status());
  ASSIGN_OR_RETURN(const Symbolic x, InputOf(node, 0));
  Dims length;
  if (node.num_inputs() > 1) {
    ASSIGN_OR_RETURN(const Tensor listed, node.HostInput(1));
    ASSIGN_OR_RETURN(length, ToIntegers(listed));
  }
  const TensorType y = node.OutputType(0);
  ASSIGN_OR_RETURN(JobList jobs, FftJobs(kKind, kRank, x.type(), y, length));
  return SetResult(node, AddJobs(std::move(jobs), {x}, y));
}

template <ComplexPart kPart>
absl::Status Part(RuleContext& node) {
  ASSIGN_OR_RETURN(const Symbolic z, InputOf(node, 0));
  return SetResult(
      node, AddJobs(ComplexPartJobs(kPart, z.shape().num_elements()), {z},
                    {DType::kFloat32, z.shape()}));
}

absl::Status MakeComplex(RuleContext& node) {
  ASSIGN_OR_RETURN(const Shape shape, OutputShapeOf(node));
  ASSIGN_OR_RETURN(const Symbolic real, InputOf(node, 0));
  ASSIGN_OR_RETURN(const Symbolic imaginary, InputOf(node, 1));
  return SetResult(
      node, AddJobs(MakeComplexJobs(shape.num_elements()),
                    {real.BroadcastTo(shape), imaginary.BroadcastTo(shape)},
                    {DType::kComplex64, shape}));
}

using enum FftCall::Kind;

const RuleRegistration kRules = {
    {"FFT", Transform<kForward, 1>},
    {"FFT2D", Transform<kForward, 2>},
    {"FFT3D", Transform<kForward, 3>},
    {"IFFT", Transform<kInverse, 1>},
    {"IFFT2D", Transform<kInverse, 2>},
    {"IFFT3D", Transform<kInverse, 3>},
    {"RFFT", Transform<kFromReal, 1>},
    {"RFFT2D", Transform<kFromReal, 2>},
    {"RFFT3D", Transform<kFromReal, 3>},
    {"IRFFT", Transform<kToReal, 1>},
    {"IRFFT2D", Transform<kToReal, 2>},
    {"IRFFT3D", Transform<kToReal, 3>},
    {"Real", Part<ComplexPart::kReal>},
    {"Imag", Part<ComplexPart::kImaginary>},
    {"ComplexAbs", Part<ComplexPart::kMagnitude>},
    {"Complex", MakeComplex},
};

}  // namespace
}  // namespace stepscope
