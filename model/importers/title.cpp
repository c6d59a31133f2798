#include "model/importers/title.h"

#include <algorithm>
#include <cctype>
#include <vector>

#include "model/base/text.h"
#include "model/importers/numbers.h"
#include "model/importers/plain_text.h"

namespace wm::importers {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t kLongestTitle = 120;

// Words that the title of a rank's memory is made of, and those that make it another size.
constexpr std::string_view kMemoryWords =
    "peak max maximum highest high water mark memory mem ram rss hwm vm resident set size footprint heap "
    "allocated used usage use measured per rank task process proc core worst in of mpirank";
constexpr std::string_view kOtherSizeWords =
    "node nodes socket cpu job all ranks sum aggregate total avg ave average mean median min minimum std dev "
    "stddev error req requested request limit alloc allocation reserved available free leaked virtual vsz "
    "swap gpu disk io read write written sent received file input output scratch checkpoint";

constexpr std::string_view kProblemSizeWords =
    "n num number of total global local per rank problem systemsize inputsize size length edge side width "
    "height "
    "depth "
    "dim x y z atoms particles cells elements elems zones points vertices edges rows cols columns dof dofs "
    "unknowns nnz grid mesh matrix box resolution bands electrons bodies sites";
constexpr std::string_view kBookkeepingWords =
    "id jobid job run index row no rep repeat repetition trial seed version year month day date time "
    "timestamp "
    "walltime runtime elapsed duration s sec secs seconds ms min minutes h hours speedup efficiency cost "
    "energy power flops gflops exit exitcode percent pct";

Words split_title(std::string_view text) {
  std::string spaced = to_lower(text.substr(0, kLongestTitle));
  std::ranges::replace_if(
      spaced, [](unsigned char c) { return std::isalnum(c) == 0 && c < 0x80; }, ' ');
  return words_of(spaced);
}

std::string joined(const Words& words, std::string_view between) {
  std::string text;
  for (const std::string& word : words) text.append(text.empty() ? "" : between).append(word);
  return text;
}

/// Whether `letters` is words of the vocabulary run together, as "maxrss" is.
bool consists_of(std::string_view letters, std::string_view vocabulary) {
  const std::vector<std::string_view> words = split(vocabulary, " ");
  std::vector<bool> reached(letters.size() + 1);
  reached[0] = true;
  for (std::size_t at = 0; at < letters.size(); ++at) {
    if (!reached[at]) continue;
    for (const std::string_view word : words) {
      if (letters.substr(at).starts_with(word)) reached[at + word.size()] = true;
    }
  }
  return !letters.empty() && reached.back();
}

bool contains_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view part) { return contains(text, part); });
}

/// "ranks", "nranks", "numberofmpiranks" and "rankcount" all count ranks.
bool counts(std::string_view letters, std::initializer_list<std::string_view> nouns) {
  return std::ranges::any_of(nouns, [&](std::string_view noun) {
    const std::size_t at = letters.find(noun);
    return at != std::string_view::npos &&
           (at == 0 ||
            consists_of(letters.substr(0, at), "n num number no nr of total alloc mpi omp openmp")) &&
           is_one_of(letters.substr(at + noun.size()), {"s", "es", "count", "sused"});
  });
}

bool counts_ranks(std::string_view letters) {
  return counts(letters, {"rank", "task", "proc", "process", "pe"}) ||
         is_one_of(letters, {"p", "np", "nproc", "worldsize", "commsize"});
}

/// "ranks per node", and "ranks/node".
bool is_rate(std::string_view letters, std::string_view per, bool (*is_quantity)(std::string_view)) {
  if (!letters.ends_with(per)) return false;
  letters.remove_suffix(per.size());
  return is_quantity(letters.substr(0, letters.size() - (letters.ends_with("per") ? 3 : 0)));
}

bool counts_threads(std::string_view letters) { return counts(letters, {"thread"}) || letters == "omp"; }

Role role_of(const Title& title, const Words& words) {
  const std::string letters = joined(words, "");
  if (title.says_memory() || !title.unit.empty()) {
    if (letters.empty() || consists_of(letters, kMemoryWords))
      return contains(letters, "heap") ? Role::heap : Role::resident;
    if (consists_of(letters, std::string(kMemoryWords) + " total sum")) return Role::total;
    const bool is_other =
        consists_of(letters, std::string(kMemoryWords) + " " + std::string(kOtherSizeWords));
    return is_other ? Role::other_size : Role::unknown;
  }
  if (counts_ranks(letters)) return Role::ranks;
  if (counts(letters, {"core", "cpu", "processor"})) return Role::cores;
  if (counts(letters, {"node"})) return Role::nodes;
  if (is_rate(letters, "node", counts_ranks) || is_one_of(letters, {"ppn", "rpn"}))
    return Role::ranks_per_node;
  if (counts_threads(letters) || is_rate(letters, "rank", counts_threads) ||
      is_rate(letters, "task", counts_threads) || is_rate(letters, "process", counts_threads)) {
    return Role::threads;
  }
  if (is_one_of(letters, {"state", "status", "jobstate", "outcome"})) return Role::state;
  if (is_one_of(letters, {"jobname", "name"})) return Role::job_name;
  if (is_one_of(letters, {"program", "app", "application", "executable"})) return Role::program;
  if (is_one_of(letters, {"component", "region", "callpath", "rank"})) return Role::breakdown;
  if (letters == "total") return Role::total;
  if (consists_of(letters, kProblemSizeWords) && !is_one_of(letters, {"num", "number"}))
    return Role::problem_size;
  const auto keeps_books = [](const std::string& word) {
    return contains(" " + std::string(kBookkeepingWords) + " ", " " + word + " ");
  };
  return std::ranges::any_of(words, keeps_books) ? Role::bookkeeping : Role::unknown;
}

}  // namespace

Title::Title(std::string_view written) : text(trim(written).substr(0, kLongestTitle)) {
  Words words = split_title(text);
  key = joined(words, "_");
  // One letter is a unit only at the end of a title about memory: "Peak (G)", but not "matrix_b".
  const auto named = std::ranges::find_if(words, [&](const std::string& word) {
    const bool stands_for_a_unit =
        word.size() > 1 ||
        (&word == &words.back() && consists_of(joined({words.begin(), words.end() - 1}, ""), kMemoryWords) &&
         says_memory());
    return stands_for_a_unit && !is_one_of(word, {"pi", "ti", "mi", "ki"}) && bytes_per_unit(word);
  });
  if (named != words.end()) {
    unit = *named;
    words.erase(named);
  } else if (says_memory()) {  // "PeakMB"
    for (const std::string_view suffix : {"kib", "mib", "gib", "kb", "mb", "gb"}) {
      if (!unit.empty() || !words.back().ends_with(suffix)) continue;
      unit = suffix;
      words.back().resize(words.back().size() - suffix.size());
    }
  }
  key = joined(words, "_");
  role = role_of(*this, words);
}

bool Title::is_called(std::string_view name) const {
  const Words words = split_title(name);
  return !words.empty() && (joined(words, "_") == key || words == split_title(text));
}

bool Title::says_peak() const { return contains_any(key, {"peak", "max", "hwm", "high"}); }

bool Title::says_memory() const {
  return contains_any(key, {"peak", "rss", "hwm", "resident", "memory", "footprint", "heap"}) ||
         contains_any("_" + key + "_", {"mem_", "_ram_", "memk", "memm", "memg", "high_water", "highwater"});
}

}  // namespace wm::importers
