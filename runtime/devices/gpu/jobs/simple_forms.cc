#include "runtime/devices/gpu/jobs/simple_forms.h"

#include <algorithm>

#include "runtime/core/status_macros.h"
#include "runtime/devices/gpu/jobs/library_forms.h"

namespace stepscope {
namespace {

// Visits an operation.
class SimpleForm {
 public:
  SimpleForm(JobLauncher& jobs, absl::Span<const StridedArray> operands,
             const StridedArray& result)
      : jobs_(jobs),
        operands_(operands),
        result_(result),
        count_(result.shape.num_elements()) {}

  absl::Status operator()(const gpu_op::Literal& literal) const {
    if (kGpuIntegerTypes.Contains(result_.array.dtype))
      return Launch(SequenceJob{count_, literal.integer, 0, result_.array});
    LaunchMap(jobs_, {count_},
              {{.operands = {kImmediate}, .constant = literal.real}}, {},
              result_.array);
    return absl::OkStatus();
  }

  absl::Status operator()(const gpu_op::Iota& /*iota*/) const {
    return Launch(SequenceJob{count_, 0, 1, result_.array});
  }

  absl::Status operator()(const gpu_op::View& /*view*/) const {
    return (*this)(gpu_op::Store());
  }

  absl::Status operator()(const gpu_op::Store& /*store*/) const {
    LaunchCopy(jobs_, operands_[0], result_);
    return absl::OkStatus();
  }

  absl::Status operator()(const gpu_op::Assemble& assemble) const {
    const int rank = result_.shape.rank();
    if (!IsConcatenation(assemble))
      LaunchCopy(jobs_, {operands_[0].First(), result_.shape, Dims(rank, 0)},
                 result_);
    for (size_t i = 0; i < assemble.pieces.size(); ++i) {
      StridedArray piece = {result_.array, operands_[i + 1].shape,
                            result_.strides};
      for (int axis = 0; axis < rank; ++axis) {
        piece.offset += assemble.pieces[i].start[axis] * piece.strides[axis];
        piece.strides[axis] *= assemble.pieces[i].step[axis];
      }
      LaunchCopy(jobs_, operands_[i + 1], piece);
    }
    return absl::OkStatus();
  }

  absl::Status operator()(const gpu_op::Gather& gather) const {
    if (gather.sizes.size() > kMaxJobAxes)
      return Unimplemented("a GPU indexes at most ", kMaxJobAxes, " axes");
    const DeviceArray source = Dense(0);
    RowPicker picker = {Dense(1), static_cast<int>(gather.sizes.size())};
    std::ranges::copy(gather.sizes, picker.sizes.begin());
    const Shape& shape = operands_[0].shape;
    const int64_t element_bytes = DTypeSize(source.dtype);
    const int unit = WidestUnit({shape[3] * element_bytes},
                                {source.address, result_.array.address});
    return Launch(
        GatherJob{.count = count_ * element_bytes / unit,
                  .mover = {source.address, result_.array.address, unit},
                  .picker = picker,
                  .outer = shape[1],
                  .rows = shape[2],
                  .tuples = operands_[1].shape[1],
                  .width = shape[3] * element_bytes / unit});
  }

  absl::Status operator()(const gpu_op::Map& map) const {
    LaunchMap(jobs_, result_.shape, {{map.op}}, operands_, result_.array);
    return absl::OkStatus();
  }

  absl::Status operator()(const gpu_op::Convert& /*convert*/) const {
    LaunchConvert(jobs_, operands_[0], result_.array);
    return absl::OkStatus();
  }

  absl::Status operator()(const gpu_op::RoundToTf32& /*round*/) const {
    return Launch(
        RoundToTf32Job{count_, Dense(0).address, result_.array.address});
  }

  absl::Status operator()(const gpu_op::Reduce& reduce) const {
    LaunchFold(jobs_, {reduce.join, reduce.outer, reduce.length, reduce.inner},
               Dense(0), result_.array);
    return absl::OkStatus();
  }

