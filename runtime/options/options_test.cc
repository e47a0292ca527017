#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "runtime/options/option_paths.h"
#include "runtime/options/options_file.h"
#include "runtime/options/switches.h"

namespace stepscope {
namespace {

using std::string_literals::operator""s;

std::string Listed(const proto::Options& options) {
  std::string text;
  for (const SetField& field : ListSetOptions(options))
    absl::StrAppend(&text, text.empty() ? "" : "; ", field.path, "=",
                    field.value);
  return text;
}

// What is set afterwards, or the error.
std::string AfterSet(std::string_view path, std::string_view value) {
  proto::Options options;
  const absl::Status status = SetOption(options, path, value);
  return status.ok() ? Listed(options) : std::string(status.message());
}

std::string AfterParse(std::string_view contents) {
  proto::Options options;
  const absl::Status status = ParseConfig(contents, "c", options);
  return status.ok() ? Listed(options) : std::string(status.message());
}

void ExpectHas(std::string_view text, std::string_view part) {
  EXPECT_TRUE(absl::StrContains(text, part)) << text;
}

TEST(OptionPathsTest, SetsEveryKindOfField) {
  struct Case {
    std::string path, typed, listed;
  };
  for (const Case& test : std::vector<Case>{
           {"allow_soft_placement", "True", "true"},
           {"allow_soft_placement", "0", "false"},
           {"intra_op_parallelism_threads", "010", "10"},
           {"intra_op_parallelism_threads", "0", "0"},
           {"gpu_options.per_process_gpu_memory_fraction", "0.1", "0.1"},
           {"gpu_options.visible_device_list", "0,1", "0,1"},
           {"gpu_options.visible_device_list", "'0'", "0"},
           {"gpu_options.allocator_type", "é\n", "\"é\\n\""},
           {"gpu_options.allocator_type", "", ""},
           {"graph_options.optimizer_options.global_jit_level", "off", "OFF"},
           {"graph_options.optimizer_options.opt_level", "0", "L1"},
           {"device_count.GPU", "0", "0"},
           {"device_filters", "[/cpu:0, /cpu:1]", R"(["/cpu:0", "/cpu:1"])"},
           {"session_inter_op_thread_pool", "num_threads: 2",
            "[{ num_threads: 2 }]"},
           {"session_inter_op_thread_pool", "{}, {num_threads: 1}",
            "[{ }, { num_threads: 1 }]"},
           {"run_options.trace_level", "full_trace", "FULL_TRACE"},
           {"stepscope.disable_pad_folding", "false", "false"},
       }) {
    const std::string want = test.path + "=" + test.listed;
    EXPECT_EQ(AfterSet(test.path, test.typed), want);
    EXPECT_EQ(AfterSet(test.path, test.listed), want);
  }
  EXPECT_EQ(AfterSet("gpu_options", "{allow_growth: false}"),
            "gpu_options.allow_growth=false");
}

TEST(OptionPathsTest, ReachesTheRealMessagesAndClearsThem) {
  proto::Options options;
  const std::vector<std::string> paths = {"device_count.CPU",
                                          "stepscope.disable_pad_folding",
                                          "run_options.timeout_in_ms"};
  for (const std::string& path : paths) {
    ASSERT_TRUE(SetOption(options, path, "0").ok());
    ASSERT_TRUE(SetOption(options, path, "1").ok());
  }
  EXPECT_EQ(options.config().device_count().at("CPU"), 1);
  EXPECT_TRUE(ReadSwitches(options.config())->disable_pad_folding());
  EXPECT_EQ(options.run_options().timeout_in_ms(), 1);
  EXPECT_EQ(std::vector<std::string>(options.set_paths().begin(),
                                     options.set_paths().end()),
            paths);
  for (const std::string& path : paths)
    ASSERT_TRUE(ClearOption(options, path).ok());
  EXPECT_EQ(options.ByteSizeLong(), 0);
}

TEST(OptionPathsTest, ExplainsMistakes) {
  ExpectHas(AfterSet("intra_op_parallelism_thread", "1"),
            "did you mean 'intra_op_parallelism_threads'?");
  ExpectHas(AfterSet("gpu_options.alow_growth", "1"), "'allow_growth'?");
  ExpectHas(AfterSet("allow_growth", "1"), "'gpu_options.allow_growth'?");
  ExpectHas(AfterSet("trace_level", "1"), "'run_options.trace_level'?");
  ExpectHas(AfterSet("run_option.trace_level", "1"), "'run_options.'?");
  ExpectHas(AfterSet("placement_period", "1.5"), "not a whole number");
  ExpectHas(AfterSet("placement_period", "3000000000"), "to 2147483647");
  ExpectHas(AfterSet("placement_period.x", "1"), "no fields of its own");
  ExpectHas(AfterSet("run_options.trace_level", "all"), "NO_TRACE, SOFTWARE");
  ExpectHas(AfterSet("session_inter_op_thread_pool.num_threads", "1"), "list");
  ExpectHas(AfterSet("gpu_options", "} placement_period: 1 graph_options {"),
            "goes on");
  ExpectHas(AfterSet("gpu_options.allocator_type", "\xff"), "UTF-8");
}

TEST(OptionPathsTest, ListsAStockClientsConfig) {
  proto::Options options;
  tensorflow::ConfigProto& config = *options.mutable_config();
  config.set_inter_op_parallelism_threads(2);
  auto& rewrite = *config.mutable_graph_options()->mutable_rewrite_options();
  rewrite.add_custom_optimizers()->set_name("theirs");
  auto& ours = *rewrite.add_custom_optimizers();
  ours.set_name("stepscope");
  (*ours.mutable_parameter_map())["disable_scale_folding"].set_i(1);
  EXPECT_EQ(
      Listed(options),
      "inter_op_parallelism_threads=2; "
      "graph_options.rewrite_options.custom_optimizers=[{ name: \"theirs\" }]; "
      "stepscope.disable_scale_folding=true");
  (*ours.mutable_parameter_map())["disable_pad_foldin"].set_b(true);
  ExpectHas(ReadSwitches(config).status().message(), "'disable_pad_folding'?");
}

TEST(OptionsFileTest, EveryFormatGivesTheSameOptions) {
  for (
      const std::string& contents : {
          "intra_op_parallelism_threads: 2\nallow_soft_placement: false\n"s,
          "\xEF\xBB\xBF# é\r\nintra_op_parallelism_threads: 2 # two\r\nallow_soft_placement: False"s,
          "# \xe9\rintra_op_parallelism_threads: 2\rallow_soft_placement: 0"s,
          R"( {"intraOpParallelismThreads": 2, "allow_soft_placement": false})"s,
          "\x10\x02\x38\x00"s,
      }) {
    EXPECT_EQ(AfterParse(contents),
              "intra_op_parallelism_threads=2; allow_soft_placement=false");
  }
  EXPECT_EQ(AfterParse(""), "");
  EXPECT_EQ(AfterParse("(\n"), "inter_op_parallelism_threads=10");
}

TEST(OptionsFileTest, ATypoGetsItsLineAndTheNearestField) {
  const std::string want =
      "c:2: GPUOptions has no field 'alow_growth'; did you mean "
      "'allow_growth'?";
  EXPECT_EQ(AfterParse("gpu_options {\n  alow_growth: true\n}\n"), want);
  EXPECT_EQ(AfterParse("{\"gpuOptions\": {\n  \"alow_growth\": true\n}}"),
            want);
  EXPECT_EQ(AfterParse("{\"allowSoftPlacment\": true}"),
            "c:1: ConfigProto has no field 'allowSoftPlacment'; did you mean "
            "'allow_soft_placement'?");
  ExpectHas(AfterParse("\n\nplacement_period: x"), "c:3: expected integer");
  ExpectHas(AfterParse("gpu_options {"), "ends too soon");
  ExpectHas(AfterParse("graph_options { rewrite_options { remapping: off } }"),
            "in capitals");
  ExpectHas(AfterParse("{\n\"placement_period\": }"), "c:2: invalid JSON");
}

TEST(OptionsFileTest, RefusesOtherFiles) {
  // A GraphDef with one node, "a" = NoOp.
  ExpectHas(AfterParse("\x0a\x09\x0a\x01\x61\x12\x04NoOp"),
            "not a ConfigProto");
  ExpectHas(AfterParse("\x32\x02\x20"), "c:");
  ExpectHas(AfterParse("\xFF\xFE#\0"s), "UTF-16");
}

TEST(OptionsFileTest, TextKeepsZerosAndSwitches) {
  proto::Options options;
  for (const char* path :
       {"device_count.GPU", "gpu_options.allow_growth",
        "stepscope.disable_pad_folding", "run_options.timeout_in_ms"}) {
    ASSERT_TRUE(SetOption(options, path, "0").ok());
  }
  proto::Options copy;
  ASSERT_TRUE(SetOption(copy, "stepscope.disable_scale_folding", "1").ok());
  ASSERT_TRUE(ParseRunOptions(RunOptionsToText(options), "r", copy).ok());
  ASSERT_TRUE(ParseConfig(ConfigToText(options), "c", copy).ok());
  EXPECT_EQ(Listed(copy), Listed(options));
  EXPECT_EQ(copy.set_paths_size(), 4);
}

}  // namespace
}  // namespace stepscope
