// The named figures of an MPI stack. Those in capitals are also its environment variables.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wm::system {

/// How a figure is known, from the firmest to the weakest.
enum class Basis : std::uint8_t { calibrated, source, measured, given, estimated };

/// "calibrated", "source" and so on.
std::string_view name_of(Basis basis);

/// Constant name to value, as in `UCX_TLS=rc,sm,self`.
using Settings = std::map<std::string, std::string>;

struct Constant {
  enum class Type : std::uint8_t { bytes, count, factor, flag, text };

  Type type = Type::text;
  std::string text;  ///< as written
  double number = 0;
  Basis basis = Basis::estimated;
  std::string source;

  /// Throws an Error, which does not name the constant, if `value` is not of this type.
  void assign(std::string_view value);
};

class Constants {
 public:
  void declare(const std::string& name, Constant constant);

  /// Throws an Error for a wrong value, or for an unknown name with the nearest right one.
  void set(const std::string& name, std::string_view value, const std::string& source);

  bool has(std::string_view name) const { return all_.contains(name); }
  double operator[](std::string_view name) const { return at(name).number; }
  bool flag(std::string_view name) const { return at(name).number != 0; }
  const std::string& text(std::string_view name) const { return at(name).text; }
  const std::map<std::string, Constant, std::less<>>& all() const { return all_; }

 private:
  const Constant& at(std::string_view name) const;

  std::map<std::string, Constant, std::less<>> all_;
};

/// Reads NAME=VALUE words. Throws a UsageError for any other.
Settings parse_settings(const std::vector<std::string>& words);

}  // namespace wm::system
