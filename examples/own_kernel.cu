// Replaces each entry by the nearest number between `low` and `high`.
extern "C" __global__ void clip(double* x, unsigned long long len, double low, double high) {
    const unsigned long long i = (unsigned long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < len) x[i] = fmin(fmax(x[i], low), high);
}
