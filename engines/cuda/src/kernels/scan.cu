// The entries of a scan: each is measured, and copied on the way.

enum { REPORT, FROM, TO, MIRROR };  // for a triangle, the last line is row − col

struct Extra {
    i64 conjugated, copies;
};

struct Entry {
    T x, mirror;
    i64 to, depth;

    INLINE void load(bool inside, const i64* at, const Extra&) {
        to = at[TO];
        depth = TRIANGLE ? at[LINES - 1] : 1;
        x = read<T>(inside && depth >= 0, at[FROM]);
        mirror = read<T>(MIRRORED && inside && depth >= 0, at[MIRRORED ? MIRROR : FROM]);
    }

    static INLINE Total measure(T value) {
        RealOf<T> size = size_of(value), none = infinity();
        return {all_finite(value) ? size : none, size > 0 ? size : none, 0};
    }

    INLINE Total total(bool inside, const Extra& extra) const {
        T copy = depth > 0 ? conj_if(extra.conjugated != 0, x) : cast<T>(re(x));
        if (inside && extra.copies) write(to, copy);
        if (!MIRRORED) return measure(copy);
        Total sizes = measure(x).join(measure(mirror));
        sizes.asymmetry = size_of(x - conj(mirror));
        return sizes;
    }
};
