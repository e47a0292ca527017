// What each optimiser does to one element of a variable and of its slots.
//
// A rule's kState and kOperands are the op's arguments, in order. Apply gets
// the state, the gradient, the other operands (all scalars) and the attribute
// kFlag. The rules that run on a GPU also take a symbolic number for T, so they
// find sqrt and its kin by the operand's type.

#ifndef STEPSCOPE_RUNTIME_OPS_PORTABLE_UPDATE_RULES_H_
#define STEPSCOPE_RUNTIME_OPS_PORTABLE_UPDATE_RULES_H_

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include "runtime/core/portable.h"

namespace stepscope {

template <typename T, size_t kCount>
using Values = std::array<T, kCount>;

constexpr int CountWords(std::string_view words) {
  return static_cast<int>(std::count(words.begin(), words.end(), ' ')) + 1;
}

inline bool IsGradient(std::string_view operand) {
  return operand == "grad" || operand == "delta";
}

template <typename T>
STEPSCOPE_PORTABLE T SignOf(T x) {
  return static_cast<T>((x > 0) - (x < 0));
}

// A step with L1 and L2 regularisation.
template <typename T>
STEPSCOPE_PORTABLE T Proximal(T var, T g, T lr, T l1, T l2) {
  T moved = var - g * lr;
  if (l1 > 0) moved = SignOf(moved) * std::max(std::abs(moved) - lr * l1, T{0});
  return moved / (1 + l2 * lr);
}

struct GradientDescent {
  static constexpr std::string_view kState = "var";
  static constexpr std::string_view kOperands = "alpha delta";
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 1>& state, T g,
                                       const Values<T, 1>& scalars,
                                       bool /*flag*/) {
    state[0] -= g * scalars[0];
  }
};

struct ProximalGradientDescent {
  static constexpr std::string_view kState = "var";
  static constexpr std::string_view kOperands = "alpha l1 l2 delta";
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 1>& state, T g,
                                       const Values<T, 3>& scalars,
                                       bool /*flag*/) {
    const auto [lr, l1, l2] = scalars;
    state[0] = Proximal(state[0], g, lr, l1, l2);
  }
};

struct Momentum {
  static constexpr std::string_view kState = "var accum";
  static constexpr std::string_view kOperands = "lr grad momentum";
  static constexpr std::string_view kFlag = "use_nesterov: bool = false";
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 2>& state, T g,
                                       const Values<T, 2>& scalars,
                                       bool nesterov) {
    auto& [var, accum] = state;
    const auto [lr, momentum] = scalars;
    accum = accum * momentum + g;
    var -= nesterov ? g * lr + accum * momentum * lr : accum * lr;
  }
};

// Its accumulator includes the learning rate.
struct KerasMomentum : Momentum {
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 2>& state, T g,
                                       const Values<T, 2>& scalars,
                                       bool nesterov) {
    auto& [var, accum] = state;
    const auto [lr, momentum] = scalars;
    accum = accum * momentum - g * lr;
    var += nesterov ? accum * momentum - g * lr : accum;
  }
};

struct Adagrad {
  static constexpr std::string_view kState = "var accum";
  static constexpr std::string_view kOperands = "lr grad";
  static constexpr std::string_view kFlag = "update_slots: bool = true";
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 2>& state, T g,
                                       const Values<T, 1>& scalars,
                                       bool update_slots) {
    using std::sqrt;
    auto& [var, accum] = state;
    if (update_slots) accum += g * g;
    var -= g * scalars[0] / sqrt(accum);
  }
};

struct AdagradV2 : Adagrad {
  static constexpr std::string_view kOperands = "lr epsilon grad";
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 2>& state, T g,
                                       const Values<T, 2>& scalars,
                                       bool update_slots) {
    using std::sqrt;
    auto& [var, accum] = state;
    const auto [lr, epsilon] = scalars;
    if (update_slots) accum += g * g;
    var -= g * lr / (sqrt(accum) + epsilon);
  }
};

