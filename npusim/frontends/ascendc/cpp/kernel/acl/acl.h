// The host calls that a file with its own main needs. Every launch has ended when it returns.
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../entry.h"

using aclError = int;
using aclFloat16 = uint16_t;
using aclrtStream = void*;
using aclrtContext = void*;
using aclrtEvent = void*;
constexpr aclError ACL_SUCCESS = 0, ACL_ERROR_NONE = 0, ACL_ERROR_INVALID_PARAM = 100000;
enum aclrtMemMallocPolicy { ACL_MEM_MALLOC_HUGE_FIRST, ACL_MEM_MALLOC_HUGE_ONLY, ACL_MEM_MALLOC_NORMAL_ONLY };
enum aclrtMemcpyKind { ACL_MEMCPY_HOST_TO_HOST, ACL_MEMCPY_HOST_TO_DEVICE, ACL_MEMCPY_DEVICE_TO_HOST, ACL_MEMCPY_DEVICE_TO_DEVICE };
enum aclrtDevAttr { ACL_DEV_ATTR_AICORE_CORE_NUM, ACL_DEV_ATTR_CUBE_CORE_NUM, ACL_DEV_ATTR_VECTOR_CORE_NUM };
enum aclDataType {
    ACL_FLOAT, ACL_FLOAT16, ACL_INT8, ACL_INT32, ACL_UINT8, ACL_INT16 = 6, ACL_UINT16, ACL_UINT32, ACL_INT64,
    ACL_UINT64, ACL_DOUBLE, ACL_BOOL, ACL_BF16 = 27,
};

#define NPUSIM_SUCCEEDS(name) template <class... A> aclError name(const A&...) { return ACL_SUCCESS; }
NPUSIM_SUCCEEDS(aclInit) NPUSIM_SUCCEEDS(aclFinalize) NPUSIM_SUCCEEDS(aclrtSetDevice) NPUSIM_SUCCEEDS(aclrtResetDevice)
NPUSIM_SUCCEEDS(aclrtDestroyContext) NPUSIM_SUCCEEDS(aclrtSetCurrentContext) NPUSIM_SUCCEEDS(aclrtDestroyStream)
NPUSIM_SUCCEEDS(aclrtSynchronizeStream) NPUSIM_SUCCEEDS(aclrtSynchronizeStreamWithTimeout) NPUSIM_SUCCEEDS(aclrtSynchronizeDevice)
NPUSIM_SUCCEEDS(aclrtRecordEvent) NPUSIM_SUCCEEDS(aclrtSynchronizeEvent) NPUSIM_SUCCEEDS(aclrtDestroyEvent) NPUSIM_SUCCEEDS(aclrtStreamWaitEvent)

inline aclError aclrtCreateStream(aclrtStream* stream) { return *stream = stream, ACL_SUCCESS; }
inline aclError aclrtCreateContext(aclrtContext* context, int32_t) { return aclrtCreateStream(context); }
inline aclError aclrtCreateEvent(aclrtEvent* event) { return aclrtCreateStream(event); }
inline aclError aclrtGetDevice(int32_t* device) { return *device = 0, ACL_SUCCESS; }
inline aclError aclrtGetDeviceCount(uint32_t* count) { return *count = 1, ACL_SUCCESS; }
enum aclrtRunMode { ACL_DEVICE, ACL_HOST };
inline aclError aclrtGetRunMode(aclrtRunMode* mode) { return *mode = ACL_HOST, ACL_SUCCESS; }
inline const char* aclGetRecentErrMsg() { return ""; }
// Launches are timed after main has ended.
inline aclError aclrtEventElapsedTime(float* ms, aclrtEvent, aclrtEvent) { return *ms = 0, ACL_SUCCESS; }
inline aclError aclrtGetDeviceInfo(uint32_t, aclrtDevAttr attribute, int64_t* value) {
    return *value = attribute == ACL_DEV_ATTR_VECTOR_CORE_NUM ? NPUSIM_CORES : NPUSIM_AI_CORES, ACL_SUCCESS;
}
inline float aclFloat16ToFloat(aclFloat16 bits) { return __builtin_bit_cast(half, bits); }
inline aclFloat16 aclFloatToFloat16(float value) { return __builtin_bit_cast(aclFloat16, half(value)); }

// building/project.py declares a stub for each `aclrtlaunch_` header, and writes the function that it calls.
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#define NPUSIM_LAUNCH_STUB(kernel)                                                                          \
    extern "C" void npusim_stub_##kernel(::npusim::StubCall);                                               \
    template <class... A> uint32_t aclrtlaunch_##kernel(uint32_t blocks, aclrtStream, const A&... arguments) { \
        return npusim_stub_##kernel({blocks, {::npusim::Passed(arguments)...}}), ACL_SUCCESS;               \
    }

// The tensor is named after the variable that receives it.
#define aclrtMalloc(pointer, ...) ::npusim::allocate(#pointer, pointer, __VA_ARGS__)
namespace npusim {
inline aclError allocate(const char* name, void** pointer, size_t bytes, aclrtMemMallocPolicy) {
    int64_t request[] = {intern(name), int64_t(bytes)};
    send(ALLOCATE, request, sizeof request);
    return *pointer = (void*)npusim_add_tensor(), ACL_SUCCESS;
}
}
inline aclError aclrtFree(void* pointer) {
    int64_t number = npusim::tag_of(uint64_t(pointer)) - npusim::FIRST_TENSOR;
    return npusim::send(npusim::RELEASE, &number, sizeof number), ACL_SUCCESS;
}
inline aclError aclrtMallocHost(void** pointer, size_t bytes) { return (*pointer = calloc(bytes, 1)) ? ACL_SUCCESS : ACL_ERROR_INVALID_PARAM; }
inline aclError aclrtFreeHost(void* pointer) { return free(pointer), ACL_SUCCESS; }

inline aclError aclrtMemcpy(void* dst, size_t room, const void* src, size_t bytes, aclrtMemcpyKind) {
    if (bytes > room) return ACL_ERROR_INVALID_PARAM;
    return memmove(npusim_host_view(dst, bytes, true), npusim_host_view(src, bytes, false), bytes), ACL_SUCCESS;
}
inline aclError aclrtMemset(void* dst, size_t room, int32_t value, size_t bytes) {
    if (bytes > room) return ACL_ERROR_INVALID_PARAM;
    return memset(npusim_host_view(dst, bytes, true), value, bytes), ACL_SUCCESS;
}
inline aclError aclrtMemcpyAsync(void* dst, size_t room, const void* src, size_t bytes, aclrtMemcpyKind kind, aclrtStream) {
    return aclrtMemcpy(dst, room, src, bytes, kind);
}
inline aclError aclrtMemsetAsync(void* dst, size_t room, int32_t value, size_t bytes, aclrtStream) {
    return aclrtMemset(dst, room, value, bytes);
}
