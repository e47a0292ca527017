// Cross: the cross products of vectors of 3 elements.

#include "runtime/kernels/array/operands.h"
#include "runtime/kernels/math/element.h"
#include "runtime/kernels/math/halves.h"

namespace stepscope {
namespace {

constexpr double kCyclesPerVector = 6;

absl::StatusOr<Shape> CrossShape(const Operands& operands) {
  ASSIGN_OR_RETURN(Shape shape,
                   MergeShapes(operands.shape(0), operands.shape(1)));
  if (!shape.has_rank()) return shape;
  if (shape.rank() == 0 || !DimsAgree(shape.back(), 3)) {
    return absl::Status(
        shape.rank() == 0 ? absl::StatusCode::kInvalidArgument
                          : absl::StatusCode::kFailedPrecondition,
        absl::StrCat("the last dimension must be 3, but the shape is ", shape));
  }
  shape[shape.rank() - 1] = 3;
  return shape;
}

using CrossLoop = void (*)(const Tensor& a, const Tensor& b, Tensor& product,
                           int64_t begin, int64_t end);

template <typename T>
void CrossVectors(const Tensor& a, const Tensor& b, Tensor& product,
                  int64_t begin, int64_t end) {
  for (int64_t at = 3 * begin; at < 3 * end; at += 3) {
    const T* x = a.data<T>() + at;
    const T* y = b.data<T>() + at;
    T* z = product.mutable_data<T>() + at;
    z[0] = Minus(Times(x[1], y[2]), Times(x[2], y[1]));
    z[1] = Minus(Times(x[2], y[0]), Times(x[0], y[2]));
    z[2] = Minus(Times(x[0], y[1]), Times(x[1], y[0]));
  }
}

absl::Status Cross(KernelContext& context) {
  const Tensor& a = context.input(0);
  ASSIGN_OR_RETURN(const Shape shape, CrossShape(Operands(context)));
  ASSIGN_OR_RETURN(const CrossLoop loop,
                   VisitDType(kWideReals, a.dtype(),
                              []<typename T>() -> absl::StatusOr<CrossLoop> {
                                return CrossLoop{CrossVectors<T>};
                              }));
  ASSIGN_OR_RETURN(Tensor * product,
                   context.AllocateOutput(0, a.dtype(), shape));
  context.pool().ParallelFor(a.num_elements() / 3, kCyclesPerVector,
                             [&](int64_t begin, int64_t end) {
                               loop(a, context.input(1), *product, begin, end);
                             });
  return absl::OkStatus();
}

const OpRegistration kOps = {
    {.name = "Cross",
     .signature = "(a: T, b: T) -> (product: T)",
     .attrs = "T: type",
     .shape = ShapeFrom<CrossShape>,
     .cost = FlopsPerOutput<3>,
     .cpu = WithHalves<FromFunction<Cross>>},
};

}  // namespace
}  // namespace stepscope
