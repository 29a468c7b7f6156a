// Choosing the strips that give the entries of a matrix a wanted rms error, the *noise*, for the least work.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "outline_stats.hpp"
#include "scan_grid.hpp"
#include "strip_trial.hpp"

namespace shapebench {

class StripPlan {
public:
    // Tries a dozen directions on the pilots, and takes the cheapest. None if strips cannot show the shapes.
    static std::optional<StripPlan> for_pilots(const std::vector<Polygon>& pilots, double noise) {
        const std::optional<View> whitened = whitening_view(pilots, thinnest);
        if (!whitened) return std::nullopt;
        struct {
            View view;
            StripTrial::Heights heights;
            double fineness,
                work;  // how many times finer than the trial's the strips must be, and their work
        } best{};
        for (int k = 0; k < directions; ++k) {
            const View view = whitened->turned(k, directions);
            const StripTrial trial(pilots, view);
            const StripTrial::Heights heights = trial.choose_heights();
            const double fineness = std::pow(trial.noise(heights) / noise, 1 / StripTrial::order);
            const double work = trial.work(heights) * fineness;
            if (k == 0 || work < best.work) best = {view, heights, fineness, work};
        }
        // Where strips are cheap, making them thinner than need be costs less than the audit that it saves.
        const double thinning = std::pow(std::clamp(best.work / much_work, 0.2, 1.0), 0.16);
        const double pitch = StripTrial::pitch * thinning / std::max(best.fineness, 0.25);
        std::vector<OutlineStats> stats;
        for (const Polygon pilot : pilots) stats.push_back(outline_stats(pilot, best.view, 0));
        const bool rough = best.work >= ragged_work, drafts = noise >= draft_noise && !rough;
        auto plan = over(stats, pilot_margin, best.view, best.heights, pitch, drafts);
        if (plan) plan->is_rough = rough;
        return plan;
    }

    // Whether sets like `pilots` fit with room to spare, and fare about as well as those `planned` for.
    bool serves(const std::vector<Polygon>& pilots, const std::vector<Polygon>& planned) const {
        const Box inner = box_.grown(-0.1);
        for (const Polygon pilot : pilots)
            if (!inner.holds(outline_stats(pilot, grid.view, 0).box)) return false;
        const auto noise = [&](const auto& shapes) { return StripTrial(shapes, grid.view).noise(heights_); };
        return noise(pilots) < 1.3 * noise(planned);
    }

    // The same strips over all the inliers of some shapes, which were measured in this plan's view.
    std::optional<StripPlan> widened(const std::vector<OutlineStats>& stats) const {
        return over(stats, 0, grid.view, heights_, pitch_, drafts);
    }

    // None if there is no room for more strips.
    std::optional<StripPlan> finer(double factor) const {
        if (factor > 1 && most_refinement() <= 1.25) return std::nullopt;
        return StripPlan(grid.view, heights_, grid.pitch / factor, box_, chains_, false);
    }
    double most_refinement() const { return double(ScanGrid::max_levels) / grid.levels; }

    ScanGrid grid;
    bool drafts;  // whether the strips are so coarse that splines of fewer vertices add little to their error
    bool is_rough = false;  // whether it was planned for ragged shapes, and has not been changed since

private:
    static constexpr int directions = 12;
    static constexpr double thinnest = 1e-13;    // the audit sees what the view's rounding does
    static constexpr double much_work = 400;     // pairs of spans, for one pair of shapes
    static constexpr double ragged_work = 1500;  // so much is the mark of shapes that drafts do not follow
    static constexpr double pilot_margin = 0.4;  // generous, since strips that meet nothing cost nothing
    static constexpr double draft_noise = 3e-4;  // drafts add under 5e-5 to it, unless the shapes are ragged
    static constexpr int steps_per_pitch = 8;    // rounding the spans' ends then adds little to the error

    StripPlan(const View& view, const StripTrial::Heights& heights, double pitch, Box box, double chains,
              bool use_drafts)
        : grid(view, box, pitch, pitch / steps_per_pitch, chains,
               [&](double y) {
                   const double place = y / StripTrial::pitch + StripTrial::rows / 2;
                   return heights[int(std::clamp(place, 0.0, StripTrial::rows - 1.0))];
               }),
          drafts(use_drafts),
          heights_(heights),
          box_(box),
          pitch_(pitch),
          chains_(chains) {}

    // Strips over the inliers. `margin` is the share that is added on each side, for shapes not yet seen.
    static std::optional<StripPlan> over(const std::vector<OutlineStats>& stats, double margin,
                                         const View& view, const StripTrial::Heights& heights, double pitch,
                                         bool drafts) {
        const Inliers inliers(stats.data(), stats.size());
        if (!inliers.usable() || !(pitch > 0)) return std::nullopt;
        const double chains = inliers.chains * (1 + 2 * margin) + 4;
        return StripPlan(view, heights, pitch, inliers.box.grown(margin), chains, drafts);
    }

    StripTrial::Heights heights_;
    Box box_;
    double pitch_, chains_;
};

}  // namespace shapebench
