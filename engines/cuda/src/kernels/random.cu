// Philox 4×32-10, as in `orthant_core::philox`. Line 1 is the entry's position.

typedef T Value;

struct Extra {
    u64 seed;
};

INLINE f64 unit(u32 low, u32 high, int bits) {
    return f64((u64(high) << 32 | low) >> (64 - bits)) * two_to(-bits);
}

struct Entry {
    u64 position;

    static INLINE bool covers(const i64*, const Extra&) { return true; }
    INLINE void load(bool, const i64* at, const Extra&) { position = at[1]; }

    INLINE T value(bool, const Extra& extra) const {
        u32 key0 = extra.seed, key1 = extra.seed >> 32;
        u32 x0 = position, x1 = position >> 32, x2 = 0, x3 = 0;
#pragma unroll
        for (int round = 0; round < 10; round++) {
            u64 p = u64(x0) * 0xD2511F53u, q = u64(x2) * 0xCD9E8D57u;
            x0 = u32(q >> 32) ^ x1 ^ key0;
            x1 = u32(q);
            x2 = u32(p >> 32) ^ x3 ^ key1;
            x3 = u32(p);
            key0 += 0x9E3779B9u;
            key1 += 0xBB67AE85u;
        }
        int bits = NORMAL || sizeof(RealOf<T>) == 8 ? 53 : 24;
        c64 pair = {unit(x0, x1, bits), unit(x2, x3, bits)};
        if (!NORMAL) return cast<T>(pair);
        c64 turn;
        sincospi(2 * pair.im, &turn.im, &turn.re);
        return cast<T>(turn * sqrt((Traits<T>::complex ? -1 : -2) * log(1 - pair.re)));
    }
};
