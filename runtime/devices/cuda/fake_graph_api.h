// Stands in for the calls of CUDA's runtime that build a graph, since the real
// ones need a GPU. It keeps to the rules in cuda_runtime_api.h, and fails the
// test if the caller breaks one.

#ifndef STEPSCOPE_RUNTIME_DEVICES_CUDA_FAKE_GRAPH_API_H_
#define STEPSCOPE_RUNTIME_DEVICES_CUDA_FAKE_GRAPH_API_H_

#include <deque>
#include <string>
#include <vector>

#include "runtime/devices/cuda/graph_capture.h"

// CUDA's handles point to these two.
struct CUgraphNode_st {
  std::string name;
  cudaGraphNodeType type;
  std::vector<cudaGraphNode_t> after;
  std::vector<cudaGraph_t> bodies;
};

struct CUgraph_st {
  std::deque<CUgraphNode_st> nodes;
  bool is_destroyed = false;
};

namespace stepscope {

// The state of the one stream that there is.
struct FakeGraphApi {
  static FakeGraphApi& Get();

  // Adds a node to the capture, as a call on the stream would.
  cudaError_t Queue(std::string name,
                    cudaGraphNodeType type = cudaGraphNodeTypeKernel);

  std::deque<CUgraph_st> graphs;
  // The graph that each handle was made for. A handle is its index.
  std::vector<cudaGraph_t> handles;
  cudaGraph_t capturing = nullptr;
  std::vector<cudaGraphNode_t> frontier;
  bool is_invalidated = false;
  cudaGraph_t instantiated = nullptr;
  // The name of a call that fails.
  std::string failing_call;
};

// Prints each node as "name<earlier,earlier{body}{body}", with spaces between.
std::string Printed(const CUgraph_st& graph);

}  // namespace stepscope

#endif  // STEPSCOPE_RUNTIME_DEVICES_CUDA_FAKE_GRAPH_API_H_
