// Modules, launches, streams and events.
#include <chrono>
#include <cstring>
#include <utility>

#include "state.h"

namespace {

CUresult finish(CUstream stream) {
  for (const auto &work : stream->pending) {
    if (!state.lost) work();
  }
  stream->pending.clear();
  return state.lost;
}

template <class T>
CUresult create(std::set<T *> &live, T **handle) {
  ENTER;
  live.insert(*handle = new T);
  return CUDA_SUCCESS;
}

template <class T>
CUresult destroy(std::set<T *> &live, T *handle) {
  LOCK;
  if (!live.erase(handle)) return complain(CUDA_ERROR_INVALID_HANDLE, "destroying something that does not exist");
  delete handle;
  return enter();
}

}  // namespace

CUstream resolve(CUstream stream) {
  if (!stream) return &state.defaultStream;
  return state.streams.count(stream) ? stream : nullptr;
}

extern "C" {

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  const CUresult result = create(state.modules, module);
  if (result == CUDA_SUCCESS) (*module)->ptx = static_cast<const char *>(image);
  return result;
}

CUresult cuModuleUnload(CUmodule module) { return destroy(state.modules, module); }

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  ENTER;
  if (module->ptx.find(std::string(".entry ") + name + "(") == std::string::npos) return CUDA_ERROR_NOT_FOUND;
  for (const Kernel *k = kernels; k->name; k++) {
    if (strcmp(k->name, name) == 0) {
      *function = &module->functions.try_emplace(name, CUfunc_st{k, 48 * 1024}).first->second;
      return CUDA_SUCCESS;
    }
  }
  return CUDA_ERROR_NOT_FOUND;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX,
                        unsigned blockY, unsigned blockZ, unsigned sharedBytes, CUstream handle, void **arguments,
                        void **) {
  ENTER;
  CUstream stream = resolve(handle);
  if (!stream || gridX == 0 || gridX > INT32_MAX || blockX == 0 || blockX > 1024 ||
      gridY * gridZ * blockY * blockZ != 1 || sharedBytes > function->sharedLimit) {
    return complain(CUDA_ERROR_INVALID_VALUE, "a launch with a bad stream, shape or shared size");
  }
  Launch launch{function->kernel, gridX, blockX, sharedBytes, {}, {}};
  for (int i = 0; i < function->kernel->arguments; i++) launch.arguments.push_back(*static_cast<uint64_t *>(arguments[i]));
  state.launches++;
  stream->pending.push_back([launch]() mutable {
    for (uint64_t argument : launch.arguments) {
      if (Range r = findAllocation(argument, 1, false); r.size) launch.memory.push_back(r);
    }
    if (std::string fault = runLaunch(launch); !fault.empty()) state.lost = complain(CUDA_ERROR_ILLEGAL_ADDRESS, fault);
  });
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned) { return create(state.streams, stream); }
CUresult cuStreamDestroy(CUstream stream) { return destroy(state.streams, stream); }

CUresult cuStreamSynchronize(CUstream handle) {
  ENTER;
  if (state.hung) return complain(CUDA_ERROR_UNKNOWN, "waiting for a stream would block on a hung device");
  CUstream stream = resolve(handle);
  return stream ? finish(stream) : complain(CUDA_ERROR_INVALID_HANDLE, "waiting for a stream that does not exist");
}

CUresult cuEventCreate(CUevent *event, unsigned) { return create(state.events, event); }
CUresult cuEventDestroy(CUevent event) { return destroy(state.events, event); }

CUresult cuEventRecord(CUevent event, CUstream handle) {
  ENTER;
  if (!(event->stream = resolve(handle))) return complain(CUDA_ERROR_INVALID_HANDLE, "a stream that does not exist");
  event->polled = false;
  event->stream->pending.push_back([event] {
    using namespace std::chrono;
    event->milliseconds = duration<double, std::milli>(steady_clock::now().time_since_epoch()).count();
  });
  return CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER;
  state.revived.wait(guard, [] { return !state.hung; });
  return event->stream ? finish(event->stream) : CUDA_SUCCESS;
}

// The first poll always finds the work unfinished.
CUresult cuEventQuery(CUevent event) {
  ENTER;
  if (!event->stream) return CUDA_SUCCESS;
  return std::exchange(event->polled, true) && !state.hung ? finish(event->stream) : CUDA_ERROR_NOT_READY;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  ENTER;
  if (!end->stream || !end->stream->pending.empty()) return CUDA_ERROR_NOT_READY;
  return *milliseconds = end->milliseconds - start->milliseconds, CUDA_SUCCESS;
}

}  // extern "C"
