// The child process: its pipe to npusim, and one clear message for each way in which it can die.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "../shared/channel.h"

namespace npusim {
int64_t site;  // the latest place in the kernel, or 0

namespace {
int input, output;
long seconds;

void write_all(const void* bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        ssize_t written = write(output, (const char*)bytes + done, count - done);
        if (written <= 0) _exit(1);
        done += written;
    }
}

void on_signal(int number) {
    fail(number == SIGPROF ? "time" : number == SIGFPE ? "divide" : number == SIGABRT ? "abort"
         : number == SIGSEGV || number == SIGBUS ? "pointer" : "trap");
}

void send_text(Message kind, int64_t word, const char* text) {
    int64_t head[] = {kind, int64_t(sizeof word + strlen(text)), word};
    write_all(head, sizeof head);
    write_all(text, strlen(text));
}
}

void send(Message kind, const void* words, size_t bytes) noexcept {
    int64_t head[] = {kind, int64_t(bytes)};
    write_all(head, sizeof head);
    write_all(words, bytes);
}

void receive(void* bytes, size_t count) noexcept {
    for (size_t done = 0; done < count;) {
        ssize_t got = read(input, (char*)bytes + done, count - done);
        if (got <= 0) _exit(1);
        done += got;
    }
}

int64_t receive_word() noexcept {
    int64_t word;
    receive(&word, sizeof word);
    return word;
}

char* receive_text() noexcept {
    size_t length = receive_word();
    char* text = (char*)calloc(length + 1, 1);
    receive(text, length);
    return text;
}

int64_t intern(const char* text) noexcept {
    static const char* known[4093];
    const char*& entry = known[uintptr_t(text) % 4093];
    if (entry != text) send_text(TEXT, int64_t(entry = text), text);
    return int64_t(text);
}

void restart_clock() noexcept {
    itimerval limit = {{0, 0}, {seconds, 0}};
    setitimer(ITIMER_PROF, &limit, nullptr);
}

void fail(const char* cause) noexcept {
    send_text(FAILED, site, cause);
    _exit(1);
}

// Runs before the user's static objects are made, so that those are guarded too.
[[gnu::constructor(101)]] static void start() {
    sscanf(getenv("NPUSIM_CHANNEL"), "%d %d %ld", &input, &output, &seconds);
    static char spare_stack[1 << 16];
    stack_t stack = {spare_stack, 0, sizeof spare_stack};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_handler = on_signal;
    action.sa_flags = SA_ONSTACK;
    const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF};
    for (int number : fatal) sigaction(number, &action, nullptr);
    restart_clock();
    setvbuf(stdout, nullptr, _IOLBF, 0);
}
}

extern "C" void npusim_start() { exit(npusim_task()); }
