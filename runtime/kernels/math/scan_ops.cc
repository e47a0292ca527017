// Running sums and products along an axis.

#include <algorithm>
#include <array>
#include <cmath>

#include "runtime/kernels/math/axis_view.h"
#include "runtime/kernels/math/folds.h"
#include "runtime/kernels/math/halves.h"
#include "runtime/kernels/math/loops.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

constexpr double kCyclesEach = 2;

struct Scan {
  // Whether a sum leaves out its own element.
  bool exclusive = false;
  bool reverse = false;
};

// Scans `width` adjacent columns of one matrix of the view.
using ScanLoop = void (*)(const void* x, void* y, AxisView view, int64_t width,
                          Scan scan);

struct LogSumExpFold {
  static constexpr auto kTypes = kWideFloats;
  template <typename T>
  static constexpr T kIdentity = kLowest<T>;
  template <typename T>
  static T Join(T x, T y) {
    const T high = Larger(x, y);
    // Equal infinities have no difference.
    return std::isinf(high) ? high
                            : high + std::log1p(std::exp(Smaller(x, y) - high));
  }
};

template <typename Fold, typename T>
void ScanColumns(const void* input, void* output, AxisView view, int64_t width,
                 Scan scan) {
  const auto* x = static_cast<const T*>(input);
  auto* y = static_cast<T*>(output);
  const auto advance = [&](int64_t at, T& sum) {
    const T next = Fold::Join(sum, x[at]);
    y[at] = scan.exclusive ? sum : next;
    sum = next;
  };
  const auto row_at = [&](int64_t step) {
    return scan.reverse ? view.length - 1 - step : step;
  };
  if (view.inner == 1) {
    T sum = Fold::template kIdentity<T>;
    for (int64_t step = 0; step < view.length; ++step)
      advance(row_at(step), sum);
    return;
  }
  std::array<T, kBandWidth> sums;
  std::fill_n(sums.begin(), width, Fold::template kIdentity<T>);
  for (int64_t step = 0; step < view.length; ++step) {
    STEPSCOPE_MAYBE_IN_PLACE
    for (int64_t i = 0; i < width; ++i)
      advance(row_at(step) * view.inner + i, sums[i]);
  }
}

class ScanKernel final : public Kernel {
 public:
  template <typename Fold>
  static KernelOrError Create(const KernelSpec& spec) {
    const Scan scan = {spec.attrs.Bool("exclusive"),
                       spec.attrs.Bool("reverse")};
    return VisitDType(
        Fold::kTypes, spec.attrs.Type("T"), [&]<typename T>() -> KernelOrError {
          return std::make_unique<ScanKernel>(ScanColumns<Fold, T>, scan);
        });
  }

  ScanKernel(ScanLoop loop, Scan scan) : loop_(loop), scan_(scan) {}

  absl::Status Run(KernelContext& context) const override {
    const Tensor& x = context.input(0);
    RETURN_IF_ERROR(WithRank(context.input(1).shape(), 0, "the axis").status());
    ASSIGN_OR_RETURN(const int64_t given,
                     ToInteger(context.input(1), "the axis"));
    ASSIGN_OR_RETURN(const int axis, CanonicalAxis(given, x.rank()));
    ASSIGN_OR_RETURN(Tensor * y, context.ReuseInputOrAllocateOutput(
                                     {0}, 0, x.dtype(), x.shape()));
    const AxisView view = AxisView::Of(x.shape(), axis);
    const int64_t size = DTypeSize(x.dtype());
    ForEachBand(context.pool(), view, kCyclesEach,
                [&](int64_t matrix, int64_t column, int64_t width) {
                  const int64_t offset =
                      (matrix * view.length * view.inner + column) * size;
                  loop_(x.bytes() + offset, y->mutable_bytes() + offset, view,
                        width, scan_);
                });
    return absl::OkStatus();
  }

 private:
  const ScanLoop loop_;
  const Scan scan_;
};

template <typename Fold>
constexpr OpDefinition ScanOp(std::string_view name) {
  return {.name = name,
          .signature = "(x: T, axis: Tidx) -> (out: T)",
          .attrs =
              "exclusive: bool = false; reverse: bool = false; T: type; Tidx: "
              "type = int32",
          .shape = SameShapeAsInput,
          .cost = FlopsPerOutput<1>,
          .cpu = WithHalves<ScanKernel::Create<Fold>>};
}

const OpRegistration kOps = {
    ScanOp<SumFold>("Cumsum"),
    ScanOp<ProdFold>("Cumprod"),
    ScanOp<LogSumExpFold>("CumulativeLogsumexp"),
};

}  // namespace
}  // namespace stepscope
