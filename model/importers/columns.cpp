#include "model/importers/columns.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "model/base/error.h"
#include "model/base/text.h"
#include "model/importers/numbers.h"
#include "model/importers/plain_text.h"

namespace wm::importers {
namespace {

using Places = std::vector<std::size_t>;

class ColumnChooser {
 public:
  ColumnChooser(const Sheet& sheet, const Options& options, Import& result)
      : sheet_(sheet), options_(options), result_(result) {
    for (std::size_t place = 0; place < sheet.titles.size(); ++place) {
      if (!title(place).key.empty() || !title(place).unit.empty()) free_.push_back(place);
    }
  }

  Columns choose() {
    for (const std::string& name : options_.parameter_columns)
      columns_.parameters.push_back(take_named(name, "--param-column"));
    if (!options_.ranks_column.empty()) columns_.ranks = take_named(options_.ranks_column, "--ranks-column");
    choose_memory();
    if (options_.ranks_column.empty()) choose_ranks();
    columns_.nodes = take_only(free_where([&](std::size_t place) {
      const auto names_hosts = [&](const Row& row) { return has_digit(Numeral(row.cells[place]).unit()); };
      return title(place).role == Role::nodes && std::ranges::none_of(sheet_.rows, names_hosts);
    }));
    columns_.ranks_per_node = take_only(having(Role::ranks_per_node));
    columns_.threads = take_only(having(Role::threads));
    columns_.state = take_only(having(Role::state));
    columns_.job_name = take_only(having(Role::job_name));
    columns_.program = take_only(having(Role::program));
    for (const std::size_t place : free_) sort_out(place);
    return columns_;
  }

 private:
  const Title& title(std::size_t place) const { return sheet_.titles[place]; }

  Places free_where(const std::function<bool(std::size_t)>& holds) const {
    Places places;
    std::ranges::copy_if(free_, std::back_inserter(places), holds);
    return places;
  }

  Places having(Role role) const {
    return free_where([&](std::size_t place) { return title(place).role == role; });
  }

  /// Under the title "mesh", "40 MiB" is a size, but "40M" counts cells.
  bool has_unit(std::size_t place) const {
    return !title(place).unit.empty() || std::ranges::any_of(sheet_.rows, [&](const Row& row) {
      const Numeral numeral(row.cells[place]);
      const bool may_be_millions = numeral.unit().size() == 1 && title(place).role == Role::problem_size;
      return numeral.value(DecimalMark::point) && bytes_per_unit(numeral.unit()) && !may_be_millions;
    });
  }

  std::string names(const Places& places) const {
    std::vector<std::string> texts;
    for (const std::size_t place : places) texts.push_back(title(place).text);
    return list_briefly(texts);
  }

  /// Keeps those for which it holds, if there are any.
  static void prefer(Places& places, const std::function<bool(std::size_t)>& holds) {
    if (std::ranges::any_of(places, holds)) std::erase_if(places, std::not_fn(holds));
  }

  Columns::Place take_only(const Places& places, std::string_view remedy = "Remove or rename all but one") {
    if (places.empty()) return std::nullopt;
    if (places.size() > 1)
      throw Error("{}: columns {} could mean the same. {}.", result_.name, names(places), remedy);
    std::erase(free_, places.front());
    return places.front();
  }

  std::size_t take_named(const std::string& name, const char* option) {
    const auto place = take_only(free_where([&](std::size_t at) { return title(at).is_called(name); }));
    if (!place)
      throw Error("{} has no column {} for {}. It has {}.", result_.name, name, option, names(free_));
    return *place;
  }

  void choose_ranks() {
    Places places = having(Role::ranks);
    prefer(places, [&](std::size_t place) { return title(place).key != "p"; });
    prefer(places, [&](std::size_t place) { return contains(title(place).key, "rank"); });
    columns_.counts_cores = places.empty();
    const auto place =
        take_only(places.empty() ? having(Role::cores) : places, "Name one with --ranks-column");
    if (!place) {
      throw Error("{} has no column of rank counts. Title one 'ranks', or name it with --ranks-column.",
                  result_.name);
    }
    columns_.ranks = *place;
  }

  Columns::Place take_peak(Places places) {
    prefer(places, [&](std::size_t place) { return has_unit(place); });
    prefer(places, [&](std::size_t place) { return title(place).says_peak(); });
    return take_only(places, "Name the peak of a rank with --memory-column");
  }

  void choose_memory() {
    if (!options_.memory_column.empty()) {
      const std::size_t place = take_named(options_.memory_column, "--memory-column");
      (title(place).role == Role::heap ? columns_.heap : columns_.resident) = place;
      return;
    }
    columns_.resident = take_peak(having(Role::resident));
    columns_.heap = take_peak(having(Role::heap));
    Places parts = free_where([&](std::size_t place) {
      const Role role = title(place).role;
      return (role == Role::unknown || role == Role::problem_size) && has_unit(place);
    });
    if (!columns_.resident && !parts.empty()) columns_.resident = take_peak(having(Role::total));
    if (!columns_.resident && columns_.heap && !parts.empty()) {  // The heap is then one part among others.
      parts.push_back(*columns_.heap);
      columns_.heap.reset();
    } else if (!columns_.resident && !columns_.heap && parts.size() < 2) {
      parts = free_where(
          [&](std::size_t at) { return title(at).role == Role::unknown && title(at).says_memory(); });
      columns_.resident = take_peak(std::exchange(parts, {}));
      if (!columns_.resident) refuse_without_memory();
    }
    for (const std::size_t place : parts) std::erase(free_, place);
    columns_.components = parts;
  }

  [[noreturn]] void refuse_without_memory() const {
    const Places near =
        free_where([&](std::size_t place) { return has_unit(place) || title(place).says_memory(); });
    if (near.empty()) {
      throw Error(
          "{} has no memory data: its columns are {}. Add one such as peak_mib, or name it with "
          "--memory-column.",
          result_.name, names(free_));
    }
    throw Error(
        "{} has no column that is clearly the peak memory of one rank. If {} is, name it with "
        "--memory-column.",
        result_.name, title(near.front()).text);
  }

  void sort_out(std::size_t place) {
    const Role role = title(place).role;
    const auto differs = [&](const Row& row) {
      return row.cells[place] != sheet_.rows.front().cells[place] &&
             row.cells[columns_.ranks] == sheet_.rows.front().cells[columns_.ranks];
    };
    if (role == Role::breakdown && std::ranges::any_of(sheet_.rows, differs)) {
      throw Error(
          "{} has a row for each {}. Give each run one row, with its worst rank, and each component a "
          "column.",
          result_.name, title(place).key);
    }
    if (role == Role::problem_size) {
      columns_.parameters.push_back(place);
    } else if (title(place).says_memory() || has_unit(place)) {
      result_.skipped["not used as the peak of a rank, or as a part of it"].push_back("column " +
                                                                                      title(place).text);
    } else if (role == Role::unknown) {
      columns_.others.push_back(place);
    } else {
      result_.skipped["not memory, and not a problem size"].push_back("column " + title(place).text);
    }
  }

  const Sheet& sheet_;
  const Options& options_;
  Import& result_;
  Places free_;
  Columns columns_;
};

}  // namespace

Columns choose_columns(const Sheet& sheet, const Options& options, Import& result) {
  return ColumnChooser(sheet, options, result).choose();
}

}  // namespace wm::importers
