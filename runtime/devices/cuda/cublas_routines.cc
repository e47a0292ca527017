#include "runtime/devices/cuda/cublas_routines.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "runtime/core/status_macros.h"

#define RETURN_IF_CUBLAS_FAILS(function, ...) \
  RETURN_IF_ERROR(FromCublas(function(__VA_ARGS__), #function))

namespace stepscope {
namespace {

// What NVIDIA recommends for Hopper; older GPUs need less.
constexpr int64_t kUsefulWorkspaceBytes = int64_t{32} << 20;

cudaDataType TypeOf(DType dtype) {
  if (dtype == DType::kFloat64) return CUDA_R_64F;
  if (dtype == DType::kFloat16) return CUDA_R_16F;
  return dtype == DType::kBFloat16 ? CUDA_R_16BF : CUDA_R_32F;
}

// The value must have the very type that the attribute is documented with.
template <typename Value>
absl::Status Set(cublasLtMatmulDesc_t operation,
                 cublasLtMatmulDescAttributes_t name, Value value) {
  RETURN_IF_CUBLAS_FAILS(cublasLtMatmulDescSetAttribute, operation, name,
                         &value, sizeof(value));
  return absl::OkStatus();
}
template <typename Value>
absl::Status Set(cublasLtMatrixLayout_t layout,
                 cublasLtMatrixLayoutAttribute_t name, Value value) {
  RETURN_IF_CUBLAS_FAILS(cublasLtMatrixLayoutSetAttribute, layout, name, &value,
                         sizeof(value));
  return absl::OkStatus();
}
template <typename Value>
absl::Status Set(cublasLtMatmulPreference_t preference,
                 cublasLtMatmulPreferenceAttributes_t name, Value value) {
  RETURN_IF_CUBLAS_FAILS(cublasLtMatmulPreferenceSetAttribute, preference, name,
                         &value, sizeof(value));
  return absl::OkStatus();
}

absl::Status DescribeMatrix(const StoredMatrix& matrix, DType dtype, int batch,
                            MatMulDescriptors::Layout& layout) {
  RETURN_IF_CUBLAS_FAILS(cublasLtMatrixLayoutCreate, layout.out(),
                         TypeOf(dtype), matrix.rows, matrix.columns,
                         matrix.leading_dimension());
  if (batch == 1) return absl::OkStatus();
  RETURN_IF_ERROR(
      Set<int32_t>(layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, batch));
  return Set<int64_t>(layout, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
                      matrix.batch_stride);
}

// What every matrix of the batch is sure to be aligned to.
uint32_t AlignmentOf(const StoredMatrix& matrix, DType dtype) {
  const int64_t element_bytes = dtype == DType::kFloat64   ? 8
                                : dtype == DType::kFloat32 ? 4
                                                           : 2;
  const int64_t bits = kOperandAlignment | matrix.batch_stride * element_bytes;
  return static_cast<uint32_t>(bits & -bits);
}

class Product final : public CudaRoutine {
 public:
  Product(cublasLtHandle_t handle, const MatMulCall& call)
      : handle_(handle), call_(call) {}

  const char* name() const override { return "cublasLtMatmul"; }

  absl::Status Choose(int choice, int64_t workspace_limit) {
    RETURN_IF_ERROR(descriptors_.Describe(call_));
    // The heuristic looks only at this pointer's alignment.
    RETURN_IF_ERROR(SetBias(reinterpret_cast<const void*>(kOperandAlignment)));
    Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy> wishes;
    RETURN_IF_CUBLAS_FAILS(cublasLtMatmulPreferenceCreate, wishes.out());
    RETURN_IF_ERROR(
        Set<uint64_t>(wishes, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                      std::min(workspace_limit, kUsefulWorkspaceBytes)));
    // A sum that is split between blocks could otherwise be rounded to the
    // result's type, or overflow it, part by part.
    if (call_.result_type == DType::kFloat16 ||
        call_.result_type == DType::kBFloat16) {
      RETURN_IF_ERROR(Set<uint32_t>(wishes,
                                    CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK,
                                    CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE));
    }
    const uint32_t result_alignment = AlignmentOf(call_.d, call_.result_type);
    for (const auto& [name, bytes] :
         {std::pair(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES,
                    AlignmentOf(call_.a, call_.operand_type)),
          {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES,
           AlignmentOf(call_.b, call_.operand_type)},
          {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, result_alignment},
          {CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, result_alignment}})
      RETURN_IF_ERROR(Set<uint32_t>(wishes, name, bytes));
    std::vector<cublasLtMatmulHeuristicResult_t> ranked(choice + 1);
    int found = 0;
    RETURN_IF_CUBLAS_FAILS(cublasLtMatmulAlgoGetHeuristic, handle_,
                           descriptors_.operation, descriptors_.a,
                           descriptors_.b, descriptors_.d, descriptors_.d,
                           wishes, choice + 1, ranked.data(), &found);
    if (found == 0)
      return Unimplemented("cuBLASLt has no algorithm for this matmul");
    if (found <= choice)
      return absl::OutOfRangeError("cuBLASLt has no more algorithms");
    chosen_ = ranked[choice];
    RETURN_IF_ERROR(
        FromCublas(chosen_.state, "cublasLtMatmulAlgoGetHeuristic"));
    workspace_bytes_ = chosen_.workspaceSize;
    return absl::OkStatus();
  }

  absl::Status Queue(const CallOperands& at, void* workspace,
                     cudaStream_t stream) const override {
    const BlendFactors blend(call_.result_type);
    void* d = const_cast<void*>(at[MatMulCall::kD]);
    // The bias is a part of the descriptor, which nodes share.
    const std::lock_guard lock(mutex_);
    RETURN_IF_ERROR(SetBias(at[MatMulCall::kBias]));
    RETURN_IF_CUBLAS_FAILS(cublasLtMatmul, handle_, descriptors_.operation,
                           blend.one, at[MatMulCall::kA], descriptors_.a,
                           at[MatMulCall::kB], descriptors_.b, blend.zero, d,
                           descriptors_.d, d, descriptors_.d, &chosen_.algo,
                           workspace, workspace_bytes_, stream);
    return absl::OkStatus();
  }

 private:
  absl::Status SetBias(const void* bias) const {
    if (!call_.has_bias) return absl::OkStatus();
    return Set(descriptors_.operation, CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  }

  cublasLtHandle_t handle_;
  const MatMulCall call_;
  mutable std::mutex mutex_;
  MatMulDescriptors descriptors_;
  cublasLtMatmulHeuristicResult_t chosen_ = {};
};

}  // namespace

absl::Status FromCublas(cublasStatus_t status, std::string_view call) {
  if (status == CUBLAS_STATUS_SUCCESS) return absl::OkStatus();
  absl::StatusCode code = absl::StatusCode::kInternal;
  if (status == CUBLAS_STATUS_ALLOC_FAILED)
    code = absl::StatusCode::kResourceExhausted;
  if (status == CUBLAS_STATUS_NOT_SUPPORTED ||
      status == CUBLAS_STATUS_ARCH_MISMATCH)
    code = absl::StatusCode::kUnimplemented;
  return {code,
          absl::StrCat(call, " failed: ", cublasLtGetStatusString(status))};
}

absl::Status MatMulDescriptors::Describe(const MatMulCall& call) {
  const bool is_float64 = call.result_type == DType::kFloat64;
  RETURN_IF_CUBLAS_FAILS(cublasLtMatmulDescCreate, operation.out(),
                         is_float64  ? CUBLAS_COMPUTE_64F
                         : call.tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                     : CUBLAS_COMPUTE_32F,
                         is_float64 ? CUDA_R_64F : CUDA_R_32F);
  RETURN_IF_ERROR(Set<int32_t>(operation, CUBLASLT_MATMUL_DESC_TRANSA,
                               call.transpose_a ? CUBLAS_OP_T : CUBLAS_OP_N));
  RETURN_IF_ERROR(Set<int32_t>(operation, CUBLASLT_MATMUL_DESC_TRANSB,
                               call.transpose_b ? CUBLAS_OP_T : CUBLAS_OP_N));
  const cublasLtEpilogue_t epilogue =
      call.has_bias ? CUBLASLT_EPILOGUE_BIAS : CUBLASLT_EPILOGUE_DEFAULT;
  RETURN_IF_ERROR(
      Set<uint32_t>(operation, CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue));
  RETURN_IF_ERROR(DescribeMatrix(call.a, call.operand_type, call.batch, a));
  RETURN_IF_ERROR(DescribeMatrix(call.b, call.operand_type, call.batch, b));
  return DescribeMatrix(call.d, call.result_type, call.batch, d);
}

RoutineOrError PrepareMatMul(cublasLtHandle_t handle, const MatMulCall& call,
                             int choice, int64_t workspace_limit) {
  auto product = std::make_shared<Product>(handle, call);
  RETURN_IF_ERROR(product->Choose(choice, workspace_limit));
  return product;
}

}  // namespace stepscope
