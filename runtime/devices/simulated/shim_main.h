// The program that runs one launch under ASan. It follows shim_grid.h.
//
// Standard input is a file of 64-bit integers: the kernel's index, the blocks,
// the threads, the seed, the numbers of buffers and of arguments, each buffer's
// size, and each argument's buffer and offset. The buffers' bytes come next,
// and the program overwrites them with its results.

#ifndef STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SHIM_MAIN_H_
#define STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SHIM_MAIN_H_
#if __has_feature(address_sanitizer)

extern "C" long lseek(int, long, int);
extern "C" void* malloc(unsigned long);
extern "C" int dprintf(int, const char*, ...);
extern "C" void _exit(int);

int main() {
  constexpr int kFromEnd = 2;
  constexpr int kReadAndWrite = 0x3;
  constexpr int kShared = 0x1;
  const long* words = static_cast<long*>(
      mmap(nullptr, lseek(0, 0, kFromEnd), kReadAndWrite, kShared, 0, 0));
  const long buffer_count = words[4];
  const long argument_count = words[5];
  const long* sizes = words + 6;
  const long* places = sizes + buffer_count;
  char* const contents = (char*)(places + 2 * argument_count);

  char** buffers = static_cast<char**>(malloc(8 * buffer_count));
  for (long i = 0, at = 0; i < buffer_count; at += sizes[i++]) {
    buffers[i] = static_cast<char*>(malloc(sizes[i]));
    __builtin_memcpy(buffers[i], contents + at, sizes[i]);
  }
  void** arguments = static_cast<void**>(malloc(8 * argument_count));
  for (long i = 0; i < argument_count; ++i)
    arguments[i] = buffers[places[2 * i]] + places[2 * i + 1];

  if (const char* failure =
          StepscopeRunGrid(words[0], words[1], words[2], words[3], arguments)) {
    dprintf(2, "%s", failure);
    _exit(1);
  }
  for (long i = 0, at = 0; i < buffer_count; at += sizes[i++])
    __builtin_memcpy(contents + at, buffers[i], sizes[i]);
  _exit(0);
}

#endif
#endif  // STEPSCOPE_RUNTIME_DEVICES_SIMULATED_SHIM_MAIN_H_
