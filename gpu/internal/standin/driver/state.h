// What the stand-in's driver calls share. One lock guards all of it.
#pragma once
#include <cuda.h>

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>

#include "block.h"

struct Allocation { size_t size; bool pinned; History *history; };

// Work runs only when its stream is waited for, so a result that is read too early is wrong.
struct CUstream_st { std::vector<std::function<void()>> pending; };
struct CUevent_st { CUstream stream = nullptr; bool polled = false; double milliseconds = 0; };
struct CUfunc_st { const Kernel *kernel; size_t sharedLimit; };
struct CUmod_st { std::string ptx; std::map<std::string, CUfunc_st> functions; };
struct CUctx_st {};

struct State {
  std::mutex lock;
  std::map<uintptr_t, Allocation> allocations;
  std::set<CUstream> streams;
  std::set<CUevent> events;
  std::set<CUmodule> modules;
  CUstream_st defaultStream;
  int contextReferences = 0;

  long freeBytes = -1;  // negative: no limit
  long calls = 0, failAt = -1, launches = 0;
  CUresult failWith = CUDA_SUCCESS;
  bool failForGood = false;
  // lost is returned by every call after a kernel fault, as on a device.
  CUresult lost = CUDA_SUCCESS;
  // While hung, no work is done, and a wait for an event blocks.
  bool hung = false;
  std::condition_variable revived;
  std::string complaint;
};
extern State &state;

// Starts a call that needs a context, and returns the error that it must give, if any.
CUresult enter();
// Records a use of the driver that its documentation forbids.
CUresult complain(CUresult result, const std::string &cause);
// Returns the allocation of that kind which holds the bytes, or a range of size 0.
Range findAllocation(uintptr_t address, size_t size, bool pinned);
// Returns null for a stream that does not exist.
CUstream resolve(CUstream stream);

#define LOCK std::unique_lock<std::mutex> guard(state.lock)
#define ENTER \
  LOCK;       \
  if (CUresult refused = enter()) return refused
