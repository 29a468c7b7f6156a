// The cells of a table, laid end to end as UTF-8. A million cells are then two blocks of memory, and Python
// makes a string only of those that it looks at.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace shapebench {

using CellIndex = std::int32_t;

// Whether Python's str.strip() would leave nothing.
inline bool is_blank(std::string_view cell) {
    for (std::size_t i = 0; i < cell.size(); ++i) {
        std::uint32_t code = static_cast<unsigned char>(cell[i]);
        if (code > ' ' && code < 0x80) return false;
        if (code >= 0x80) {
            const std::size_t more = code < 0xE0 ? 1 : 2;
            if (code >= 0xF0 || i + more >= cell.size()) return false;
            code &= 0x3F >> more;
            for (std::size_t k = 0; k < more; ++k) code = code << 6 | (cell[++i] & 0x3F);
        }
        if (!((code >= 9 && code <= 13) || (code >= 28 && code <= 32) || code == 0x85 || code == 0xA0 ||
              code == 0x1680 || (code >= 0x2000 && code <= 0x200A) || code == 0x2028 || code == 0x2029 ||
              code == 0x202F || code == 0x205F || code == 0x3000))
            return false;
    }
    return true;
}

// Cell i runs from bounds[i] to bounds[i + 1]. Cells 0 and 1 are "" and "\n", which fill up short rows.
struct CellStore {
    std::string bytes = "\n";
    std::vector<std::uint32_t> bounds = {0, 0, 1};

    CellIndex size() const { return static_cast<CellIndex>(bounds.size() - 1); }

    std::string_view operator[](CellIndex i) const {
        return {bytes.data() + bounds[i], bounds[i + 1] - bounds[i]};
    }

    void add(std::string_view cell) {
        bytes += cell;
        bounds.push_back(static_cast<std::uint32_t>(bytes.size()));
    }
};

// Numbers the different texts among n cells as they first appear, and writes each cell's number to `codes`.
// Returns where each text first appears.
inline std::vector<CellIndex> number_texts(const CellStore& store, const CellIndex* cells, std::size_t n,
                                           std::int64_t* codes) {
    std::vector<CellIndex> firsts;
    std::size_t n_slots = 16;
    while (n_slots < 2 * n) n_slots *= 2;
    std::vector<CellIndex> slots(n_slots, -1);  // a hash table of codes, probed linearly
    for (std::size_t i = 0; i < n; ++i) {
        const std::string_view text = store[cells[i]];
        if (i > 0 && text == store[cells[i - 1]]) {
            codes[i] = codes[i - 1];
            continue;
        }
        std::size_t slot = std::hash<std::string_view>{}(text) & (n_slots - 1);
        while (slots[slot] >= 0 && store[cells[firsts[slots[slot]]]] != text)
            slot = (slot + 1) & (n_slots - 1);
        if (slots[slot] < 0) {
            slots[slot] = static_cast<CellIndex>(firsts.size());
            firsts.push_back(static_cast<CellIndex>(i));
        }
        codes[i] = slots[slot];
    }
    return firsts;
}

}  // namespace shapebench
