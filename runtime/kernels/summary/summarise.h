// Makes serialised summaries of a kernel's inputs, for both versions of the
// summary ops. `first` is the input that holds the tag; the values follow it.

#ifndef STEPSCOPE_RUNTIME_KERNELS_SUMMARY_SUMMARISE_H_
#define STEPSCOPE_RUNTIME_KERNELS_SUMMARY_SUMMARISE_H_

#include <string>

#include "runtime/ops/kernel.h"

namespace stepscope {

using Summarised = absl::StatusOr<std::string>;

Summarised SummariseScalars(const KernelContext& context, const Attrs& attrs,
                            int first);
Summarised SummariseHistogram(const KernelContext& context, const Attrs& attrs,
                              int first);
Summarised SummariseImages(const KernelContext& context, const Attrs& attrs,
                           int first);
Summarised SummariseAudio(const KernelContext& context, const Attrs& attrs,
                          int first);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_KERNELS_SUMMARY_SUMMARISE_H_
