#include "testbench/sweep/sweep_page.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "rtl/spec/readable_name.h"
#include "testbench/report/chart.h"
#include "testbench/report/html.h"

namespace heddle::sweep {
namespace {

using report::Chart;
using report::escape;

constexpr std::size_t kMaxKernels = 6;
/// An axis whose values span this factor is drawn logarithmically, as they are likely to double.
constexpr double kLogarithmicSpan = 8;

struct Quantity {
  const char* name;
  double Totals::*value;
  std::array<const char*, 4> units;  ///< Each a thousand times the last.
};
constexpr std::array kQuantities = {
    Quantity{"Time", &Totals::time_ns, {"ns", "µs", "ms", "s"}},
    Quantity{"Register energy", &Totals::register_energy_pj, {"pJ", "nJ", "µJ", "mJ"}}};

/// The runs that differ only along one axis.
struct Curve {
  std::string others;  ///< The values of the other axes that vary.
  std::vector<std::pair<std::string, Totals>> points{};
};

std::optional<double> number_in(const std::string& text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

/// Of one kernel, or of all if `symbol` is null.
std::vector<Curve> curves_along(std::size_t axis, const Plan& plan,
                                const std::vector<Result>& results, const std::string* symbol) {
  std::vector<Curve> curves;
  for (std::size_t index = 0; index < results.size(); ++index) {
    const Result& result = results[index];
    if (!result.is_whole() || (symbol != nullptr && !result.kernels.contains(*symbol))) continue;
    const std::vector<std::string>& values = plan.combinations[index].values;
    std::string others;
    for (std::size_t other = 0; other < values.size(); ++other) {
      if (other == axis || plan.axes[other].values.size() == 1) continue;
      others += (others.empty() ? "" : ", ") + (other == 0 ? "" : plan.axes[other].name + '=') +
                values[other];
    }
    auto curve = std::ranges::find(curves, others, &Curve::others);
    if (curve == curves.end()) curve = curves.insert(curve, {others});
    curve->points.emplace_back(values[axis],
                               symbol != nullptr ? result.kernels.at(*symbol) : result.all);
  }
  return curves;
}

/// Lines for a key whose values are numbers, and bars for any other.
std::string plot(const Axis& axis, std::vector<Curve> curves, const Quantity& quantity) {
  std::string remark;
  if (curves.size() > Chart::kColours) {
    remark = fmt::format("For the first {} of the other keys' {} combinations.", Chart::kColours,
                         curves.size());
    curves.resize(Chart::kColours);
  }
  double most = 0, unit = 1;
  for (const Curve& curve : curves) {
    for (const auto& [value, totals] : curve.points) most = std::max(most, totals.*quantity.value);
  }
  const auto* unit_name = quantity.units.begin();
  for (; most / unit >= 1000 && unit_name + 1 != quantity.units.end(); ++unit_name) unit *= 1000;
  const auto amount = [&](const Totals& totals) {
    return fmt::format("{:.4g} {}", totals.*quantity.value / unit, *unit_name);
  };
  const std::string title = fmt::format("{} against {}", quantity.name, axis.name);

  if (!std::ranges::all_of(axis.values,
                           [](const auto& value) { return number_in(value).has_value(); })) {
    report::Bars bars(title, remark);
    for (const auto& [others, points] : curves) {
      for (const auto& [value, totals] : points) {
        bars.add(escape(others.empty() ? value : fmt::format("{} ({})", value, others)),
                 report::ratio(totals.*quantity.value, most), amount(totals));
      }
    }
    return bars.html();
  }
  Chart chart{{axis.name}, {*unit_name}};
  for (const std::string& value : axis.values)
    chart.x.ticks.emplace_back(*number_in(value), escape(value));
  std::ranges::sort(chart.x.ticks);
  const double least = chart.x.ticks.front().first;
  chart.x.logarithmic = least > 0 && chart.x.ticks.back().first >= kLogarithmicSpan * least;
  for (const auto& [others, points] : curves) {
    Chart::Series series{escape(others), static_cast<unsigned>(chart.series.size()), {}};
    for (const auto& [value, totals] : points) {
      series.points.push_back({*number_in(value), totals.*quantity.value / unit,
                               escape(value) + ": " + amount(totals)});
    }
    std::ranges::sort(series.points, {}, &Chart::Point::x);
    chart.series.push_back(series);
  }
  return report::figure(title, remark, chart.html());
}

std::string plots(const Plan& plan, const std::vector<Result>& results, const std::string* symbol) {
  std::string html;
  for (std::size_t axis = 0; axis < plan.axes.size(); ++axis) {
    const bool stands_for_all = plan.combinations.size() == 1 && axis + 1 == plan.axes.size();
    if (plan.axes[axis].values.size() == 1 && !stands_for_all) continue;
    const std::vector<Curve> curves = curves_along(axis, plan, results, symbol);
    if (curves.empty()) return report::note("No run has ended well.");
    for (const Quantity& quantity : kQuantities) html += plot(plan.axes[axis], curves, quantity);
  }
  return R"(<div class="plots wide">)" + html + "</div>";
}

std::string table(const Plan& plan, const std::vector<Result>& results) {
  std::string html;
  for (const std::vector<std::string>& row : table_of(plan, results)) {
    const char* tag = html.empty() ? "th" : "td";
    html += "<tr>";
    for (const std::string& cell : row)
      html += fmt::format(R"(<{} class="number">{})", tag, escape(cell));
  }
  return R"(<table class="runs">)" + html + "</table>";
}

}  // namespace

std::string sweep_page(const Plan& plan, const std::vector<Result>& results,
                       const std::string& command) {
  std::map<std::string, double> time_of_kernel;
  for (const Result& result : results) {
    for (const auto& [symbol, totals] : result.kernels) time_of_kernel[symbol] += totals.time_ns;
  }
  std::vector<std::pair<double, std::string>> longest;
  for (const auto& [symbol, time_ns] : time_of_kernel) longest.emplace_back(-time_ns, symbol);
  std::ranges::sort(longest);
  const auto name_of = [](const auto& kernel) {
    return escape(spec::readable_name(kernel.second));
  };

  std::string html = report::section(
      longest.size() == 1 ? name_of(longest[0]) : "All kernels",
      report::note(
          "Time is summed over the launches, without copies. Energy is that of the register "
          "files alone.") +
          plots(plan, results, nullptr));
  html += report::section("The runs", table(plan, results));
  for (std::size_t i = 0; longest.size() > 1 && i < std::min(longest.size(), kMaxKernels); ++i)
    html += report::section(name_of(longest[i]), plots(plan, results, &longest[i].second));
  if (longest.size() > kMaxKernels)
    html += report::note(
        fmt::format("{} shorter kernels have no plots.", longest.size() - kMaxKernels));
  return report::page(
      fmt::format("A sweep of {} run{}", results.size(), results.size() == 1 ? "" : "s"), command,
      html);
}

}  // namespace heddle::sweep
