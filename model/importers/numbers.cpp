#include "model/importers/numbers.h"

#include <algorithm>
#include <cmath>

#include "model/base/text.h"
#include "model/base/units.h"
#include "model/importers/plain_text.h"

namespace wm::importers {
namespace {

/// Values in one column that are this far apart, with none between, are not in the same notation.
constexpr double kUnlikelyGap = 100;

bool is_group(std::string_view digits) { return digits.size() == 3 && is_digits(digits); }

/// "12,345,678" and "12", but not "1,23" or "0,123".
bool is_grouped(std::string_view whole, char mark) {
  const std::vector<std::string_view> groups = split(whole, {&mark, 1});
  return groups.size() == 1 || (is_digits(groups[0]) && groups[0].size() <= 3 && groups[0][0] != '0' &&
                                std::all_of(groups.begin() + 1, groups.end(), is_group));
}

}  // namespace

Numeral::Numeral(std::string_view cell) {
  for (cell = trim(cell); !cell.empty(); cell.remove_prefix(1)) {
    const char c = cell.front();
    const bool starts_exponent = (c == 'e' || c == 'E') && !digits_.empty() && has_digit(cell.substr(1, 2));
    if (starts_exponent || contains("0123456789.,+-", {&c, 1})) {
      digits_ += c;
    } else if ((c != ' ' && c != '\'') || !is_group(cell.substr(1, 3)) || has_digit(cell.substr(4, 1))) {
      break;
    }
  }
  unit_ = trim(cell);
}

bool Numeral::is_ambiguous() const {
  const std::size_t at = digits_.find_first_of(".,");
  return at != std::string::npos && digits_.size() == at + 4 && is_grouped(digits_, digits_[at]);
}

DecimalMark Numeral::mark_if_whole() const {
  return contains(digits_, ",") ? DecimalMark::point : DecimalMark::comma;
}

DecimalMark Numeral::proven_mark() const {
  const std::size_t last = digits_.find_last_of(".,");
  if (last == std::string::npos || is_ambiguous()) return DecimalMark::unknown;
  if (std::ranges::count(digits_, digits_[last]) > 1)
    return is_grouped(digits_, digits_[last]) ? mark_if_whole() : DecimalMark::unknown;
  return digits_[last] == '.' ? DecimalMark::point : DecimalMark::comma;
}

std::optional<double> Numeral::value(DecimalMark mark) const {
  if (!is_ambiguous()) mark = proven_mark();
  if (mark == DecimalMark::unknown) return is_ambiguous() ? std::nullopt : parse_number(digits_);
  const char decimal = mark == DecimalMark::point ? '.' : ',';
  const char thousands = mark == DecimalMark::point ? ',' : '.';
  if (!is_grouped(digits_.substr(0, digits_.find(decimal)), thousands)) return std::nullopt;
  std::string plain = digits_;
  std::erase(plain, thousands);
  std::ranges::replace(plain, decimal, '.');
  return parse_number(plain);
}

DecimalMark mark_of_column(const std::vector<Numeral>& column, bool whole) {
  for (const Numeral& numeral : column) {
    if (numeral.proven_mark() != DecimalMark::unknown && numeral.value()) return numeral.proven_mark();
  }
  const auto first = std::ranges::find_if(column, &Numeral::is_ambiguous);
  if (first == column.end()) return DecimalMark::unknown;
  const DecimalMark grouping = first->mark_if_whole();
  const DecimalMark fraction = grouping == DecimalMark::point ? DecimalMark::comma : DecimalMark::point;

  double least_plain = HUGE_VAL;
  double most_fraction = 0;
  for (const Numeral& numeral : column) {
    const double value = numeral.value(fraction).value_or(0);
    if (value <= 0 || numeral.unit() != first->unit()) continue;
    if (numeral.is_ambiguous()) {
      if (whole && value != std::floor(value)) return grouping;
      most_fraction = std::max(most_fraction, value);
    } else if (value >= 10'000) {
      return fraction;  // A column that grouped its digits would have grouped these.
    } else {
      least_plain = std::min(least_plain, value);
    }
  }
  const bool continues_past_999 = least_plain < 1000 && (whole || least_plain > kUnlikelyGap * most_fraction);
  return continues_past_999 ? grouping : DecimalMark::unknown;
}

std::optional<double> bytes_per_unit(std::string_view unit) {
  std::string symbol = to_lower(trim(unit));
  if (symbol.ends_with("bytes")) symbol.pop_back();
  if (symbol.ends_with("byte")) {
    const std::string prefix = symbol.substr(0, symbol.size() - 4);
    const bool is_word = is_one_of(prefix, {"kilo", "kibi", "mega", "mebi", "giga", "gibi", "tera", "tebi"});
    symbol = (is_word ? prefix.substr(0, 1) : prefix) + "b";
  }
  if (symbol.empty() || has_digit(symbol) || contains(symbol, ".")) return std::nullopt;
  return parse_size("1 " + symbol);
}

bool is_count(double value) { return value >= 1 && value <= 1e9 && value == std::floor(value); }
bool is_size(double bytes) { return bytes >= 1 && bytes <= 1e18; }
bool is_parameter_value(double value) { return value > 1e-30 && value < 1e30; }

}  // namespace wm::importers
