#include <cstdint>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "runtime/core/host_allocator.h"
#include "runtime/ops/evaluate.h"
#include "runtime/ops/op_testing.h"

namespace stepscope {
namespace {

constexpr int32_t kMost = std::numeric_limits<int32_t>::max();
constexpr DType kFloat = DType::kFloat32;

Tensor Int(int32_t value) { return Tensor::Scalar(value); }
Tensor Int32s(const std::vector<int32_t>& values) {
  return Tensor::Vector(values);
}
Tensor Floats(const Shape& shape, const std::vector<float>& values) {
  return Tensor::Of(shape, values);
}
Tensor Flow() { return Tensor::Scalar(0.F); }

Tensor First(std::string_view op, const Attrs& attrs,
             const std::vector<Tensor>& inputs) {
  return RunOp(op, attrs, inputs).value()[0];
}

Tensor NewArray(int32_t size, Attrs attrs = {}) {
  attrs.Set("dtype", kFloat);
  return First("TensorArrayV3", attrs, {Int(size)});
}

void Write(const Tensor& array, int32_t index, const Tensor& value) {
  ExpectOutputs("TensorArrayWriteV3", {}, {array, Int(index), value, Flow()},
                {Flow()});
}

TEST(TensorArray, ScattersAndGathers) {
  const Tensor array = NewArray(3, {{"identical_element_shapes", true}});
  ExpectOutputs("TensorArrayScatterV3", {},
                {array, Int32s({2, 0}), Iota({2, 2}), Flow()}, {Flow()});
  ExpectOutputs("TensorArrayGatherV3",
                {{"dtype", kFloat}, {"element_shape", Shape{kUnknownDim}}},
                {array, Int32s({0, 1, 2}), Flow()},
                {Floats({3, 2}, {2, 3, 0, 0, 0, 1})});
}

TEST(TensorArray, GrowsAndConcatenates) {
  const Tensor array = NewArray(0, {{"dynamic_size", true}});
  Write(array, 2, Iota({2, 2}));
  Write(array, 0, Floats({1, 2}, {8, 9}));
  Write(array, 1, Iota({0, 2}));
  ExpectOutputs("TensorArraySizeV3", {}, {array, Flow()}, {Int(3)});
  ExpectOutputs(
      "TensorArrayConcatV3", {{"dtype", kFloat}}, {array, Flow()},
      {Floats({3, 2}, {8, 9, 0, 1, 2, 3}), Tensor::Vector<int64_t>({1, 0, 2})});
}

TEST(TensorArray, AnElementIsWrittenOnceAndReadOnce) {
  const Attrs read = {{"dtype", kFloat}};
  const Tensor array = NewArray(2);
  Write(array, 0, Iota({2}));
  ExpectInvalid("TensorArrayWriteV3", {}, {array, Int(0), Iota({2}), Flow()},
                "once it was written");
  ExpectInvalid("TensorArrayWriteV3", {}, {array, Int(2), Iota({2}), Flow()},
                "outside the range [0, 2)");
  ExpectOutputs("TensorArrayReadV3", read, {array, Int(0), Flow()},
                {Iota({2})});
  ExpectInvalid("TensorArrayReadV3", read, {array, Int(0), Flow()},
                "clear_after_read");
  ExpectInvalid("TensorArrayReadV3", read, {array, Int(1), Flow()},
                "never written");
}

TEST(TensorList, UnsetElementsAreZerosOfTheOthersShape) {
  const Attrs text = {{"element_dtype", DType::kString}};
  const Tensor empty = First("TensorListReserve", text, {Int(-1), Int(2)});
  const Tensor list =
      First("TensorListSetItem", {},
            {empty, Int(1), Tensor::Vector<std::string>({"a"})});
  ExpectOutputs("TensorListGetItem", text, {list, Int(0), Int(-1)},
                {Tensor::Vector<std::string>({""})});
  ExpectOutputs("TensorListStack", text, {list, Int32s({-1})},
                {Tensor::Of<std::string>({2, 1}, {"", "a"})});
  ExpectInvalid("TensorListStack", text, {empty, Int(-1)}, "no element is set");
}

TEST(TensorList, RefusesWhatDoesNotFit) {
  const Attrs floats = {{"element_dtype", kFloat}};
  const Tensor list =
      First("TensorListFromTensor", {}, {Iota({3, 2}), Int32s({2})});
  ExpectOutputs("TensorListLength", {}, {list}, {Int(3)});
  ExpectInvalid("TensorListGetItem", floats, {list, Int(-1), Int(-1)},
                "outside the range [0, 3)");
  ExpectInvalid("TensorListGetItem", floats, {list, Int32s({}), Int(-1)},
                "must be a scalar");
  ExpectInvalid("TensorListSetItem", {}, {list, Int(0), Iota({3})},
                "must have the shape [2]");
  ExpectInvalid("TensorListSetItem", {}, {list, Int(0), Int32s({1, 2})},
                "float32, not int32");
  ExpectInvalid("TensorListSetItem", {{"resize_if_index_out_of_bounds", true}},
                {list, Int(kMost), Iota({2})}, "at most");
}

class LimitedMemory : public testing::Test {
 protected:
  absl::StatusOr<std::vector<Tensor>> Call(std::string_view op,
                                           const Attrs& attrs,
                                           const std::vector<Tensor>& inputs) {
    return Evaluate(op, attrs, inputs, resources_);
  }

