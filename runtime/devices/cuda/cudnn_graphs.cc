#include "runtime/devices/cuda/cudnn_graphs.h"

#include <cudnn_frontend.h>

#include <cmath>
#include <exception>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace stepscope {
namespace {

namespace fe = cudnn_frontend;

using GraphTensor = std::shared_ptr<fe::graph::Tensor_attributes>;
using Note = fe::NumericalNote_t;

// The frontend's codes do not tell an unsupported graph from other failures.
absl::Status FromFrontend(fe::error_t error, absl::StatusCode code,
                          std::string_view doing) {
  if (error.is_good()) return absl::OkStatus();
  // The later lines are cuDNN's log.
  const std::string message = error.get_message();
  return {code, absl::StrCat(
                    doing, " failed: ", message.substr(0, message.find('\n')))};
}

absl::Status Refusal(fe::error_t error, std::string_view doing) {
  return FromFrontend(std::move(error), absl::StatusCode::kUnimplemented,
                      doing);
}

// The frontend reports some failures as exceptions.
template <typename Call>
auto Caught(absl::StatusCode code, const Call& call) -> decltype(call()) {
  try {
    return call();
  } catch (const std::exception& error) {
    return absl::Status(
        code, absl::StrCat("cuDNN's frontend failed: ", error.what()));
  }
}

std::vector<int64_t> First(int count, absl::Span<const int> numbers) {
  return {numbers.begin(), numbers.begin() + count};
}

ImageDescriptor PerChannel(const ImageDescriptor& image) {
  ImageDescriptor vector = image;
  vector.sizes.fill(1);
  vector.strides.fill(image.sizes[1]);
  std::swap(vector.sizes[1], vector.strides[1]);
  return vector;
}

template <typename Attributes>
Attributes WindowOf(const ConvolutionPlan& plan) {
  const int rank = plan.x.rank - 2;
  return Attributes()
      .set_pre_padding(First(rank, plan.padding_before))
      .set_post_padding(First(rank, plan.padding_after))
      .set_stride(First(rank, plan.stride))
      .set_dilation(First(rank, plan.dilation));
}

fe::graph::Pointwise_attributes PointwiseOf(const EpilogueStep& step) {
  using enum EpilogueStep::Kind;
  using Mode = fe::PointwiseMode_t;
  fe::graph::Pointwise_attributes pointwise;
  pointwise.set_mode(step.kind == kClamp      ? Mode::RELU_FWD
                     : step.kind == kMultiply ? Mode::MUL
                     : step.kind == kDivide   ? Mode::DIV
                                              : Mode::ADD);
  if (step.lower != 0) pointwise.set_relu_lower_clip(step.lower);
  if (!std::isinf(step.upper)) pointwise.set_relu_upper_clip(step.upper);
  return pointwise;
}

class RankedGraph final : public fe::graph::Graph {
 public:
  // Whether the engine passed the filters. Unlike building it, this is quick.
  bool Allows(int64_t engine) {
    return plans.check_support_at_index(engine).is_good();
  }
};

class GraphRoutine final : public CudaRoutine {
 public:
  explicit GraphRoutine(CudnnHandle& cudnn) : cudnn_(cudnn) {}

  const char* name() const override { return "cudnnBackendExecute"; }

  void Describe(const ConvolutionPlan& plan) {
    using enum ConvolutionPlan::Operand;
    SetType(plan.x.dtype);
    // Winograd's method and FFTs spread a NaN, or the rounding error of one
    // large pixel, over a whole tile.
    barred_.insert(barred_.end(),
                   {Note::REDUCED_PRECISION_REDUCTION, Note::FFT,
                    Note::WINOGRAD, Note::WINOGRAD_TILE_4x4,
                    Note::WINOGRAD_TILE_6x6, Note::WINOGRAD_TILE_13x13});
    is_strict_ = plan.x.dtype == DType::kFloat32 && !plan.tf32;
    if (plan.result == kX) {
      return Output(
          kX, plan.x,
          graph_.conv_dgrad(Input(kY, plan.y), Input(kW, plan.w),
                            WindowOf<fe::graph::Conv_dgrad_attributes>(plan)));
    }
    if (plan.result == kW) {
      return Output(
          kW, plan.w,
          graph_.conv_wgrad(Input(kY, plan.y), Input(kX, plan.x),
                            WindowOf<fe::graph::Conv_wgrad_attributes>(plan)));
    }
    GraphTensor y =
        graph_.conv_fprop(Input(kX, plan.x), Input(kW, plan.w),
                          WindowOf<fe::graph::Conv_fprop_attributes>(plan));
    for (int i = 0; i < std::ssize(plan.epilogue); ++i) {
      const EpilogueStep& step = plan.epilogue[i];
      if (step.kind == EpilogueStep::Kind::kClamp) {
        y = graph_.pointwise(y, PointwiseOf(step));
        continue;
      }
      const bool is_whole = step.kind == EpilogueStep::Kind::kAddResidual;
      y = graph_.pointwise(y,
                           Input(ConvolutionPlan::kFirstStep + i,
                                 is_whole ? plan.y : PerChannel(plan.y)),
                           PointwiseOf(step));
    }
    Output(kY, plan.y, y);
  }

