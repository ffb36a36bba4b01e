// The entries of a reduction's later passes: partial results, which line 1 counts.

struct Extra {
    const Total* partials;
};

struct Entry {
    Total partial;

    INLINE void load(bool inside, const i64* at, const Extra& extra) {
        partial = inside ? extra.partials[at[1]] : Total::none();
    }
    INLINE Total total(bool, const Extra&) const { return partial; }
};
