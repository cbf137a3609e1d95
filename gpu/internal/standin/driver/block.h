// Runs CUDA blocks on the host, and checks every access that their threads make.
#pragma once
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

constexpr size_t MAX_SHARED_BYTES = 227 * 1024;

struct Index { unsigned x; };
struct Builtins { Index thread, block, blockSize; };
extern Builtins builtins;

void syncThreads();
unsigned atomicAdd(unsigned *at, unsigned value);
unsigned long long atomicAdd(unsigned long long *at, unsigned long long value);

struct Kernel {
  const char *name;
  int arguments;
  void (*call)(const uint64_t *arguments);
};
// The list ends with a null name.
extern const Kernel kernels[];
extern char *const sharedBase;

// Who last touched four bytes in each way, and when. All zeros means nobody.
enum Access { READ, WRITE, ATOMIC };
struct Touch { unsigned phase; int thread; };
struct History { Touch touches[3]; };

struct Range { uintptr_t start, size; History *history; };

// Records that a copy has written a part of some device memory.
void noteCopy(const Range &to, uintptr_t address, size_t size);
// Reports whether copies and kernels have written all of a part.
bool isWritten(const Range &from, uintptr_t address, size_t size);

struct Launch {
  const Kernel *kernel;
  unsigned blocks, threads;
  size_t sharedBytes;
  std::vector<uint64_t> arguments;
  // A kernel may touch only the allocations that its arguments point into.
  std::vector<Range> memory;
};

// Returns the first fault, or an empty string. Only one launch may run at a time.
std::string runLaunch(const Launch &launch);
