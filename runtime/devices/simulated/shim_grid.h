// Runs a grid of CUDA threads on one thread of the host. The shim_*.h files are
// not compiled with the simulator. They are put before the texts of generated
// kernels, and include nothing, because headers would triple the compile time.
//
// Blocks run one at a time, in a scrambled order. In a kernel with barriers or
// shuffles each thread is a fiber, and each warp runs as far ahead of the
// others as it can, so that a missing barrier gives a wrong result.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SHIM_GRID_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SHIM_GRID_H_

#pragma clang attribute push( \
    __attribute__((no_sanitize("address", "undefined"))), apply_to = function)

extern "C" void* mmap(void*, unsigned long, int, int, int, long);

struct uint3 {
  unsigned x, y, z;
};
static uint3 threadIdx, blockIdx, blockDim = {1, 1, 1}, gridDim = {1, 1, 1};

namespace shim {

using Bits = unsigned long long;

struct Kernel {
  void (*enter)(void** arguments);
  bool needs_fibers;
  char* shared_begin;
  char* shared_end;
};

// This is defined after the kernels' texts.
extern const Kernel kKernels[];

// Converts to whichever pointer a kernel's parameter is.
struct Argument {
  template <typename T>
  operator T*() const {
    return static_cast<T*>(address);
  }

  void* address;
};

enum class State { kReady, kWaitsForWarp, kWaitsForBlock, kDone };

struct Thread {
  void* stack_pointer;
  State state;
  // The call at which the thread waits, and that call's arguments.
  const void* site;
  unsigned mask;
  unsigned source_lane;
  Bits offered;
  Bits received;
};

constexpr unsigned kWarpSize = 32;
constexpr unsigned kMostThreads = 1024;
// This is not a power of two, so that the stacks use different cache sets.
constexpr unsigned long kStackBytes = (256 << 10) + 320;

static Thread threads[kMostThreads];
static char* stacks;
static void* launcher;
static void* scheduler;
static const Kernel* kernel;
static void** arguments;
static const char* failure;
static unsigned random_state;

// Saves the calling fiber in the first argument, and resumes the second.
__attribute__((naked)) static void Switch(void** /*from*/, void* /*to*/) {
  asm("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15;"
      "mov %rsp, (%rdi); mov %rsi, %rsp;"
      "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");
}

// Lays out a stack as if `body`, which never returns, had called Switch.
static void* NewFiber(unsigned stack, void (*body)()) {
  void** top = reinterpret_cast<void**>(stacks + (stack + 1) * kStackBytes);
  top[-1] = nullptr;
  top[-2] = reinterpret_cast<void*>(body);
  top[-3] = nullptr;
  return top - 8;
}

// Ends the launch from any fiber. `cause` is null if the launch succeeded.
static void End(const char* cause) {
  failure = cause;
  void* abandoned;
  Switch(&abandoned, launcher);
}

static unsigned Random() {
  random_state = random_state * 1664525 + 1013904223;
  return random_state >> 8;
}

// Visits each index below `count` once, by steps of a prime above any count.
struct Scrambled {
  explicit Scrambled(unsigned count) : count(count), at(Random() % count) {
    constexpr Bits kPrimes[] = {4294967291, 4294967279, 4294967231, 2654435761};
    step = kPrimes[Random() % 4] % count;
  }

  unsigned Next() { return at = (at + step) % count; }

  unsigned count, at, step;
};

static void Wait(State state, const void* site) {
  Thread& self = threads[threadIdx.x];
  self.state = state;
  self.site = site;
  Switch(&self.stack_pointer, scheduler);
}

// Waits for the lanes of `mask`, and returns what `source_lane` offered.
static Bits Exchange(unsigned mask, Bits offered, unsigned source_lane,
                     const void* site) {
  if ((mask >> threadIdx.x % kWarpSize & 1) == 0)
    End("a thread is not in the mask of its own shuffle");
  Thread& self = threads[threadIdx.x];
  self.mask = mask;
  self.offered = offered;
  self.source_lane = source_lane;
  Wait(State::kWaitsForWarp, site);
  return self.received;
}

static void RunThread() {
  kernel->enter(arguments);
  Wait(State::kDone, nullptr);
}

// Lets the lanes that `first` waits for go on, if all of them have arrived.
static bool ReleaseLanes(Thread* warp, unsigned lanes, const Thread& first) {
  const unsigned mask = first.mask;
  for (unsigned lane = 0; lane < lanes; ++lane) {
    const Thread& other = warp[lane];
    if ((mask >> lane & 1) != 0 &&
        (other.state != State::kWaitsForWarp || other.site != first.site ||
         other.mask != mask))
      return false;
  }
  for (unsigned lane = 0; lane < lanes; ++lane) {
    if ((mask >> lane & 1) == 0) continue;
    const unsigned source = warp[lane].source_lane;
    // On a GPU, the value of a lane that takes no part is undefined.
    warp[lane].received = source < lanes && (mask >> source & 1) != 0
                              ? warp[source].offered
                              : ~Bits{0};
    warp[lane].state = State::kReady;
  }
  return true;
}

// Runs a warp until each of its threads is done or waits for the block.
static void RunWarp(unsigned first) {
  Thread* warp = threads + first;
  const unsigned left = blockDim.x - first;
  const unsigned lanes = left < kWarpSize ? left : kWarpSize;
  for (bool goes_on = true; goes_on;) {
    Scrambled order(lanes);
    for (unsigned i = 0; i < lanes; ++i) {
      const unsigned lane = order.Next();
      if (warp[lane].state != State::kReady) continue;
      threadIdx.x = first + lane;
      Switch(&scheduler, warp[lane].stack_pointer);
    }
    bool waits = false;
    goes_on = false;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      if (warp[lane].state != State::kWaitsForWarp) continue;
      waits = true;
      goes_on |= ReleaseLanes(warp, lanes, warp[lane]);
    }
    if (waits && !goes_on)
      End("not all threads of its mask reach a shuffle or a __syncwarp");
  }
}