  HostAllocator allocator_{1 << 20};
  std::unique_ptr<IntraOpPool> pool_ = *IntraOpPool::Create(1);
  Cancellation cancellation_;
  const StepResources resources_{allocator_, *pool_, cancellation_};
};

TEST_F(LimitedMemory, ElementsCountAgainstTheLimit) {
  EXPECT_TRUE(absl::IsResourceExhausted(
      Call("TensorArrayV3", {{"dtype", kFloat}}, {Int(kMost)}).status()));
  EXPECT_TRUE(absl::IsResourceExhausted(Call("TensorListReserve",
                                             {{"element_dtype", kFloat}},
                                             {Int(-1), Int(kMost)})
                                            .status()));
  EXPECT_TRUE(absl::IsResourceExhausted(
      Call("TensorListFromTensor", {}, {Iota({int64_t{1} << 60, 0}), Int(-1)})
          .status()));
}

TEST_F(LimitedMemory, AnArrayDiesWithItsHandle) {
  std::vector<Tensor> outputs =
      Call("TensorArrayV3", {{"dtype", kFloat}}, {Int(100)}).value();
  EXPECT_GT(allocator_.bytes_in_use(), 0);
  outputs.clear();
  EXPECT_EQ(allocator_.bytes_in_use(), 0);
}

TEST_F(LimitedMemory, SetItemCopiesOnlyAListThatOthersHold) {
  const std::unique_ptr<Kernel> kernel =
      MakeKernel("TensorListSetItem", {},
                 {DType::kVariant, DType::kInt32, kFloat})
          .value();
  const auto set = [&](Tensor list, int32_t index) {
    std::vector<Tensor> inputs = {Tensor(), Int(index), Tensor::Scalar(9.F)};
    inputs[0] = std::move(list);
    return RunKernel(*kernel, std::move(inputs), 1, resources_).value()[0];
  };
  const Tensor held = First("TensorListFromTensor", {}, {Iota({3}), Int(-1)});
  Tensor copy = set(held, 0);
  const Object* const address = copy.object();
  const Tensor same = set(std::move(copy), 1);
  EXPECT_EQ(same.object(), address);

  const Attrs floats = {{"element_dtype", kFloat}};
  ExpectOutputs("TensorListStack", floats, {held, Int(-1)}, {Iota({3})});
  ExpectOutputs("TensorListStack", floats, {same, Int(-1)},
                {Floats({3}, {9, 9, 2})});
}

}  // namespace
}  // namespace stepscope
