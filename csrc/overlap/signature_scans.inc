// The loops over signatures.

using Sums = Pack<std::uint64_t>;

// In each lane, the sum of the differences between its eight bytes in a and in b.
template <class P>
inline P byte_distances(P a, P b) {
#if defined(SHAPEBENCH_X86_VARIANTS)
    if constexpr (sizeof(P) == 64) return P(_mm512_sad_epu8(__m512i(a), __m512i(b)));
    if constexpr (sizeof(P) == 32) return P(_mm256_sad_epu8(__m256i(a), __m256i(b)));
    if constexpr (sizeof(P) == 16) return P(_mm_sad_epu8(__m128i(a), __m128i(b)));
#elif defined(SHAPEBENCH_VECTORS) && defined(__ARM_NEON)
    return P(vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vabdq_u8(uint8x16_t(a), uint8x16_t(b))))));
#else
    P sums{};
    for (int shift = 0; shift < 64; shift += 8) {
        const P own = a >> shift & 255, other = b >> shift & 255;
        sums += high(own, other) - low(own, other);
    }
    return sums;
#endif
}

struct SignatureScans {
    // Packs `count` cells' areas into a word for each of 32 shapes, and adds to their roundings.
    static void to_bytes(const std::int32_t* areas, const std::int32_t* lows, int count, float unit,
                         std::uint64_t* packed, float* __restrict roundings) {
        std::uint32_t halves[2][at_once] = {};
        for (int c = 0; c < count; ++c) {
            for (int k = 0; k < at_once; ++k) {
                const float value = low(float(high(areas[c * at_once + k] - lows[c], 0)) / unit, 255.0f);
                const std::int32_t byte = std::int32_t(value + 0.5f);
                halves[c / 4][k] |= std::uint32_t(byte) << c % 4 * 8;
                roundings[k] += std::abs(value - float(byte));
            }
        }
        for (int k = 0; k < at_once; ++k) packed[k] = halves[0][k] | std::uint64_t{halves[1][k]} << 32;
    }

    // The bounds from some `rows` of a to the first `columns` of b, a multiple of 16. They are in 65535ths,
    // and rounded down to even numbers.
    static void bounds(const SignatureView& a, const std::int64_t* rows, int n_rows, const SignatureView& b,
                       int columns, Word* out, std::ptrdiff_t stride) {
        std::vector<std::uint64_t> own(std::size_t(n_rows + tile) * a.words);
        for (int r = 0; r < n_rows; ++r)
            for (int word = 0; word < a.words; ++word)
                own[(r / tile * a.words + word) * tile + r % tile] =
                    a.bytes[a.place(int(rows[r]), word, a.words)];
        for (int first = 0; first < columns; first += stretch) {  // a stretch of b stays in the cache
            const int count = low(stretch, columns - first);
            for (int r = 0; r < n_rows; r += tile) {
                alignas(64) std::int32_t distances[tile][stretch];
                l1_distances(&own[r * a.words], b.bytes + std::size_t(first) * b.words, b.words, count,
                             distances);
                for (int t = 0; t < low(tile, n_rows - r); ++t)
                    to_bounds(distances[t], a.areas[rows[r + t]], a.roundings[rows[r + t]], b.areas + first,
                              b.roundings + first, count, out + (r + t) * stride + first);
            }
        }
    }

private:
    static constexpr int tile = 4, stretch = 128, block = SignatureView::block;

    static void l1_distances(const std::uint64_t* own, const std::uint64_t* others, int words, int count,
                             std::int32_t (*out)[stretch]) {
        for (int first = 0; first < count; first += block, others += words * block) {
            for (int l = 0; l < block / 2; l += width<std::uint64_t>) {
                Sums even[tile] = {}, odd[tile] = {};
                for (int word = 0; word < words; ++word) {
                    const Sums evens = load<std::uint64_t>(others + word * block + l),
                               odds = load<std::uint64_t>(others + word * block + block / 2 + l);
                    for (int t = 0; t < tile; ++t) {
                        const Sums bytes = splat(own[word * tile + t]);
                        even[t] += byte_distances(bytes, evens), odd[t] += byte_distances(bytes, odds);
                    }
                }
                for (int t = 0; t < tile; ++t) {
                    const Sums both = even[t] | odd[t] << 32;  // little-endian
                    std::memcpy(&out[t][first + 2 * l], &both, sizeof both);
                }
            }
        }
    }

    // The scale is a hair short of 2 × 65535, for the rounding here. Half of the result is then doubled.
    static void to_bounds(const std::int32_t* distances, float area, float rounding, const float* areas,
                          const float* roundings, int count, Word* out) {
        for (int k = 0; k < count; ++k) {
            const float apart = float(distances[k]) - rounding - roundings[k];
            const float half = 65534.0f * apart / (std::abs(apart) + area + areas[k]);
            out[k] = Word(2 * high(std::int32_t(half), 0));
        }
    }
};
