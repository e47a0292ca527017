// Ops that hash strings.

#include "runtime/kernels/string/fingerprint.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

class HashBucketKernel final : public Kernel {
 public:
  explicit HashBucketKernel(const KernelSpec& spec)
      : num_buckets_(spec.attrs.Int("num_buckets")) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, DType::kInt64, input.shape()));
    const auto* texts = input.data<std::string>();
    auto* buckets = output->mutable_data<int64_t>();
    context.pool().ParallelFor(input.num_elements(), /*cycles_each=*/50,
                               [&](int64_t begin, int64_t end) {
                                 for (int64_t i = begin; i < end; ++i)
                                   buckets[i] =
                                       Fingerprint64(texts[i]) % num_buckets_;
                               });
    return absl::OkStatus();
  }

 private:
  const uint64_t num_buckets_;
};

const OpRegistration kOps = {
    {.name = "StringToHashBucketFast",
     .signature = "(input: string) -> (output: int64)",
     .attrs = "num_buckets: int >= 1",
     .shape = SameShapeAsInput,
     .cost = FlopsPerOutput<0>,
     .cpu = Construct<HashBucketKernel>},
};

}  // namespace
}  // namespace stepscope
