// One core's calls, folded into loops as they come. running/log.py reads the words.
//
// When the last three windows of nodes match, with constant steps in their addresses, they become a loop,
// which later windows extend. A loop is a node like any other, so nests and ping-pong buffers fold too.
//   a call: CALL, site, name, kinds, a total for each class of scalar work before it, its arguments
//   a loop: LOOP, trips, nodes in the body, number of steps, a step for each address in the body, the body
#pragma once
#include <stdlib.h>
#include <string.h>

#include "../shared/channel.h"

namespace npusim {
template <class T> struct List {
    T* items;
    int64_t size, room;

    T& operator[](int64_t at) { return items[at]; }
    void resize(int64_t count) {
        if (count > room && !(items = (T*)realloc(items, (room = 2 * count) * sizeof(T)))) fail("memory");
        size = count;
    }
    void add(const T& item) {
        resize(size + 1);
        items[size - 1] = item;
    }
    void release() {
        free(items);
        *this = {};
    }
};

// FIXED words must match. A VALUE that differs between trips becomes VARIES, and TOTALs add up.
enum Role : char { FIXED, ADDRESS, VALUE, TOTAL };
constexpr int64_t CALL = 0, LOOP = 1, VARIES = 0x7a5a5a5a5a5a5a5b, LOOP_HEAD = 4, MAX_WINDOW = 512;

class Log {
public:
    List<int64_t> words;

    int64_t nodes() const { return nodes_.size; }
    void begin() { nodes_.add({words.size, 0, 0}); }
    void add(Role role, int64_t word) {
        words.add(word);
        roles_.add(role);
        if (role == FIXED) last().shape = mix(last().shape, word);
    }
    void fold() {
        while (fold_once()) {}
    }
    void release() { words.release(), roles_.release(), nodes_.release(); }

private:
    struct Node {
        int64_t start;
        uint64_t shape;  // a hash of its FIXED words, which only says where to look closer
        int64_t width;   // of a loop's body
    };
    List<Role> roles_;
    List<Node> nodes_;

    static uint64_t mix(uint64_t hash, uint64_t word) { return ((hash >> 29) ^ hash ^ word) * 0x9e3779b97f4a7c15; }
    Node& last() { return nodes_[nodes_.size - 1]; }

    bool fold_once() {
        const int64_t count = nodes_.size;
        const uint64_t shape = last().shape;
        for (int64_t width = 1; width < count && width <= MAX_WINDOW; ++width) {
            const Node& before = nodes_[count - 1 - width];
            if (before.width == width && extend(width)) return true;
            if (before.shape == shape && 3 * width <= count && nodes_[count - 1 - 2 * width].shape == shape &&
                make_loop(width))
                return true;
        }
        return false;
    }

    // Whether the words from `later` are those from `first`, that many trips on.
    bool repeats(int64_t first, int64_t later, int64_t length, const int64_t* step, int64_t trips) {
        for (int64_t at = 0; at < length; ++at) {
            Role role = roles_[first + at];
            int64_t moved = words[later + at] - words[first + at];
            if (role != roles_[later + at] || (role == FIXED && moved) ||
                (role == ADDRESS && moved != trips * *step++))
                return false;
        }
        return true;
    }

    void absorb(int64_t first, int64_t later, int64_t length) {
        for (int64_t at = 0; at < length; ++at) {
            int64_t &kept = words[first + at], word = words[later + at];
            if (roles_[first + at] == TOTAL) kept += word;
            if (roles_[first + at] == VALUE && kept != word) kept = VARIES;
        }
    }

    void cut(int64_t nodes, int64_t size) { nodes_.size = nodes, words.size = roles_.size = size; }

    bool extend(int64_t width) {
        Node& loop = nodes_[nodes_.size - 1 - width];
        const int64_t steps = loop.start + LOOP_HEAD, body = steps + words[steps - 1];
        const int64_t window = nodes_[nodes_.size - width].start, length = words.size - window;
        if (window - body != length || !repeats(body, window, length, &words[steps], words[loop.start + 1]))
            return false;
        absorb(body, window, length);
        ++words[loop.start + 1], ++loop.shape;
        cut(nodes_.size - width, window);
        return true;
    }

    bool make_loop(int64_t width) {
        const int64_t node = nodes_.size - 3 * width, first = nodes_[node].start;
        const int64_t second = nodes_[node + width].start, length = second - first;
        if (words.size - first != 3 * length) return false;
        uint64_t shape = LOOP;
        for (int64_t at = node; at < node + width; ++at) {
            if (nodes_[at].shape != nodes_[at + width].shape) return false;
            shape = mix(shape, nodes_[at].shape);
        }
        static List<int64_t> steps;
        steps.size = 0;
        for (int64_t at = 0; at < length; ++at)
            if (roles_[first + at] == ADDRESS) steps.add(words[second + at] - words[first + at]);
        if (!repeats(first, second, length, steps.items, 1) ||
            !repeats(first, second + length, length, steps.items, 2))
            return false;
        absorb(first, second, length), absorb(first, second + length, length);

        const int64_t head = LOOP_HEAD + steps.size;  // which is shorter than the two windows that go
        memmove(&words[first + head], &words[first], length * sizeof(int64_t));
        memmove(&roles_[first + head], &roles_[first], length);
        memset(&roles_[first], FIXED, head);
        words[first] = LOOP, words[first + 1] = 3, words[first + 2] = width, words[first + 3] = steps.size;
        for (int64_t at = 0; at < steps.size; ++at) shape = mix(shape, words[first + LOOP_HEAD + at] = steps[at]);
        cut(node + 1, first + head + length);
        last() = {first, shape, width};
        return true;
    }
};
}
