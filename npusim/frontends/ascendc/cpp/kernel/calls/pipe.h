// TPipe, its queues and buffers, and the flags and barriers between pipes.
#pragma once
#include "../tensors.h"

namespace AscendC {
// The source's pipe_t times 8, plus the target's.
enum class HardEvent : uint8_t {
    S_V = 1, S_MTE2 = 4, S_MTE3, V_S = 8, V_V, V_MTE2 = 12, V_MTE3,
    MTE2_S = 32, MTE2_V, MTE2_MTE2 = 36, MTE2_MTE3, MTE3_S = 40, MTE3_V, MTE3_MTE2 = 44, MTE3_MTE3,
};
class TPipe;
}

namespace npusim {
// An id from TPipe has this bit. The replay gives it whichever flag the queues have left free.
constexpr int FETCHED = 64;

constexpr const char* handover(AscendC::TPosition src, AscendC::TPosition dst) {
    using P = AscendC::TPosition;
    if (src == P::GM) return dst == P::VECIN || dst == P::VECCALC ? "vecin" : nullptr;
    if (src == P::VECIN && dst == P::VECOUT) return "vecin_vecout";
    if (dst == P::GM) return src == P::VECIN ? "vecin_vecout" : src == P::VECOUT || src == P::VECCALC ? "vecout" : nullptr;
    return src >= P::VECIN && dst >= P::VECIN ? "veccalc" : nullptr;
}
}

namespace AscendC {
template <TPosition src, TPosition dst, int32_t depth, auto mask = 0> class TQueBind {
    static_assert(npusim::handover(src, dst) != nullptr, "npusim: a queue at this position needs the cube unit");

public:
    uint64_t queue_ = 0;
    uint32_t bytes_ = 0;

    template <class T> NPUSIM_INLINE LocalTensor<T> AllocTensor() { return LocalTensor<T>::At(npusim_alloc(queue_), bytes_); }
    template <class T> NPUSIM_INLINE void AllocTensor(LocalTensor<T>& tensor) { tensor = AllocTensor<T>(); }
    template <class T> NPUSIM_INLINE void FreeTensor(const LocalTensor<T>& tensor) { npusim_free(queue_, tensor.address_); }
    template <class T> NPUSIM_INLINE bool EnQue(const LocalTensor<T>& tensor) { return EnQue<src, dst>(tensor); }
    template <TPosition from, TPosition to, class T> NPUSIM_INLINE bool EnQue(const LocalTensor<T>& tensor) {
        constexpr const char* position = npusim::handover(from, to);
        npusim_enque(queue_, tensor.address_, position, depth);
        return true;
    }
    template <class T = uint8_t> NPUSIM_INLINE LocalTensor<T> DeQue() { return LocalTensor<T>::At(npusim_deque(queue_), bytes_); }
    template <class T> NPUSIM_INLINE void DeQue(LocalTensor<T>& tensor) { tensor = DeQue<T>(); }
    template <TPosition, TPosition, class T> NPUSIM_INLINE LocalTensor<T> DeQue() { return DeQue<T>(); }
    NPUSIM_INLINE int32_t GetTensorCountInQue() { return npusim_queue_fact(queue_, npusim::QUEUED); }
    NPUSIM_INLINE bool HasTensorInQue() { return GetTensorCountInQue(); }
    NPUSIM_INLINE bool VacantInQue() { return GetTensorCountInQue() < depth; }
    NPUSIM_INLINE bool HasIdleBuffer() { return npusim_queue_fact(queue_, npusim::IDLE); }
    NPUSIM_INLINE void FreeAllEvent() { npusim::emit("free_events", npusim::tag_of(queue_)); }
};

template <TPosition position, int32_t depth, auto mask = 0>
class TQue : public TQueBind<position == TPosition::VECIN ? TPosition::GM : position,
                             position == TPosition::VECOUT ? TPosition::GM : position, depth, mask> {};

template <TPosition position = TPosition::VECCALC> class TBuf {
    static_assert(position >= TPosition::VECIN, "npusim: a buffer at this position needs the cube unit");

public:
    uint64_t address_ = 0;
    uint32_t bytes_ = 0;

    template <class T> NPUSIM_INLINE LocalTensor<T> Get() { return LocalTensor<T>::At(address_, bytes_); }
    template <class T> NPUSIM_INLINE LocalTensor<T> Get(uint32_t size) { return GetWithOffset<T>(size, 0); }
    template <class T> NPUSIM_INLINE LocalTensor<T> GetWithOffset(uint32_t size, uint32_t offset) {
        return LocalTensor<T>::At(address_ + offset, size * sizeof(T));
    }
    template <class T> NPUSIM_INLINE LocalTensor<T> AllocTensor() { return Get<T>(); }
    template <class T> NPUSIM_INLINE LocalTensor<T> DeQue() { return Get<T>(); }
    template <class T> NPUSIM_INLINE void EnQue(const LocalTensor<T>&) {}
    template <class T> NPUSIM_INLINE void FreeTensor(const LocalTensor<T>&) {}
};
}

