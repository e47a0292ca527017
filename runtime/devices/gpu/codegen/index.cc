#include "runtime/devices/gpu/codegen/index.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <numeric>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"

namespace stepscope {
namespace {

int64_t FloorDivide(int64_t x, int64_t divisor) {
  return x / divisor - (x % divisor < 0 ? 1 : 0);
}

}  // namespace

int64_t Index::low() const {
  int64_t sum = constant_;
  for (const auto& [atom, factor] : terms_)
    sum += std::min<int64_t>(factor, 0) * atom->high;
  return sum;
}

int64_t Index::high() const { return -(*this * -1).low(); }

int64_t Index::step() const {
  int64_t step = 0;
  for (const Term& term : terms_) step = std::gcd(step, term.factor);
  return step;
}

bool Index::IsWide() const {
  int64_t sum = std::abs(constant_);
  for (const auto& [atom, factor] : terms_)
    sum += std::abs(factor) * std::max<int64_t>(atom->high, 1);
  return sum > std::numeric_limits<int32_t>::max();
}

std::string Index::Key() const {
  std::string key = absl::StrCat(constant_);
  for (const auto& [atom, factor] : terms_)
    absl::StrAppend(&key, ",", factor, "x", atom->id);
  return key;
}

Index Index::operator+(const Index& other) const {
  Index sum = *this;
  sum.constant_ += other.constant_;
  for (const Term& term : other.terms_) {
    const auto place = absl::c_find_if(sum.terms_, [&](const Term& own) {
      return own.atom->id >= term.atom->id;
    });
    if (place == sum.terms_.end() || place->atom != term.atom) {
      sum.terms_.insert(place, term);
    } else if ((place->factor += term.factor) == 0) {
      sum.terms_.erase(place);
    }
  }
  return sum;
}

Index Index::operator*(int64_t factor) const {
  if (factor == 0) return 0;
  Index product = *this;
  product.constant_ *= factor;
  for (Term& term : product.terms_) term.factor *= factor;
  return product;
}

std::pair<Index, Index> Index::Split(int64_t divisor) const {
  Index quotient;
  Index rest = constant_;
  for (const auto& [atom, factor] : terms_) {
    if (factor % divisor == 0) {
      quotient.terms_.push_back({atom, factor / divisor});
    } else {
      rest.terms_.push_back({atom, factor});
    }
  }
  quotient.constant_ = FloorDivide(rest.low(), divisor);
  rest.constant_ -= quotient.constant_ * divisor;
  return {quotient, rest};
}

std::pair<Index, Index> Index::Divide(int64_t divisor) const {
  const auto [whole, rest] = Split(divisor);
  if (rest.high() < divisor) return {whole, rest};

  // If the rest is unit * coarse + fine, with fine below a unit that divides
  // the divisor, then fine cannot change the quotient.
  std::vector<int64_t> factors;
  for (const Term& term : rest.terms_) factors.push_back(std::abs(term.factor));
  absl::c_sort(factors, std::greater<>());
  int64_t unit = divisor;
  for (const int64_t factor : factors) {
    unit = std::gcd(unit, factor);
    if (unit == 1) break;
    const auto [coarse, fine] = rest.Split(unit);
    if (fine.high() >= unit) continue;
    const auto [quotient, remainder] = coarse.Divide(divisor / unit);
    return {whole + quotient, remainder * unit + fine};
  }

  IndexSpace& space = *rest.terms_[0].atom->space;
  return {whole + space.Intern({.kind = IndexAtom::Kind::kQuotient,
                                .dividend = rest,
                                .divisor = divisor,
                                .high = rest.high() / divisor}),
          space.Intern({.kind = IndexAtom::Kind::kRemainder,
                        .dividend = rest,
                        .divisor = divisor,
                        .high = divisor - 1})};
}

Index IndexSpace::Variable(std::string name, int64_t count) {
  if (count == 1) return 0;
  return Intern({.name = std::move(name), .high = count - 1});
}

Index IndexSpace::Intern(IndexAtom atom) {
  atom.space = this;
  atom.id = static_cast<int>(atoms_.size());
  std::string key = absl::StrCat(atom.kind, " ", atom.name, atom.dividend.Key(),
                                 " ", atom.divisor, " ", atom.high);
  Index index;
  index.terms_.push_back(
      {&atoms_.try_emplace(std::move(key), std::move(atom)).first->second, 1});
  return index;
}

std::vector<Index> Coordinates(Index position,
                               absl::Span<const int64_t> sizes) {
  std::vector<Index> coordinates(sizes.size());
  if (sizes.empty()) return coordinates;
  for (size_t axis = sizes.size() - 1; axis > 0; --axis)
    std::tie(position, coordinates[axis]) = position.Divide(sizes[axis]);
  if (sizes[0] > 1) coordinates[0] = position;
  return coordinates;
}

std::vector<StridedAxis> JoinAxes(absl::Span<const int64_t> sizes,
                                  absl::Span<const int64_t> strides) {
  std::vector<StridedAxis> axes;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] == 1) continue;
    if (!axes.empty() && axes.back().stride == sizes[axis] * strides[axis]) {
      axes.back() = {axes.back().size * sizes[axis], strides[axis]};
    } else {
      axes.push_back({sizes[axis], strides[axis]});
    }
  }
  return axes;
}

Index Restride(const Index& position, absl::Span<const int64_t> sizes,
               absl::Span<const int64_t> strides) {
  const std::vector<StridedAxis> axes = JoinAxes(sizes, strides);
  std::vector<int64_t> joined_sizes;
  joined_sizes.reserve(axes.size());
  for (const StridedAxis& axis : axes) joined_sizes.push_back(axis.size);
  const std::vector<Index> coordinates = Coordinates(position, joined_sizes);
  Index sum;
  for (size_t axis = 0; axis < axes.size(); ++axis)
    sum = sum + coordinates[axis] * axes[axis].stride;
  return sum;
}

Condition Condition::Within(const Index& index, int64_t count) {
  return NotNegative(index) & NotNegative(Index(count - 1) - index);
}

Condition Condition::NotNegative(const Index& index) {
  Condition condition;
  if (index.high() < 0) {
    condition.is_never_ = true;
  } else if (index.low() < 0) {
    condition.bounds_.push_back(index / index.step());
  }
  return condition;
}

Condition Condition::operator&(const Condition& other) const {
  if (other.is_never_) return other;
  Condition both = *this;
  for (const Index& bound : other.bounds_) {
    if (!is_never_ && !absl::c_linear_search(bounds_, bound))
      both.bounds_.push_back(bound);
  }
  return both;
}

Condition Condition::SharedWith(const Condition& other) const {
  if (is_never_) return other;
  if (other.is_never_) return *this;
  Condition shared;
  for (const Index& bound : bounds_) {
    if (absl::c_linear_search(other.bounds_, bound))
      shared.bounds_.push_back(bound);
  }
  return shared;
}

}  // namespace stepscope
