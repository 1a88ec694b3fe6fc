// The pipe to npusim. A message is its kind, its length in bytes, and those; see running/child.py.
#pragma once
#include <stddef.h>
#include <stdint.h>

namespace npusim {
enum Message : int64_t { FAILED, TEXT, LOG, RUN, FILL, LAUNCH, LAUNCHED, ALLOCATE, RELEASE, WRITTEN, ANSWER };

void send(Message kind, const void* words = nullptr, size_t bytes = 0) noexcept;
void receive(void* bytes, size_t count) noexcept;
int64_t receive_word() noexcept;
char* receive_text() noexcept;
// Tells npusim what stands at this address, the first time, and returns the address.
int64_t intern(const char* text) noexcept;
// Grants the limit of CPU time anew.
void restart_clock() noexcept;
[[noreturn]] void fail(const char* cause) noexcept;
}

// What the process is for: a launch, a user's main, or an operator's host code.
extern "C" int npusim_task();
