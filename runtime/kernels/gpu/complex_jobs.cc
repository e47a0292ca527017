#include "runtime/kernels/gpu/complex_jobs.h"

#include <algorithm>
#include <cmath>

#include "runtime/ops/formula.h"

namespace stepscope {
namespace {

using Kind = FftCall::Kind;

// As std::hypot, it squares nothing that could overflow, and an infinite part
// wins over a NaN.
constexpr ScalarProgram kMagnitude =
    ProgramOf([](Number real, Number imaginary) {
      const Number a = Abs(real);
      const Number b = Abs(imaginary);
      const Number larger = Maximum(a, b);
      const Number ratio = Minimum(a, b) / larger;
      const Number size =
          Select(larger == 0, 0, larger * Sqrt(ratio * ratio + 1));
      return Select(a == INFINITY || b == INFINITY, INFINITY, size);
    });

// Copies `count` floats. The other numbers count floats too.
Work CopyOfParts(int64_t count, const void* source, int64_t from_first,
                 int64_t from_stride, const void* target, int64_t to_first,
                 int64_t to_stride) {
  return WorkOf(CopyJob{.count = count,
                        .mover = {source, target, sizeof(float)},
                        .from_first = from_first,
                        .to_first = to_first,
                        .rank = 1,
                        .axes = {{{count, from_stride, to_stride}}}});
}

// Element i of each input is the float at i * stride after its address.
Work MapOfFloats(absl::Span<const ScalarStep> steps, int64_t count,
                 Addresses inputs, int64_t stride, const void* output) {
  ShortMapJob job = {.count = count,
                     .rank = 1,
                     .num_inputs = static_cast<int>(inputs.size()),
                     .num_steps = static_cast<int>(steps.size()),
                     .sizes = {count},
                     .output = {output}};
  for (size_t i = 0; i < inputs.size(); ++i)
    job.inputs[i] = {{inputs[i]}, {stride}};
  std::ranges::copy(steps, job.steps.begin());
  return WorkOf(job);
}

}  // namespace

absl::StatusOr<JobList> FftJobs(Kind kind, int rank, const TensorType& input,
                                const TensorType& output,
                                absl::Span<const int64_t> length) {
  const auto type = [](bool is_real) {
    return is_real ? DType::kFloat32 : DType::kComplex64;
  };
  if (input.dtype != type(kind == Kind::kFromReal) ||
      output.dtype != type(kind == Kind::kToReal))
    return Unimplemented("a GPU transforms only float32 and complex64");
  const int first = input.shape.rank() - rank;
  FftCall call = {kind, input.shape.Product(0, first), rank};
  FftInputJob crop = {.parts = kind == Kind::kFromReal ? 1 : 2};
  std::ranges::copy(input.shape.dims().last(rank), crop.from.end() - rank);
  call.sizes = crop.from;
  std::ranges::copy(length, call.sizes.end() - length.size());
  crop.to = call.sizes;
  if (kind == Kind::kToReal) {
    crop.real_length = call.sizes[2];
    crop.to[2] = call.sizes[2] / 2 + 1;
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (crop.from[axis] < crop.to[axis])
      return InvalidArgument("fft_length needs ", crop.to[axis],
                             " elements on an axis of the input ", input.shape,
                             "; pad it");
  }
  crop.count = call.batch * crop.to[0] * crop.to[1] * crop.to[2] * crop.parts;
  if (kind == Kind::kInverse || kind == Kind::kToReal)
    crop.scale =
        1 / static_cast<float>(call.sizes[0] * call.sizes[1] * call.sizes[2]);
  const int64_t floats = output.num_bytes() / int64_t{sizeof(float)};
  return [=](JobLauncher& launcher, Addresses at) -> absl::Status {
    FftInputJob bound = crop;
    bound.input = {at[0]};
    bound.output = {launcher.Scratch(crop.count * int64_t{sizeof(float)})};
    launcher.Launch(WorkOf(bound));
    RETURN_IF_ERROR(launcher.Call(call, {bound.output.address, at[1]}));
    // cuFFT may give denormals.
    launcher.Launch(
        MapOfFloats({{ScalarOp::kFlush, {}}}, floats, {at[1]}, 1, at[1]));
    return absl::OkStatus();
  };
}

JobList ComplexPartJobs(ComplexPart part, int64_t count) {
  return [=](JobLauncher& launcher, Addresses at) {
    const void* imaginary = static_cast<const float*>(at[0]) + 1;
    launcher.Launch(
        part == ComplexPart::kMagnitude
            ? MapOfFloats(kMagnitude, count, {at[0], imaginary}, 2, at[1])
            : CopyOfParts(count, at[0], part == ComplexPart::kReal ? 0 : 1, 2,
                          at[1], 0, 1));
    return absl::OkStatus();
  };
}

JobList MakeComplexJobs(int64_t count) {
  return [=](JobLauncher& launcher, Addresses at) {
    for (const int part : {0, 1})
      launcher.Launch(CopyOfParts(count, at[part], 0, 1, at[2], part, 2));
    return absl::OkStatus();
  };
}

}  // namespace stepscope