namespace npusim {
// What TPipe and TBufPool share. `Owner::take(bytes)` gives an address, or -1 for the top of UB.
template <class Owner> struct Allocator {
    template <AscendC::TPosition src, AscendC::TPosition dst, int32_t depth, auto mask>
    NPUSIM_INLINE bool InitBuffer(AscendC::TQueBind<src, dst, depth, mask>& queue, uint8_t buffers, uint32_t bytes) {
        constexpr const char* position = handover(src, dst);
        return queue.queue_ = place(position, buffers, queue.bytes_ = (bytes + 31) / 32 * 32), true;
    }
    template <AscendC::TPosition position> NPUSIM_INLINE bool InitBuffer(AscendC::TBuf<position>& buffer, uint32_t bytes) {
        return buffer.address_ = place("", 1, buffer.bytes_ = (bytes + 31) / 32 * 32), true;
    }
    template <class Pool> NPUSIM_INLINE bool InitBufPool(Pool& pool, uint32_t bytes) {
        return pool.start_ = pool.top_ = uint32_t(place("", 1, (bytes + 31) / 32 * 32)), true;
    }
    template <class Pool, class Other> NPUSIM_INLINE bool InitBufPool(Pool& pool, uint32_t, const Other& shared) {
        return pool.start_ = pool.top_ = shared.start_, true;
    }

private:
    NPUSIM_INLINE uint64_t place(const char* position, int count, uint64_t bytes) {
        return npusim_buffers(position, count, static_cast<Owner*>(this)->take(count * bytes), bytes);
    }
};
}

namespace AscendC {
template <TPosition position, uint32_t ids = 4> struct TBufPool : npusim::Allocator<TBufPool<position, ids>> {
    int64_t start_ = 0, top_ = 0;

    NPUSIM_INLINE int64_t take(uint64_t bytes) { return (top_ += bytes) - bytes; }
    NPUSIM_INLINE void Reset() { npusim::emit("reset", start_, top_), top_ = start_; }
};

// All of its state is the runtime's, so that any pointer to a TPipe will do.
class TPipe : public npusim::Allocator<TPipe> {
public:
    NPUSIM_INLINE static int64_t take(uint64_t) { return -1; }
    NPUSIM_INLINE TPipe() { Init(); }
    NPUSIM_INLINE void Init() { npusim_reset(); }
    NPUSIM_INLINE void Reset() { npusim_reset(); }
    NPUSIM_INLINE void Destroy() { npusim_reset(), npusim::emit("pipe_barrier", "PIPE_ALL"); }

