// The loops of merging.hpp, over one row's items. An item is `lanes` left ends, then as many right ends.

struct MergeScans {
    // Writes to `merged` each shape's spans with those that touch made one, in the first items. It has room
    // for `depth` items, and the number in use is returned.
    static int merge_row(const Word* given, int depth, int lanes, Word* merged) {
        using Words = Pack<Word>;
        const Words none{}, empty = splat<Word>(0xFFFF);
        Words most = none;
        for (int lane = 0; lane < lanes; lane += width<Word>) {
            Words count = none, start = none, reach = none;  // of the spans so far, and the last one's ends
            for (int item = 0; item < depth; ++item) {
                const Words left = load<Word>(given + 2 * lanes * item + lane),
                            right = load<Word>(given + 2 * lanes * item + lanes + lane);
                const auto starts = (left < right) & ((count == none) | (left > reach));
                count = starts ? Words(count + 1) : count, start = starts ? left : start;
                reach = high(reach, right);
                store(merged + 2 * lanes * item + lane, empty);
                store(merged + 2 * lanes * item + lanes + lane, none);
                for (int slot = 0; slot <= item; ++slot) {
                    Word *const lefts = merged + 2 * lanes * slot + lane, *const rights = lefts + lanes;
                    const auto here = count == splat(Word(slot + 1));
                    store<Word>(lefts, here ? start : load<Word>(lefts));
                    store<Word>(rights, here ? reach : load<Word>(rights));
                }
            }
            most = high(most, count);
        }
        return Word(~least<Word>(~most));
    }

    static void count_spans(const Word* items, int depth, int lanes, std::int32_t* __restrict counts) {
        for (int item = 0; item < depth; ++item, items += 2 * lanes)
            for (int k = 0; k < lanes; ++k) counts[k] += items[k] < items[lanes + k];
    }

    static void find_hulls(const Word* items, int depth, int lanes, Word* hulls) {
        for (int item = 0; item < depth; ++item, items += 2 * lanes) {
            Word left = 0xFFFF, right = 0;
            for (int k = 0; k < lanes; ++k) left = low(left, items[k]), right = high(right, items[lanes + k]);
            hulls[2 * item] = left, hulls[2 * item + 1] = right;
        }
    }
};
