#include "runtime/devices/gpu/codegen/reduction.h"

#include "runtime/devices/gpu/codegen/arithmetic.h"
#include "runtime/devices/gpu/codegen/kernel_body.h"

namespace stepscope {

Reduction Reduction::Of(const GpuValue& value) {
  return {value.As<gpu_op::Reduce>()->join, value.dtype};
}

std::string_view Reduction::type() const { return TypeText(dtype); }

std::string Reduction::DeclareAccumulator(CodeWriter& code) const {
  return code.Declare(type(), IdentityText(join, dtype));
}

void Reduction::Join(CodeWriter& code, const std::string& accumulator,
                     const std::string& term,
                     const Condition& condition) const {
  const std::string text = JoinText(join, dtype, accumulator, term);
  if (text.empty()) code.Refuse(absl::StrCat("it reduces ", dtype));
  code.Assign(accumulator, text, condition);
}

void Reduction::JoinLanes(CodeWriter& code, const std::string& accumulator,
                          int low, int high) const {
  for (int bit = high / 2; bit >= low; bit /= 2)
    Join(code, accumulator,
         code.Declare(type(), absl::StrCat("__shfl_xor_sync(~0u, ", accumulator,
                                           ", ", bit, ")")));
}

std::string Reduction::JoinArray(CodeWriter& code, std::string_view array,
                                 const Index& first, int64_t stride,
                                 int64_t count) const {
  std::string accumulator = DeclareAccumulator(code);
  code.For(count, CodeWriter::Unrolling::kAllowed, [&](const Index& i) {
    const std::string element =
        absl::StrCat(array, "[", code.Print(first + i * stride), "]");
    Join(code, accumulator, code.Declare(type(), element));
  });
  return accumulator;
}

Clamped Clamped::Below(CodeWriter& code, const Index& index, int64_t limit) {
  if (index.high() < limit) return {index};
  return {code.Variable(
              absl::StrCat("Least(", code.Print(index), ", ", limit - 1, ")"),
              limit),
          Condition::Within(index, limit)};
}

void ForEachShare(CodeWriter& code, int64_t count, const Index& rank,
                  int64_t threads, int64_t batch,
                  absl::FunctionRef<void(absl::Span<const Clamped>)> body) {
  const int64_t share = CeilDivide(count, threads);
  const int64_t iterations = CeilDivide(share, batch);
  // Even batches leave the least over.
  batch = CeilDivide(share, iterations);
  code.For(iterations, CodeWriter::Unrolling::kNever, [&](const Index& i) {
    std::vector<Clamped> indices;
    indices.reserve(batch);
    for (int64_t j = 0; j < batch; ++j)
      indices.push_back(
          Clamped::Below(code, (i * batch + j) * threads + rank, count));
    body(indices);
  });
}

}  // namespace stepscope
