// The launch, the workspace, the modes of a core, the DCache, and syncs between cores.
#pragma once
#ifdef NPUSIM_WITH_MAIN
#include <stdio.h>
#endif

#include "pipe.h"

namespace npusim {
template <int64_t (*read)() noexcept> struct Variable {
    NPUSIM_INLINE operator int64_t() const { return read(); }
};
}
constexpr npusim::Variable<npusim_block> block_idx;
constexpr npusim::Variable<npusim_blocks> block_num;
NPUSIM_INLINE int64_t get_block_idx() { return npusim_block(); }
NPUSIM_INLINE int64_t get_block_num() { return npusim_blocks(); }

namespace AscendC {
NPUSIM_INLINE int64_t GetBlockNum() { return npusim_blocks(); }
#ifdef NPUSIM_CUBE
NPUSIM_INLINE int64_t GetSubBlockIdx() { return npusim_sub_block(); }
NPUSIM_INLINE int64_t GetSubBlockNum() { return npusim_sub_blocks(); }
#else
NPUSIM_INLINE int64_t GetSubBlockIdx() { return 0; }
NPUSIM_INLINE int64_t GetSubBlockNum() { return 1; }
#endif
NPUSIM_INLINE int64_t GetTaskRation() { return GetSubBlockNum(); }
NPUSIM_INLINE int64_t GetBlockIdx() { return npusim_block() * GetSubBlockNum() + GetSubBlockIdx(); }
NPUSIM_INLINE constexpr int16_t GetDataBlockSizeInBytes() { return 32; }
NPUSIM_INLINE int64_t GetSystemCycle() { return npusim::emit("mark"), 0; }
NPUSIM_INLINE void Trap() { npusim::fail("trap"); }

NPUSIM_INLINE void SetSysWorkspace(GM_ADDR workspace) { npusim_keep(npusim::WORKSPACE, uint64_t(workspace)); }
NPUSIM_INLINE void SetSysWorkspaceForce(GM_ADDR workspace) { SetSysWorkspace(workspace); }
NPUSIM_INLINE GM_ADDR GetSysWorkSpacePtr() { return (GM_ADDR)npusim_kept(npusim::WORKSPACE); }
NPUSIM_INLINE GM_ADDR GetUserWorkspace(GM_ADDR workspace) { return workspace + NPUSIM_SYSTEM_WORKSPACE_BYTES; }

template <class... A> NPUSIM_INLINE void PRINTF(const A&...) {}
#ifdef NPUSIM_WITH_MAIN  // or ours would silence a main that uses this namespace
using ::printf;
#else
template <class... A> NPUSIM_INLINE void printf(const A&...) {}
#endif
template <class... A> NPUSIM_INLINE void DumpTensor(const A&...) {}
template <class... A> NPUSIM_INLINE void DumpAccChkPoint(const A&...) {}
template <class... A> NPUSIM_INLINE void OOMCheckAddrRange(const A&...) {}
NPUSIM_INLINE void Barrier() {}
NPUSIM_INLINE void ICachePreLoad(int64_t) {}

template <bool isAIVOnly = true> NPUSIM_INLINE void SyncAll() { npusim::emit("sync_all"), npusim_arrive(0, 14), npusim_await(0, 14); }
template <bool isAIVOnly = true> NPUSIM_INLINE void SyncAll(npusim::G<int32_t>, npusim::L<int32_t>, int32_t = 0) {
    npusim::emit("assume", "the SyncAll that polls GM"), SyncAll();
}
template <uint8_t mode, pipe_t pipe> NPUSIM_INLINE void CrossCoreSetFlag(uint16_t id) {
    static_assert(mode < 5 && mode != 3, "npusim: the mode of CrossCoreSetFlag is 0, 1, 2 or 4");
    npusim::emit("cross_core", mode, "arrive", npusim::PIPE_NAMES[pipe], id), npusim_arrive(mode, id);
}
template <uint8_t mode = 0, pipe_t pipe = PIPE_S> NPUSIM_INLINE void CrossCoreWaitFlag(uint16_t id) {
    static_assert(mode < 5 && mode != 3, "npusim: the mode of CrossCoreWaitFlag is 0, 1, 2 or 4");
    npusim::emit("cross_core", mode, "wait", npusim::PIPE_NAMES[pipe], id), npusim_await(mode, id);
}

template <class T> NPUSIM_INLINE void SetAtomicAdd() { npusim::emit("set_atomic", "add", npusim::value(T())); }
template <class T> NPUSIM_INLINE void SetAtomicMax() { npusim::emit("set_atomic", "max", npusim::value(T())); }
template <class T> NPUSIM_INLINE void SetAtomicMin() { npusim::emit("set_atomic", "min", npusim::value(T())); }
NPUSIM_INLINE void SetAtomicNone() { npusim::emit("set_atomic", "", npusim::value(0)); }
NPUSIM_INLINE void DisableDmaAtomic() { SetAtomicNone(); }

enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
template <class T, CacheLine lines, DcciDst = DcciDst::CACHELINE_ALL>
NPUSIM_INLINE void DataCacheCleanAndInvalid(const GlobalTensor<T>& line) {
    if constexpr (lines == CacheLine::ENTIRE_DATA_CACHE) npusim::emit("clean", true);
    else npusim::emit("clean", false, line);
}
template <class T> NPUSIM_INLINE void DataCachePreload(const GlobalTensor<uint64_t>& start, T offset) {
    npusim::emit("preload", 1, start.ReinterpretCast<uint8_t>()[offset]);
}
enum class MemDsbT { ALL, DDR, UB, SEQ };
template <MemDsbT> NPUSIM_INLINE void DataSyncBarrier() { npusim::emit("data_sync_barrier"); }

enum class MaskMode { NORMAL, COUNTER };
NPUSIM_INLINE void SetMaskCount() { npusim::emit("set_mask_mode", true); }
NPUSIM_INLINE void SetMaskNorm() { npusim::emit("set_mask_mode", false); }
template <class T, MaskMode = MaskMode::NORMAL> NPUSIM_INLINE void SetVectorMask(uint64_t high, uint64_t low) {
    npusim::emit("set_mask", "bits", high, low);
}
template <class T, MaskMode mode = MaskMode::NORMAL> NPUSIM_INLINE void SetVectorMask(int32_t length) {
    npusim::emit("set_mask", mode == MaskMode::COUNTER ? "bits" : "leading", 0, length);
}
NPUSIM_INLINE void ResetMask() { SetVectorMask<half>(FULL_MASK, FULL_MASK); }
NPUSIM_INLINE void InitSocState() { SetAtomicNone(), SetMaskNorm(), ResetMask(); }

struct AscendCUtils {
    template <class T, bool isSetMask = true> NPUSIM_INLINE static void SetMask(uint64_t high, uint64_t low) {
        if (isSetMask) SetVectorMask<T>(high, low);
    }
    template <class T, bool isSetMask = true> NPUSIM_INLINE static void SetMask(int32_t length) {
        if (isSetMask) SetVectorMask<T>(length);
    }
    template <class T = half> NPUSIM_INLINE static void SetMaskCount() { AscendC::SetMaskCount(); }
    template <class T = half> NPUSIM_INLINE static void SetMaskNorm() { AscendC::SetMaskNorm(); }
    NPUSIM_INLINE static void ResetMask() { AscendC::ResetMask(); }
    NPUSIM_INLINE static void SetOverflow(uint64_t) {}
};
}
using AscendC::GetSysWorkSpacePtr, AscendC::printf, AscendC::PRINTF;
NPUSIM_INLINE void set_mask_count() { AscendC::SetMaskCount(); }
NPUSIM_INLINE void set_mask_norm() { AscendC::SetMaskNorm(); }
NPUSIM_INLINE void set_vector_mask(uint64_t high, uint64_t low) { AscendC::SetVectorMask<half>(high, low); }
NPUSIM_INLINE void set_atomic_none() { AscendC::SetAtomicNone(); }
NPUSIM_INLINE void dsb(mem_dsb_t) { npusim::emit("data_sync_barrier"); }

namespace npusim {
template <bool sets> NPUSIM_INLINE void use_mask(uint64_t leading) {
    if (sets) emit("set_mask", "leading", 0, leading);
}
template <bool sets> NPUSIM_INLINE void use_mask(const uint64_t bits[]) {
    if (sets) emit("set_mask", "bits", bits[1], bits[0]);
}
}
// Declares both masked forms of a call. They stay two overloads, as kernels take their addresses.
#define NPUSIM_BOTH_MASKS(FORM, ...) FORM(uint64_t mask, __VA_ARGS__) FORM(const uint64_t mask[], __VA_ARGS__)
