// What a compiled kernel calls. Nothing takes `this`, so that a kernel's objects can live in registers.
#pragma once
#include "channel.h"

namespace npusim {
// A pointer into GM or UB has its tensor's or buffer's tag in the top 16 bits. The rest is an offset into
// the tensor, or a UB address. Tags below FIRST_BUFFER belong to this process's own memory.
constexpr int TAG_SHIFT = 48, FIRST_BUFFER = 2, FIRST_CUBE_TAG = 0x3ff0, FIRST_TENSOR = 0x4000, TAGS = 0x8000;
constexpr int64_t tag_of(uint64_t pointer) { return (pointer + (1ull << (TAG_SHIFT - 1))) >> TAG_SHIFT; }
constexpr int64_t offset_of(uint64_t pointer) { return int64_t(pointer << 16) >> 16; }
enum QueueFact { QUEUED, IDLE };
}

extern "C" {
// Logs a call. `kinds` has two letters for each further word: see kernel/calls/event.h.
[[clang::nomerge]] void npusim_event(const char* name, const char* kinds, ...) noexcept;
// Marks a word that decides only results, never what the kernel does next.
[[gnu::const]] uint64_t npusim_value(uint64_t bits) noexcept;
// These two read UB free of charge, for results that the chip leaves in a register.
[[gnu::pure]] uint64_t npusim_peek(uint64_t pointer, int bytes) noexcept;
[[gnu::pure]] uint64_t npusim_count_bits(uint64_t pointer, int64_t bits, int64_t rows, int64_t pitch) noexcept;
[[gnu::const]] int64_t npusim_block() noexcept;
[[gnu::const]] int64_t npusim_blocks() noexcept;
[[gnu::const]] int64_t npusim_sub_block() noexcept;
[[gnu::const]] int64_t npusim_sub_blocks() noexcept;
[[gnu::const]] bool npusim_is_cube() noexcept;
// Each core's own few words of library state.
void npusim_keep(int place, uint64_t word) noexcept;
[[gnu::pure]] uint64_t npusim_kept(int place) noexcept;
const void* npusim_tiling(uint64_t pointer, uint64_t bytes) noexcept;
// Both follow a logged flag between cores. On data, a wait lets the other cores run.
void npusim_arrive(int mode, int id) noexcept;
void npusim_await(int mode, int id) noexcept;

// An address of -1 means after the highest allocation so far. `queue` is a position of replay/calls.py.
uint64_t npusim_buffers(const char* queue, int count, int64_t address, uint64_t bytes) noexcept;
uint64_t npusim_array(int number, uint64_t bytes) noexcept;
uint64_t npusim_cube_array(int number, int space, uint64_t bytes) noexcept;
[[gnu::pure]] int64_t npusim_top() noexcept;
void npusim_reset() noexcept;
uint64_t npusim_alloc(uint64_t queue) noexcept;
void npusim_enque(uint64_t queue, uint64_t tensor, const char* position, int depth) noexcept;
uint64_t npusim_deque(uint64_t queue) noexcept;
void npusim_free(uint64_t queue, uint64_t tensor) noexcept;
[[gnu::pure]] int npusim_queue_fact(uint64_t queue, npusim::QueueFact) noexcept;

void npusim_launch(const char* name, int64_t blocks, void (*kernel)(void*), void* context) noexcept;
uint64_t npusim_add_tensor() noexcept;
// The bytes behind a pointer into GM, or any other pointer as it is.
void* npusim_host_view(const void* pointer, uint64_t bytes, bool writes) noexcept;
}
