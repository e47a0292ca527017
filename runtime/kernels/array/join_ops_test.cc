#include "runtime/kernels/array/array_testing.h"

namespace stepscope {
namespace {

TEST(Concat, JoinsAlongAnAxis) {
  ExpectOutputs("ConcatV2", {},
                {Iota({2, 2}), Empty({2, 0}), Floats({2, 1}, {8, 9}), Int(-1)},
                {Floats({2, 3}, {0, 1, 8, 2, 3, 9})});
  ExpectOutputs("Concat", {},
                {Int(0), Texts({1}, {"a"}), Texts({2}, {"b", "c"})},
                {Texts({3}, {"a", "b", "c"})});
  ExpectOutputs("ConcatV2", {}, {Empty({kHuge, 0}), Empty({kHuge, 0}), Int(1)},
                {Empty({kHuge, 0})});
}

TEST(Concat, UndoesTheSplitOfALargeTensor) {
  for (const Shape& shape : {Shape{30011, 6}, Shape{3, 60000}}) {
    const Tensor whole = Iota(shape);
    std::vector<Tensor> inputs =
        *RunOp("Split", {{"num_split", 3}}, {Int(1), whole});
    inputs.push_back(Int(1));
    ExpectOutputs("ConcatV2", {}, inputs, {whole}, 0);
  }
}

TEST(Concat, RefusesPartsThatDoNotFit) {
  ExpectInvalid("ConcatV2", {}, {Int(4), Int(5), Int(0)}, "use Pack");
  ExpectInvalid("ConcatV2", {}, {Iota({2, 2}), Iota({3, 1}), Int(1)},
                "may differ only on axis 1");
  ExpectInvalid("ConcatV2", {}, {Iota({2}), Iota({2, 1}), Int(0)},
                "may differ only");
  ExpectInvalid("ConcatV2", {}, {Empty({kHuge, 0}), Empty({1, 0}), Int(0)},
                "too large");
}

TEST(Pack, StacksAlongANewAxis) {
  const Tensor y = Floats({2}, {8, 9});
  ExpectOutputs("Pack", {}, {Iota({2}), y}, {Floats({2, 2}, {0, 1, 8, 9})});
  ExpectOutputs("Pack", {{"axis", -1}}, {Iota({2}), y},
                {Floats({2, 2}, {0, 8, 1, 9})});
  ExpectOutputs("Pack", {{"axis", 1}}, {Iota({2})}, {Iota({2, 1})});
  ExpectInvalid("Pack", {}, {Iota({3}), y}, "must be equal");
}

}  // namespace
}  // namespace stepscope
