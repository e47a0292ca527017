// What most source files reach of Abseil and the standard library. Parsing it
// once saves about two seconds a file. A file still includes what it uses.

#ifndef STEPSCOPE_TOOLS_PRECOMPILED_ABSEIL_H_
#define STEPSCOPE_TOOLS_PRECOMPILED_ABSEIL_H_

#include <algorithm>
#include <chrono>
#include <cmath>
#include <complex>
#include <condition_variable>
#include <deque>
#include <filesystem>
#include <fstream>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <numeric>
#include <random>
#include <ranges>
#include <set>
#include <string>
#include <thread>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/log/absl_check.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

#endif  // STEPSCOPE_TOOLS_PRECOMPILED_ABSEIL_H_
