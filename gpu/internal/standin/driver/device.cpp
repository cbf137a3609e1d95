// Devices, the context, and the controls that tests use.
#include <cstdio>

#include "state.h"

State &state = *new State;  // never destroyed, as other threads may outlive main

namespace {

struct Card { const char *name; int major, minor, sharedBytes, processors; };
const Card cards[] = {
    {"large stand-in", 9, 0, MAX_SHARED_BYTES, 132},
    {"small stand-in", 7, 5, 64 * 1024, 1},
    {"old stand-in", 6, 1, 48 * 1024, 1},
};
constexpr int CARDS = sizeof cards / sizeof *cards;

CUctx_st contexts[CARDS];
thread_local std::vector<CUcontext> currentContexts;

bool exists(CUdevice device) { return device >= 0 && device < CARDS; }

}  // namespace

CUresult complain(CUresult result, const std::string &cause) {
  if (state.complaint.empty()) state.complaint = cause;
  return result;
}

CUresult enter() {
  if (currentContexts.empty()) return complain(CUDA_ERROR_INVALID_CONTEXT, "no context is current on this thread");
  if (state.contextReferences == 0) return complain(CUDA_ERROR_CONTEXT_IS_DESTROYED, "the context was released");
  if (state.calls++ != state.failAt) return state.lost;
  if (state.failForGood) state.lost = state.failWith;
  return state.failWith;
}

extern "C" {

CUresult cuInit(unsigned) { return CUDA_SUCCESS; }

CUresult cuGetErrorString(CUresult result, const char **text) {
  *text = result == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "stand-in error";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) { return *count = CARDS, CUDA_SUCCESS; }

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  *device = ordinal;
  return exists(ordinal) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int size, CUdevice device) {
  if (!exists(device)) return CUDA_ERROR_INVALID_DEVICE;
  snprintf(name, size, "%s", cards[device].name);
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  if (!exists(device)) return CUDA_ERROR_INVALID_DEVICE;
  switch (attribute) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return *value = cards[device].major, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return *value = cards[device].minor, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return *value = cards[device].sharedBytes, CUDA_SUCCESS;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return *value = cards[device].processors, CUDA_SUCCESS;
    default: return CUDA_ERROR_INVALID_VALUE;
  }
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  LOCK;
  if (!exists(device)) return CUDA_ERROR_INVALID_DEVICE;
  state.contextReferences++;
  return *context = &contexts[device], CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice) {
  LOCK;
  if (state.contextReferences == 0) return complain(CUDA_ERROR_INVALID_CONTEXT, "the context was released twice");
  state.contextReferences--;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) { return currentContexts.push_back(context), CUDA_SUCCESS; }

CUresult cuCtxPopCurrent(CUcontext *context) {
  LOCK;
  if (currentContexts.empty()) return complain(CUDA_ERROR_INVALID_CONTEXT, "no context to pop on this thread");
  *context = currentContexts.back();
  return currentContexts.pop_back(), CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int bytes) {
  ENTER;
  if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES ||
      bytes > cards[currentContexts.back() - contexts].sharedBytes) {
    return complain(CUDA_ERROR_INVALID_VALUE, "more shared memory than the device has");
  }
  return function->sharedLimit = bytes, CUDA_SUCCESS;
}

// Package standin documents the controls.

void standinReset() {
  LOCK;
  state.freeBytes = state.failAt = -1;
  state.calls = state.launches = 0;
  state.lost = CUDA_SUCCESS;
  state.complaint.clear();
  state.hung = false;
  state.revived.notify_all();
}

void standinHang() {
  LOCK;
  state.hung = true;
}

void standinFail(long after, int result, int forGood) {
  LOCK;
  state.failAt = state.calls + after, state.failWith = CUresult(result), state.failForGood = forGood;
}

void standinLimitMemory(long bytes) {
  LOCK;
  state.freeBytes = bytes;
}

void standinReport(long *counts, char *complaint, int size) {
  LOCK;
  counts[0] = state.allocations.size() + state.streams.size() + state.events.size() + state.modules.size() +
              state.contextReferences;
  counts[1] = state.launches;
  counts[2] = state.failAt >= 0 && state.calls > state.failAt;
  snprintf(complaint, size, "%s", state.complaint.c_str());
}

}  // extern "C"
