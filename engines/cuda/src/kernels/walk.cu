// How threads share out a box of entries; see walk.rs. AXES, LINES and UNROLL are defined.

// Division of a number below 2^31, by a product and a shift.
struct Divisor {
    u32 value, factor, shift, unused;

    // Returns the remainder, and leaves the quotient in `n`.
    INLINE u32 split(u32& n) const {
        u32 quotient = (__umulhi(n, factor) + n) >> shift, rest = n - quotient * value;
        n = quotient;
        return rest;
    }
};

struct Axis {
    Divisor threads, blocks;
    i64 length;
    i64 span;  // entries that one block covers
    // What a thread's place adds to its rank within its team, and to the number of that team.
    u32 rank_weight, team_weight;
    // Where a reduction's partial results go: by entry on a kept axis, by block on a reduced one.
    i64 entry_weight, block_weight;
};

// A linear function of an entry's coordinates: an address, or an index such as the row.
struct Line {
    i64 base, step, stride[AXES];
};

struct Walk {
    Axis axis[AXES];
    i64 stepping_axis, step, rounds, team_size, teams;
    Line line[LINES];
};

// The entries of one thread.
struct Cursor {
    i64 at[LINES];
    i64 left;  // entries from here to the end of the stepping axis, or zero if outside the box
    i64 partial;
    u32 rank, team;
    bool kept_inside;

    INLINE Cursor(const Walk& walk) : left(0), partial(0), rank(0), team(0), kept_inside(true) {
        u32 thread = threadIdx.x, block = blockIdx.x;
        bool inside = true;
#pragma unroll
        for (int i = 0; i < LINES; i++) at[i] = walk.line[i].base;
#pragma unroll
        for (int a = 0; a < AXES; a++) {
            const Axis& axis = walk.axis[a];
            if (a > 0 && axis.length == 1) break;
            u32 place = axis.threads.split(thread), tile = axis.blocks.split(block);
            i64 x = tile * axis.span + place;
#pragma unroll
            for (int i = 0; i < LINES; i++) at[i] += x * walk.line[i].stride[a];
            if (a == walk.stepping_axis) left = axis.length - x;
            inside = inside && x < axis.length;
            kept_inside = kept_inside && (x < axis.length || axis.team_weight == 0);
            rank += place * axis.rank_weight;
            team += place * axis.team_weight;
            partial += x * axis.entry_weight + tile * axis.block_weight;
        }
        if (!inside) left = 0;
    }

    INLINE void advance(const Walk& walk) {
#pragma unroll
        for (int i = 0; i < LINES; i++) at[i] += walk.line[i].step;
        left -= walk.step;
    }
};

template <class T> INLINE T read(bool inside, i64 address) {
    T value = T();
    if (inside) value = *reinterpret_cast<const T*>(address);
    return value;
}

template <class T> INLINE void write(i64 address, T value) {
    *reinterpret_cast<T*>(address) = value;
}
