// Passes trust an op's traits without looking further, so each trait is held to
// the schema, and where possible to the results, that it promises.

#include "runtime/ops/op_traits.h"

#include <algorithm>

#include "runtime/ops/op_testing.h"
#include "runtime/ops/registry.h"

namespace stepscope {
namespace {

namespace traits = op_traits;

// Fails the test if no op has the trait, which would leave a pass without work.
std::vector<const Op*> OpsWith(OpTraits any) {
  std::vector<const Op*> ops = AllOps();
  std::erase_if(ops, [&](const Op* op) { return !op->Has(any); });
  EXPECT_FALSE(ops.empty()) << "no op has the traits " << std::hex << any.bits;
  return ops;
}

bool HasAttr(const Op& op, std::string_view name) {
  return std::ranges::count(op.schema.attrs, name, &AttrSchema::name) > 0;
}

bool IsHandle(const ArgumentSchema& argument) {
  return argument.is_reference || argument.dtype == DType::kResource;
}

bool TakesHandleFirst(const Op& op) {
  return op.stateful && !op.schema.inputs.empty() &&
         IsHandle(op.schema.inputs[0]);
}

bool GivesFirstInputsType(const Op& op) {
  const OpSchema& schema = op.schema;
  return !schema.inputs.empty() &&
         std::ranges::all_of(schema.outputs, [&](const ArgumentSchema& output) {
           return output.type_attr == schema.inputs[0].type_attr &&
                  output.dtype == schema.inputs[0].dtype;
         });
}

bool IsPure(const Op& op, size_t inputs) {
  return !op.stateful && op.schema.inputs.size() == inputs &&
         op.schema.outputs.size() == 1;
}

TEST(OpTraits, AgreeWithTheSchemas) {
  using Rule = bool (*)(const Op&);
  const std::pair<OpTraits, Rule> rules[] = {
      {traits::kElementwise | traits::kMovesElements | traits::kContraction,
       [](const Op& op) { return IsPure(op, op.schema.inputs.size()); }},
      {traits::kActivation | traits::kSelfInverse,
       [](const Op& op) { return IsPure(op, 1) && GivesFirstInputsType(op); }},
      {traits::kReduction,
       [](const Op& op) { return IsPure(op, 2) && HasAttr(op, "keep_dims"); }},
      {traits::kBatchNorm,
       [](const Op& op) {
         return op.schema.inputs.size() == 5 && HasAttr(op, "is_training");
       }},
      {traits::kMatMul,
       [](const Op& op) { return HasAttr(op, "transpose_b"); }},
      {traits::kBatchMatMul,
       [](const Op& op) {
         return HasAttr(op, "adj_y") && GivesFirstInputsType(op);
       }},
      {traits::kImageOp | traits::kConvolution | traits::kDepthwiseConvolution,
       [](const Op& op) { return HasAttr(op, "data_format"); }},
      {traits::kTakesEpilogue,
       [](const Op& op) {
         return FindOp(absl::StrCat("_", op.name, "WithEpilogue")) != nullptr;
       }},
      {traits::kIdentity | traits::kGradientMarker,
       [](const Op& op) { return IsPure(op, 1) && GivesFirstInputsType(op); }},
      {traits::kMovesElements | traits::kCheck | traits::kSwitch,
       GivesFirstInputsType},
      {traits::kView,
       [](const Op& op) {
         return GivesFirstInputsType(op) || op.Has(traits::kReadsVariable);
       }},
      {traits::kViewOfSoleInput,
       [](const Op& op) { return !op.schema.inputs.at(0).count_attr.empty(); }},
      {traits::kConstant, [](const Op& op) { return HasAttr(op, "value"); }},
      {traits::kPlaceholder,
       [](const Op& op) {
         return HasAttr(op, "shape") &&
                op.schema.inputs.empty() != op.Has(traits::kIdentity);
       }},
      {traits::kAllowedInGraphs, [](const Op& op) { return op.is_internal(); }},
      {traits::kVariable | traits::kStaticTable,
       [](const Op& op) {
         return op.stateful && HasAttr(op, "shared_name") &&
                IsHandle(op.schema.outputs.at(0));
       }},
      {traits::kReadsVariable | traits::kUpdatesVariable |
           traits::kTestsInitialisation | traits::kReadsIterator,
       TakesHandleFirst},
      {traits::kEnqueue | traits::kDequeue | traits::kStartsIterator,
       [](const Op& op) { return op.stateful; }},
      {traits::kReadsFile,
       [](const Op& op) {
         return std::ranges::count(op.schema.inputs, "filename",
                                   &ArgumentSchema::name) == 1;
       }},
      {traits::kCall, [](const Op& op) { return HasAttr(op, "f"); }},
      {traits::kConditional,
       [](const Op& op) {
         return HasAttr(op, "then_branch") != HasAttr(op, "branches");
       }},
      {traits::kWhile,
       [](const Op& op) { return HasAttr(op, "cond") && HasAttr(op, "body"); }},
      {traits::kLoopEnter,
       [](const Op& op) {
         return HasAttr(op, "frame_name") && HasAttr(op, "is_constant");
       }},
      {traits::kMerge | traits::kFrame,
       [](const Op& op) {
         return op.accepts_dead_inputs || op.Has(traits::kRunsWhenDead);
       }},

  };
  for (int index = 0; const auto& [trait, holds] : rules) {
    for (const Op* op : OpsWith(trait))
      EXPECT_TRUE(holds(*op)) << op->name << " breaks rule " << index;
    ++index;
  }
}

TEST(OpTraits, ComeWithTheTraitsThatTheyRefine) {
  const std::pair<OpTraits, OpTraits> refinements[] = {
      {traits::kActivation | traits::kAddition | traits::kSubtraction |
           traits::kMultiplication | traits::kDivision | traits::kSelfInverse,
       traits::kElementwise},
      {traits::kMatMul | traits::kBatchMatMul | traits::kConvolution |
           traits::kDepthwiseConvolution | traits::kTakesEpilogue,
       traits::kContraction},
      {traits::kSelectsElements, traits::kMovesElements},
      {traits::kAssignment | traits::kOptimiser, traits::kUpdatesVariable},
      {traits::kSwitch | traits::kReceive | traits::kFrame,
       traits::kMayGiveDeadTensor},
      {traits::kLoopEnter | traits::kLoopExit | traits::kNextIteration |
           traits::kLoopCondition,
       traits::kIdentity}};
  for (const auto& [narrow, wide] : refinements) {
    for (const Op* op : OpsWith(narrow)) EXPECT_TRUE(op->Has(wide)) << op->name;
  }
}

// A missing trait is worse than a wrong one, because nothing else reports it.
TEST(OpTraits, AreDeclaredWhereTheSchemaCallsForThem) {
  for (const Op* op : AllOps()) {
    const OpSchema& schema = op->schema;
    // A SymbolicGradient never runs the function that it names.
    if (op->name != "SymbolicGradient" &&
        std::ranges::count(schema.attrs, AttrValue::Kind::kFunction,
                           &AttrSchema::kind) > 0) {
      EXPECT_TRUE(op->Has(traits::kCall | traits::kConditional |
                          traits::kWhile | traits::kOwnsCalls))
          << op->name << " runs a function, but does not say how";
    }
    EXPECT_EQ(op->Has(traits::kDataset),
              op->name.find("Dataset") != std::string_view::npos &&
                  schema.outputs.size() == 1 &&
                  schema.outputs[0].dtype == DType::kVariant)
        << op->name;
    // Tables are references too, but to a fixed dtype.
    const bool takes_variable = !schema.inputs.empty() &&
                                schema.inputs[0].is_reference &&
                                !schema.inputs[0].type_attr.empty();
    if (takes_variable && op->name != "RefIdentity") {
      EXPECT_TRUE(op->Has(traits::kUpdatesVariable | traits::kSwitch |
                          traits::kLoopEnter | traits::kLoopExit |
                          traits::kMerge | traits::kNextIteration |
                          traits::kTestsInitialisation))
          << op->name << " takes an old-style variable; does it update it?";
    }
  }
}

TEST(OpTraits, AgreeWithTheResults) {
  const Tensor x = Tensor::Vector<float>({6, -1});
  const Tensor y = Tensor::Vector<float>({4, 2});
  const std::pair<OpTraits, std::vector<float>> arithmetic[] = {
      {traits::kAddition, {10, 1}},
      {traits::kSubtraction, {2, -3}},
      {traits::kMultiplication, {24, -2}},
      {traits::kDivision, {1.5, -0.5}}};
  for (const auto& [trait, result] : arithmetic) {
    for (const Op* op : OpsWith(trait))
      ExpectOutputs(op->name, {}, {x, y}, {Tensor::Vector(result)});
  }
  for (const Op* op : OpsWith(traits::kSelfInverse)) {
    const Tensor value = HasAttr(*op, "T")
                             ? Tensor::Vector<int32_t>({3, -4})
                             : Tensor::Vector<bool>({true, false});
    ExpectOutputs(op->name, {}, RunOp(op->name, {}, {value}).value(), {value});
  }
  for (const Op* op : OpsWith(traits::kReadsOnlyShape))
    ExpectOutputs(op->name, {}, {x}, RunOp(op->name, {}, {y}).value());
}

}  // namespace
}  // namespace stepscope
