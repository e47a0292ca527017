#include "runtime/devices/cuda/cudnn_routines.h"

namespace stepscope {
namespace {

// Whether an algorithm sums each window by itself. The others are Winograd's
// and FFTs, which spread a NaN, or the rounding error of one large pixel, over
// a whole tile.
bool IsDirect(cudnnConvolutionFwdAlgo_t algorithm) {
  return algorithm == CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM ||
         algorithm == CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_PRECOMP_GEMM ||
         algorithm == CUDNN_CONVOLUTION_FWD_ALGO_GEMM ||
         algorithm == CUDNN_CONVOLUTION_FWD_ALGO_DIRECT;
}
bool IsDirect(cudnnConvolutionBwdDataAlgo_t algorithm) {
  return algorithm == CUDNN_CONVOLUTION_BWD_DATA_ALGO_0 ||
         algorithm == CUDNN_CONVOLUTION_BWD_DATA_ALGO_1;
}
bool IsDirect(cudnnConvolutionBwdFilterAlgo_t algorithm) {
  return algorithm == CUDNN_CONVOLUTION_BWD_FILTER_ALGO_0 ||
         algorithm == CUDNN_CONVOLUTION_BWD_FILTER_ALGO_1 ||
         algorithm == CUDNN_CONVOLUTION_BWD_FILTER_ALGO_3;
}

template <typename Call, typename Descriptors>
class CudnnRoutine : public CudaRoutine {
 public:
  CudnnRoutine(CudnnHandle& cudnn, const Call& call)
      : cudnn_(cudnn), call_(call), blend_(call.x.dtype) {}

  absl::Status Describe() { return described_.Describe(call_); }

  // cuDNN's older API may use streams and memory that belong to the handle.
  bool has_hidden_state() const final { return true; }

  absl::Status Queue(const CallOperands& operands, void* workspace,
                     cudaStream_t stream) const final {
    Writable at;
    for (size_t i = 0; i < at.size(); ++i)
      at[i] = const_cast<void*>(operands[i]);
    const std::lock_guard lock(cudnn_.mutex);
    RETURN_IF_CUDNN_FAILS(cudnnSetStream, cudnn_.handle, stream);
    return FromCudnn(Run(cudnn_.handle, at, workspace), name());
  }

 protected:
  using Writable = std::array<void*, std::tuple_size_v<CallOperands>>;

  virtual cudnnStatus_t Run(cudnnHandle_t handle, const Writable& at,
                            void* workspace) const = 0;

  CudnnHandle& cudnn_;
  const Call call_;
  const BlendFactors blend_;
  Descriptors described_;
};

class Convolution final
    : public CudnnRoutine<ConvolutionCall, ConvolutionDescriptors> {
 public:
  using CudnnRoutine::CudnnRoutine;

  const char* name() const override {
    if (call_.result == call_.kY) return "cudnnConvolutionForward";
    return call_.result == call_.kX ? "cudnnConvolutionBackwardData"
                                    : "cudnnConvolutionBackwardFilter";
  }

  absl::Status Choose(int64_t limit) {
    const std::lock_guard lock(cudnn_.mutex);
    const ConvolutionDescriptors& d = described_;
    if (call_.result == call_.kY) {
      return ChooseWith<cudnnConvolutionFwdAlgoPerf_t>(
          cudnnGetConvolutionForwardAlgorithm_v7,
          cudnnGetConvolutionForwardWorkspaceSize, d.x, d.filter, d.y, limit);
    }
    if (call_.result == call_.kX) {
      return ChooseWith<cudnnConvolutionBwdDataAlgoPerf_t>(
          cudnnGetConvolutionBackwardDataAlgorithm_v7,
          cudnnGetConvolutionBackwardDataWorkspaceSize, d.filter, d.y, d.x,
          limit);
    }
    return ChooseWith<cudnnConvolutionBwdFilterAlgoPerf_t>(
        cudnnGetConvolutionBackwardFilterAlgorithm_v7,
        cudnnGetConvolutionBackwardFilterWorkspaceSize, d.x, d.y, d.filter,
        limit);
  }

 private:
  // Takes the first direct one in cuDNN's ranking that supports the call, with
  // the math type that was asked for, and whose workspace fits.
  template <typename Candidate>
  absl::Status ChooseWith(auto rank, auto measure, const auto& first,
                          const auto& second, const auto& result,
                          int64_t limit) {
    // More than there are algorithms, with and without tensor cores.
    std::array<Candidate, 24> ranked;
    int count = 0;
    RETURN_IF_ERROR(
        FromCudnn(rank(cudnn_.handle, first, second, described_.window, result,
                       ranked.size(), &count, ranked.data()),
                  "ranking cuDNN's algorithms"));
    for (int i = 0; i < count; ++i) {
      if (ranked[i].status != CUDNN_STATUS_SUCCESS || !IsDirect(ranked[i].algo))
        continue;
      const absl::Status measured =
          FromCudnn(measure(cudnn_.handle, first, second, described_.window,
                            result, ranked[i].algo, &workspace_bytes_),
                    "sizing cuDNN's workspace");
      if (absl::IsUnimplemented(measured)) continue;
      RETURN_IF_ERROR(measured);
      if (workspace_bytes() > limit) continue;
      algorithm_ = ranked[i].algo;
      return absl::OkStatus();
    }
    return Unimplemented(
        "cuDNN has no algorithm for this convolution that needs at most ",
        limit, " bytes of workspace");
  }

  cudnnStatus_t Run(cudnnHandle_t handle, const Writable& at,
                    void* workspace) const override {
    const ConvolutionDescriptors& d = described_;
    void* x = at[ConvolutionCall::kX];
    void* w = at[ConvolutionCall::kW];
    void* y = at[ConvolutionCall::kY];
    if (call_.result == call_.kY) {
      return cudnnConvolutionForward(
          handle, blend_.one, d.x, x, d.filter, w, d.window,
          static_cast<cudnnConvolutionFwdAlgo_t>(algorithm_), workspace,
          workspace_bytes_, blend_.zero, d.y, y);
    }
    if (call_.result == call_.kX) {
      return cudnnConvolutionBackwardData(
          handle, blend_.one, d.filter, w, d.y, y, d.window,
          static_cast<cudnnConvolutionBwdDataAlgo_t>(algorithm_), workspace,
          workspace_bytes_, blend_.zero, d.x, x);
    }
    return cudnnConvolutionBackwardFilter(
        handle, blend_.one, d.x, x, d.y, y, d.window,
        static_cast<cudnnConvolutionBwdFilterAlgo_t>(algorithm_), workspace,
        workspace_bytes_, blend_.zero, d.filter, w);
  }

  int algorithm_ = 0;
};

class Pooling final : public CudnnRoutine<PoolingCall, PoolingDescriptors> {
 public:
  using CudnnRoutine::CudnnRoutine;

