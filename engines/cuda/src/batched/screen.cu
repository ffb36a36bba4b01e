// Checks the input of a fused call whose own kernel is too slow to run in vain. The first flag says
// how it is read, and the second whether each column must be of an ordinary size, or only the whole.
enum { GENERAL, HERMITIAN, LOWER };

KERNEL(THREADS) screen(const Arguments arguments) {
    __shared__ Tile tiles[TEAMS];
    Tile& tile = tiles[team()];
    const int mode = arguments.flags[0], j = min(lane(), N - 1);
    load_tile(tile, operand(arguments, 0).band(mode == LOWER ? 0 : -32, 32));
    R own = 0, asymmetry = 0;
    bool sound = true;
#pragma unroll
    for (int i = 0; i < N; i++) {
        T x = tile.col[j].at[i];
        if (mode == LOWER && i == j) x = cast<T>(re(x));
        if (mode == HERMITIAN) asymmetry = fmax(asymmetry, size_of(x - conj(tile.col[i].at[j])));
        own = fmax(own, size_of(x));
        sound &= all_finite(x);
    }
    const R largest = team_max(own), size = arguments.flags[1] ? own : largest;
    sound &= (size == 0 || is_ordinary(size)) && asymmetry <= ASYMMETRY * largest;
    operand<f64>(arguments, 1).set(lane(), 0, largest);
    mark(arguments, DECLINED, !sound);
}
