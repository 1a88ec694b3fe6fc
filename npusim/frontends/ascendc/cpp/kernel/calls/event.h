// How a call's arguments become words of the log. Each has two letters: its kind, and its NumPy type.
//   g, u: an address in GM or UB    v: a value, which never decides timing    i: an integer    t: a text
#pragma once
#include "../language.h"

namespace npusim {
template <class T, class = void> constexpr char own_letter = 0;
template <class T> constexpr char own_letter<T, std::void_t<decltype(T::npusim_letter)>> = T::npusim_letter;

template <class T> constexpr char type_letter() {
    using U = std::remove_cv_t<T>;
    if constexpr (std::is_void_v<U>) return 'B';
    else if constexpr (std::is_same_v<U, AscendC::int4b_t>) return '4';
    else if constexpr (own_letter<U> != 0) return own_letter<U>;
    else if constexpr (std::is_same_v<U, half>) return 'e';
    else if constexpr (std::is_same_v<U, bfloat16_t>) return 'E';
    else if constexpr (std::is_floating_point_v<U>) return sizeof(U) == 4 ? 'f' : 'd';
    else return (std::is_signed_v<U> ? "BbhBiBBBq" : "BBHBIBBBQ")[sizeof(U) <= 8 ? sizeof(U) : 0];
}

template <char Kind, char Type = '-'> struct Word {
    static constexpr char kind = Kind, type = Type;
    uint64_t bits;
};
template <class T> using Global = Word<'g', type_letter<T>()>;
template <class T> using Local = Word<'u', type_letter<T>()>;
// Keeps an argument from deciding a template's type.
template <class T> using Given = typename std::enable_if<true, T>::type;

template <class T> NPUSIM_INLINE Word<'v', type_letter<T>()> value(T number) {
    using Bits = std::conditional_t<sizeof(T) == 1, uint8_t, std::conditional_t<sizeof(T) == 2, uint16_t,
                 std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>>;
    return {npusim_value(__builtin_bit_cast(Bits, number))};
}

template <class T> NPUSIM_INLINE auto word(const T& argument) {
    if constexpr (std::is_convertible_v<T, const char*>) return Word<'t'>{uint64_t((const char*)argument)};
    else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) return Word<'i'>{uint64_t(argument)};
    else return argument.npusim_word();
}
template <char Kind, char Type> NPUSIM_INLINE Word<Kind, Type> word(const Word<Kind, Type>& ready) { return ready; }

template <class... W> struct Kinds {
    char letters[2 * sizeof...(W) + 1] = {};
    constexpr Kinds() {
        int at = 0;
        ((letters[at++] = W::kind, letters[at++] = W::type), ...);
    }
};

// `name` is a method of replay/calls.py, or a call of the C API.
template <class... A> NPUSIM_INLINE void emit(const char* name, const A&... arguments) {
    static constexpr Kinds<decltype(word(arguments))...> kinds;
    npusim_event(name, kinds.letters, word(arguments).bits...);
}

// The places of npusim_keep. Those from EVENTS on hold the ids taken of each HardEvent.
enum Kept { LAST_SUM, WORKSPACE, EVENTS };
constexpr const char* PIPE_NAMES[] = {"PIPE_S",    "PIPE_V",    "PIPE_M",   "PIPE_MTE1",
                                      "PIPE_MTE2", "PIPE_MTE3", "PIPE_ALL", "PIPE_FIX"};
}
