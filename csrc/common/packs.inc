// Vectors of one instruction set's width.

#ifdef SHAPEBENCH_VECTORS
template <class Value>
constexpr int width = vector_bytes / sizeof(Value);
template <class Value>
struct PackOf {
    typedef Value type __attribute__((vector_size(vector_bytes)));
};
template <class Value>
using Pack = typename PackOf<Value>::type;
#else
template <class Value>
constexpr int width = 1;
template <class Value>
using Pack = Value;
#endif

template <class Value, class Stored>
inline Pack<Value> load(const Stored* from) {
    Pack<Value> pack;
    if constexpr (std::is_same_v<Value, Stored>) {
        std::memcpy(&pack, from, sizeof pack);
    } else {
        Value wide[width<Value>];
        for (int k = 0; k < width<Value>; ++k) wide[k] = from[k];
        std::memcpy(&pack, wide, sizeof pack);
    }
    return pack;
}
template <class Value>
inline void store(Value* to, Pack<Value> pack) {
    std::memcpy(to, &pack, sizeof pack);
}
template <class Value>
inline Pack<Value> splat(Value value) {
    return value - Pack<Value>{};
}
template <class P>
inline P low(P a, P b) {
    return a < b ? a : b;
}
template <class P>
inline P high(P a, P b) {
    return a > b ? a : b;
}

template <class Value, class P>
inline Value least(P pack) {
#ifdef SHAPEBENCH_VECTORS
    if constexpr (sizeof(P) == 2 * sizeof(Value)) {
        return low<Value>(pack[0], pack[1]);
    } else {
        typedef Value Half __attribute__((vector_size(sizeof(P) / 2)));
        Half first, second;
        std::memcpy(&first, &pack, sizeof first);
        std::memcpy(&second, reinterpret_cast<const char*>(&pack) + sizeof first, sizeof second);
        return least<Value>(first < second ? first : second);
    }
#else
    return pack;
#endif
}

template <class P>
inline P magnitude(P floats) {
#ifdef SHAPEBENCH_VECTORS
    return P(Pack<std::int32_t>(floats) & INT32_MAX);
#else
    return std::abs(floats);
#endif
}

// A bit for each lane in which a <= b, the first lowest. Compilers make slow code of the plain loop.
template <class P>
inline std::uint64_t at_most(P a, P b) {
#ifdef SHAPEBENCH_X86_VARIANTS
    if constexpr (sizeof(P) == 64) return _mm512_cmp_ps_mask(a, b, _CMP_LE_OQ);
    if constexpr (sizeof(P) == 32) return _mm256_movemask_ps(P(a <= b));
    if constexpr (sizeof(P) == 16) return _mm_movemask_ps(P(a <= b));
#else
    float left[width<float>], right[width<float>];
    store(left, a), store(right, b);
    std::uint32_t bits = 0;
    for (int k = 0; k < width<float>; ++k) bits |= left[k] <= right[k] ? single_bits[k] : 0;
    return bits;
#endif
}

// The same for a < b, in lanes of std::uint16_t or std::int32_t.
template <class Value, class P>
inline std::uint64_t below(P a, P b) {
#ifdef SHAPEBENCH_X86_VARIANTS
    if constexpr (sizeof(Value) == 4) {
        if constexpr (sizeof(P) == 64) return _mm512_cmplt_epi32_mask(__m512i(a), __m512i(b));
        if constexpr (sizeof(P) == 32) return _mm256_movemask_ps(__m256(a < b));
        if constexpr (sizeof(P) == 16) return _mm_movemask_ps(__m128(a < b));
    } else if constexpr (sizeof(P) == 64) {
        return _mm512_cmplt_epu16_mask(__m512i(a), __m512i(b));
    } else if constexpr (sizeof(P) == 32) {
        const __m256i is = __m256i(a < b);
        return _mm_movemask_epi8(
            _mm_packs_epi16(_mm256_castsi256_si128(is), _mm256_extracti128_si256(is, 1)));
    } else {
        return _mm_movemask_epi8(_mm_packs_epi16(__m128i(a < b), __m128i{}));
    }
#else
    Value left[width<Value>], right[width<Value>];
    store(left, a), store(right, b);
    std::uint32_t bits = 0;
    for (int k = 0; k < width<Value>; ++k) bits |= left[k] < right[k] ? single_bits[k] : 0;
    return bits;
#endif
}
