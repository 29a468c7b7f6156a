// What every .cu file begins with.
//
// A kernel's first argument is its number of *items*. Items share nothing but atomic operations, and every
// result is the same in whatever order they are done. So the tests can also run a kernel as a plain loop.

using Index = long long;
using Word = unsigned int;
using Depth = unsigned short;

#define KERNEL extern "C" __global__ void
#define FOR_EACH(item, n) \
    for (Index item = Index(blockIdx.x) * blockDim.x + threadIdx.x; item < (n); \
         item += Index(gridDim.x) * blockDim.x)

template <class T> __device__ T lesser(T a, T b) { return b < a ? b : a; }
template <class T> __device__ T greater(T a, T b) { return a < b ? b : a; }
template <class T> __device__ void exchange(T& a, T& b) { const T was = a; a = b, b = was; }

// Spans for the overlap kernel: see overlap/cuda.py.
constexpr int LANES = 64;
struct alignas(16) Item {
    Word rights[LANES], negated_lefts[LANES];
};

// A row of the table in surfaces/cuda/batches.py.
struct Mesh {
    const double* vertices;
    Index n_vertices;
    const int* faces;
    Index n_faces;
};