struct ProximalAdagrad {
  static constexpr std::string_view kState = "var accum";
  static constexpr std::string_view kOperands = "lr l1 l2 grad";
  static constexpr std::string_view kRanges =
      "lr must be positive, and l1 and l2 not negative";
  template <typename T>
  static bool InRange(const Values<T, 3>& scalars, bool /*flag*/) {
    const auto [lr, l1, l2] = scalars;
    return lr > 0 && l1 >= 0 && l2 >= 0;
  }
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 2>& state, T g,
                                       const Values<T, 3>& scalars,
                                       bool /*flag*/) {
    auto& [var, accum] = state;
    const auto [lr, l1, l2] = scalars;
    accum += g * g;
    var = Proximal(var, g, lr / std::sqrt(accum), l1, l2);
  }
};

// Dual averaging: the variable follows from the sums alone.
struct AdagradDa {
  static constexpr std::string_view kState =
      "var gradient_accumulator gradient_squared_accumulator";
  static constexpr std::string_view kOperands = "grad lr l1 l2 global_step";
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 3>& state, T g,
                                       const Values<T, 4>& scalars,
                                       bool /*flag*/) {
    auto& [var, sum, squares] = state;
    const auto [lr, l1, l2, step] = scalars;
    sum += g;
    squares += g * g;
    const T shrunk =
        l1 > 0 ? SignOf(sum) * std::max(std::abs(sum) - l1 * step, T{0}) : sum;
    var = -lr * shrunk / (l2 * step * lr + std::sqrt(squares));
  }
};

struct Adadelta {
  static constexpr std::string_view kState = "var accum accum_update";
  static constexpr std::string_view kOperands = "lr rho epsilon grad";
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 3>& state, T g,
                                       const Values<T, 3>& scalars,
                                       bool /*flag*/) {
    using std::sqrt;
    auto& [var, accum, updates] = state;
    const auto [lr, rho, epsilon] = scalars;
    accum = accum * rho + g * g * (1 - rho);
    const T update = sqrt(updates + epsilon) / sqrt(accum + epsilon) * g;
    var -= update * lr;
    updates = updates * rho + update * update * (1 - rho);
  }
};

struct Adam {
  static constexpr std::string_view kState = "var m v";
  static constexpr std::string_view kOperands =
      "beta1_power beta2_power lr beta1 beta2 epsilon grad";
  static constexpr std::string_view kFlag = "use_nesterov: bool = false";
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 3>& state, T g,
                                       const Values<T, 6>& scalars,
                                       bool nesterov) {
    using std::sqrt;
    auto& [var, m, v] = state;
    const auto [power1, power2, lr, beta1, beta2, epsilon] = scalars;
    const T rate = lr * sqrt(1 - power2) / (1 - power1);
    m += (g - m) * (1 - beta1);
    v += (g * g - v) * (1 - beta2);
    var -= (nesterov ? g * (1 - beta1) + beta1 * m : m) * rate /
           (sqrt(v) + epsilon);
  }
};

struct AdamWithAmsgrad {
  static constexpr std::string_view kState = "var m v vhat";
  static constexpr std::string_view kOperands = Adam::kOperands;
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 4>& state, T g,
                                       const Values<T, 6>& scalars,
                                       bool /*flag*/) {
    using std::max, std::sqrt;
    auto& [var, m, v, peak] = state;
    const auto [power1, power2, lr, beta1, beta2, epsilon] = scalars;
    const T rate = lr * sqrt(1 - power2) / (1 - power1);
    m += (g - m) * (1 - beta1);
    v += (g * g - v) * (1 - beta2);
    peak = max(peak, v);
    var -= m * rate / (sqrt(peak) + epsilon);
  }
};

struct AdaMax {
  static constexpr std::string_view kState = "var m v";
  static constexpr std::string_view kOperands =
      "beta1_power lr beta1 beta2 epsilon grad";
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 3>& state, T g,
                                       const Values<T, 5>& scalars,
                                       bool /*flag*/) {
    using std::abs, std::max;
    auto& [var, m, v] = state;
    const auto [power1, lr, beta1, beta2, epsilon] = scalars;
    m += (g - m) * (1 - beta1);
    v = max(beta2 * v, abs(g));
    var -= lr / (1 - power1) * (m / (v + epsilon));
  }
};

struct RmsProp {
  static constexpr std::string_view kState = "var ms mom";
  static constexpr std::string_view kOperands = "lr rho momentum epsilon grad";
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 3>& state, T g,
                                       const Values<T, 4>& scalars,
                                       bool /*flag*/) {
    using std::sqrt;
    auto& [var, square, step] = state;
    const auto [lr, rho, momentum, epsilon] = scalars;
    square += (g * g - square) * (1 - rho);
    step = step * momentum + g * lr / sqrt(square + epsilon);
    var -= step;
  }
};

