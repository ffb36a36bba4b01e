// Rotates or swaps two arrays. Each thread has one pair of entries.

struct Rotation {
    Constant h[4];
};

struct Pairs {
    i64 items, rows, cols, swap;
};

KERNEL(256) rotate(Rotation by, View<T> x, View<T> y, Pairs pairs) {
    const i64 line = thread_number() / pairs.rows, row = thread_number() % pairs.rows;
    const i64 item = line / pairs.cols, col = line % pairs.cols;
    if (item >= pairs.items) return;
    const T first = x.at(item, row, col), second = y.at(item, row, col);
    x.at(item, row, col) = pairs.swap ? second : by.h[0].value() * first + by.h[1].value() * second;
    y.at(item, row, col) = pairs.swap ? first : by.h[2].value() * first + by.h[3].value() * second;
}
