// The loops over spans.

struct SpanScans {
    // Gives each of 32 shapes a layer from the `slot`-th items of some rows, unless it has no span in them.
    static void add_layers(const SpanLanes& spans, int first_row, int rows, int slot, Word* layers,
                           std::uint32_t* next) {
        alignas(64) Word lefts[square] = {}, rights[square] = {}, turned[2][square];
        Word any[at_once] = {};
        for (int r = 0; r < rows; ++r) {
            const std::int64_t item = spans.offsets[first_row + r] + slot;
            if (item >= spans.offsets[first_row + r + 1]) continue;
            std::memcpy(lefts + r * at_once, spans.lefts(item), sizeof any);
            std::memcpy(rights + r * at_once, spans.rights(item), sizeof any);
            for (int k = 0; k < at_once; ++k) any[k] |= rights[r * at_once + k];
        }
        transpose(lefts, turned[0]), transpose(rights, turned[1]);
        for (int k = 0; k < at_once; ++k) {
            Word* layer = layers + std::size_t(next[k]) * layer_size;
            std::memcpy(layer, turned[0] + k * at_once, sizeof any);
            std::memcpy(layer + at_once, turned[1] + k * at_once, sizeof any);
            next[k] += any[k] != 0;
        }
    }

    // The area that two shapes share. A lane sums one row at a time, which 16 bits hold.
    static std::int64_t overlap(const Word* a, const std::uint32_t* a_starts, const Word* b,
                                const std::uint32_t* b_starts, int chunks) {
        constexpr int w = width<Word>, packs = at_once / w;
        std::uint32_t totals[at_once / 2] = {};
        for (int chunk = 0; chunk < chunks; ++chunk) {
            Pack<Word> sums[packs] = {};
            for (std::size_t i = a_starts[chunk]; i < a_starts[chunk + 1]; ++i) {
                for (std::size_t j = b_starts[chunk]; j < b_starts[chunk + 1]; ++j) {
                    for (int p = 0; p < packs; ++p) {
                        const Word *own = a + i * layer_size + p * w, *other = b + j * layer_size + p * w;
                        const Pack<Word> left = high(load<Word>(own), load<Word>(other)),
                                         right = low(load<Word>(own + at_once), load<Word>(other + at_once));
                        sums[p] += high(left, right) - left;
                    }
                }
            }
            std::uint32_t two[at_once / 2];
            std::memcpy(two, sums, sizeof two);
            for (int k = 0; k < at_once / 2; ++k) totals[k] += (two[k] & 0xFFFF) + (two[k] >> 16);
        }
        std::uint32_t total = 0;
        for (const std::uint32_t part : totals) total += part;
        return total;
    }

    // Adds to `areas`, for each of `count` cuts and each of 32 shapes, what one row has to the left of the
    // cut.
    static void add_areas_before(const SpanLanes& spans, int row, int height, const int* cuts, int count,
                                 std::int32_t* __restrict areas) {
        for (std::int64_t item = spans.offsets[row]; item < spans.offsets[row + 1]; ++item) {
            const Word *left = spans.lefts(item), *right = spans.rights(item);
            for (int c = 0; c < count; ++c) {
                const Word cut = Word(low(cuts[c] * height, 0xFFFF));
                for (int k = 0; k < at_once; ++k)
                    areas[c * at_once + k] += Word(high(low(right[k], cut), left[k]) - left[k]);
            }
        }
    }

private:
    static constexpr int square = at_once * at_once;

    // Five riffles of its two halves transpose a matrix of 32 × 32. It spoils `from`.
    static void transpose(Word* from, Word* to) {
        for (int round = 0; round < 5; ++round, std::swap(from, to)) riffle(from, to);
    }
    static void riffle(const Word* __restrict from, Word* __restrict to) {
        for (int k = 0; k < square / 2; ++k) to[2 * k] = from[k], to[2 * k + 1] = from[k + square / 2];
    }
};