    NPUSIM_INLINE TEventID FetchEventID(HardEvent event) {
        return npusim::FETCHED | __builtin_ctzll(~npusim_kept(npusim::EVENTS + int(event)) | 1ull << 63);
    }
    template <HardEvent event> NPUSIM_INLINE TEventID FetchEventID() { return FetchEventID(event); }
    template <HardEvent event> NPUSIM_INLINE TEventID AllocEventID() {
        const TEventID id = FetchEventID(event);
        npusim_keep(npusim::EVENTS + int(event), npusim_kept(npusim::EVENTS + int(event)) | 1ull << (id & 63));
        return id;
    }
    template <HardEvent event> NPUSIM_INLINE void ReleaseEventID(TEventID id) {
        npusim_keep(npusim::EVENTS + int(event), npusim_kept(npusim::EVENTS + int(event)) & ~(1ull << (id & 63)));
    }
};

template <Hardware = Hardware::UB> class LocalMemAllocator {
public:
    template <class T> NPUSIM_INLINE LocalTensor<T> Alloc(uint32_t size) {
        const LocalTensor<T> tensor(TPosition::VECCALC, top_, size);
        top_ += (size * sizeof(T) + 31) / 32 * 32;
        return tensor;
    }
    template <TPosition, class T> NPUSIM_INLINE LocalTensor<T> Alloc(uint32_t size) { return Alloc<T>(size); }
    template <class T, uint32_t size> NPUSIM_INLINE LocalTensor<T> Alloc() { return Alloc<T>(size); }
    template <TPosition, class T, uint32_t size> NPUSIM_INLINE LocalTensor<T> Alloc() { return Alloc<T>(size); }
    NPUSIM_INLINE uint32_t GetCurAddr() const { return top_; }

private:
    uint32_t top_ = 0;
};

template <class T, TPosition = TPosition::LCM> NPUSIM_INLINE bool PopStackBuffer(LocalTensor<T>& tensor) {
    const int64_t top = npusim_top();
    tensor = LocalTensor<T>(TPosition::LCM, top, top < TOTAL_UB_SIZE ? (TOTAL_UB_SIZE - top) / sizeof(T) : 0);
    return true;
}
}

NPUSIM_INLINE AscendC::TPipe* GetTPipePtr() { return (AscendC::TPipe*)alignof(max_align_t); }
NPUSIM_INLINE void pipe_barrier(pipe_t pipe) { npusim::emit("pipe_barrier", npusim::PIPE_NAMES[pipe]); }
NPUSIM_INLINE void set_flag(pipe_t src, pipe_t dst, int id) {
    npusim::emit("set_flag", npusim::PIPE_NAMES[src], npusim::PIPE_NAMES[dst], id);
}
NPUSIM_INLINE void wait_flag(pipe_t src, pipe_t dst, int id) {
    npusim::emit("wait_flag", npusim::PIPE_NAMES[src], npusim::PIPE_NAMES[dst], id);
}

namespace AscendC {
using ::GetTPipePtr;
template <pipe_t pipe> NPUSIM_INLINE void PipeBarrier() { pipe_barrier(pipe); }
template <HardEvent event> NPUSIM_INLINE void SetFlag(int32_t id) { set_flag(pipe_t(int(event) / 8), pipe_t(int(event) % 8), id); }
template <HardEvent event> NPUSIM_INLINE void WaitFlag(int32_t id) { wait_flag(pipe_t(int(event) / 8), pipe_t(int(event) % 8), id); }

template <pipe_t src, pipe_t dst> struct TQueSync {
    NPUSIM_INLINE void SetFlag(TEventID id) { set_flag(src, dst, id); }
    NPUSIM_INLINE void WaitFlag(TEventID id) { wait_flag(src, dst, id); }
};
}

namespace npusim {
// One pipe waits for all that another has been given.
template <AscendC::HardEvent event> NPUSIM_INLINE void signal() {
    emit("signal", PIPE_NAMES[int(event) / 8], PIPE_NAMES[int(event) % 8]);
}
NPUSIM_INLINE void barrier() { emit("library_barrier"); }
}
