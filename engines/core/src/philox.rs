//! The counter-based generator Philox 4×32-10, which defines every engine's random numbers.

/// The 128 random bits for one position of the sequence of one seed.
#[inline(always)]
pub fn block(seed: u64, position: u64) -> [u32; 4] {
    let mut key = [seed as u32, (seed >> 32) as u32];
    let mut x = [position as u32, (position >> 32) as u32, 0, 0];
    for _ in 0..10 {
        let p = u64::from(x[0]) * 0xD251_1F53;
        let q = u64::from(x[2]) * 0xCD9E_8D57;
        x = [
            (q >> 32) as u32 ^ x[1] ^ key[0],
            q as u32,
            (p >> 32) as u32 ^ x[3] ^ key[1],
            p as u32,
        ];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    x
}

/// Two numbers in [0, 1), each the top `bits` bits of one half of the [`block`].
#[inline(always)]
pub fn uniform_pair(seed: u64, position: u64, bits: u32) -> [f64; 2] {
    let x = block(seed, position);
    let unit = |low: u32, high: u32| {
        ((u64::from(high) << 32 | u64::from(low)) >> (64 - bits)) as f64 / (1_u64 << bits) as f64
    };
    [unit(x[0], x[1]), unit(x[2], x[3])]
}

#[cfg(test)]
mod tests {
    #[test]
    fn zero_key_and_counter_give_the_published_block() {
        assert_eq!(super::block(0, 0), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    }
}
