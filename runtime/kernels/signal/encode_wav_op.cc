// The op that encodes a WAV file.

#include "runtime/kernels/signal/wav_encoder.h"
#include "runtime/ops/host_values.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

absl::Status Encode(KernelContext& context) {
  ASSIGN_OR_RETURN(const int32_t rate,
                   ScalarOf<int32_t>(context.input(1), "the sample rate"));
  ASSIGN_OR_RETURN(std::string file, EncodeWav(context.input(0), rate));
  return SetOutputToValues<std::string>(context, 0, {}, {std::move(file)});
}

const OpRegistration kOps = {PureOp(
    "EncodeWav", "(audio: float32, sample_rate: int32) -> (contents: string)",
    "", FromFunction<Encode>, ScalarShape)};

}  // namespace
}  // namespace stepscope