  const char* name() const override {
    return call_.is_gradient ? "cudnnPoolingBackward" : "cudnnPoolingForward";
  }

 private:
  cudnnStatus_t Run(cudnnHandle_t handle, const Writable& at,
                    void* /*workspace*/) const override {
    using enum PoolingCall::Operand;
    const PoolingDescriptors& d = described_;
    if (!call_.is_gradient)
      return cudnnPoolingForward(handle, d.window, blend_.one, d.x, at[kX],
                                 blend_.zero, d.y, at[kY]);
    return cudnnPoolingBackward(handle, d.window, blend_.one, d.y, at[kY], d.y,
                                at[kDy], d.x, at[kX], blend_.zero, d.x,
                                at[kDx]);
  }
};

class BatchNorm final
    : public CudnnRoutine<BatchNormCall, BatchNormDescriptors> {
 public:
  using CudnnRoutine::CudnnRoutine;

  const char* name() const override { return "cudnnBatchNormalization"; }

 private:
  cudnnStatus_t Run(cudnnHandle_t handle, const Writable& at,
                    void* /*workspace*/) const override {
    using enum BatchNormCall::Operand;
    const BatchNormDescriptors& d = described_;
    constexpr cudnnBatchNormMode_t kMode = CUDNN_BATCHNORM_SPATIAL;
    if (call_.pass == BatchNormCall::Pass::kInference) {
      return cudnnBatchNormalizationForwardInference(
          handle, kMode, blend_.one, blend_.zero, d.x, at[kX], d.x, at[kY],
          d.vectors, at[kScale], at[kOffset], at[kMean], at[kSpread],
          call_.epsilon);
    }
    if (call_.pass == BatchNormCall::Pass::kTraining) {
      // The running statistics are left out, which must be both or neither.
      return cudnnBatchNormalizationForwardTraining(
          handle, kMode, blend_.one, blend_.zero, d.x, at[kX], d.x, at[kY],
          d.vectors, at[kScale], at[kOffset], /*exponentialAverageFactor=*/1,
          nullptr, nullptr, call_.epsilon, at[kMean], at[kSpread]);
    }
    return cudnnBatchNormalizationBackward(
        handle, kMode, blend_.one, blend_.zero, blend_.one, blend_.zero, d.x,
        at[kX], d.x, at[kDy], d.x, at[kY], d.vectors, at[kScale], at[kDScale],
        at[kOffset], call_.epsilon, at[kMean], at[kSpread]);
  }
};

template <typename Own, typename Call>
absl::StatusOr<std::shared_ptr<Own>> Described(CudnnHandle& cudnn,
                                               const Call& call) {
  auto routine = std::make_shared<Own>(cudnn, call);
  RETURN_IF_ERROR(routine->Describe());
  return routine;
}

}  // namespace

RoutineOrError PrepareConvolution(CudnnHandle& cudnn,
                                  const ConvolutionCall& call,
                                  int64_t workspace_limit) {
  ASSIGN_OR_RETURN(auto routine, Described<Convolution>(cudnn, call));
  RETURN_IF_ERROR(routine->Choose(workspace_limit));
  return routine;
}

RoutineOrError PreparePooling(CudnnHandle& cudnn, const PoolingCall& call) {
  return Described<Pooling>(cudnn, call);
}

RoutineOrError PrepareBatchNorm(CudnnHandle& cudnn, const BatchNormCall& call) {
  return Described<BatchNorm>(cudnn, call);
}

}  // namespace stepscope
