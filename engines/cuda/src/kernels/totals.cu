// What each reduction carries, named as in `Reduce`. None is larger than 32 bytes.

template <class T> struct Sum {
    T value;

    static INLINE Sum none() { return {T()}; }
    static INLINE Sum of(T x, i64) { return {x}; }
    INLINE Sum join(Sum other) const { return {plus(value, other.value)}; }
    INLINE void finish(i64 out) const { write(out, value); }
};

template <class T> struct Product {
    T value;

    static INLINE Product none() { return {cast<T>(1.0)}; }
    static INLINE Product of(T x, i64) { return {x}; }
    INLINE Product join(Product other) const {
        // A complex product with one would turn an infinity into NaN.
        if (other.value == none().value) return *this;
        return {value * other.value};
    }
    INLINE void finish(i64 out) const { write(out, value); }
};

template <class T, class R = RealOf<T>> struct Norm;

template <class T> struct Norm<T, f32> {
    f64 squares;

    static INLINE Norm none() { return {0.0}; }
    static INLINE Norm of(T x, i64) { return {abs2(cast<typename Traits<T>::Wide>(x))}; }
    INLINE Norm join(Norm other) const { return {squares + other.squares}; }
    INLINE void finish(i64 out) const { write(out, f32(sqrt(squares))); }
};

// Blue's method: the squares of very small and very large values are summed apart, scaled.
template <class T> struct Norm<T, f64> {
    f64 small, middle, large;

    static INLINE Norm none() { return {0.0, 0.0, 0.0}; }
    static INLINE Norm of(T x, i64) {
        bool is_small = size_of(x) < two_to(-480), is_large = size_of(x) > two_to(480);
        f64 square = abs2(x * (is_small ? two_to(600) : is_large ? two_to(-600) : 1.0));
        return {is_small ? square : 0, is_small || is_large ? 0 : square, is_large ? square : 0};
    }
    INLINE Norm join(Norm other) const {
        return {small + other.small, middle + other.middle, large + other.large};
    }
    INLINE void finish(i64 out) const {
        f64 up = two_to(600), down = two_to(-600);
        f64 norm = large != 0    ? sqrt(large + middle * down * down) * up
                   : middle != 0 ? sqrt(middle + small * down * down)
                                 : sqrt(small) * down;
        write(out, isnan(small) ? small : norm);
    }
};

// Whether `x` is a better extreme than `y`. NaN is the best.
template <bool LARGEST, class T> INLINE bool beats(T x, T y) {
    return (LARGEST ? x > y : x < y) || (x != x && y == y);
}

template <bool LARGEST, class T> INLINE T worst(T) { return T(LARGEST ? -infinity() : infinity()); }
template <bool LARGEST> INLINE i64 worst(i64) { return LARGEST ? ~LARGEST_INDEX : LARGEST_INDEX; }
template <bool LARGEST> INLINE bool worst(bool) { return !LARGEST; }

template <class T, bool LARGEST> struct Extreme {
    T value;

    static INLINE Extreme none() { return {worst<LARGEST>(T())}; }
    static INLINE Extreme of(T x, i64) { return {x}; }
    INLINE Extreme join(Extreme other) const {
        return {beats<LARGEST>(other.value, value) ? other.value : value};
    }
    INLINE void finish(i64 out) const { write(out, value); }
};

template <class T, bool LARGEST> struct Place {
    T value;
    i64 position;

    static INLINE Place none() { return {worst<LARGEST>(T()), LARGEST_INDEX}; }
    static INLINE Place of(T x, i64 position) { return {x, position}; }
    INLINE Place join(Place other) const {
        bool take = other.position < position ? !beats<LARGEST>(value, other.value)
                                              : beats<LARGEST>(other.value, value);
        return {take ? other.value : value, take ? other.position : position};
    }
    INLINE void finish(i64 out) const { write(out, position); }
};

template <class T> using Min = Extreme<T, false>;
template <class T> using Max = Extreme<T, true>;
template <class T> using ArgMin = Place<T, false>;
template <class T> using ArgMax = Place<T, true>;

// The report of a scan.
template <class T> struct Sizes {
    RealOf<T> largest, smallest, asymmetry;

    static INLINE Sizes none() { return {0, RealOf<T>(infinity()), 0}; }
    INLINE Sizes join(Sizes other) const {
        return {fmax(largest, other.largest), fmin(smallest, other.smallest),
                fmax(asymmetry, other.asymmetry)};
    }
    INLINE void finish(i64 out) const {
        write<f64>(out, largest);
        write<f64>(out + 8, smallest);
        write<f64>(out + 16, asymmetry);
    }
};

// A sum in twice the precision of a double: its rounded value, and what rounding has lost.
template <class T> struct Doubled {
    typedef typename Traits<T>::Wide Wide;
    Wide head, rest;

    static INLINE Doubled none() { return {Wide(), Wide()}; }
    INLINE Doubled join(Doubled other) const {
        Wide sum = head + other.head;
        if (sizeof(RealOf<T>) == 4) return {sum, Wide()};
        Wide taken = sum - head;
        return {sum, (head - (sum - taken)) + (other.head - taken) + (rest + other.rest)};
    }
    INLINE void finish(i64 out) const {
        write(out, cast<T>(all_finite(rest) ? head + rest : head));
    }
};
