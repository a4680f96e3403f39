#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "tune/search.hpp"

namespace wavecl::detail {
namespace {

using Point = std::vector<double>;

double squared_distance(const Point& a, const Point& b, const Point& weights) {
  double sum = 0;
  for (std::size_t d = 0; d < a.size(); ++d) sum += weights[d] * (a[d] - b[d]) * (a[d] - b[d]);
  return sum;
}

/// Gaussian-process regression with a Matern 3/2 covariance, on values of mean 0 and variance 1.
class Process {
 public:
  Process(const std::vector<const Point*>& points, const Point& values, const Point& weights)
      : points_(points), weights_(weights) {
    constexpr double noise = 0.01;
    for (const Point* point : points) {
      Point row = whiten(*point);
      const double pivot = std::sqrt(std::max(1 + noise - dot(row, row), noise));
      white_values_.push_back((values[factor_.size()] - dot(row, white_values_)) / pivot);
      log_likelihood -= std::log(pivot) + white_values_.back() * white_values_.back() / 2;
      row.push_back(pivot);
      factor_.push_back(std::move(row));
    }
  }

  /// The mean less `boldness` standard deviations.
  double lower_bound(const Point& point, double boldness) const {
    const Point row = whiten(point);
    return dot(row, white_values_) - boldness * std::sqrt(std::max(1 - dot(row, row), 0.0));
  }

  double log_likelihood = 0;

 private:
  static double dot(const Point& a, const Point& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

  /// The point's covariances with the known ones, solved against the Cholesky factor.
  Point whiten(const Point& point) const {
    Point row;
    for (std::size_t i = 0; i < factor_.size(); ++i) {
      const double r = std::sqrt(3 * squared_distance(point, *points_[i], weights_));
      row.push_back(((1 + r) * std::exp(-r) - dot(row, factor_[i])) / factor_[i][i]);
    }
    return row;
  }

  const std::vector<const Point*>& points_;
  Point weights_;
  std::vector<Point> factor_;
  Point white_values_;
};

/// Outliers are capped: how slow a bad region is matters less than the differences among good points.
Point standardised_logs(Point times) {
  const double cap = std::ranges::min(times) * 8;
  for (double& time : times) time = std::isfinite(cap) ? std::log(std::max(std::min(time, cap), 1e-12)) : 0;
  const auto count = static_cast<double>(times.size());
  const double mean = std::accumulate(times.begin(), times.end(), 0.0) / count;
  double variance = 1e-9;
  for (const double time : times) variance += (time - mean) * (time - mean) / count;
  for (double& time : times) time = (time - mean) / std::sqrt(variance);
  return times;
}

}  // namespace

Guide::Guide(std::vector<std::vector<double>> points)
    : points_(std::move(points)), tried_(points_.size()), weights_(points_.at(0).size(), 1.0) {
  for (std::size_t d = 0; d < weights_.size(); ++d) {
    const auto [low, high] = std::ranges::minmax(points_, {}, [d](const Point& point) { return point[d]; });
    for (Point& point : points_) point[d] = high[d] > low[d] ? (point[d] - low[d]) / (high[d] - low[d]) : 0;
  }
}

void Guide::tell(std::size_t point, double seconds) {
  tried_[point] = true;
  results_.emplace_back(point, seconds);
}

std::vector<std::size_t> Guide::shortlist() {
  constexpr std::size_t half = 1000;
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < points_.size(); ++i) {
    if (!tried_[i]) open.push_back(i);
  }
  // The neighbours of the best point, and a random draw of the others.
  const std::size_t near = results_.empty() || open.size() <= 2 * half ? 0 : half;
  if (near != 0) {
    const Point& best = points_[std::ranges::min(results_, {}, [](const auto& result) { return result.second; }).first];
    std::ranges::nth_element(open, open.begin() + half, {},
                             [&](std::size_t i) { return squared_distance(points_[i], best, weights_); });
  }
  const std::size_t kept = std::min(open.size(), 2 * half);
  for (std::size_t i = near; i < kept; ++i) {
    random_ = random_ * 6364136223846793005U + 1442695040888963407U;
    std::swap(open[i], open[i + (random_ >> 33) % (open.size() - i)]);
  }
  open.resize(kept);
  return open;
}

std::size_t Guide::suggest(double progress) {
  constexpr std::size_t random_starts = 10;
  constexpr std::size_t most_modelled = 200;
  const std::vector<std::size_t> open = shortlist();
  if (results_.size() < random_starts) return open.back();

  auto known = results_;
  std::ranges::sort(known, {}, [](const auto& result) { return result.second; });
  known.resize(std::min(known.size(), most_modelled));
  std::vector<const Point*> points;
  Point values;
  for (const auto& [point, seconds] : known) {
    points.push_back(&points_[point]);
    values.push_back(seconds);
  }
  values = standardised_logs(values);

  // Each call refits one coordinate's weight.
  double& weight = weights_[results_.size() % weights_.size()];
  weight = std::ranges::max(std::array{0.1, 0.4, 1.5, 6.0, 24.0}, {}, [&](double tried) {
    weight = tried;
    return Process(points, values, weights_).log_likelihood;
  });
  const Process process(points, values, weights_);
  std::vector<double> bounds;
  bounds.reserve(open.size());
  for (const std::size_t i : open) bounds.push_back(process.lower_bound(points_[i], 0.3 + 1.7 * (1 - progress)));
  return open[static_cast<std::size_t>(std::ranges::min_element(bounds) - bounds.begin())];
}

}  // namespace wavecl::detail
