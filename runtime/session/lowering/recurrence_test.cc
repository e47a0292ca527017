// Recurrent layers, in the ways that TensorFlow spells them. A small one takes
// a number of launches that does not grow with its steps.

#include "runtime/ops/op_testing.h"
#include "runtime/session/lowering/lowering_testing.h"

namespace stepscope {
namespace {

constexpr DType kFloat = DType::kFloat32;
constexpr int kSteps = 12;
constexpr int kBatch = 3;
constexpr int kInputs = 4;

class RecurrenceTest : public LoweringTest {
 protected:
  // It gets the time, one slice of each sequence and the state. It returns the
  // next state, whose first tensor is also the layer's output.
  using Cell = std::function<Names(const Name&, const Names&, const Names&)>;

  struct Layer {
    // The outputs of all steps, with time as their first axis.
    Name sequence;
    Names state;
  };

  RecurrenceTest() { GenerateKernels(); }

  Name Input() {
    return g_.Op("Transpose", {g_.FeedFloats({kBatch, steps_, kInputs}),
                               g_.List({1, 0, 2})});
  }
  Name Zeros() {
    return g_.Op("Fill", {g_.List({kBatch, units_}), g_.Float(0)});
  }
  Name Add(const Name& a, const Name& b) { return g_.Op("AddV2", {a, b}); }
  Name Mul(const Name& a, const Name& b) { return g_.Op("Mul", {a, b}); }
  Name Dense(const Name& x, int depth, int gates) {
    return g_.Op("MatMul", {x, g_.Weights({depth, gates * units_})});
  }
  Name Biased(const Name& x, int gates) {
    return g_.Op("BiasAdd", {x, g_.Weights({gates * units_})});
  }
  Names Gates(const Name& x, int gates) {
    return g_.Outputs("Split", {g_.Int(1), x}, {{"num_split", gates}});
  }

  Names LstmState(const Name& sums, const Name& old_c) {
    const Names z = Gates(Biased(sums, 4), 4);
    const Name c = Add(Mul(g_.Op("Sigmoid", {z[1]}), old_c),
                       Mul(g_.Op("Sigmoid", {z[0]}), g_.Op("Tanh", {z[2]})));
    return {Mul(g_.Op("Sigmoid", {z[3]}), g_.Op("Tanh", {c})), c};
  }
  Cell Lstm(int inputs = kInputs) {
    return [=, this](const Name&, const Names& x, const Names& state) {
      return LstmState(Add(Dense(x[0], inputs, 4), Dense(state[0], units_, 4)),
                       state[1]);
    };
  }
  Cell Gru(int inputs = kInputs) {
    return [=, this](const Name&, const Names& x, const Names& state) -> Names {
      const Names given = Gates(Biased(Dense(x[0], inputs, 3), 3), 3);
      const Names own = Gates(Biased(Dense(state[0], units_, 3), 3), 3);
      const Name z = g_.Op("Sigmoid", {Add(given[0], own[0])});
      const Name r = g_.Op("Sigmoid", {Add(given[1], own[1])});
      const Name h = g_.Op("Tanh", {Add(given[2], Mul(r, own[2]))});
      return {Add(Mul(z, state[0]), Mul(g_.Op("Sub", {g_.Float(1), z}), h))};
    };
  }

  GraphWriter::Body HasSteps() {
    return [this](const Names& in) {
      return Names{g_.Op("Less", {in[0], g_.Int(steps_)})};
    };
  }

  // As Keras writes a layer. The second sequence, if any, is a mask.
  Layer WithLists(const Names& sequences, Names carried, const Cell& cell) {
    const Attrs of_floats = {{"element_dtype", kFloat}};
    Names lists;
    for (const Name& sequence : sequences)
      lists.push_back(g_.Op("TensorListFromTensor", {sequence, g_.Int(-1)}));
    const int64_t num_states = std::ssize(carried);
    carried.insert(carried.begin(),
                   {g_.Int(0), g_.Op("TensorListReserve",
                                     {g_.Int(-1), g_.Int(steps_)}, of_floats)});
    const Names ends =
        g_.While(carried, lists, HasSteps(), [&](const Names& in) {
          Names slices;
          for (size_t i = 0; i < lists.size(); ++i) {
            slices.push_back(
                g_.Op("TensorListGetItem",
                      {in[carried.size() + i], in[0], g_.Int(-1)},
                      {{"element_dtype", i == 0 ? kFloat : DType::kBool}}));
          }
          Names next = cell(in[0], slices, {&in[2], &in[2] + num_states});
          next.insert(next.begin(),
                      {Add(in[0], g_.Int(1)),
                       g_.Op("TensorListSetItem", {in[1], in[0], next[0]})});
          return next;
        });
    return {g_.Op("TensorListStack", {ends[1], g_.Int(-1)}, of_floats),
            {&ends[2], &ends[2] + num_states}};
  }

