// Lets a long computation be abandoned.
#pragma once

#include <cstddef>
#include <functional>
#include <utility>

namespace shapebench {

// Calls `check`, which throws to abandon the work, every few tens of milliseconds.
class Interrupt {
public:
    explicit Interrupt(std::function<void()> check) : check_(std::move(check)) {}

    // `work` is a rough count of the elements just processed.
    void after(std::size_t work) {
        if ((done_ += work) < period) return;
        done_ = 0;
        check_();
    }

private:
    static constexpr std::size_t period = std::size_t{1} << 26;
    std::function<void()> check_;
    std::size_t done_ = 0;
};

}  // namespace shapebench
