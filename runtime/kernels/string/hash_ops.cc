// Ops that hash strings.

#include "runtime/kernels/string/bucket_hashes.h"
#include "runtime/kernels/string/fingerprint.h"
#include "runtime/kernels/string/map_strings.h"

namespace stepscope {
namespace {

struct FastHash {
  uint64_t operator()(std::string_view text) const {
    return Fingerprint64(text);
  }
};

struct OldHash {
  uint64_t operator()(std::string_view text) const {
    return Murmur64(text, 0xDECAFCAFFE);
  }
};

struct KeyedHash {
  uint64_t operator()(std::string_view text) const {
    return SipHash(text, key0, key1);
  }

  int64_t key0;
  int64_t key1;
};

template <typename Hash>
class HashBucketKernel final : public Kernel {
 public:
  explicit HashBucketKernel(const KernelSpec& spec, Hash hash = {})
      : hash_(hash), num_buckets_(spec.attrs.Int("num_buckets")) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, DType::kInt64, input.shape()));
    const auto* texts = input.data<std::string>();
    auto* buckets = output->mutable_data<int64_t>();
    context.pool().ParallelFor(input.num_elements(), /*cycles_each=*/50,
                               [&](int64_t begin, int64_t end) {
                                 for (int64_t i = begin; i < end; ++i)
                                   buckets[i] = hash_(texts[i]) % num_buckets_;
                               });
    return absl::OkStatus();
  }

 private:
  const Hash hash_;
  const uint64_t num_buckets_;
};

absl::StatusOr<std::unique_ptr<Kernel>> MakeKeyed(const KernelSpec& spec) {
  const std::vector<int64_t>& key = spec.attrs.Ints("key");
  if (key.size() != 2)
    return InvalidArgument("the key must be 2 numbers, not ", key.size());
  return std::make_unique<HashBucketKernel<KeyedHash>>(
      spec, KeyedHash{key[0], key[1]});
}

constexpr std::string_view kSignature = "(input: string) -> (output: int64)";

const OpRegistration kOps = {
    MapStringsOp("StringToHashBucketFast", "num_buckets: int >= 1",
                 Construct<HashBucketKernel<FastHash>>, kSignature),
    MapStringsOp("StringToHashBucketStrong",
                 "num_buckets: int >= 1; key: list(int)", MakeKeyed,
                 kSignature),
    MapStringsOp("StringToHashBucket", "num_buckets: int >= 1",
                 Construct<HashBucketKernel<OldHash>>,
                 "(string_tensor: string) -> (output: int64)"),
};

}  // namespace
}  // namespace stepscope
