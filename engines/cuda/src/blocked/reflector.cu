// I − tau·v·vᴴ, whose adjoint takes a vector to (beta, 0, ...). The first entry of v is one, and the
// others are those of the vector times `scale`.
struct Reflector {
    T tau, scale;
    R beta;

    // `tail` is the sum of the squares of all entries but the first. The matrix is of moderate size,
    // so a vector whose squares lose digits to underflow is negligible, and is taken as zero.
    INLINE Reflector(T head, R tail) {
        const R square = abs2(head) + tail;
        const bool negligible = square < R(sizeof(R) == 4 ? 0x1p-100 : 0x1p-900);
        beta = negligible ? R(0) : -copysign(sqrt(square), re(head));
        const T gap = head - cast<T>(beta);
        tau = negligible ? T() : -gap / beta;
        scale = negligible ? T() : conj(gap) / abs2(gap);
    }
};
