#include "runtime/kernels/array/array_testing.h"

namespace stepscope {
namespace {

void ExpectEinsum(const char* equation, const std::vector<Tensor>& inputs,
                  const Tensor& output) {
  SCOPED_TRACE(equation);
  ExpectOutputs("Einsum", {{"equation", equation}}, inputs, {output});
}

TEST(Einsum, RearrangesOneOperand) {
  const Tensor x = Iota({2, 2});
  ExpectEinsum("ij->ji", {x}, Floats({2, 2}, {0, 2, 1, 3}));
  ExpectEinsum("i...->...", {x}, Floats({2}, {2, 4}));
  ExpectEinsum("ii->i", {x}, Floats({2}, {0, 3}));
  ExpectEinsum("ii->", {x}, Floats({}, {3}));
  ExpectEinsum("ij->ii", {x}, Floats({2, 2}, {1, 0, 0, 5}));
}

TEST(Einsum, MultipliesInEveryOrientation) {
  const Tensor x = Iota({2, 2});
  const Tensor y = Floats({2, 2}, {1, 2, 4, 8});
  ExpectEinsum("ij,jk->ik", {x, y}, Floats({2, 2}, {4, 8, 14, 28}));
  ExpectEinsum("ij,kj->ik", {x, y}, Floats({2, 2}, {2, 8, 8, 32}));
  ExpectEinsum("ji,jk->ik", {x, y}, Floats({2, 2}, {8, 16, 13, 26}));
  ExpectEinsum("ji,kj->ki", {x, y}, Floats({2, 2}, {4, 7, 16, 28}));
  ExpectEinsum("ij,ji->i", {x, y}, Floats({2}, {4, 28}));
  ExpectEinsum("ij,kk->j", {x, y}, Floats({2}, {18, 36}));
}

TEST(Einsum, BroadcastsEllipses) {
  ExpectEinsum("...,...->...", {Floats({2, 1}, {1, 2}), Iota({3})},
               Floats({2, 3}, {0, 1, 2, 0, 2, 4}));
  ExpectEinsum("i,i...->...", {Floats({2}, {1, 2}), Iota({2, 1, 2})},
               Floats({1, 2}, {4, 7}));
}

TEST(Einsum, DoesNotConjugate) {
  const Tensor x = Tensor::Of<Complex64>({2, 2}, {{0, 1}, 0, 0, 1});
  ExpectEinsum("ji,kj->ik", {x, x},
               Tensor::Of<Complex64>({2, 2}, {-1, 0, 0, 1}));
}

TEST(Einsum, SumsNothingToZero) {
  ExpectEinsum("ij,kj->i", {Empty({2, 0}), Empty({kHuge, 0})},
               Floats({2}, {0, 0}));
}

TEST(Einsum, RefusesWhatDoesNotFit) {
  const auto refuses = [](const char* equation, const char* message) {
    ExpectInvalid("Einsum", {{"equation", equation}}, {Iota({2, 3})}, message);
  };
  refuses("ij", "exactly one '->'");
  refuses("ij,jk->ik", "has 2 for 1");
  refuses("i.->i", "only dots");
  refuses("ij->\xff", "label '\\xff' is in no input");
  refuses("i->i", "names 1 axes");
  refuses("ii->i", "both 2 and 3");
  refuses("i...->i", "needs a '...'");
}

}  // namespace
}  // namespace stepscope
