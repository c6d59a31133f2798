// Numbers as spreadsheets show them: "1,234.5", "1 234,5 MiB", "1.2E+03".
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wm::importers {

enum class DecimalMark { unknown, point, comma };

class Numeral {
 public:
  explicit Numeral(std::string_view cell);

  /// What follows the digits.
  const std::string& unit() const { return unit_; }

  /// "1,234" and "1.234" each have two readings.
  bool is_ambiguous() const;
  /// The decimal mark that this numeral alone proves.
  DecimalMark proven_mark() const;
  /// The decimal mark if this ambiguous numeral has no decimals.
  DecimalMark mark_if_whole() const;

  /// `mark` settles an ambiguous numeral. There is no value if it is unknown, or this is no number.
  std::optional<double> value(DecimalMark mark = DecimalMark::unknown) const;

 private:
  std::string digits_;  ///< with sign, marks and exponent
  std::string unit_;
};

/// The decimal mark that a column proves, if any. `whole` says that it holds counts.
DecimalMark mark_of_column(const std::vector<Numeral>& column, bool whole);

/// The bytes in "KiB", "MB" or "gigabytes". Prefixes are binary, as everywhere in wmpredict.
std::optional<double> bytes_per_unit(std::string_view unit);

/// A whole number from 1 to a billion.
bool is_count(double value);
/// From one byte to an exabyte.
bool is_size(double bytes);
/// Positive, and far from overflowing a law.
bool is_parameter_value(double value);

}  // namespace wm::importers
