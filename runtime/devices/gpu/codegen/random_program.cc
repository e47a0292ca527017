#include "runtime/devices/gpu/codegen/random_program.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace stepscope {
namespace {

using enum ScalarOp;
using enum DType;

constexpr int64_t kMostElements = 3000;
// TF32 holds each whole number up to this.
constexpr double kMostFactor = 2048;
// float32 holds each whole number up to this.
constexpr double kMostSum = 1 << 24;
// The bound of the inputs and the weights.
constexpr int kSmall = 3;

// A float32 value. Its finite elements are whole numbers of at most `bound`,
// unless that is infinite.
struct Term {
  ValueId id;
  double bound = INFINITY;
};

class Generator {
 public:
  explicit Generator(uint32_t seed) : b_(seed) {}

  TestProgram Run() && {
    terms_ = {Fresh({b_.Draw(1, 3), AnySize(), AnySize(), AnySize()})};
    for (int64_t steps = b_.Draw(3, 12); steps > 0; --steps) {
      const auto step = OneOf(
          {&Generator::Unary, &Generator::Binary, &Generator::Binary,
           &Generator::Narrowed, &Generator::Viewed, &Generator::Viewed,
           &Generator::Assembled, &Generator::Gathered, &Generator::Reduced,
           &Generator::Reduced, &Generator::Multiplied, &Generator::Attended,
           &Generator::Convolved, &Generator::Convolved, &Generator::Pooled});
      const Term made = (this->*step)(OneIn(4) ? AnyTerm() : terms_.back());
      if (SizeOf(made) <= 2 * kMostElements) terms_.push_back(made);
    }
    std::vector<ProgramOutput> outputs = {{terms_.back().id}};
    const std::vector<std::vector<ValueId>> readers = b_.program().Readers();
    for (const Term& term : absl::MakeSpan(terms_).first(terms_.size() - 1)) {
      if (readers[term.id].empty() || OneIn(8)) outputs.push_back({term.id});
    }
    AddUpdates(outputs);
    return b_.Take(std::move(outputs));
  }

 private:
  bool OneIn(int count) { return b_.Draw(1, count) == 1; }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[b_.Draw(0, std::ssize(choices) - 1)];
  }
  Term AnyTerm() { return terms_[b_.Draw(0, std::ssize(terms_) - 1)]; }
  int64_t AnySize() { return OneOf({1, 2, 3, 4, 4, 5, 7, 8, 8, 12}); }
  int AnyAxis(Term x) { return b_.Draw(0, b_.shape(x.id).rank() - 1); }
  int64_t SizeOf(Term x) const { return b_.shape(x.id).num_elements(); }

  Term Fresh(const Shape& shape) {
    return {
        b_.Input(b_.WholeNumbers(
            shape, kSmall, OneIn(3) ? Oddities::kNonFinite : Oddities::kNone)),
        kSmall};
  }

  // These are finite, since only some kernels multiply them with a padding.
  ValueId Weights(const Shape& shape) {
    const Tensor numbers = b_.WholeNumbers(shape, kSmall, Oddities::kNone);
    return OneIn(2) ? b_.Constant(numbers) : b_.Input(numbers);
  }

  Term Whole(Term x, double most) {
    if (x.bound <= most) return x;
    return {b_.Map(kRound, {b_.Map(kMod, {x.id, b_.Number(most)})}), most};
  }

  Term Reshaped(Term x, int rank) {
    if (b_.shape(x.id).rank() == rank && !OneIn(4)) return x;
    Shape shape(Dims(rank, 1));
    int64_t rest = SizeOf(x);
    for (int64_t factor = 2; rest > 1; ++factor) {
      for (; rest % factor == 0; rest /= factor)
        shape[b_.Draw(0, rank - 1)] *= factor;
    }
    return {b_.Reshape(x.id, shape), x.bound};
  }

