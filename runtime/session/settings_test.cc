#include "runtime/session/settings.h"

#include "gmock/gmock.h"
#include "google/protobuf/unknown_field_set.h"
#include "runtime/session/option_outcomes.h"
#include "runtime/session/session_testing.h"

namespace stepscope {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using Outcome = proto::OptionOutcome;

Outcome::Status OutcomeOn(const std::vector<std::string>& assignments,
                          OptionsFrom from = OptionsFrom::kOurClient) {
  const proto::OptionsReport report =
      ResolveSettings(OptionsOf(assignments), from).value().report;
  for (const Outcome& outcome : report.verdicts()) {
    if (assignments.back().starts_with(outcome.field() + "="))
      return outcome.status();
  }
  return Outcome::STATUS_UNSPECIFIED;
}

std::string SomeValue(const FieldDescriptor& field) {
  if (field.name() == "debug_tensor_watch_opts")
    return "[{debug_ops: 'DebugIdentity'}]";
  if (field.name() == "pin") return "['encoder=CPU:0']";
  if (field.message_type() != nullptr) return "[{}]";
  std::string value = "0";
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) value = "'/cpu:0'";
  if (field.enum_type() != nullptr) value = field.enum_type()->value(1)->name();
  return field.is_repeated() ? "[" + value + "]" : value;
}

// An assignment for each field that a path can reach.
void AddAssignments(const Descriptor& message, const std::string& prefix,
                    std::vector<std::string>& assignments) {
  for (int i = 0; i < message.field_count(); ++i) {
    const FieldDescriptor& field = *message.field(i);
    const std::string path = absl::StrCat(prefix, field.name());
    if (field.is_map()) {
      assignments.push_back(
          path + ".key=" + SomeValue(*field.message_type()->map_value()));
    } else if (field.message_type() != nullptr && !field.is_repeated()) {
      AddAssignments(*field.message_type(), path + ".", assignments);
    } else {
      assignments.push_back(path + "=" + SomeValue(field));
    }
  }
}

TEST(Settings, EveryReachableFieldHasAnOutcomeWithItsOwnReason) {
  std::vector<std::string> assignments;
  AddAssignments(*tensorflow::ConfigProto::descriptor(), "", assignments);
  AddAssignments(*tensorflow::RunOptions::descriptor(), "run_options.",
                 assignments);
  AddAssignments(*tensorflow::CallableOptions::descriptor(), "callable.",
                 assignments);
  AddAssignments(*proto::Switches::descriptor(), "stepscope.", assignments);
  EXPECT_GT(assignments.size(), 150);
  for (const std::string& assignment : assignments) {
    const absl::StatusOr<Settings> settings =
        ResolveSettings(OptionsOf({assignment}));
    ASSERT_EQ(settings.status(), absl::OkStatus()) << assignment;
    ASSERT_EQ(settings->report.verdicts_size(), 1) << assignment;
    const Outcome& outcome = settings->report.verdicts(0);
    EXPECT_TRUE(assignment.starts_with(outcome.field() + "=")) << assignment;
    EXPECT_NE(outcome.status(), Outcome::STATUS_UNSPECIFIED) << assignment;
    EXPECT_THAT(outcome.reason(),
                testing::Not(testing::AnyOf("", std::string(kUnknownOption))))
        << assignment;
  }
}

TEST(Settings, ReportsAFieldFromANewerSchema) {
  proto::Options options;
  tensorflow::GraphOptions& graph =
      *options.mutable_config()->mutable_graph_options();
  tensorflow::GraphOptions::GetReflection()
      ->MutableUnknownFields(&graph)
      ->AddVarint(99, 1);
  const proto::OptionsReport report = ResolveSettings(options)->report;
  ASSERT_EQ(report.verdicts_size(), 1);
  EXPECT_EQ(report.verdicts(0).field(), "graph_options.99");
  EXPECT_EQ(report.verdicts(0).status(), Outcome::NO_EFFECT);
}

TEST(Settings, SaysWhetherAFieldActedAsWritten) {
  const std::string rewrites = "graph_options.rewrite_options.";
  EXPECT_EQ(OutcomeOn({"intra_op_parallelism_threads=0"}), Outcome::HONOURED);
  EXPECT_EQ(OutcomeOn({"intra_op_parallelism_threads=-1"}), Outcome::ADJUSTED);
  EXPECT_EQ(OutcomeOn({"inter_op_parallelism_threads=100000"}),
            Outcome::ADJUSTED);
  EXPECT_EQ(OutcomeOn({"use_per_session_threads=false"}), Outcome::ADJUSTED);
  EXPECT_EQ(OutcomeOn({"stepscope.disable_pad_folding=true"}),
            Outcome::HONOURED);
  EXPECT_EQ(
      OutcomeOn({"graph_options.optimizer_options.do_constant_folding=false"}),
      Outcome::NO_EFFECT);
  EXPECT_EQ(OutcomeOn({rewrites + "remapping=AGGRESSIVE"}), Outcome::ADJUSTED);
  EXPECT_EQ(OutcomeOn({rewrites + "disable_meta_optimizer=true",
                       rewrites + "remapping=ON"}),
            Outcome::NO_EFFECT);
  EXPECT_EQ(OutcomeOn({"placement_period=5"}), Outcome::NO_EFFECT);
  EXPECT_EQ(OutcomeOn({"device_count.CPU=2", "placement_period=5"}),
            Outcome::HONOURED);
  EXPECT_EQ(OutcomeOn({"gpu_options.allow_growth=true"}), Outcome::NO_EFFECT);
  const std::vector<std::string> stock = {"device_count.CPU=1",
                                          "device_count.GPU=0"};
  EXPECT_EQ(OutcomeOn(stock, OptionsFrom::kTensorFlowClient),
            Outcome::ADJUSTED);
  EXPECT_EQ(OutcomeOn(stock), Outcome::NO_EFFECT);
}

TEST(Settings, RefusesWhatNoStepCouldHave) {
  EXPECT_TRUE(absl::IsNotFound(
      ResolveSettings(OptionsOf({"device_count.CPU=0"})).status()));
  for (const char* assignment :
       {"run_options.inter_op_thread_pool=1", "device_filters=['cpu zero']",
        "run_options.debug_options.debug_tensor_watch_opts=[{debug_ops: "
        "'DebugIdentity(x=1)'}]"}) {
    EXPECT_TRUE(absl::IsInvalidArgument(
        ResolveSettings(OptionsOf({assignment})).status()))
        << assignment;
  }
}

TEST(Settings, TheMostSpecificSwitchDecidesFolding) {
  const auto folds = [](const std::vector<std::string>& assignments) {
    return ResolveSettings(OptionsOf(assignments))->passes.fold_constants;
  };
  const std::string level_zero = "graph_options.optimizer_options.opt_level=L0";
  EXPECT_TRUE(folds({}));
  EXPECT_FALSE(folds({level_zero}));
  EXPECT_TRUE(
      folds({level_zero,
             "graph_options.optimizer_options.do_constant_folding=true"}));
  EXPECT_TRUE(
      folds({level_zero, "graph_options.rewrite_options.constant_folding=ON"}));
  EXPECT_FALSE(folds({"graph_options.rewrite_options.constant_folding=OFF"}));
}

}  // namespace
}  // namespace stepscope
