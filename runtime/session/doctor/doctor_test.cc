#include "runtime/session/doctor/doctor.h"

#include <set>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/devices/gpu/gpu.h"
#include "runtime/devices/simulated/test_gpus.h"
#include "runtime/executor/regions/evaluate_compiled.h"
#include "runtime/kernels/gpu/checkup.h"
#include "runtime/kernels/gpu/lowering/rule.h"

namespace stepscope {
namespace {

using testing::AnyOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::IsEmpty;

// A tensor array cannot cross a region's border, and a case has only one op.
constexpr char kArrayFromOutside[] = "a tensor array comes from other nodes";

class DoctorTest : public testing::Test {
 protected:
  DoctorTest() {
    if (gpus_.is_simulated()) gpus_.Simulate(1, 1 << 30, /*has_tracer=*/true);
  }

  template <typename Checks>
  std::vector<TwinComparison> Check(Checks checks) {
    const Settings settings = ResolveSettings({}).value();
    const std::vector<Device> devices =
        settings.OpenDevices(kLocalTask, DefaultAllocator(), false).value();
    EXPECT_EQ(devices[1].gpu->Open(), absl::OkStatus());
    const auto pool = IntraOpPool::Create(1).value();
    Cancellation never;
    return checks(settings, devices[1], {DefaultAllocator(), *pool, never});
  }

  std::vector<TwinComparison> CheckCompiledOps(absl::Span<const DType> dtypes) {
    return Check([&](const Settings& /*settings*/, const Device& device,
                     const StepResources& resources) {
      return CheckGpuKernels(device.gpu, resources, EvaluateCompiled, dtypes);
    });
  }

  TestGpus gpus_;
};

TEST_F(DoctorTest, EveryRuleHasACaseAndAgreesWithTheCpu) {
  std::set<std::string, std::less<>> checked;
  for (const TwinComparison& each : CheckCompiledOps(kCheckedTypes)) {
    SCOPED_TRACE(each.op + " of " + each.name);
    EXPECT_EQ(each.fault, "");
    EXPECT_THAT(each.fallbacks,
                Each(AnyOf(Not(HasSubstr("runs on its simple kernel")),
                           HasSubstr(kArrayFromOutside))));
    checked.insert(each.op);
  }
  for (const Op* op : AllOps()) {
    if (FindRule(*op) != nullptr && FindGpuKernel(op->name) != nullptr)
      EXPECT_TRUE(checked.contains(op->name)) << op->name;
  }
}

TEST_F(DoctorTest, EachOpsGeneratedKernelAgreesWithTheCpu) {
  if (gpus_.is_simulated())
    gpus_.machine().compiler = SimulatedMachine::Compiler::kHost;
  for (const TwinComparison& each : CheckCompiledOps({DType::kFloat32})) {
    SCOPED_TRACE(each.op + " of " + each.name);
    EXPECT_EQ(each.fault, "");
    // No kernel is generated for complex numbers.
    EXPECT_THAT(each.fallbacks, Each(AnyOf(HasSubstr("complex64"),
                                           HasSubstr(kArrayFromOutside))));
  }
}

TEST_F(DoctorTest, GraphsAgreeOnGeneratedKernelsWithNoFallback) {
  if (gpus_.is_simulated())
    gpus_.machine().compiler = SimulatedMachine::Compiler::kHost;
  for (const TwinComparison& each : Check(CheckGraphs)) {
    EXPECT_EQ(each.fault, "") << each.name;
    EXPECT_THAT(each.fallbacks, IsEmpty()) << each.name;
  }
  if (gpus_.is_simulated()) EXPECT_GT(gpus_.machine().generated_runs, 0);
}

TEST_F(DoctorTest, AFallbackIsReportedButIsNoFault) {
  if (!gpus_.is_simulated()) GTEST_SKIP() << "it needs a fault";
  gpus_.machine().refuses_captures = true;
  for (const TwinComparison& each : Check(CheckGraphs)) {
    EXPECT_EQ(each.fault, "") << each.name;
    EXPECT_THAT(each.fallbacks, Contains(HasSubstr("do not replay")));
  }
}

}  // namespace
}  // namespace stepscope
