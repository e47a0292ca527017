#include "runtime/ops/schema.h"

#include "gtest/gtest.h"

namespace stepscope {
namespace {

using enum DType;

const OpSchema& Join() {
  static const OpSchema kSchema = *OpSchema::Parse(
      "(values: N * T, axis: Tidx) -> (output: T, sizes: N * int64)",
      "N: int >= 2; T: type; Tidx: type = int32; mode: {'A', 'B'} = 'A'; "
      "steps: list(int) = [1, 2]");
  return kSchema;
}

std::string BindError(const Attrs& attrs, const std::vector<DType>& types) {
  return std::string(Join().Bind(attrs, types).status().message());
}

TEST(OpSchema, InfersFromInputsThenFillsDefaults) {
  const BoundNode node =
      *Join().Bind({{"_class", "dropped"}}, {kFloat32, kFloat32, kInt64});
  EXPECT_EQ(node.attrs, (Attrs{{"N", 2},
                               {"T", kFloat32},
                               {"Tidx", kInt64},
                               {"mode", "A"},
                               {"steps", std::vector<int64_t>{1, 2}}}));
  EXPECT_EQ(node.output_types, (std::vector{kFloat32, kInt64, kInt64}));
}

TEST(OpSchema, TakesAnUntypedEmptyList) {
  EXPECT_TRUE(Join()
                  .Bind({{"steps", AttrValue()}}, {kBool, kBool, kInt32})
                  ->attrs.Ints("steps")
                  .empty());
}

TEST(OpSchema, SaysWhatIsWrongWithANode) {
  const std::vector<DType> good = {kBool, kBool, kInt32};
  EXPECT_EQ(BindError({}, {kBool, kInt8, kInt32}),
            "input 1 must be bool, but it is int8");
  EXPECT_EQ(BindError({{"N", 3}, {"T", kBool}}, good),
            "the op takes 4 inputs, but the node has 3");
  EXPECT_EQ(BindError({}, {kBool, kInt32}),
            "the attribute 'N' must be at least 2, not 1");
  EXPECT_EQ(BindError({{"mode", "C"}}, good),
            "the attribute 'mode' must be one of A, B, not 'C'");
  EXPECT_EQ(BindError({{"steps", 1}}, good),
            "the attribute 'steps' has the wrong kind of value");
  EXPECT_EQ(
      BindError({{"N", int64_t{1} << 40}, {"T", kBool}}, good),
      "the attribute 'N' must be between 0 and 1048576, not 1099511627776");
}

TEST(OpSchema, RefusesAFaultyDeclaration) {
  EXPECT_FALSE(OpSchema::Parse("(x: T) -> ()", "").ok());
  EXPECT_FALSE(OpSchema::Parse("() -> ()", "a: int = x").ok());
  EXPECT_FALSE(OpSchema::Parse("() -> ()", "a: number").ok());
}

}  // namespace
}  // namespace stepscope
