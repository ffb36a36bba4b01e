// Stores the value of each `Entry` at the address of line 0.

KERNEL(256) store(const Walk walk, const Extra extra) {
    Cursor cursor(walk);
    const i64 out = cursor.at[0];
    // All loads come first, so that they are in flight together.
    Entry entries[UNROLL];
    bool inside[UNROLL], any = false;
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        inside[u] = cursor.left > 0 && Entry::covers(cursor.at, extra);
        any = any || inside[u];
        entries[u].load(inside[u], cursor.at, extra);
        cursor.advance(walk);
    }
    if (!any) return;
    Value values[UNROLL];
#pragma unroll
    for (int u = 0; u < UNROLL; u++) values[u] = entries[u].value(inside[u], extra);
#pragma unroll
    for (int u = 0; u < UNROLL; u++) {
        if (inside[u]) write(out + u * walk.line[0].step, values[u]);
    }
}
