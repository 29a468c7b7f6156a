// Splitting delimited text into cells, as Python's csv.reader does with skipinitialspace=True.
#pragma once

#include <string_view>
#include <vector>

#include "cell_store.hpp"

namespace shapebench {

// Row i has the cells from starts[i] to starts[i + 1], and begins on lines[i].
struct SplitText {
    CellStore store;
    std::vector<CellIndex> starts, lines;
    std::vector<CellIndex> spanning;  // the rows that take several lines
};

// A quoted cell may run over several lines if `multiline`. Where spaces delimit, a run of them counts once.
inline SplitText split(std::string_view text, char delimiter, bool multiline) {
    SplitText result;
    CellStore& store = result.store;
    store.bytes.resize(store.bytes.size() + text.size());  // the cells are never longer than the text
    store.bounds.reserve(text.size() / 4);  // room that is never touched costs nothing
    char *const base = store.bytes.data(), *out = base + store.bounds.back();
    const char *at = text.data(), *const end = at + text.size();

    for (CellIndex line = 1; at < end; ++line) {
        result.starts.push_back(store.size());
        result.lines.push_back(line);
        for (bool more = *at != '\n'; more;) {
            char* const cell = out;
            while (at < end && *at == ' ') ++at;
            const bool quoted = at < end && *at == '"';
            if (quoted) {
                for (++at; at < end && (multiline || *at != '\n'); *out++ = *at++) {
                    if (*at == '"' && (++at == end || *at != '"')) break;  // two stand for one
                    line += *at == '\n' && at + 1 < end;
                }
            }
            while (at < end && *at != delimiter && *at != '\n') *out++ = *at++;
            if (delimiter == ' ' && !quoted && is_blank({cell, static_cast<std::size_t>(out - cell)}))
                out = cell;
            else
                store.bounds.push_back(static_cast<std::uint32_t>(out - base));
            more = at < end && *at == delimiter;
            at += more;
        }
        at += at < end;  // the line's end
        if (line > result.lines.back())
            result.spanning.push_back(static_cast<CellIndex>(result.lines.size() - 1));
    }
    result.starts.push_back(store.size());
    store.bytes.resize(out - base);
    return result;
}

}  // namespace shapebench
