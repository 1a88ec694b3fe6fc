// Starting a kernel. building/source.py writes the calls of these into the user's text.
#pragma once
#include <utility>

#include "calls/system.h"

namespace npusim {
// `k<<<blocks, ...>>>(x)` becomes `Launcher("k", blocks, ...) << [&] { k(x); }`.
struct Launcher {
    const char* name;
    int64_t blocks;

    template <class... Rest> Launcher(const char* kernel, int64_t count, const Rest&...) : name(kernel), blocks(count) {}
    template <class F> void operator<<(F call) const {
        npusim_launch(name, blocks, [](void* context) { (*(F*)context)(); }, &call);
    }
};

// An argument of ACLRT_LAUNCH_KERNEL, whose caller does not see the kernel. A struct comes by its address.
struct Passed {
    const void* pointer = nullptr;
    int64_t whole = 0;
    double real = 0;

    template <class T> Passed(const T& given) {
        if constexpr (std::is_convertible_v<T, const void*>) pointer = given;
        else if constexpr (std::is_class_v<T>) pointer = &given;
        else whole = int64_t(given), real = double(given);
    }
    template <class T> T as() const {
        if constexpr (std::is_pointer_v<T>) return (T)pointer;
        else if constexpr (std::is_class_v<T>) return *(const T*)pointer;
        else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) return T(whole);
        else return T(real);
    }
};

struct StubCall {
    int64_t blocks;
    std::initializer_list<Passed> arguments;

    template <class... P> void launch(const char* name, void (*entry)(P...)) const { launch(name, entry, std::index_sequence_for<P...>()); }
    template <class... P, size_t... place> void launch(const char* name, void (*entry)(P...), std::index_sequence<place...>) const {
        if (arguments.size() != sizeof...(P)) fail("gives ACLRT_LAUNCH_KERNEL more or fewer arguments than the kernel has");
        Launcher(name, blocks) << [&] { entry(arguments.begin()[place].template as<P>()...); };
    }
};

// `__ubuf__ T a[n]` becomes a reference to one of these.
template <class Array> NPUSIM_INLINE Array& local_array(int number, int space) {
    return *(Array*)(space == 6 ? npusim_array(number, sizeof(Array)) : npusim_cube_array(number, space, sizeof(Array)));
}

// A number comes as an integer and as a double, and anything else as its bytes.
template <class T> void receive_argument(T& argument) {
    const bool is_raw = receive_word();
    if (is_raw) {
        if (receive_word() != sizeof argument) fail("argument");
        return receive(&argument, sizeof argument);
    }
    const int64_t whole = receive_word();
    const double real = __builtin_bit_cast(double, receive_word());
    if constexpr (std::is_pointer_v<T> || std::is_enum_v<T> || std::is_integral_v<T>) {
        argument = (T)whole;
        if (!std::is_pointer_v<T> && ((int64_t)argument != whole || (double(whole) != real && double(uint64_t(whole)) != real)))
            fail("argument");
    } else if constexpr (!std::is_class_v<T> && !std::is_array_v<T>) {
        argument = T(real);
    } else if (real) {
        fail("argument");
    }
}

template <size_t place, class T> struct Argument {
    T value = {};
};
template <class... Each> struct Arguments : Each... {};

template <class Fields, class... P, size_t... place>
int launch_entry(void (*entry)(P...), Fields fields, std::index_sequence<place...>) {
    for (int64_t tensors = receive_word(); tensors; --tensors) npusim_add_tensor();
    Arguments<Argument<place, P>...> all;
    ((receive_argument(all.Argument<place, P>::value), fields(std::integral_constant<size_t, place>(), all.Argument<place, P>::value)), ...);
    const uint64_t workspace = receive_word();
    void (*volatile opaque)(P...) = entry;
    Launcher("", receive_word()) << [&] { npusim_keep(WORKSPACE, workspace), opaque(all.Argument<place, P>::value...); };
    return 0;
}

// `fields` is given each argument's place and value, to receive members of a struct.
template <class Fields, class... P> int launch_entry(void (*entry)(P...), Fields fields) {
    return launch_entry(entry, fields, std::index_sequence_for<P...>());
}

template <class... P> int run_main(int (*main)(P...)) {
    const int count = receive_word();
    char** words = (char**)__builtin_calloc(count + 1, sizeof(char*));
    for (int at = 0; at < count; ++at) words[at] = receive_text();
    int (*volatile opaque)(int, char**, char**) = (int (*)(int, char**, char**))main;
    return opaque(count, words, words + count);
}
}