  void Describe(const AttentionPlan& plan) {
    using enum AttentionPlan::Operand;
    SetType(plan.tensors[kQ].dtype);
    const auto input = [&](int i) { return Input(i, plan.tensors[i]); };
    Output(kOut, plan.tensors[kOut],
           graph_.sdpa(input(kQ), input(kK), input(kV),
                       fe::graph::SDPA_attributes()
                           .set_generate_stats(false)
                           .set_attn_scale(plan.scale))[0]);
  }

  // An engine that does not compile gives its place to the next one.
  absl::Status Choose(int choice, int64_t workspace_limit) {
    RETURN_IF_ERROR(RankEngines());
    graph_.deselect_numeric_notes(barred_);
    if (is_strict_) {
      graph_.deselect_numeric_notes({Note::TENSOR_CORE});
      // What cuDNN then compiles at run time is its last resort, which is not
      // worth the seconds that it takes.
      graph_.deselect_behavior_notes({fe::BehaviorNote_t::RUNTIME_COMPILATION});
    }
    graph_.deselect_workspace_greater_than(workspace_limit);
    RETURN_IF_ERROR(Refusal(graph_.check_support(), "finding a cuDNN engine"));
    int allowed = 0;
    for (; engine_ < graph_.get_execution_plan_count(); ++engine_) {
      if (!graph_.Allows(engine_) || allowed++ < choice ||
          graph_.build_plan_at_index(engine_).is_bad())
        continue;
      int64_t bytes = 0;
      RETURN_IF_ERROR(
          Refusal(graph_.get_workspace_size_plan_at_index(engine_, bytes),
                  "sizing cuDNN's workspace"));
      workspace_bytes_ = bytes;
      return absl::OkStatus();
    }
    return choice == 0 ? Unimplemented("none of cuDNN's engines compiles")
                       : absl::OutOfRangeError("cuDNN has no more engines");
  }

  absl::Status Queue(const CallOperands& operands, void* workspace,
                     cudaStream_t stream) const override {
    std::unordered_map<GraphTensor, void*> addresses;
    for (const auto& [operand, tensor] : bound_)
      addresses[tensor] = const_cast<void*>(operands[operand]);
    const std::lock_guard lock(cudnn_.mutex);
    RETURN_IF_CUDNN_FAILS(cudnnSetStream, cudnn_.handle, stream);
    return Caught(absl::StatusCode::kInternal, [&] {
      return FromFrontend(graph_.execute_plan_at_index(cudnn_.handle, addresses,
                                                       workspace, engine_),
                          absl::StatusCode::kInternal, name());
    });
  }

 private:
  void SetType(DType dtype) {
    using Type = fe::DataType_t;
    graph_
        .set_io_data_type(dtype == DType::kFloat16    ? Type::HALF
                          : dtype == DType::kBFloat16 ? Type::BFLOAT16
                                                      : Type::FLOAT)
        .set_intermediate_data_type(Type::FLOAT)
        .set_compute_data_type(Type::FLOAT);
  }

  void Bind(int operand, const ImageDescriptor& layout,
            const GraphTensor& tensor) {
    tensor->set_dim(First(layout.rank, layout.sizes))
        .set_stride(First(layout.rank, layout.strides));
    bound_.emplace_back(operand, tensor);
  }

  GraphTensor Input(int operand, const ImageDescriptor& layout) {
    GraphTensor tensor = graph_.tensor(fe::graph::Tensor_attributes());
    Bind(operand, layout, tensor);
    return tensor;
  }

  void Output(int operand, const ImageDescriptor& layout,
              const GraphTensor& tensor) {
    tensor->set_output(true);
    Bind(operand, layout, tensor);
  }

  absl::Status RankEngines() {
    RETURN_IF_ERROR(Refusal(graph_.validate(), "validating cuDNN's graph"));
    const std::lock_guard lock(cudnn_.mutex);
    RETURN_IF_ERROR(Refusal(graph_.build_operation_graph(cudnn_.handle),
                            "describing cuDNN's graph"));
    return Refusal(graph_.create_execution_plans(
                       {fe::HeurMode_t::A, fe::HeurMode_t::FALLBACK}),
                   "ranking cuDNN's engines");
  }

  CudnnHandle& cudnn_;
  RankedGraph graph_;
  // The tensors in memory, each with its index among the CallOperands.
  std::vector<std::pair<int, GraphTensor>> bound_;
  // An engine that has one of these notes is never chosen.
  std::vector<Note> barred_ = {Note::DOWN_CONVERT_INPUTS};
  // Whether float32 must stay off the tensor cores.
  bool is_strict_ = false;
  // An index into cuDNN's ranking.
  int64_t engine_ = 0;
};

template <typename Plan>
RoutineOrError Prepare(CudnnHandle& cudnn, const Plan& plan, int choice,
                       int64_t workspace_limit) {
  return Caught(absl::StatusCode::kUnimplemented, [&]() -> RoutineOrError {
    auto routine = std::make_shared<GraphRoutine>(cudnn);
    routine->Describe(plan);
    RETURN_IF_ERROR(routine->Choose(choice, workspace_limit));
    return routine;
  });
}

}  // namespace

RoutineOrError PrepareGraph(CudnnHandle& cudnn, const ConvolutionPlan& plan,
                            int choice, int64_t workspace_limit) {
  return Prepare(cudnn, plan, choice, workspace_limit);
}

RoutineOrError PrepareGraph(CudnnHandle& cudnn, const AttentionPlan& plan,
                            int choice, int64_t workspace_limit) {
  return Prepare(cudnn, plan, choice, workspace_limit);
}

}  // namespace stepscope
