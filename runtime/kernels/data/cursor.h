// One pass over a dataset: a chain of cursors, one for each stage, through
// which an iterator pulls elements.

#ifndef STEPSCOPE_RUNTIME_KERNELS_DATA_CURSOR_H_
#define STEPSCOPE_RUNTIME_KERNELS_DATA_CURSOR_H_

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "runtime/ops/kernel_host.h"
#include "runtime/ops/stage_log.h"

namespace stepscope {

using Element = std::vector<Tensor>;

// What the stages of one pass share.
struct Pipeline {
  // See SessionMark.
  Tensor session;
  const KernelHost& host;
  // Null if no stage may run ahead.
  std::shared_ptr<BackgroundWork> background;
  // See StepResources::iterator_state.
  ResourceStore state;
};

// Who asks for an element: a step, or a thread that runs ahead of the steps.
struct ElementRequest {
  const StepResources& resources;
  const std::shared_ptr<Pipeline>& pipeline;
  // The stage that asks, or null.
  const std::shared_ptr<const Stage>& stage;
};

// Nothing at the end, and from then on.
using NextElement = absl::StatusOr<std::optional<Element>>;

// A cursor is called by one thread at a time, and is never copied once called.
using Cursor = std::function<NextElement(const ElementRequest&)>;

// For the loops that may pass many elements before they give one.
inline NextElement NextUnlessStopped(const Cursor& cursor,
                                     const ElementRequest& request) {
  RETURN_IF_ERROR(request.resources.cancellation.status());
  return cursor(request);
}

// Returns a cursor whose calls appear in traces as the stage `name`.
Cursor AsStage(std::string_view name, Cursor cursor);

// Tells a session from all others, for as long as the tensor is held.
absl::StatusOr<Tensor> SessionMark(const KernelHost& host);

int64_t NowNanos();

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_DATA_CURSOR_H_
