#include "runtime/kernels/data/dataset.h"

#include <utility>

#include "runtime/ops/kernel_host.h"
#include "runtime/ops/loop_body.h"

namespace stepscope {
namespace {

// Zipping a dataset with itself again and again would double its cursors.
constexpr int64_t kMaxStages = 10'000;

struct Mark final : Object {
  std::string_view kind() const override { return "a session"; }
};

class DatasetKernel final : public Kernel {
 public:
  DatasetKernel(Attrs attrs, ElementFunction function, DatasetBuilder build)
      : attrs_(std::move(attrs)),
        function_(std::move(function)),
        build_(build) {}

  absl::Status Run(KernelContext& context) const override {
    auto dataset = std::make_shared<Dataset>();
    for (int i = 0; i < context.num_inputs(); ++i) {
      RETURN_IF_ERROR(dataset->Admit(context.input(i)));
      const auto* input = dynamic_cast<Dataset*>(context.input(i).object());
      if (input == nullptr) continue;
      dataset->stages += input->stages;
      if (dataset->stages > kMaxStages)
        return InvalidArgument("a dataset has at most ", kMaxStages, " stages");
      dataset->options += input->options;
    }
    RETURN_IF_ERROR(build_({context, attrs_, function_}, *dataset));
    ASSIGN_OR_RETURN(Tensor handle,
                     Tensor::OfObject(DType::kVariant, std::move(dataset)));
    context.SetOutput(0, std::move(handle));
    return absl::OkStatus();
  }

 private:
  const Attrs attrs_;
  const ElementFunction function_;
  const DatasetBuilder build_;
};

}  // namespace

absl::StatusOr<Tensor> SessionMark(const KernelSpec& spec) {
  return spec.host->own_resources.FindOrCreate(
      "_datasets", "session", [] { return std::make_shared<Mark>(); });
}

ElementFunction ElementFunction::Capturing(const KernelContext& context,
                                           int first, int end) const {
  ElementFunction closure = *this;
  for (int i = first; i < end; ++i)
    closure.captured_.push_back(context.input(i));
  return closure;
}

absl::StatusOr<Element> ElementFunction::Call(
    Element element, const ElementRequest& request) const {
  // Its plan runs on threads that may be gone.
  if (request.session != session_.object())
    return FailedPrecondition("the dataset was made in another session");
  element.insert(element.end(), captured_.begin(), captured_.end());
  return plan_->Call(std::move(element), request.resources);
}

absl::StatusOr<std::shared_ptr<const Dataset>> DatasetNode::Input(
    int index) const {
  const Tensor& handle = context.input(index);
  ASSIGN_OR_RETURN(const Dataset* dataset, ObjectOf<Dataset>(handle));
  return std::shared_ptr<const Dataset>(std::make_shared<Tensor>(handle),
                                        dataset);
}

absl::StatusOr<std::unique_ptr<Kernel>> MakeDatasetKernel(
    const KernelSpec& spec, DatasetBuilder build) {
  ElementFunction function;
  if (!spec.subplans.empty()) {
    ASSIGN_OR_RETURN(Tensor session, SessionMark(spec));
    function = {spec.subplans[0]->Detach(), std::move(session)};
  }
  return std::make_unique<DatasetKernel>(spec.attrs, std::move(function),
                                         build);
}

}  // namespace stepscope