struct CenteredRmsProp {
  static constexpr std::string_view kState = "var mg ms mom";
  static constexpr std::string_view kOperands = RmsProp::kOperands;
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 4>& state, T g,
                                       const Values<T, 4>& scalars,
                                       bool /*flag*/) {
    using std::sqrt;
    auto& [var, mean, square, step] = state;
    const auto [lr, rho, momentum, epsilon] = scalars;
    square += (g * g - square) * (1 - rho);
    mean += (g - mean) * (1 - rho);
    step = step * momentum + g * lr / sqrt(square - mean * mean + epsilon);
    var -= step;
  }
};

struct FtrlV2 {
  static constexpr std::string_view kState = "var accum linear";
  static constexpr std::string_view kOperands =
      "grad lr l1 l2 l2_shrinkage lr_power";
  static constexpr std::string_view kFlag =
      "multiply_linear_by_lr: bool = false";
  static constexpr std::string_view kRanges =
      "lr must be positive, lr_power not positive, and the rest not negative";
  template <typename T>
  static bool InRange(const Values<T, 5>& scalars, bool times_lr) {
    const auto [lr, l1, l2, shrinkage, power] = scalars;
    return (lr > 0 || (times_lr && lr == 0)) && l1 >= 0 && l2 >= 0 &&
           shrinkage >= 0 && power <= 0;
  }
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 3>& state, T g,
                                       const Values<T, 5>& scalars,
                                       bool times_lr) {
    auto& [var, accum, linear] = state;
    const auto [lr, l1, l2, shrinkage, power] = scalars;
    const auto root = [exponent = -power](T x) {
      return exponent == T{0.5} ? std::sqrt(x) : std::pow(x, exponent);
    };
    const T scale = times_lr ? lr : 1;
    const T divisor = times_lr ? 1 : lr;
    const T before = root(accum);
    accum += g * g;
    const T after = root(accum);
    linear +=
        (g + 2 * shrinkage * var) * scale - (after - before) / divisor * var;
    const T bound = l1 * scale;
    var = std::abs(linear) > bound ? (bound * SignOf(linear) - linear) /
                                         (after / divisor + 2 * l2 * scale)
                                   : 0;
  }
};

struct Ftrl : FtrlV2 {
  static constexpr std::string_view kOperands = "grad lr l1 l2 lr_power";
  template <typename T>
  static Values<T, 5> Unshrunk(const Values<T, 4>& scalars) {
    return {scalars[0], scalars[1], scalars[2], 0, scalars[3]};
  }
  template <typename T>
  static bool InRange(const Values<T, 4>& scalars, bool times_lr) {
    return FtrlV2::InRange(Unshrunk(scalars), times_lr);
  }
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 3>& state, T g,
                                       const Values<T, 4>& scalars,
                                       bool times_lr) {
    FtrlV2::Apply(state, g, Unshrunk(scalars), times_lr);
  }
};

struct AddSign {
  static constexpr std::string_view kState = "var m";
  static constexpr std::string_view kOperands = "lr alpha sign_decay beta grad";
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 2>& state, T g,
                                       const Values<T, 4>& scalars,
                                       bool /*flag*/) {
    auto& [var, m] = state;
    const auto [lr, alpha, decay, beta] = scalars;
    m = m * beta + g * (1 - beta);
    var -= lr * (alpha + decay * SignOf(g) * SignOf(m)) * g;
  }
};

struct PowerSign {
  static constexpr std::string_view kState = "var m";
  static constexpr std::string_view kOperands =
      "lr logbase sign_decay beta grad";
  template <typename T>
  STEPSCOPE_PORTABLE static void Apply(Values<T, 2>& state, T g,
                                       const Values<T, 4>& scalars,
                                       bool /*flag*/) {
    auto& [var, m] = state;
    const auto [lr, log_base, decay, beta] = scalars;
    m = m * beta + g * (1 - beta);
    var -= lr * std::exp(log_base * decay * SignOf(g) * SignOf(m)) * g;
  }
};

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_OPS_PORTABLE_UPDATE_RULES_H_
