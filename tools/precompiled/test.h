// What is precompiled for tests.

#ifndef STEPSCOPE_TOOLS_PRECOMPILED_TEST_H_
#define STEPSCOPE_TOOLS_PRECOMPILED_TEST_H_

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#endif  // STEPSCOPE_TOOLS_PRECOMPILED_TEST_H_
