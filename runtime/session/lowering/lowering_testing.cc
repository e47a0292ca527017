#include "runtime/session/lowering/lowering_testing.h"

#include <array>

#include "absl/strings/str_join.h"
#include "runtime/ops/op_testing.h"
#include "runtime/session/session_testing.h"

namespace stepscope {
namespace {

constexpr int kSteps = 9;

}  // namespace

GpuStepReport LoweringTest::Compare(const Names& fetches) {
  StepSignature signature;
  for (const auto& [name, values] : g_.feeds()) signature.feeds.push_back(name);
  for (const Name& name : fetches) {
    if (name.starts_with('^')) {
      signature.targets.push_back(name.substr(1));
    } else {
      signature.fetches.push_back(name);
    }
  }
  const std::vector<std::string> on_gpu = {"stepscope.prefer_gpu=true",
                                           "stepscope.allow_tf32=false",
                                           "allow_soft_placement=true"};
  const Graph graph = g_.ToGraph();
  const std::array sessions = {
      Session::Create(graph, OptionsOf(on_gpu), {}).value(),
      Session::Create(
          graph, OptionsOf({"device_count.GPU=0", "allow_soft_placement=true"}),
          {})
          .value()};
  for (const auto& session : sessions) {
    if (initialisers_.empty()) break;
    const auto step = session->Prepare({{}, {}, initialisers_}).value();
    EXPECT_EQ(step->Run({}, {}).status(), absl::OkStatus());
  }
  GpuStepReport report;
  for (int step = 0; step < kSteps; ++step) {
    std::vector<Tensor> feeds;
    for (const auto& [name, values] : g_.feeds())
      feeds.push_back(values[step % values.size()]);
    report = {};
    const auto got =
        sessions[0]->Prepare(signature).value()->Run(feeds, {.gpu = &report});
    const auto want = sessions[1]->Prepare(signature).value()->Run(feeds, {});
    EXPECT_EQ(want.status(), absl::OkStatus());
    EXPECT_EQ(got.status(), absl::OkStatus()) << "in step " << step;
    if (!got.ok() || !want.ok()) break;
    for (size_t i = 0; i < want->size(); ++i) {
      EXPECT_TRUE(TensorsNear((*got)[i], (*want)[i], 1e-5))
          << signature.fetches[i] << " in step " << step;
    }
  }
  return report;
}

int64_t LoweringTest::ExpectCompiled(const Names& fetches) {
  const GpuStepReport report = Compare(fetches);
  const std::string notes = absl::StrJoin(report.notes, "\n");
  EXPECT_TRUE(report.replayed) << notes;
  EXPECT_EQ(report.host_waits, host_waits_) << notes;
  EXPECT_THAT(notes, testing::Not(testing::HasSubstr("one by one")));
  return report.launches;
}

void LoweringTest::ExpectRefused(const Names& fetches, const std::string& why) {
  EXPECT_THAT(Compare(fetches).notes,
              testing::Contains(testing::HasSubstr(why)));
}

Name LoweringTest::Variable(const Tensor& initial) {
  const Name handle =
      g_.Op("VarHandleOp", {},
            {{"dtype", initial.dtype()},
             {"shape", Shape::UnknownRank()},
             {"shared_name", absl::StrCat("v", initialisers_.size())}});
  initialisers_.push_back(
      g_.Op("AssignVariableOp", {handle, g_.Const(initial)}).substr(1));
  return handle;
}

Name LoweringTest::Read(const Name& variable, Names controls) {
  controls.insert(controls.begin(), variable);
  return g_.Op("ReadVariableOp", controls, {{"dtype", DType::kFloat32}});
}

}  // namespace stepscope
