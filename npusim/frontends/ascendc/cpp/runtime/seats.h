// Where a core of a launch sits, as program/cube.py has it, and the flags between the cores of a mixed one.
#pragma once
#include "log.h"

namespace npusim {
struct Seats {
    static constexpr int MODES = 5, IDS = 32;
    struct Counts {
        int64_t arrived[MODES][IDS], waited[MODES][IDS];
    };
    int64_t blocks, vectors, cubes;  // the last two for each block
    Counts* counts;

    int64_t size() const { return blocks * (vectors + cubes); }
    bool is_mixed() const { return vectors && cubes; }
    bool is_cube(int64_t seat) const { return seat >= blocks * vectors; }
    int64_t block(int64_t seat) const { return is_cube(seat) ? seat - blocks * vectors : seat / vectors; }
    int64_t sub_block(int64_t seat) const { return is_cube(seat) ? 0 : seat % vectors; }
    int64_t seat(int64_t block, int64_t place) const { return place < vectors ? block * vectors + place : blocks * vectors + block; }

    // Whether all that a wait needs have arrived.
    bool lets_through(int64_t own, int mode, int id) const {
        const int64_t round = counts[own].waited[mode][id];
        const bool on_cube = is_cube(own);
        int64_t first = seat(block(own), 0), count = vectors;
        if (mode == 0) first = on_cube ? blocks * vectors : 0, count = on_cube ? blocks : blocks * vectors;
        else if (mode > 1 && !on_cube) first = seat(block(own), vectors), count = 1;
        if (mode == 4 && on_cube) first += id / 16 % vectors, count = 1, id %= 16;
        else if (mode == 4) id = (id + 16 * sub_block(own)) % IDS;
        for (int64_t peer = first; peer < first + count; ++peer)
            if (counts[peer].arrived[mode][id] <= round) return false;
        return true;
    }
};
}
