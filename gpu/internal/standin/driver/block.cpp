// Each thread of a block is a coroutine that runs until it ends or reaches a barrier. kernels.cpp is
// compiled so that it calls the __asan functions below before every load and store.
#include "block.h"

#include <ucontext.h>

Builtins builtins;

namespace {

constexpr size_t STACK_BYTES = 32 * 1024, MAX_THREADS = 1024;
constexpr int NOBODY = -1, SEVERAL = -2;

// Who last touched four bytes of shared memory, and between which two barriers.
struct Word { int writer = NOBODY, reader = NOBODY; unsigned writePhase = 0, readPhase = 0; };

alignas(64) char stacks[MAX_THREADS][STACK_BYTES];
ucontext_t scheduler, threads[MAX_THREADS];
const Launch *running;
std::vector<Word> sharedWords;
unsigned phase;
bool atBarrier;
std::string fault;

// The thread is never resumed, so the bad access is not made.
void stop(const char *cause) {
  fault = std::string(running->kernel->name) + ": block " + std::to_string(builtins.block.x) + ", thread " +
          std::to_string(builtins.thread.x) + ": " + cause;
  setcontext(&scheduler);
}

bool within(uintptr_t address, size_t size, uintptr_t start, size_t length) {
  return address >= start && size <= length && address - start <= length - size;
}

void checkShared(size_t offset, size_t size, bool write) {
  const int me = builtins.thread.x;
  for (size_t i = offset / 4; i < (offset + size + 3) / 4; i++) {
    Word &w = sharedWords[i];
    if (w.writePhase == phase && w.writer != me) stop("race with another thread's write to shared memory");
    if (write) {
      if (w.readPhase == phase && w.reader != me) stop("race with another thread's read of shared memory");
      w.writer = me, w.writePhase = phase;
    } else {
      if (w.writer == NOBODY) stop("read of shared memory that nothing wrote");
      w.reader = w.readPhase == phase && w.reader != me ? SEVERAL : me, w.readPhase = phase;
    }
  }
}

void checkAccess(uintptr_t address, size_t size, size_t alignment, bool write) {
  if (within(address, size, uintptr_t(stacks[builtins.thread.x]), STACK_BYTES) ||
      within(address, size, uintptr_t(&builtins), sizeof builtins) ||
      within(address, size, uintptr_t(running->arguments.data()), 8 * running->arguments.size())) {
    return;
  }
  if (address & (alignment - 1)) stop("misaligned access");
  if (within(address, size, uintptr_t(sharedBase), running->sharedBytes)) {
    return checkShared(address - uintptr_t(sharedBase), size, write);
  }
  for (const Range &r : running->memory) {
    if (within(address, size, r.start, r.size)) return;
  }
  stop("access out of bounds");
}

void threadMain() { running->kernel->call(running->arguments.data()); }

void runBlock() {
  sharedWords.assign((running->sharedBytes + 3) / 4, Word{});
  for (unsigned t = 0; t < running->threads; t++) {
    getcontext(&threads[t]);
    threads[t].uc_stack = {stacks[t], 0, STACK_BYTES};
    threads[t].uc_link = &scheduler;
    makecontext(&threads[t], threadMain, 0);
  }
  for (phase = 1;; phase++) {
    unsigned waiting = 0;
    for (unsigned t = 0; t < running->threads; t++) {
      builtins.thread.x = t;
      atBarrier = false;
      swapcontext(&scheduler, &threads[t]);
      if (!fault.empty()) return;
      waiting += atBarrier;
    }
    if (waiting == 0) return;
    if (waiting < running->threads) {
      fault = std::string(running->kernel->name) + ": only some threads reached a barrier";
      return;
    }
  }
}

}  // namespace

void syncThreads() {
  atBarrier = true;
  swapcontext(&threads[builtins.thread.x], &scheduler);
}

std::string runLaunch(const Launch &launch) {
  running = &launch;
  fault.clear();
  builtins.blockSize.x = launch.threads;
  // Backwards, as blocks have no order on a device and the natural one hides overlapping writes.
  for (unsigned b = launch.blocks; b > 0 && fault.empty(); b--) {
    builtins.block.x = b - 1;
    runBlock();
  }
  return fault;
}

#define CHECK_ACCESSES_OF(size)                                                              \
  void __asan_load##size##_noabort(uintptr_t at) { checkAccess(at, size, size, false); }     \
  void __asan_store##size##_noabort(uintptr_t at) { checkAccess(at, size, size, true); }

extern "C" {
CHECK_ACCESSES_OF(1)
CHECK_ACCESSES_OF(2)
CHECK_ACCESSES_OF(4)
CHECK_ACCESSES_OF(8)
CHECK_ACCESSES_OF(16)
void __asan_loadN_noabort(uintptr_t at, size_t size) { checkAccess(at, size, 1, false); }
void __asan_storeN_noabort(uintptr_t at, size_t size) { checkAccess(at, size, 1, true); }
}
