// Runs a launch's blocks and logs what they do. building/instrument.py adds the calls of the hooks.
//
// The C++ computes no vector result. On data, calls wait in a list, which npusim runs on the shared memory
// before the scalar unit looks at it. Without data there is no memory, but for the inputs that are asked for.
#include <stdarg.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "../shared/runtime.h"
#include "log.h"
#include "seats.h"

extern "C" {
alignas(16) char npusim_stored[256];  // what the next npusim_write writes
[[gnu::weak]] extern char __start_npusim_gm[], __stop_npusim_gm[];  // the source's own __gm__ arrays
[[gnu::weak]] extern char __start_npusim_local[], __stop_npusim_local[];  // and its __BLOCK_LOCAL__ variables
}

namespace npusim {
extern int64_t site;

namespace {
constexpr int CLASSES = 6, CLASS_BITS = 10, STACK_CLASS = 5, UB_SPACE = 6, MAX_BUFFERS = 64, MAX_ARGUMENTS = 48;
constexpr int64_t STACK_BYTES = 8 << 20, CHUNK_BYTES = 16 << 20, WILD_BYTES = 16 << 20, MAX_WAITING = 1 << 16;

struct Settings {
    int64_t on_data, gm_file, gm_bytes, ub_file, ub_bytes, cores, exact_nodes, max_nodes, vectors, cubes;
} settings;

struct Tensor {
    int64_t start, bytes, is_stale, has_values;  // a stale one has been written in a run without data; 2 asks for ours
    bool* filled;                                // for each chunk
};

struct Buffer {
    int64_t address, bytes, count;  // the first of a queue has the count
    const char* queue;
    int array, next, queued, order[MAX_BUFFERS];
    uint64_t held;
};

// Scalar accesses to UB that are counted and not logged one by one.
struct Tally {
    int64_t site, tag, bytes, writes, count;
};

struct CubeArray {
    int64_t number, space, address, end;
};

struct Core {
    int64_t block;  // its seat, which in a mixed launch is not its block
    int64_t top, work[CLASSES];
    uint64_t kept[64];
    Log log;
    List<int64_t> waiting;
    List<Buffer> buffers;
    List<Tally> tallies;
    List<CubeArray> cube_arrays;
    ucontext_t context;
    char *stack, *locals;
    bool ended;
};

Core* core;
List<Tensor> tensors;
char *gm, *ub;
uint64_t constants;  // the tensor that holds the __gm__ arrays
Seats seats;
int64_t nodes_before, idle_turns;
ucontext_t scheduler;
void (*kernel)(void*);
void* kernel_context;

char* map(int64_t file, int64_t bytes) {
    int flags = MAP_NORESERVE | (file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED);
    void* start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
    if (start == MAP_FAILED) fail("memory");
    return (char*)start;
}

void read_settings() {
    receive(&settings, sizeof settings);
    if (!gm) gm = map(settings.gm_file, settings.gm_bytes), ub = map(settings.ub_file, settings.ub_bytes * settings.cores);
}

Tensor* tensor_of(uint64_t pointer) {
    int64_t number = tag_of(pointer) - FIRST_TENSOR;
    return number >= 0 && number < tensors.size ? &tensors[number] : nullptr;
}

Buffer* buffer_of(uint64_t pointer) {
    int64_t number = tag_of(pointer) - FIRST_BUFFER;
    return number >= 0 && number < core->buffers.size ? &core->buffers[number] : nullptr;
}

void run_waiting() {
    if (!core->waiting.size) return;
    core->waiting.add(core->block);
    send(RUN, core->waiting.items, core->waiting.size * sizeof(int64_t));
    core->waiting.size = 0;
    if (receive_word()) return;
    settings.on_data = false;
    for (int64_t number = 0; number < tensors.size; ++number) tensors[number].is_stale = true;
}

void log_call(int64_t place, const char* name, const char* kinds, const uint64_t* argument, bool runs) {
    Log& log = core->log;
    const int64_t start = log.words.size;
    log.begin();
    log.add(FIXED, CALL), log.add(FIXED, place >> 1), log.add(FIXED, intern(name)), log.add(FIXED, intern(kinds));
    for (int64_t& count : core->work) log.add(TOTAL, count), count = 0;
    for (; *kinds; kinds += 2, ++argument) {
        if (*kinds == 'g' || *kinds == 'u')
            log.add(FIXED, tag_of(*argument)), log.add(ADDRESS, offset_of(*argument));
        else
            log.add(*kinds == 'v' ? VALUE : FIXED, *kinds == 't' ? intern((const char*)*argument) : *argument);
    }
    for (int64_t at = start; runs && settings.on_data && at < log.words.size; ++at) core->waiting.add(log.words[at]);
    log.fold();
    if (nodes_before + log.nodes() > settings.max_nodes) fail("length");
    if (core->waiting.size > MAX_WAITING) run_waiting();
}

void log_tallies() {
    for (int64_t at = 0; at < core->tallies.size; ++at) {
        Tally& tally = core->tallies[at];
        const uint64_t start = uint64_t(tally.tag) << TAG_SHIFT;
        uint64_t words[] = {start + buffer_of(start)->address, uint64_t(tally.bytes), uint64_t(tally.count), uint64_t(tally.writes)};
        log_call(tally.site, "accesses", "uBi-i-i-", words, false);
    }
    core->tallies.size = 0;
}

// Once the log is too long to be exact, an access inside its buffer loses its address and its place in line.
bool is_tallied(uint64_t pointer, int64_t bytes, bool writes) {
    const Buffer* buffer = nodes_before + core->log.nodes() > settings.exact_nodes ? buffer_of(pointer) : nullptr;
    if (!buffer || uint64_t(offset_of(pointer) - buffer->address) >= uint64_t(buffer->bytes)) return false;
    for (int64_t at = 0; at < core->tallies.size; ++at) {
        Tally& tally = core->tallies[at];
        if (tally.site == site && tally.tag == tag_of(pointer) && tally.writes == writes) return ++tally.count;
    }
    core->tallies.add({site, tag_of(pointer), bytes, writes, 1});
    return true;
}

// Stands in for data on which the kernel's path does not depend.
char* junk(uint64_t pointer) {
    static uint64_t words[32];
    words[0] = (pointer + 1) * 0x9e3779b97f4a7c15 >> 2 | 1;
    return (char*)words;
}

char* in_gm(Tensor& tensor, uint64_t pointer, int64_t bytes, bool needed) {
    const int64_t offset = offset_of(pointer), address = tensor.start + offset;
    if (offset < -WILD_BYTES || offset > tensor.bytes + WILD_BYTES) fail("pointer");
    if (address < 0 || address + bytes > settings.gm_bytes || !(settings.on_data || needed)) return junk(pointer);
    if (settings.on_data) return gm + address;
    if (tensor.is_stale || !tensor.has_values) fail("data");
    if (offset < 0 || offset >= tensor.bytes) return junk(pointer);
    if (bool& filled = tensor.filled[offset / CHUNK_BYTES]; !filled) {
        int64_t request[] = {&tensor - tensors.items, offset - offset % CHUNK_BYTES, CHUNK_BYTES};
        send(FILL, request, sizeof request);
        filled = receive_word();
    }
    return gm + address;
}

char* in_ub(uint64_t pointer, int64_t bytes, bool needed) {
    const int64_t address = offset_of(pointer);
    if (address < 0 || address + bytes > settings.ub_bytes) fail("ub");
    if (settings.on_data) return ub + core->block % settings.cores * settings.ub_bytes + address;
    if (needed) fail("data");
    return junk(pointer);
}

// Logs a scalar access, and returns where its bytes are in this process.
char* access(uint64_t pointer, int64_t bytes, int space, const char* stored) {
    if (!core) return (char*)pointer;
    Tensor* tensor = tensor_of(pointer);
    if (tag_of(pointer) < FIRST_BUFFER && space != UB_SPACE) {
        core->work[STACK_CLASS] += (bytes + 15) / 16;
        return (char*)pointer;
    }
    if (!tensor && tag_of(pointer) && !buffer_of(pointer)) fail("pointer");
    run_waiting();
    const bool needed = !stored && site & 1;
    char* place = tensor ? in_gm(*tensor, pointer, bytes, needed) : in_ub(pointer, bytes, needed);
    if (tensor && stored && !settings.on_data) tensor->is_stale = true;
    if (is_tallied(pointer, bytes, stored)) return place;
    uint64_t words[] = {pointer, uint64_t(bytes), 0};
    if (stored) memcpy(&words[2], stored, bytes < 8 ? bytes : 8);
    log_call(site, stored ? "store" : "load", tensor ? "gBi-vQ" : "uBi-vQ", words, false);
    return place;
}

void end_block() {
    log_tallies();
    log_call(site, "end", "", nullptr, false);
    run_waiting();
    nodes_before += core->log.nodes();
    core->log.words.add(core->block);
    send(LOG, core->log.words.items, core->log.words.size * sizeof(int64_t));
    core->ended = true;
}

// A block's own variables are in place only while it runs. Otherwise the first values are.
void swap_locals() {
    const int64_t bytes = __stop_npusim_local - __start_npusim_local;
    if (bytes && !core->locals) core->locals = (char*)memcpy(malloc(bytes), __start_npusim_local, bytes);
    for (int64_t at = 0; at < bytes; ++at) {
        const char kept = core->locals[at];
        core->locals[at] = __start_npusim_local[at], __start_npusim_local[at] = kept;
    }
}

// Returns whether the block has ended.
bool resume(Core& next) {
    core = &next;
    if (!next.stack) {
        getcontext(&next.context);
        next.context.uc_stack = {next.stack = map(-1, STACK_BYTES), 0, STACK_BYTES};
        mprotect(next.stack, 1 << 16, PROT_NONE);
        next.context.uc_link = &scheduler;
        makecontext(&next.context, [] { kernel(kernel_context), end_block(); }, 0);
    }
    swap_locals(), swapcontext(&scheduler, &next.context), swap_locals();
    core = nullptr;
    if (!next.ended) return false;
    munmap(next.stack, STACK_BYTES);
    next.log.release(), next.waiting.release(), next.buffers.release(), next.tallies.release(), next.cube_arrays.release();
    free(next.locals), free(&next);
    return true;
}

// The call has been logged, and npusim will say what is wrong with it.
[[noreturn]] void stop_at_misuse() {
    end_block();
    fail("queue");
}

Buffer& queue_of(uint64_t queue) {
    if (!buffer_of(queue)) fail("uninitialised");
    return *buffer_of(queue);
}

uint64_t slot_of(uint64_t queue, int slot) { return queue + (uint64_t(slot) << TAG_SHIFT) + slot * queue_of(queue).bytes; }

int held_slot(uint64_t queue, uint64_t tensor) {
    const Buffer& state = queue_of(queue);
    const int64_t slot = tag_of(tensor) ? tag_of(tensor) - tag_of(queue) : (tensor - state.address) / state.bytes;
    if (slot < 0 || slot >= state.count || !(state.held >> slot & 1)) stop_at_misuse();
    return slot;
}
}

extern "C" {
void npusim_at(int64_t place, uint64_t work) {
    if (!core) return;
    site = place;
    for (int kind = 0; work; ++kind, work >>= CLASS_BITS) core->work[kind] += work & ((1 << CLASS_BITS) - 1);
}

void* npusim_read(uint64_t pointer, int64_t bytes, int space) { return access(pointer, bytes, space, nullptr); }

void npusim_write(uint64_t pointer, int64_t bytes, int space) {
    memcpy(access(pointer, bytes, space, npusim_stored), npusim_stored, bytes);
}

// memcpy or, with a source space of -1, memset with `from` as its byte.
void npusim_move(uint64_t to, int to_space, uint64_t from, int from_space, int64_t bytes) {
    for (int64_t done = 0; done < bytes; done += 8) {
        const int64_t part = bytes - done < 8 ? bytes - done : 8;
        if (from_space < 0) memset(npusim_stored, from, part);
        else memcpy(npusim_stored, access(from + done, part, from_space, nullptr), part);
        npusim_write(to + done, part, to_space);
    }
}

void npusim_divisor(bool is_zero) {
    if (is_zero) fail("divide");
}

void npusim_unreachable() { fail("undefined"); }

void npusim_event(const char* name, const char* kinds, ...) noexcept {
    if (!core) fail("outside");
    uint64_t words[MAX_ARGUMENTS];
    va_list given;
    va_start(given, kinds);
    for (int at = 0; kinds[2 * at]; ++at) {
        const uint64_t offset = (words[at] = va_arg(given, uint64_t)) - uint64_t(__start_npusim_gm);
        if (kinds[2 * at] == 'g' && constants && offset < uint64_t(__stop_npusim_gm - __start_npusim_gm)) words[at] = constants + offset;
    }
    va_end(given);
    if (Tensor* written = *kinds == 'g' && !settings.on_data ? tensor_of(words[0]) : nullptr) written->is_stale = true;
    log_tallies();
    log_call(site, name, kinds, words, true);
}

uint64_t npusim_value(uint64_t bits) noexcept { return bits; }
int64_t npusim_block() noexcept { return core ? seats.block(core->block) : 0; }
int64_t npusim_blocks() noexcept { return seats.blocks; }
int64_t npusim_sub_block() noexcept { return core ? seats.sub_block(core->block) : 0; }
int64_t npusim_sub_blocks() noexcept { return core && !seats.is_cube(core->block) ? seats.vectors : 1; }
bool npusim_is_cube() noexcept { return core && seats.is_cube(core->block); }
void npusim_keep(int place, uint64_t word) noexcept { core->kept[place] = word; }
uint64_t npusim_kept(int place) noexcept { return core->kept[place]; }
int64_t npusim_top() noexcept { return core->top; }

uint64_t npusim_peek(uint64_t pointer, int bytes) noexcept {
    run_waiting();
    uint64_t word = 0;
    memcpy(&word, in_ub(pointer, bytes, site & 1), bytes);
    return word;
}

uint64_t npusim_count_bits(uint64_t pointer, int64_t bits, int64_t rows, int64_t pitch) noexcept {
    uint64_t count = 0;
    for (int64_t row = 0; row < rows; ++row)
        for (int64_t bit = 0; bit < bits; ++bit) count += npusim_peek(pointer + row * pitch + bit / 8, 1) >> bit % 8 & 1;
    return count;
}

const void* npusim_tiling(uint64_t pointer, uint64_t bytes) noexcept {
    Tensor* tensor = tensor_of(pointer);
    if (!tensor) fail("pointer");
    npusim_event("fetch_tiling", "i-", bytes);
    return in_gm(*tensor, pointer, bytes, true);
}

void npusim_arrive(int mode, int id) noexcept {
    if (seats.counts) ++seats.counts[core->block].arrived[mode][id & (Seats::IDS - 1)], idle_turns = 0;
}

// If no core can go on, the wait is passed over, and npusim finds the deadlock in the log.
void npusim_await(int mode, int id) noexcept {
    if (!settings.on_data || (!seats.counts && seats.blocks > settings.cores)) return;
    run_waiting();
    id &= Seats::IDS - 1;
    do swapcontext(&core->context, &scheduler);
    while (seats.counts && !seats.lets_through(core->block, mode, id) && ++idle_turns <= 2 * seats.size());
    if (seats.counts) ++seats.counts[core->block].waited[mode][id], idle_turns = 0;
}

uint64_t npusim_buffers(const char* queue, int count, int64_t address, uint64_t bytes) noexcept {
    if (count < 1 || count > MAX_BUFFERS) fail("buffers");
    bytes = (bytes + 31) / 32 * 32;
    if (address < 0) address = core->top, core->top += count * bytes;
    List<Buffer>& all = core->buffers;
    int64_t first = 0;
    while (first < all.size && (all[first].address != address || all[first].bytes != int64_t(bytes) ||
                                all[first].count != count || !*all[first].queue != !*queue))
        ++first;
    if (first + count > FIRST_CUBE_TAG - FIRST_BUFFER) fail("buffers");
    for (int slot = 0; all.size < first + count; ++slot) all.add({int64_t(address + slot * bytes), int64_t(bytes)});
    all[first] = {address, int64_t(bytes), count, queue};
    npusim_event("buffers", "t-i-i-i-i-", queue, first + FIRST_BUFFER, int64_t(count), address, bytes);
    return (uint64_t(first + FIRST_BUFFER) << TAG_SHIFT) + address;
}

uint64_t npusim_array(int number, uint64_t bytes) noexcept {
    for (int64_t at = 0; at < core->buffers.size; ++at)
        if (core->buffers[at].array == number && uint64_t(core->buffers[at].bytes) >= bytes)
            return (uint64_t(at + FIRST_BUFFER) << TAG_SHIFT) + core->buffers[at].address;
    const uint64_t pointer = npusim_buffers("", 1, -1, bytes);
    buffer_of(pointer)->array = number;
    return pointer;
}

uint64_t npusim_cube_array(int number, int space, uint64_t bytes) noexcept {
    int64_t top = 0;
    for (int64_t at = 0; at < core->cube_arrays.size; ++at) {
        const CubeArray& array = core->cube_arrays[at];
        if (array.number == number && uint64_t(array.end - array.address) >= bytes) return array.address;
        if (array.space == space) top = array.end;
    }
    const int64_t unit = space == 2 ? 32 : 1024, address = (top + unit - 1) / unit * unit;
    core->cube_arrays.add({number, space, address, int64_t(address + bytes)});
    npusim_event("cube_array", "i-i-i-", int64_t(FIRST_CUBE_TAG + space), address, bytes);
    return address;
}

void npusim_reset() noexcept {
    if (core->top) npusim_event("reset", "");
    core->top = 0;
}

uint64_t npusim_alloc(uint64_t queue) noexcept {
    Buffer& state = queue_of(queue);
    npusim_event("alloc_tensor", "i-", tag_of(queue));
    if (__builtin_popcountll(state.held) == state.count) stop_at_misuse();
    while (state.held >> state.next & 1) state.next = (state.next + 1) % state.count;
    const int slot = state.next;
    state.held |= 1ull << slot, state.next = (slot + 1) % state.count;
    return slot_of(queue, slot);
}

void npusim_enque(uint64_t queue, uint64_t tensor, const char* position, int depth) noexcept {
    Buffer& state = queue_of(queue);
    npusim_event("enque", "i-uBt-", tag_of(queue), tensor, position);
    if (depth && state.queued >= depth) npusim_event("beyond_depth", "i-", int64_t(depth));
    if (state.queued == MAX_BUFFERS) fail("buffers");
    state.order[state.queued++] = held_slot(queue, tensor);
}

uint64_t npusim_deque(uint64_t queue) noexcept {
    Buffer& state = queue_of(queue);
    npusim_event("deque", "i-", tag_of(queue));
    if (!state.queued) stop_at_misuse();
    const int slot = state.order[0];
    memmove(state.order, state.order + 1, --state.queued * sizeof slot);
    return slot_of(queue, slot);
}

void npusim_free(uint64_t queue, uint64_t tensor) noexcept {
    Buffer& state = queue_of(queue);
    npusim_event("free_tensor", "i-uB", tag_of(queue), tensor);
    state.held &= ~(1ull << held_slot(queue, tensor));
}

int npusim_queue_fact(uint64_t queue, QueueFact fact) noexcept {
    const Buffer* state = buffer_of(queue);
    return !state ? 0 : fact == QUEUED ? state->queued : state->count - __builtin_popcountll(state->held);
}

uint64_t npusim_add_tensor() noexcept {
    read_settings();
    Tensor tensor = {receive_word(), receive_word(), false, receive_word()};
    tensor.filled = (bool*)calloc(tensor.bytes / CHUNK_BYTES + 1, 1);
    tensors.add(tensor);
    const uint64_t pointer = uint64_t(FIRST_TENSOR + tensors.size - 1) << TAG_SHIFT;
    if (const int64_t bytes = __stop_npusim_gm - __start_npusim_gm; tensor.has_values == 2 && bytes) {
        if (bytes > tensor.bytes) fail("constants");
        constants = pointer, memcpy(gm + tensor.start, __start_npusim_gm, bytes);
    }
    return pointer;
}

void* npusim_host_view(const void* pointer, uint64_t bytes, bool writes) noexcept {
    Tensor* tensor = tensor_of(uint64_t(pointer));
    if (!tensor) return (void*)pointer;
    const int64_t offset = offset_of(uint64_t(pointer)), number = tensor - tensors.items;
    if (offset < 0 || bytes > uint64_t(tensor->bytes) || offset + int64_t(bytes) > tensor->bytes) fail("copy");
    if (writes) send(WRITTEN, &number, sizeof number);
    return gm + tensor->start + offset;
}

void npusim_launch(const char* name, int64_t count, void (*function)(void*), void* context) noexcept {
    int64_t request[] = {intern(name), count};
    send(LAUNCH, request, sizeof request);
    read_settings();
    seats = {count, settings.vectors, settings.cubes};
    if (seats.is_mixed() && settings.on_data) seats.counts = (Seats::Counts*)calloc(seats.size(), sizeof(Seats::Counts));
    nodes_before = 0, kernel = function, kernel_context = context;
    const int64_t at_once = seats.is_mixed() ? (settings.cores + 1) / 2 : count;
    for (int64_t first = 0; first < count; first += at_once) {
        List<Core*> paused = {};
        for (int64_t block = first; block < first + at_once && block < count; ++block)
            for (int64_t place = 0; place < seats.vectors + seats.cubes; ++place) {
                Core* next = (Core*)calloc(1, sizeof(Core));
                next->block = seats.seat(block, place);
                if (!resume(*next)) paused.add(next);
            }
        for (int64_t turn = 0; turn < paused.size; ++turn)
            if (Core* next = paused[turn]; !resume(*next)) paused.add(next);
        paused.release();
    }
    free(seats.counts), seats.counts = nullptr;
    site = 0;
    send(LAUNCHED);
}
}
}