static void RunBlockOnFibers() {
  for (unsigned i = 0; i < blockDim.x; ++i)
    threads[i].stack_pointer = NewFiber(i, RunThread);
  const unsigned warps = (blockDim.x + kWarpSize - 1) / kWarpSize;
  do {
    for (unsigned i = 0; i < blockDim.x; ++i) threads[i].state = State::kReady;
    Scrambled order(warps);
    for (unsigned i = 0; i < warps; ++i) RunWarp(order.Next() * kWarpSize);
    for (unsigned i = 1; i < blockDim.x; ++i) {
      if (threads[i].site != threads[0].site)
        End("not all threads of a block reach a __syncthreads");
    }
  } while (threads[0].state != State::kDone);
}

// All bits set is a NaN. The assembly hides from ASan that the gaps between the
// arrays are written too.
static void PoisonSharedMemory() {
  char* at = kernel->shared_begin;
  unsigned long bytes = kernel->shared_end - at;
  asm volatile("rep stosb" : "+D"(at), "+c"(bytes) : "a"(0xFF) : "memory");
}

static void RunGrid() {
  Scrambled blocks(gridDim.x);
  for (unsigned block = 0; block < gridDim.x; ++block) {
    blockIdx.x = blocks.Next();
    PoisonSharedMemory();
    if (kernel->needs_fibers) {
      RunBlockOnFibers();
      continue;
    }
    Scrambled order(blockDim.x);
    for (unsigned i = 0; i < blockDim.x; ++i) {
      threadIdx.x = order.Next();
      kernel->enter(arguments);
    }
  }
  End(nullptr);
}

}  // namespace shim

// Returns null, or else why the launch failed. It is not thread-safe.
extern "C" __attribute__((visibility("default"))) const char* StepscopeRunGrid(
    int kernel, unsigned blocks, unsigned threads, unsigned seed,
    void** arguments) {
  if (shim::stacks == nullptr) {
    constexpr int kReadAndWrite = 0x3;
    constexpr int kPrivateAnonymousUnreserved = 0x4022;
    void* stacks = mmap(nullptr, (shim::kMostThreads + 1) * shim::kStackBytes,
                        kReadAndWrite, kPrivateAnonymousUnreserved, -1, 0);
    if (reinterpret_cast<long>(stacks) == -1)
      return "there is no memory for the threads' stacks";
    shim::stacks = static_cast<char*>(stacks);
  }
  shim::kernel = &shim::kKernels[kernel];
  shim::arguments = arguments;
  shim::random_state = seed;
  gridDim.x = blocks;
  blockDim.x = threads;
  // As a GPU does with -ftz, this flushes denormal operands and results.
  constexpr unsigned kFlushBits = 0x8040;
  const unsigned mode = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(mode | kFlushBits);
  shim::Switch(&shim::launcher,
               shim::NewFiber(shim::kMostThreads, shim::RunGrid));
  __builtin_ia32_ldmxcsr(mode);
  return shim::failure;
}

// Code that is built without the sanitizers' runtimes still checks alignment,
// and calls this.
extern "C" void __ubsan_handle_type_mismatch_minimal_abort() {
  shim::End("an address is misaligned");
}

// A call of this is put before each copy of a struct.
extern "C" void StepscopeCheckAlignment(const char* address,
                                        unsigned long alignment,
                                        unsigned long bytes) {
  // Where an array is cast to vectors, Clang gives the array's alignment.
  if (shim::kernel != nullptr && address >= shim::kernel->shared_begin &&
      address < shim::kernel->shared_end && (bytes == 8 || bytes == 16))
    alignment = bytes;
  if ((reinterpret_cast<unsigned long>(address) & (alignment - 1)) != 0)
    shim::End("the address of a vector is misaligned");
}

#pragma clang attribute pop

#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SHIM_GRID_H_
