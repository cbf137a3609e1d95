// What scoring and training share. The kernels also compile as plain C++ for the stand-in driver, so
// they include none of the toolkit's headers.
#pragma once

typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long i64;

struct alignas(16) Chunk { u32 words[4]; };
extern __shared__ Chunk sharedMemory[];
