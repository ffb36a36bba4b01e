// Joins the `Total` of each `Entry`: a few in each thread, then by a tree in each team. The result
// goes to `partials`, or, if that is null, to the address of line 0.

KERNEL(256) reduce(const Walk walk, const Extra extra, Total* partials) {
    __shared__ Total totals[256];
    Cursor cursor(walk);
    const i64 out = cursor.at[0];
    Total total = Total::none();
#pragma unroll 1
    for (int round = 0; round < walk.rounds && cursor.left > 0; round++) {
        Entry entries[UNROLL];
        bool inside[UNROLL];
#pragma unroll
        for (int u = 0; u < UNROLL; u++) {
            inside[u] = cursor.left > 0;
            entries[u].load(inside[u], cursor.at, extra);
            cursor.advance(walk);
        }
        Total part = entries[0].total(true, extra);
#pragma unroll
        for (int u = 1; u < UNROLL; u++) {
            Total next = entries[u].total(inside[u], extra);
            if (inside[u]) part = part.join(next);
        }
        total = round == 0 ? part : total.join(part);
    }
    const u32 teams = walk.teams, slot = cursor.rank * teams + cursor.team;
    for (u32 half = walk.team_size / 2; half > 0; half /= 2) {
        // Each slot is written once, so one barrier for each level is enough.
        if (cursor.rank >= half && cursor.rank < 2 * half) totals[slot] = total;
        __syncthreads();
        if (cursor.rank < half) total = total.join(totals[slot + half * teams]);
    }
    if (cursor.rank != 0 || !cursor.kept_inside) return;
    if (partials) {
        partials[cursor.partial] = total;
    } else {
        total.finish(out);
    }
}
