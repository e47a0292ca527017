#include "runtime/session/pin_outcome.h"

#include "gmock/gmock.h"
#include "runtime/graph/function.h"
#include "runtime/graph/graph_testing.h"
#include "runtime/session/session_testing.h"
#include "runtime/session/settings.h"

namespace stepscope {
namespace {

using testing::HasSubstr;
using Outcome = proto::OptionOutcome;

// Its function calls itself, which must not keep the check from ending.
Graph GraphWithFunctions() {
  Graph graph;
  graph.AddFunction(std::make_shared<Function>(
      Function{.name = "f",
               .body = {{.name = "dense/product", .op = "MatMul"},
                        {.name = "again", .op = "f"}}}));
  const AttrValue::Function f{"f"};
  AddPlaceholder(graph, "block/x");
  AddNode(graph, "call", "PartitionedCall", {}, {{"f", f}});
  AddNode(graph, "loop", "While", {}, {{"body", f}});
  AddNode(graph, "case", "Case", {}, {{"branches", std::vector{f, f}}});
  return graph;
}

Outcome OutcomeOn(const std::string& pins) {
  const Settings settings =
      ResolveSettings(OptionsOf({"stepscope.pin=" + pins})).value();
  return ReportForGraph(settings, GraphWithFunctions()).verdicts(0);
}

TEST(PinOutcome, AScopeMayLieInsideACallALoopOrABranch) {
  for (const std::string scope :
       {"block", "block/x", "call/dense", "call/again/again/dense/product",
        "loop/body", "loop/body/dense", "case/branches_1/dense"})
    EXPECT_EQ(OutcomeOn(scope + "=CPU:0").status(), Outcome::HONOURED) << scope;
  for (const std::string scope : {"bloc", "block/x/y", "dense", "call/conv",
                                  "loop/cond", "case/branches_2"})
    EXPECT_EQ(OutcomeOn(scope + "=CPU:0").status(), Outcome::NO_EFFECT)
        << scope;
}

TEST(PinOutcome, EachPinThatDoesNothingIsNamed) {
  const Outcome outcome = OutcomeOn(
      "['block=CPU:0', 'block/x=CPU:0', 'call=banana', 'gone=CPU:0']");
  EXPECT_EQ(outcome.status(), Outcome::ADJUSTED);
  for (const char* fault : {"'block' matches no node that a longer scope",
                            "'call' is pinned to /device:BANANA",
                            "'gone' matches no node of the model"})
    EXPECT_THAT(outcome.reason(), HasSubstr(fault));
}

TEST(PinOutcome, ADeviceThatIsFilteredOutIsMissing) {
  const Settings settings =
      ResolveSettings(OptionsOf({"device_count.CPU=2", "device_filters=/cpu:0",
                                 "stepscope.pin=block=CPU:1"}))
          .value();
  EXPECT_THAT(settings.report.verdicts(),
              testing::Contains(testing::AllOf(
                  testing::Property(&Outcome::field, "stepscope.pin"),
                  testing::Property(&Outcome::status, Outcome::NO_EFFECT))));
}

}  // namespace
}  // namespace stepscope
