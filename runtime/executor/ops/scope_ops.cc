// The ops through which a step's caller sees into it while it runs. Passes add
// them: see insert_watches.h and partial_step.h.

#include "runtime/executor/exchange.h"
#include "runtime/executor/step_scope.h"
#include "runtime/ops/op.h"

namespace stepscope {
namespace {

int IndexOf(const KernelSpec& spec) {
  return static_cast<int>(spec.attrs.Int("index"));
}

class Tap final : public Kernel {
 public:
  explicit Tap(const KernelSpec& spec) : site_(IndexOf(spec)) {}

  absl::Status Run(KernelContext& context) const override {
    context.SetOutput(0, context.input(0));
    Watcher* watcher = ScopeOf(context).watcher;
    return watcher != nullptr ? watcher->See(site_, context.input(0))
                              : absl::OkStatus();
  }

 private:
  const int site_;
};

class Await final : public AsyncKernel {
 public:
  explicit Await(const KernelSpec& spec) : feed_(IndexOf(spec)) {}

  void Start(KernelContext& context, Watch& watch, Done done) const override {
    Exchange* exchange = ScopeOf(context).exchange;
    watch.emplace(
        context.resources().cancellation,
        [exchange](const absl::Status& reason) { exchange->Stop(reason); });
    exchange->Await(feed_, [&context, done = std::move(done)](
                               absl::StatusOr<Tensor> value) {
      if (value.ok()) context.SetOutput(0, std::move(*value));
      done(value.status());
    });
  }

 private:
  const int feed_;
};

class Deliver final : public Kernel {
 public:
  explicit Deliver(const KernelSpec& spec) : fetch_(IndexOf(spec)) {}

  absl::Status Run(KernelContext& context) const override {
    ScopeOf(context).exchange->Deliver(fetch_, context.input(0));
    return absl::OkStatus();
  }

 private:
  const int fetch_;
};

constexpr std::string_view kAttrs = "T: type; index: int";

const OpRegistration kOps = {
    {.name = "_Tap",
     .signature = "(input: T) -> (output: T)",
     .attrs = kAttrs,
     .shape = SameShapeAsInput,
     .cost = NoCost,
     .cpu = Construct<Tap>,
     .stateful = true},
    {.name = "_Await",
     .signature = "() -> (output: T)",
     .attrs = kAttrs,
     .shape = UnknownShape,
     .cost = NoCost,
     .cpu = Construct<Await>,
     .stateful = true},
    // `alive` is never dead, so that it also runs for a fetch that is.
    {.name = "_Deliver",
     .signature = "(input: T, alive: bool) -> ()",
     .attrs = kAttrs,
     .shape = UnknownShape,
     .cost = NoCost,
     .cpu = Construct<Deliver>,
     .stateful = true,
     .accepts_dead_inputs = true},
};

}  // namespace
}  // namespace stepscope
