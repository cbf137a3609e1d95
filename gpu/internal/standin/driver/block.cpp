// Each thread of a block is a coroutine that runs until it ends or reaches a barrier. kernels.cpp is
// compiled so that it calls the __asan functions below before every load and store.
#include "block.h"

Builtins builtins;

// Saves the registers that the x86-64 ABI has a callee keep, and goes on with another stack.
// swapcontext would make a system call each time.
extern "C" void switchStack(void **save, void *resume);
asm(R"(
  .pushsection .text
  .type switchStack, @function
switchStack:
  push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp
  ret
  .popsection
)");

namespace {

// The odd size keeps the stacks' tops from sharing a few cache sets.
constexpr size_t STACK_BYTES = 32 * 1024 + 320, MAX_THREADS = 1024;
constexpr int SEVERAL = -1;

alignas(64) char stacks[MAX_THREADS][STACK_BYTES];
void *scheduler, *threads[MAX_THREADS];
const Launch *running;
History sharedHistory[MAX_SHARED_BYTES / 4];
// A phase is the time between two barriers of one block. Their numbers only grow.
unsigned phase, blockStart, launchStart;
bool atBarrier;
std::string fault;

void yield() { switchStack(&threads[builtins.thread.x], scheduler); }

// The thread is never resumed, so the bad access is not made.
void stop(const char *cause, const char *memory = "") {
  fault = std::string(running->kernel->name) + ": block " + std::to_string(builtins.block.x) + ", thread " +
          std::to_string(builtins.thread.x) + ": " + cause + memory;
  yield();
}

bool within(uintptr_t address, size_t size, uintptr_t start, size_t length) {
  return address >= start && size <= length && address - start <= length - size;
}

// Accesses race unless both read or both are atomic, or a barrier or a launch comes between them.
void checkWords(History *words, size_t offset, size_t size, Access access) {
  // Shared memory starts anew with each block. Device memory lasts, and no barrier orders two blocks.
  const bool shared = words == sharedHistory;
  const unsigned since = shared ? blockStart : launchStart, writtenFrom = shared ? blockStart : 1;
  const char *memory = shared ? "shared memory" : "device memory";
  static const char *const races[] = {"race with another thread's read of ", "race with another thread's write to ",
                                      "race with another thread's atomic on "};
  const int me = builtins.thread.x;
  const auto byOtherBlock = [=](const Touch &t) { return t.phase >= since && t.phase < blockStart; };
  for (size_t i = offset / 4; i < (offset + size + 3) / 4; i++) {
    Touch *touches = words[i].touches;
    for (int other = READ; other <= ATOMIC; other++) {
      const Touch &t = touches[other];
      if ((other != access || access == WRITE) && (byOtherBlock(t) || (t.phase == phase && t.thread != me))) {
        stop(races[other], memory);
      }
    }
    if (access != WRITE && touches[WRITE].phase < writtenFrom) stop("nothing wrote what was read from ", memory);
    if (Touch &t = touches[access]; !byOtherBlock(t)) t = {phase, t.phase == phase && t.thread != me ? SEVERAL : me};
  }
}

void threadMain() {
  running->kernel->call(running->arguments.data());
  yield();
}

void runBlock() {
  for (unsigned t = 0; t < running->threads; t++) {
    // switchStack pops six registers and returns to threadMain, with the stack aligned as by a call.
    void **top = reinterpret_cast<void **>(stacks[t] + STACK_BYTES);
    top[-1] = nullptr, top[-2] = reinterpret_cast<void *>(threadMain), threads[t] = top - 8;
  }
  for (blockStart = ++phase;; phase++) {
    unsigned waiting = 0;
    for (unsigned t = 0; t < running->threads; t++) {
      builtins.thread.x = t;
      atBarrier = false;
      switchStack(&scheduler, threads[t]);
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

void checkAccess(uintptr_t address, size_t size, size_t alignment, Access access) {
  if (within(address, size, uintptr_t(stacks[builtins.thread.x]), STACK_BYTES) ||
      within(address, size, uintptr_t(&builtins), sizeof builtins) ||
      within(address, size, uintptr_t(running->arguments.data()), 8 * running->arguments.size())) {
    return;
  }
  if (address & (alignment - 1)) stop("misaligned access");
  if (within(address, size, uintptr_t(sharedBase), running->sharedBytes)) {
    return checkWords(sharedHistory, address - uintptr_t(sharedBase), size, access);
  }
  for (const Range &r : running->memory) {
    if (within(address, size, r.start, r.size)) return checkWords(r.history, address - r.start, size, access);
  }
  stop("access out of bounds");
}

template <class T>
T addAtomically(T *at, T value) {
  checkAccess(uintptr_t(at), sizeof value, sizeof value, ATOMIC);
  const T before = *at;
  return *at = before + value, before;
}

}  // namespace

void syncThreads() {
  atBarrier = true;
  yield();
}

unsigned atomicAdd(unsigned *at, unsigned value) { return addAtomically(at, value); }
unsigned long long atomicAdd(unsigned long long *at, unsigned long long value) { return addAtomically(at, value); }

void noteCopy(const Range &to, uintptr_t address, size_t size) {
  const size_t offset = address - to.start;
  ++phase;
  for (size_t i = offset / 4; i < (offset + size + 3) / 4; i++) to.history[i].touches[WRITE] = {phase, SEVERAL};
}

bool isWritten(const Range &from, uintptr_t address, size_t size) {
  const size_t offset = address - from.start;
  for (size_t i = offset / 4; i < (offset + size + 3) / 4; i++) {
    if (from.history[i].touches[WRITE].phase == 0) return false;
  }
  return true;
}

std::string runLaunch(const Launch &launch) {
  running = &launch;
  fault.clear();
  launchStart = phase + 1;
  builtins.blockSize.x = launch.threads;
  // Backwards, as blocks have no order on a device and the natural one hides overlapping writes.
  for (unsigned b = launch.blocks; b > 0 && fault.empty(); b--) {
    builtins.block.x = b - 1;
    runBlock();
  }
  return fault;
}

#define CHECK_ACCESSES_OF(size)                                                              \
  void __asan_load##size##_noabort(uintptr_t at) { checkAccess(at, size, size, READ); }      \
  void __asan_store##size##_noabort(uintptr_t at) { checkAccess(at, size, size, WRITE); }

extern "C" {
CHECK_ACCESSES_OF(1)
CHECK_ACCESSES_OF(2)
CHECK_ACCESSES_OF(4)
CHECK_ACCESSES_OF(8)
CHECK_ACCESSES_OF(16)
void __asan_loadN_noabort(uintptr_t at, size_t size) { checkAccess(at, size, 1, READ); }
void __asan_storeN_noabort(uintptr_t at, size_t size) { checkAccess(at, size, 1, WRITE); }
}