  // Returns a term that broadcasts to the shape, and often an earlier one.
  Term Partner(Shape shape) {
    for (int tries = 0; tries < 2; ++tries) {
      const Term other = AnyTerm();
      if (SizeOf(other) == shape.num_elements())
        return {b_.Reshape(other.id, shape), other.bound};
      const auto both = BroadcastShapes(b_.shape(other.id), shape);
      if (both.ok() && *both == shape) return other;
    }
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (OneIn(2)) shape[axis] = 1;
    }
    return OneIn(2) ? Fresh(shape) : Term{Weights(shape), kSmall};
  }

  Term Unary(Term x) {
    if (OneIn(2)) return {b_.Map(OneOf({kTanh, kSigmoid, kCos}), {x.id})};
    return {b_.Map(OneOf({kNeg, kAbs, kSign, kFloor}), {x.id}), x.bound};
  }

  Term Binary(Term x) {
    Term y = Partner(b_.shape(x.id));
    if (OneIn(2)) std::swap(x, y);
    const ScalarOp op = OneOf({kAdd, kSub, kMul, kMaximum, kLess});
    const ValueId z = b_.Map(op, {x.id, y.id});
    if (op == kMul) return {z, x.bound * y.bound};
    return {op == kLess ? b_.Map(kSelect, {z, y.id, x.id}) : z,
            x.bound + y.bound};
  }

  Term Narrowed(Term x) {
    if (OneIn(4)) {
      const ValueId state = b_.FiniteInput({3}, kInt64);
      const ValueId noise =
          b_.Add(gpu_op::Random{}, {state}, kFloat32, b_.shape(x.id));
      return {b_.Map(kMul, {x.id, b_.Map(kRound, {noise})}), x.bound};
    }
    const DType dtype = OneOf({kFloat16, kBFloat16, kFloat64, kBool});
    return {b_.Convert(b_.Convert(x.id, dtype), kFloat32), 2 * x.bound};
  }

  Term Viewed(Term x) {
    Shape shape = b_.shape(x.id);
    const int axis = AnyAxis(x);
    Dims order(shape.rank());
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[axis], order[AnyAxis(x)]);
    const int64_t begin = b_.Draw(0, (shape[axis] - 1) / 2);
    switch (b_.Draw(0, 5)) {
      case 0:
        return Reshaped(x, b_.Draw(1, 4));
      case 1:
        return {b_.Reverse(x.id, axis), x.bound};
      case 2:
        return {b_.Slice(x.id, axis, begin, (shape[axis] + 1) / 2), x.bound};
      case 3:
        shape.Insert(axis, 1);
        x.id = b_.Reshape(x.id, shape);
        shape[axis] = 3;
        return {b_.Broadcast(x.id, shape), x.bound};
      default:
        return {b_.Transpose(x.id, order), x.bound};
    }
  }

  Term Assembled(Term x) {
    Shape shape = b_.shape(x.id);
    const int axis = AnyAxis(x);
    if (OneIn(2)) {
      if (OneIn(2)) shape[axis] = AnySize();
      const Term y = Partner(shape);
      return {b_.Concat({b_.Broadcast(y.id, shape), x.id}, axis),
              std::max(x.bound, y.bound)};
    }
    Dims start(shape.rank(), 0);
    Dims step(shape.rank(), 1);
    start[axis] = b_.Draw(0, 4);
    step[axis] = OneOf({1, 1, 2});
    shape[axis] = start[axis] + shape[axis] * step[axis] + b_.Draw(0, 2);
    return {b_.Pad(x.id, b_.Number(b_.Draw(0, 1)), shape, start, step),
            x.bound};
  }

  Term Gathered(Term x) {
    return {b_.GatherRows(x.id, b_.FiniteInput({AnySize()}, kInt32)), x.bound};
  }

  Term Reduced(Term x) {
    x = Whole(x, kMostFactor);
    Dims axes = {OneIn(2) ? b_.shape(x.id).rank() - 1 : AnyAxis(x)};
    for (int64_t axis = 0; axis < axes[0]; ++axis) {
      if (OneIn(3)) axes.push_back(axis);
    }
    Term y = {b_.Reduce(OneOf({kAdd, kAdd, kMaximum}), x.id, axes)};
    y.bound = x.bound * SizeOf(x) / SizeOf(y);
    if (OneIn(3)) return y;
    terms_.push_back(y);
    if (OneIn(2)) y = Binary(y);
    return {b_.Map(kSub, {x.id, y.id}), x.bound + y.bound};
  }

  // Adds what a library may take over from a matmul or a convolution.
  Term WithEpilogue(Term x) {
    const Shape shape = b_.shape(x.id);
    if (OneIn(2))
      x = {b_.Map(kAdd, {x.id, Weights({shape.back()})}), x.bound + kSmall};
    if (OneIn(3)) {
      const Term y = Whole(Partner(shape), kMostFactor);
      x = {b_.Map(kAdd, {x.id, y.id}), x.bound + y.bound};
    }
    if (OneIn(2)) x.id = b_.Map(kAtLeast, {x.id, b_.Number(0)});
    return x;
  }

  // The most that a factor may be in a sum of products with weights.
  static double MostFactor(int64_t terms) {
    return std::min(kMostFactor, std::floor(kMostSum / 2 / kSmall / terms));
  }

  Term Multiplied(Term x) {
    x = Reshaped(x, b_.Draw(2, 4));
    const int last = b_.shape(x.id).rank() - 1;
    const bool sums_batch = last == 2 && OneIn(2);
    const int64_t terms = sums_batch ? SizeOf(x) : b_.shape(x.id).back();
    x = Whole(x, MostFactor(terms));
    Shape shape = b_.shape(x.id);
    shape[last - 1] = AnySize();
    for (int axis = 0; axis < last - 1; ++axis) {
      if (OneIn(2)) shape[axis] = 1;
    }
    Dims order(last + 1);
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[last - 1], order[last]);
    ValueId w = b_.Transpose(Weights(shape), order);
    if (OneIn(2)) w = Weights(b_.shape(w));
    ValueId y = b_.MatMul(x.id, w, OneIn(2));
    if (sums_batch) y = b_.Reduce(kAdd, y, {0});
    return WithEpilogue({y, x.bound * kSmall * terms});
  }

  // The matmuls of multi-head attention.
  Term Attended(Term x) {
    x = Whole(Reshaped(x, 3), 5);
    const Shape shape = b_.shape(x.id);
    if (shape[1] > 40) return x;
    const Shape split = {shape[0], shape[1], b_.Draw(1, 3), OneOf({3, 4, 8})};
    const int64_t width = split.Product(2, 4);
    const auto heads = [&](const Dims& order) {
      ValueId y = b_.MatMul(x.id, Weights({shape[2], width}));
      if (OneIn(2)) y = b_.Map(kAdd, {y, Weights({width})});
      return b_.Transpose(b_.Reshape(y, split), order);
    };
    const double bound = x.bound * kSmall * shape[2] + kSmall;
    if (bound * bound * split[3] > kMostSum) return x;
    const ValueId queries = heads({0, 2, 1, 3});
    const ValueId scores = b_.MatMul(queries, heads({0, 2, 3, 1}));
    const ValueId mixed =
        b_.MatMul(b_.Map(kSign, {scores}), heads({0, 2, 1, 3}));
    const ValueId joined = b_.Reshape(b_.Transpose(mixed, {0, 2, 1, 3}),
                                      {shape[0], shape[1], width});
    return {b_.MatMul(joined, Weights({width, AnySize()})),
            bound * shape[1] * width * kSmall};
  }

  TestWindow AnyWindow(const Shape& x, int64_t outputs, int most_dilation) {
    std::vector<gpu_op::WindowAxis> axes(x.rank() - 2);
    if (!OneIn(4)) {
      for (gpu_op::WindowAxis& axis : axes) {
        axis = {b_.Draw(1, 3), b_.Draw(1, 2)};
        if (axis.stride == 1) axis.dilation = b_.Draw(1, most_dilation);
      }
    }
    return {x, axes, outputs, OneIn(2)};
  }

  Term Convolved(Term x) {
    using enum gpu_op::Convolution::Result;
    x = Whole(Reshaped(x, OneIn(8) ? 5 : 4), MostFactor(27 * SizeOf(x)));
    Shape shape = b_.shape(x.id);
    if (OneIn(4)) {
      Dims start(shape.rank(), 0);
      shape[1] += 1 + (start[1] = b_.Draw(0, 2));
      x.id = b_.Pad(x.id, b_.Number(0), shape, start);
    }
    const int64_t channels = shape.back();
    const int64_t groups =
        OneOf<int64_t>({1, 1, channels, channels, std::gcd(channels, 2)});
    const TestWindow window =
        AnyWindow(shape, groups * (groups > 2 ? b_.Draw(1, 2) : AnySize()), 2);
    const Shape filter = window.FilterShape(groups);
    const bool allows_tf32 = OneIn(2);
    const auto add = [&](auto result, ValueId a, ValueId b, const Shape& to) {
      return b_.Add(
          gpu_op::Convolution{result, window.axes, groups, allows_tf32}, {a, b},
          kFloat32, to);
    };
    if (OneIn(4))
      return {add(kW, x.id, b_.FiniteInput(window.y, kFloat32, kSmall), filter),
              x.bound * kSmall * SizeOf(x) / channels};
    const ValueId w = Weights(filter);
    const double gain = kSmall * filter.Product(0, filter.rank() - 1);
    const Term y = WithEpilogue({add(kY, x.id, w, window.y), x.bound * gain});
    if (!OneIn(3)) return y;
    return {add(kX, w, Whole(y, 5).id, window.x), 5 * gain * filter.back()};
  }

  Term Pooled(Term x) {
    using enum gpu_op::Pool::Kind;
    x = Reshaped(x, 4);
    const TestWindow window =
        AnyWindow(b_.shape(x.id), b_.shape(x.id).back(), 1);
    // A window of nothing but NaN gives the lowest float.
    if (OneIn(2))
      return {
          b_.Add(gpu_op::Pool{kMax, window.axes}, {x.id}, kFloat32, window.y)};
    return {b_.Add(gpu_op::Pool{kMaxGradient, window.axes},
                   {x.id, Fresh(window.y).id}, kFloat32, window.x),
            9 * kSmall};
  }

  void AddUpdates(std::vector<ProgramOutput>& outputs) {
    const std::vector<ValueId> parameters = b_.program().parameters;
    for (int i = 0; i < std::ssize(parameters); ++i) {
      const Term old = {parameters[i]};
      if (b_.dtype(old.id) != kFloat32 || !OneIn(5)) continue;
      const Shape shape = b_.shape(old.id);
      outputs.push_back(
          {OneIn(3) ? b_.Broadcast(Partner(shape).id, shape) : Binary(old).id,
           i});
    }
  }

  TestProgramBuilder b_;
  std::vector<Term> terms_;
};

}  // namespace

TestProgram RandomProgram(uint32_t seed) { return Generator(seed).Run(); }

}  // namespace stepscope
