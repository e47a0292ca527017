#include "runtime/devices/gpu/codegen/index.h"

#include <array>
#include <random>

#include "gtest/gtest.h"

namespace stepscope {
namespace {

// The values of the variables "0", "1" and "2".
using Values = std::array<int64_t, 3>;

int64_t Evaluate(const Index& index, const Values& values) {
  int64_t sum = index.constant();
  for (const auto& [atom, factor] : index.terms()) {
    const int64_t dividend = Evaluate(atom->dividend, values);
    EXPECT_GE(dividend, 0);
    sum +=
        factor *
        (atom->kind == IndexAtom::Kind::kVariable ? values[atom->name[0] - '0']
         : atom->kind == IndexAtom::Kind::kQuotient ? dividend / atom->divisor
                                                    : dividend % atom->divisor);
  }
  return sum;
}

bool Holds(const Condition& condition, const Values& values) {
  return !condition.is_never() &&
         std::ranges::all_of(condition.bounds(), [&](const Index& bound) {
           return Evaluate(bound, values) >= 0;
         });
}

TEST(IndexTest, RandomExpressionsKeepTheirValuesAndRanges) {
  std::mt19937_64 random(1);
  const auto draw = [&](int64_t count) {
    return static_cast<int64_t>(random() % count);
  };
  const auto factor = [&] {
    return std::array{1, 2, 3, 4, 4, 6, 7, 8, 12, 16, 48}[draw(11)];
  };
  for (int round = 0; round < 1000; ++round) {
    IndexSpace space;
    Values values;
    std::vector<std::pair<Index, int64_t>> made;
    for (int i = 0; i < 3; ++i) {
      const int64_t count = draw(8) == 0 ? int64_t{3} << 30 : factor();
      values[i] = std::array{int64_t{0}, count - 1, draw(count)}[draw(3)];
      made.emplace_back(space.Variable(std::to_string(i), count), values[i]);
    }
    for (int step = 0; step < 6; ++step) {
      const auto [a, a_value] = made[draw(std::ssize(made))];
      const auto [b, b_value] = made[draw(std::ssize(made))];
      const int64_t scale = draw(4) == 0 ? -factor() : factor();
      const int64_t shift = draw(9) - 4;
      const Index sum = a * scale + b + shift;
      const int64_t value = a_value * scale + b_value + shift;
      const int64_t divisor = factor();
      const int64_t remainder = (value % divisor + divisor) % divisor;
      made.emplace_back(sum / divisor, (value - remainder) / divisor);
      made.emplace_back(sum % divisor, remainder);
      ASSERT_EQ(Holds(Condition::Within(sum, divisor), values),
                value >= 0 && value < divisor);
    }
    for (const auto& [index, value] : made) {
      ASSERT_EQ(Evaluate(index, values), value) << index.Key();
      ASSERT_LE(index.low(), value);
      ASSERT_GE(index.high(), value);
      ASSERT_TRUE(index.IsWide() || value == static_cast<int32_t>(value));
    }
  }
}

TEST(IndexTest, AlignedNeighboursShareTheirDivisionsAndConditions) {
  IndexSpace space;
  const Index first = space.Variable("0", 1000) * 4;
  EXPECT_EQ((first + 3) / 24, first / 24);
  EXPECT_EQ((first + 3) % 24, first % 24 + 3);
  EXPECT_EQ(Condition::Within(first + 3, 400), Condition::Within(first, 400));
  EXPECT_EQ(Condition::Within(first + 3, 4000), Condition());
  EXPECT_TRUE(Condition::Within(first + 4000, 4000).is_never());
}

TEST(IndexTest, AReshapeNeedsNoDivision) {
  IndexSpace space;
  const Index position = space.Variable("0", 105);
  EXPECT_EQ(Restride(position, {3, 1, 5, 7}, {35, 0, 7, 1}), position);
}

}  // namespace
}  // namespace stepscope
