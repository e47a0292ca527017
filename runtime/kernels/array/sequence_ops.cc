// Ops that cut an axis in two, and swap the parts or reverse the first.

#include <algorithm>

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/array/strided_copy.h"
#include "runtime/ops/op_traits.h"

namespace stepscope {
namespace {

// For each axis, how far forwards its elements move: less than its length.
absl::StatusOr<Dims> NetShifts(const Operands& operands) {
  const Shape& shape = operands.shape(0);
  if (shape.rank() == 0) return InvalidArgument("a scalar cannot be rolled");
  if (operands.shape(1).rank() > 1 || operands.shape(1) != operands.shape(2)) {
    return InvalidArgument(
        "shift and axis must be scalars or vectors of one length, but their "
        "shapes are ",
        operands.shape(1), " and ", operands.shape(2));
  }
  ASSIGN_OR_RETURN(const Integers shifts, operands.Elements(1));
  ASSIGN_OR_RETURN(const Integers axes, operands.Elements(2));
  Dims net(shape.rank(), 0);
  for (int64_t i = 0; i < axes.size(); ++i) {
    ASSIGN_OR_RETURN(const int axis, CanonicalAxis(axes[i], shape.rank()));
    if (shape.num_elements() == 0) continue;
    const int64_t length = shape[axis];
    net[axis] = (net[axis] + shifts[i] % length + length) % length;
  }
  return net;
}

// Cuts both regions on each shifted axis from `axis` on, and copies the pieces.
void CopyRolled(const Tensor& input, const Region& from, Tensor& output,
                const Region& to, const Dims& shifts, int axis,
                const StepResources& resources) {
  while (axis < input.rank() && shifts[axis] == 0) ++axis;
  if (axis == input.rank()) {
    CopyRegion(input, from, output, to, resources);
    return;
  }
  const auto move = [&](int64_t source, int64_t target, int64_t count) {
    Region from_piece = from;
    Region to_piece = to;
    from_piece.Narrow(axis, source, count);
    to_piece.Narrow(axis, target, count);
    CopyRolled(input, from_piece, output, to_piece, shifts, axis + 1,
               resources);
  };
  const int64_t unwrapped = input.dim(axis) - shifts[axis];
  move(0, shifts[axis], unwrapped);
  move(unwrapped, 0, shifts[axis]);
}

absl::Status Roll(KernelContext& context) {
  const Tensor& input = context.input(0);
  ASSIGN_OR_RETURN(const Dims shifts, NetShifts(Operands(context)));
  ASSIGN_OR_RETURN(Tensor * output,
                   context.AllocateOutput(0, input.dtype(), input.shape()));
  const Region whole = Region::Whole(input.shape());
  CopyRolled(input, whole, *output, whole, shifts, 0, context.resources());
  return absl::OkStatus();
}

class ReverseSequenceKernel final : public Kernel {
 public:
  explicit ReverseSequenceKernel(const KernelSpec& spec)
      : batch_axis_(spec.attrs.Int("batch_dim")),
        time_axis_(spec.attrs.Int("seq_dim")) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& input = context.input(0);
    ASSIGN_OR_RETURN(const Integers lengths, ReadLengths(Operands(context)));
    ASSIGN_OR_RETURN(Tensor * output,
                     context.AllocateOutput(0, input.dtype(), input.shape()));
    if (input.num_elements() == 0) return absl::OkStatus();
    context.pool().ParallelFor(
        lengths.size(),
        kCopyCyclesPerByte * static_cast<double>(input.num_bytes()) /
            static_cast<double>(lengths.size()),
        [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i)
            CopySequence(input, i, lengths[i], *output, context.resources());
        });
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Integers> ReadLengths(const Operands& operands) const {
    const Shape& shape = operands.shape(0);
    if (batch_axis_ == time_axis_ || std::min(batch_axis_, time_axis_) < 0 ||
        std::max(batch_axis_, time_axis_) >= shape.rank()) {
      return InvalidArgument("batch_dim and seq_dim must be two axes of ",
                             shape, ", counted from the front, but are ",
                             batch_axis_, " and ", time_axis_);
    }
    ASSIGN_OR_RETURN(
        const Integers lengths,
        operands.Vector(1, shape.dims()[batch_axis_], "seq_lengths"));
    const int64_t longest = shape.dims()[time_axis_];
    for (int64_t i = 0; i < lengths.size(); ++i) {
      if (lengths[i] < 0 || lengths[i] > longest) {
        return InvalidArgument("element ", i, " of seq_lengths is ", lengths[i],
                               ", but must be from 0 to ", longest);
      }
    }
    return lengths;
  }

  void CopySequence(const Tensor& input, int64_t index, int64_t length,
                    Tensor& output, const StepResources& resources) const {
    const int time = static_cast<int>(time_axis_);
    Region sequence = Region::Whole(input.shape());
    sequence.Narrow(static_cast<int>(batch_axis_), index, 1);
    Region from = sequence;
    Region to = sequence;
    from.Narrow(time, length - 1, length, -1);
    to.Narrow(time, 0, length);
    CopyRegion(input, from, output, to, resources);
    sequence.Narrow(time, length, input.dim(time) - length);
    CopyRegion(input, sequence, output, sequence, resources);
  }

  const int64_t batch_axis_;
  const int64_t time_axis_;
};

const OpRegistration kOps = {
    {.name = "Roll",
     .signature = "(input: T, shift: Tshift, axis: Taxis) -> (output: T)",
     .attrs = "T: type; Tshift: type; Taxis: type",
     .shape = SameShapeAsInput,
     .cost = CopyCost,
     .cpu = FromFunction<Roll>,
     .traits = op_traits::kMovesElements},
    {.name = "ReverseSequence",
     .signature = "(input: T, seq_lengths: Tlen) -> (output: T)",
     .attrs = "seq_dim: int; batch_dim: int = 0; T: type; Tlen: type = int64",
     .shape = SameShapeAsInput,
     .cost = CopyCost,
     .cpu = Construct<ReverseSequenceKernel>},
};

}  // namespace
}  // namespace stepscope
