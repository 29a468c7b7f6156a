// Reads a curves.polygons.PolygonSet.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "common/binding.hpp"
#include "common/prefetch.hpp"
#include "point.hpp"
#include "spline.hpp"

namespace shapebench {

inline const Point* points_of(const Array<double>& array) {
    require(array.ndim() == 2 && array.shape(1) == 2, "points must have shape (n, 2)");
    return reinterpret_cast<const Point*>(array.data());
}

inline std::size_t steps_of(const Array<double>& weights) {
    require(weights.ndim() == 2 && weights.shape(0) > 0 && weights.shape(1) == 4,
            "weights must have shape (steps, 4)");
    return weights.shape(0);
}

// The points that it holds: vertices, or the control points of splines.
struct StoredPoints {
    Array<double> array;
    Array<std::int64_t> starts, stops;
    const Point* points;
    py::ssize_t size;

    explicit StoredPoints(py::handle set)
        : array(set.attr("points")),
          starts(set.attr("starts")),
          stops(set.attr("stops")),
          points(points_of(array)),
          size(starts.size()) {
        require(stops.size() == size, "starts and stops differ in length");
        for (py::ssize_t k = 0; k < size; ++k) {
            const std::int64_t start = starts.data()[k], stop = stops.data()[k];
            require(0 <= start && start < stop && stop <= array.shape(0) && stop - start >= 2,
                    "a polygon lies outside its points");
        }
    }
    Polygon operator[](py::ssize_t k) const {
        return {points + starts.data()[k], static_cast<std::size_t>(stops.data()[k] - starts.data()[k])};
    }
};

// Its polygons. One that is made from a spline lasts until the next is read.
class PolygonSet : StoredPoints {
public:
    using StoredPoints::size;

    explicit PolygonSet(py::handle set) : StoredPoints(set) {
        if (const py::object given = set.attr("spline"); !given.is_none()) {
            weights_ = Array<double>(given.attr("weights"));
            steps_ = steps_of(*weights_);
            closed_ = given.attr("closed").cast<bool>();
        }
    }
    Polygon operator[](py::ssize_t k) {
        const Polygon stored = StoredPoints::operator[](k);
        if (!weights_) return stored;
        made_.resize(spline_size(stored.size, steps_, closed_));
        spline(stored.points, stored.size, weights_->data(), steps_, closed_, made_.data());
        return {made_.data(), made_.size()};
    }
    void fetch(py::ssize_t k) const {
        const Polygon stored = StoredPoints::operator[](k);
        prefetch(stored.points, stored.size);
    }

private:
    std::optional<Array<double>> weights_;
    std::size_t steps_ = 0;
    bool closed_ = false;
    std::vector<Point> made_;
};

// Copies of all the polygons in a list of sets.
struct Pilots {
    std::vector<std::vector<Point>> copies;
    std::vector<Polygon> shapes;

    explicit Pilots(const py::list& given) {
        for (const py::handle set : given) {
            PolygonSet polygons(set);
            for (py::ssize_t k = 0; k < polygons.size; ++k) {
                const Polygon polygon = polygons[k];
                copies.emplace_back(polygon.points, polygon.points + polygon.size);
            }
        }
        for (const auto& copy : copies) shapes.push_back({copy.data(), copy.size()});
        require(!shapes.empty(), "there are no pilots");
    }
};

}  // namespace shapebench
