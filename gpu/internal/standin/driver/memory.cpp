// Device and pinned memory, and copies between them.
#include <cstdlib>
#include <cstring>

#include "state.h"

namespace {

CUresult allocate(uintptr_t *address, size_t size, bool pinned) {
  ENTER;
  if (size == 0) return complain(CUDA_ERROR_INVALID_VALUE, "an allocation of no bytes");
  if (!pinned && state.freeBytes >= 0) {
    if (long(size) > state.freeBytes) return CUDA_ERROR_OUT_OF_MEMORY;
    state.freeBytes -= size;
  }
  // The spare block keeps an overrun from landing in the next allocation.
  void *memory = aligned_alloc(256, (size + 511) / 256 * 256);
  *address = uintptr_t(memset(memory, 0xA5, size));
  state.allocations[*address] = {size, pinned, pinned ? nullptr : static_cast<History *>(calloc((size + 3) / 4, sizeof(History)))};
  return CUDA_SUCCESS;
}

// Like every call that frees, it does so even when it fails, so a leak is a call that was not made.
CUresult release(uintptr_t address, bool pinned) {
  LOCK;
  const auto found = state.allocations.find(address);
  if (found == state.allocations.end() || found->second.pinned != pinned) {
    return complain(CUDA_ERROR_INVALID_VALUE, "freeing memory that is not allocated");
  }
  if (state.hung) complain(CUDA_ERROR_UNKNOWN, "freeing memory would block on a hung device");
  if (!pinned && state.freeBytes >= 0) state.freeBytes += found->second.size;
  free(found->second.history);
  state.allocations.erase(found);
  free(reinterpret_cast<void *>(address));
  return enter();
}

CUresult copyLater(CUstream handle, uintptr_t to, uintptr_t from, size_t size, bool toDevice) {
  ENTER;
  CUstream stream = resolve(handle);
  const auto valid = [=] { return findAllocation(to, size, !toDevice).size && findAllocation(from, size, toDevice).size; };
  if (!stream || !valid()) {
    return complain(CUDA_ERROR_INVALID_VALUE, "an asynchronous copy that is not between pinned and device memory");
  }
  stream->pending.push_back([=] {
    if (valid()) {
      memcpy(reinterpret_cast<void *>(to), reinterpret_cast<void *>(from), size);
      if (toDevice) {
        noteCopy(findAllocation(to, size, false), to, size);
      } else if (!isWritten(findAllocation(from, size, false), from, size)) {
        complain(CUDA_SUCCESS, "a copy of device memory that nothing wrote");
      }
    } else {
      state.lost = complain(CUDA_ERROR_ILLEGAL_ADDRESS, "memory was freed under a copy");
    }
  });
  return CUDA_SUCCESS;
}

}  // namespace

Range findAllocation(uintptr_t address, size_t size, bool pinned) {
  auto after = state.allocations.upper_bound(address);
  if (after == state.allocations.begin()) return {};
  const auto &[start, allocation] = *--after;
  if (allocation.pinned != pinned || size > allocation.size || address - start > allocation.size - size) return {};
  return {start, allocation.size, allocation.history};
}

extern "C" {

CUresult cuMemAlloc(CUdeviceptr *p, size_t size) { return allocate(reinterpret_cast<uintptr_t *>(p), size, false); }
CUresult cuMemAllocHost(void **p, size_t size) { return allocate(reinterpret_cast<uintptr_t *>(p), size, true); }
CUresult cuMemFree(CUdeviceptr p) { return release(p, false); }
CUresult cuMemFreeHost(void *p) { return release(uintptr_t(p), true); }

// From pageable memory the driver only promises to have staged the bytes, so they arrive later.
CUresult cuMemcpyHtoD(CUdeviceptr to, const void *from, size_t size) {
  ENTER;
  if (!findAllocation(to, size, false).size) return complain(CUDA_ERROR_INVALID_VALUE, "a copy out of bounds");
  state.defaultStream.pending.push_back([=, staged = std::string(static_cast<const char *>(from), size)] {
    if (const Range r = findAllocation(to, size, false); r.size) {
      memcpy(reinterpret_cast<void *>(to), staged.data(), size);
      noteCopy(r, to, size);
    }
  });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
  return copyLater(stream, to, uintptr_t(from), size, true);
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
  return copyLater(stream, uintptr_t(to), from, size, false);
}

}  // extern "C"