  int steps_ = kSteps;
  int units_ = 6;
};

TEST_F(RecurrenceTest, AnLstmIsItsInputsAMatMulAndOneKernel) {
  const Name zeros = Zeros();
  const Layer lstm = WithLists({Input()}, {zeros, zeros}, Lstm());
  EXPECT_EQ(ExpectCompiled({lstm.sequence, lstm.state[1]}), 3);
}

TEST_F(RecurrenceTest, AGruOnTopOfABidirectionalLayer) {
  const Name x = Input();
  const auto reversed = [&](const Name& sequence) {
    return g_.Op("ReverseV2", {sequence, g_.List({0})});
  };
  const Name forward = WithLists({x}, {Zeros(), Zeros()}, Lstm()).sequence;
  const Name backward = WithLists({reversed(x)}, {Zeros()}, Gru()).sequence;
  const Name both = g_.Op("ConcatV2", {forward, reversed(backward), g_.Int(2)});
  EXPECT_LE(ExpectCompiled(WithLists({both}, {Zeros()}, Gru(2 * units_)).state),
            9);
}

TEST_F(RecurrenceTest, AMaskKeepsTheState) {
  const Name mask =
      g_.Op("Greater", {g_.FeedFloats({kSteps, kBatch, 1}), g_.Float(0)});
  const Layer layer = WithLists(
      {Input(), mask}, {g_.FeedFloats({kBatch, units_})},
      [&](const Name& time, const Names& x, const Names& state) -> Names {
        const Name wide = g_.Op("Tile", {x[1], g_.List({1, units_})});
        return {g_.Op("SelectV2", {wide, Gru()(time, x, state)[0], state[0]})};
      });
  EXPECT_LE(ExpectCompiled({layer.sequence}), 4);
}

TEST_F(RecurrenceTest, DynamicRnnWithItsFrameArraysAndLengths) {
  const Attrs of_floats = {{"dtype", kFloat}};
  const Names inputs = g_.Outputs("TensorArrayV3", {g_.Int(kSteps)}, of_floats);
  const Names outputs =
      g_.Outputs("TensorArrayV3", {g_.Int(kSteps)}, of_floats);
  const Name times = g_.Op("Range", {g_.Int(0), g_.Int(kSteps), g_.Int(1)});
  const Name filled =
      g_.Op("TensorArrayScatterV3", {inputs[0], times, Input(), inputs[1]});
  const Name lengths = g_.Feed({Tensor::Vector<int32_t>({kSteps, 0, 5}),
                                Tensor::Vector<int32_t>({1, 7, 9})});
  const Name zeros = Zeros();
  const Names ends = g_.Frame(
      {g_.Int(0), outputs[1], zeros, zeros},
      {inputs[0], filled, outputs[0], lengths, zeros}, HasSteps(),
      [&](const Names& in) -> Names {
        const Name x =
            g_.Op("TensorArrayReadV3", {in[4], in[0], in[5]}, of_floats);
        const Name both = g_.Op("ConcatV2", {x, in[2], g_.Int(1)});
        const Names next = LstmState(Dense(both, kInputs + units_, 4), in[3]);
        const Name is_over = g_.Op("GreaterEqual", {in[0], in[7]});
        const Name output = g_.Op("Select", {is_over, in[8], next[0]});
        return {Add(in[0], g_.Int(1)),
                g_.Op("TensorArrayWriteV3", {in[6], in[0], output, in[1]}),
                g_.Op("Select", {is_over, in[2], next[0]}),
                g_.Op("Select", {is_over, in[3], next[1]})};
      });
  EXPECT_LE(
      ExpectCompiled({ends[3], g_.Op("TensorArrayGatherV3",
                                     {outputs[0], times, ends[1]}, of_floats)}),
      4);
}

TEST_F(RecurrenceTest, ACellMayReadTheTimeAndKeepItsLastInput) {
  const Name x = g_.FeedFloats({kSteps, kBatch, units_});
  const Layer layer = WithLists(
      {x}, {Zeros(), Zeros(), Zeros()},
      [&](const Name& time, const Names& slices, const Names& state) -> Names {
        const Name rate = g_.Op("Cast", {time}, {{"DstT", kFloat}});
        return {Add(Mul(state[1], rate), state[2]), g_.Op("Sin", {slices[0]}),
                state[0]};
      });
  EXPECT_LE(ExpectCompiled({layer.sequence, layer.state[1], layer.state[2]}),
            3);
}

TEST_F(RecurrenceTest, ALoopThatCarriesNothingRunsAllItsStepsAtOnce) {
  const Layer layer = WithLists(
      {Input()}, {Zeros()}, [&](const Name&, const Names& x, const Names&) {
        return Names{g_.Op("Softmax", {Dense(x[0], kInputs, 1)})};
      });
  EXPECT_LE(ExpectCompiled({layer.sequence, layer.state[0]}), 4);
}

TEST_F(RecurrenceTest, ALayerTooLargeForOneKernelIsUnrolledAndReplayed) {
  units_ = 192;
  steps_ = 5;
  EXPECT_THAT(
      ExpectCompiled(WithLists({Input()}, {Zeros(), Zeros()}, Lstm()).state),
      testing::AllOf(testing::Gt(steps_), testing::Le(3 * steps_ + 2)));
}

TEST_F(RecurrenceTest, ACellThatMixesExamplesIsUnrolled) {
  ExpectCompiled(
      {WithLists({Input()}, {Zeros()},
                 [&](const Name&, const Names& x, const Names& state) {
                   const Name mean = g_.Op("Mean", {state[0], g_.Int(0)});
                   return Names{g_.Op("Sub", {Dense(x[0], kInputs, 1), mean})};
                 })
           .sequence});
}

}  // namespace
}  // namespace stepscope