  absl::Status operator()(const gpu_op::Random& random) const {
    using enum gpu_op::Random::Distribution;
    if (random.distribution == kUniform) return Draw<Uniform<float>>();
    return random.distribution == kNormal ? Draw<Normal<float>>()
                                          : Draw<TruncatedNormal<float>>();
  }

  absl::Status operator()(const gpu_op::MatMul& matmul) const {
    return CallMatMul(jobs_, matmul, operands_[0], operands_[1], result_);
  }

  absl::Status operator()(const gpu_op::Convolution& convolution) const {
    return CallConvolution(jobs_, convolution, operands_[0], operands_[1],
                           result_);
  }

  absl::Status operator()(const gpu_op::Pool& pool) const {
    if (pool.kind == gpu_op::Pool::Kind::kMax)
      return Launch(Maxima(pool, result_));
    if (pool.kind != gpu_op::Pool::Kind::kMaxGradient)
      return CallAveragePool(jobs_, pool, operands_[0], result_);
    const StridedArray places =
        NewScratch(jobs_, DType::kInt64, operands_[1].shape);
    const WindowMaxJob winners = Maxima(pool, places);
    jobs_.Launch(WorkOf(winners));
    LaunchZeros(jobs_, result_);
    return Launch(ScatterJob{.count = winners.count,
                             .picker = {places.array, 1, {count_}},
                             .updates = Dense(1),
                             .target = result_.array.address});
  }

  template <typename Operation>
  absl::Status operator()(const Operation& /*operation*/) const {
    return absl::InternalError("the operation has no simple form of its own");
  }

 private:
  template <typename Job>
  absl::Status Launch(const Job& job) const {
    jobs_.Launch(WorkOf(job));
    return absl::OkStatus();
  }

  DeviceArray Dense(int index) const {
    const StridedArray& operand = operands_[index];
    return operand.IsContiguous() ? operand.First() : Packed(jobs_, operand);
  }

  // Whether the pieces lie one after another along some axis and fill the
  // result.
  bool IsConcatenation(const gpu_op::Assemble& assemble) const {
    int64_t written = 0;
    for (const StridedArray& piece : operands_.subspan(1))
      written += piece.shape.num_elements();
    for (int axis = 0; written == count_ && axis < result_.shape.rank();
         ++axis) {
      int64_t end = 0;
      size_t i = 0;
      for (; i < assemble.pieces.size() &&
             assemble.pieces[i].start[axis] == end &&
             assemble.pieces[i].step[axis] == 1;
           ++i)
        end += operands_[i + 1].shape[axis];
      if (i == assemble.pieces.size()) return true;
    }
    return false;
  }

  template <typename Distribution>
  absl::Status Draw() const {
    return Launch(RandomJob<Distribution>{(count_ + 3) / 4, count_,
                                          Philox(0, 0, 0), result_.array,
                                          Dense(0).address});
  }

  // An int64 output gets the places of the maxima.
  WindowMaxJob Maxima(const gpu_op::Pool& pool,
                      const StridedArray& output) const {
    WindowMaxJob job{.count = output.shape.num_elements(),
                     .inner = output.shape.back(),
                     .gives_places = output.array.dtype == DType::kInt64,
                     .input = Dense(0),
                     .output = output.array};
    const int spatial = static_cast<int>(pool.window.size());
    for (int i = 0; i < spatial; ++i) {
      const gpu_op::WindowAxis& axis = pool.window[i];
      job.axes[3 - spatial + i] = {operands_[0].shape[i + 1],
                                   output.shape[i + 1], axis.size, axis.stride,
                                   axis.pad_before};
    }
    return job;
  }

  JobLauncher& jobs_;
  const absl::Span<const StridedArray> operands_;
  const StridedArray& result_;
  const int64_t count_;
};

}  // namespace

absl::Status LaunchSimpleForm(JobLauncher& jobs, const GpuOperation& operation,
                              absl::Span<const StridedArray> operands,
                              const StridedArray& result) {
  return std::visit(SimpleForm(jobs, operands, result), operation);
}

}  // namespace stepscope
