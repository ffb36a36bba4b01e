//! Transposes a square of registers.

use bytemuck::Pod;

/// A multiple of the lanes of every register.
pub const MOST_LANES: usize = 16;

/// A loop over the registers of a square, written out so that they stay out of memory.
macro_rules! each_register {
    ($i:ident in $count:expr => $body:expr) => {
        each_register!($i in $count => $body; 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($i:ident in $count:expr => $body:expr; $($step:literal)*) => {
        $(if const { $step < $count } {
            let $i: usize = $step;
            $body;
        })*
    };
}
pub(crate) use each_register;

/// Transposes as many registers as each has lanes of `R`. The caller must be inlined into the
/// dispatch that chose them.
#[inline(always)]
pub(crate) fn transpose<R, V: Pod>(x: &mut [V; MOST_LANES]) {
    exchange_blocks::<R, V, 32>(x);
    exchange_blocks::<R, V, 16>(x);
    exchange_blocks::<R, V, 8>(x);
    exchange_blocks::<R, V, 4>(x);
}

/// Swaps the two blocks off the diagonal in each square of four blocks of `BYTES`.
#[inline(always)]
fn exchange_blocks<R, V: Pod, const BYTES: usize>(x: &mut [V; MOST_LANES]) {
    if const { size_of::<R>() <= BYTES && BYTES < size_of::<V>() } {
        let apart = BYTES / size_of::<R>();
        each_register!(pair in size_of::<V>() / size_of::<R>() / 2 => {
            let i = pair / apart * 2 * apart + pair % apart;
            [x[i], x[i + apart]] = exchange::<V, BYTES>(x[i], x[i + apart]);
        });
    }
}

/// The even blocks of both registers in turns, and their odd ones.
#[inline(always)]
fn exchange<V: Pod, const BYTES: usize>(mut a: V, mut b: V) -> [V; 2] {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: only AVX-512 has registers of 64 bytes, and only AVX2 is chosen for those of 32.
    unsafe {
        use std::arch::x86_64::*;

        use bytemuck::cast;
        if const { size_of::<V>() == 64 } {
            let [even, odd] = const { [sources(BYTES / 4, 0), sources(BYTES / 4, BYTES / 4)] };
            let even = _mm512_permutex2var_epi32(cast(a), cast(even), cast(b));
            return cast([even, _mm512_permutex2var_epi32(cast(a), cast(odd), cast(b))]);
        }
        if const { size_of::<V>() == 32 } {
            let (a, b): (__m256, __m256) = (cast(a), cast(b));
            return match BYTES {
                16 => cast([
                    _mm256_permute2f128_ps::<0x20>(a, b),
                    _mm256_permute2f128_ps::<0x31>(a, b),
                ]),
                8 => cast([_mm256_shuffle_ps::<0x44>(a, b), _mm256_shuffle_ps::<0xEE>(a, b)]),
                _ => cast([
                    _mm256_blend_ps::<0xAA>(a, _mm256_moveldup_ps(b)),
                    _mm256_blend_ps::<0xAA>(_mm256_movehdup_ps(a), b),
                ]),
            };
        }
    }
    let (first, second) = (bytemuck::bytes_of_mut(&mut a), bytemuck::bytes_of_mut(&mut b));
    for (first, second) in first.chunks_exact_mut(2 * BYTES).zip(second.chunks_exact_mut(2 * BYTES))
    {
        first[BYTES..].swap_with_slice(&mut second[..BYTES]);
    }
    [a, b]
}

/// For each 32-bit lane, where in two registers it comes from, if blocks are `len` lanes long.
#[cfg(target_arch = "x86_64")]
const fn sources(len: usize, skip: usize) -> [u32; 16] {
    let (mut sources, mut lane) = ([0; 16], 0);
    while lane < 16 {
        sources[lane] = (skip + if lane & len == 0 { lane } else { 16 + lane - len }) as u32;
        lane += 1;
    }
    sources
}
