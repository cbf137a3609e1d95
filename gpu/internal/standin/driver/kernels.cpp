// The product's kernel source as host code, and some faulty kernels that prove the checks.
#include <math.h>

#include <utility>

#include "block.h"

#define __global__
#define __device__
#define __shared__
#define __launch_bounds__(...)
#define __syncthreads syncThreads
#define threadIdx builtins.thread
#define blockIdx builtins.block
#define blockDim builtins.blockSize

inline unsigned min(unsigned a, unsigned b) { return a < b ? a : b; }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

#include "../../cuda/score.cu"
#include "../../cuda/train.cu"

Chunk sharedMemory[MAX_SHARED_BYTES / sizeof(Chunk)];
char *const sharedBase = reinterpret_cast<char *>(sharedMemory);

namespace {

volatile u32 *sharedWords() { return reinterpret_cast<u32 *>(sharedMemory); }

// Each takes 32 words of device memory and of shared memory, and runs 32 threads in each block.
void sound(u32 *out) {
  sharedWords()[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = sharedWords()[31 - threadIdx.x];
}
void overrunsDevice(u32 *out) { out[threadIdx.x + 1] = 0; }
void overrunsShared(u32 *) { sharedWords()[threadIdx.x + 1] = 0; }
void readsUnwritten(u32 *out) { out[threadIdx.x] = sharedWords()[threadIdx.x]; }
void readsTooSoon(u32 *out) {
  sharedWords()[threadIdx.x] = 0;
  out[threadIdx.x] = sharedWords()[threadIdx.x / 2];
}
void writesTooSoon(u32 *out) {
  sound(out);
  if (threadIdx.x > 15) sharedWords()[threadIdx.x] = 0;
}
void skipsBarrier(u32 *) {
  if (threadIdx.x > 0) __syncthreads();
}
void addsAtomically(u32 *out) {
  if (threadIdx.x == 0) *out = 0;
  __syncthreads();
  atomicAdd(out, 1);
}
void readsUnderAtomics(u32 *out) {
  addsAtomically(out);
  sharedWords()[threadIdx.x] = *static_cast<volatile u32 *>(out);
}
void addsToUnwritten(u32 *out) { atomicAdd(out, 1); }

// Like the driver, this reads from each argument as many bytes as the parameter has.
template <class T>
T argument(const uint64_t *word) {
  T value;
  __builtin_memcpy(&value, word, sizeof value);
  return value;
}

template <class... Parameters, size_t... I>
void invoke(void (*kernel)(Parameters...), const uint64_t *arguments, std::index_sequence<I...>) {
  kernel(argument<Parameters>(arguments + I)...);
}

template <class... Parameters>
constexpr int arity(void (*)(Parameters...)) { return sizeof...(Parameters); }

template <auto kernel>
void call(const uint64_t *arguments) { invoke(kernel, arguments, std::make_index_sequence<arity(kernel)>()); }

}  // namespace

#define KERNEL(name) {#name, arity(name), call<name>}

const Kernel kernels[] = {
    KERNEL(rank_float32), KERNEL(rank_float64),
    KERNEL(walk_numeric_float32), KERNEL(walk_numeric_float64),
    KERNEL(walk_narrow_float32), KERNEL(walk_narrow_float64),
    KERNEL(walk_wide_float32), KERNEL(walk_wide_float64),
    KERNEL(begin_tree), KERNEL(divide_rows), KERNEL(find_leaves), KERNEL(clear_histograms),
    KERNEL(fill_histograms), KERNEL(search_features), KERNEL(choose_splits),
    KERNEL(sound), KERNEL(overrunsDevice), KERNEL(overrunsShared), KERNEL(readsUnwritten),
    KERNEL(readsTooSoon), KERNEL(writesTooSoon), KERNEL(skipsBarrier),
    KERNEL(addsAtomically), KERNEL(readsUnderAtomics), KERNEL(addsToUnwritten),
    {nullptr, 0, nullptr},
};
