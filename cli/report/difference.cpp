#include "cli/report/difference.h"

#include <fmt/core.h>

#include "cli/report/figures.h"
#include "cli/report/json.h"
#include "cli/report/terminal.h"
#include "model/base/text.h"
#include "model/base/units.h"

namespace wm::cli {
namespace {

using Align = Table::Align;

constexpr std::size_t kShownComponents = 12;
constexpr std::size_t kShownLaws = 3;

std::string gain_text(double bytes) {
  return (bytes >= 1 ? "+" : "") + format_bytes(std::round(bytes) + 0.0);
}

std::string change_text(const diff::Change& change) {
  const std::optional<double> share = change.share();
  if (!share) return change.after > 0 ? "new" : "";
  return *share < 9 ? signed_percent(*share) : format_count(*share + 1) + "-fold";
}

std::string size_or_dash(double bytes) { return bytes > 0 ? format_bytes(bytes) : "-"; }

void print_verdict(const Comparison& comparison) {
  if (comparison.threshold.empty()) return;
  std::vector<std::string> gains;
  gains.reserve(comparison.past.size());
  for (const diff::Change& change : comparison.past)
    gains.push_back(
        fmt::format("{} by {} ({})", change.name, format_bytes(change.bytes()), change_text(change)));
  if (gains.empty()) {
    print_paragraph("Within the threshold of " + comparison.threshold + ".", Style::good);
  } else {
    print_paragraph("Grew past the threshold of " + comparison.threshold + ": " + list_in_words(gains) + ".",
                    Style::bad);
  }
}

void print_components(const std::vector<diff::ComponentChange>& components) {
  Table table({{"change", Align::right}, {"before", Align::right}, {"after", Align::right}, {"component"}});
  std::vector<const diff::ComponentChange*> new_laws;
  std::size_t changed = 0;
  double rest = 0;
  for (const diff::ComponentChange& change : components) {
    if (std::abs(change.bytes()) < 1) continue;
    if (++changed > kShownComponents) {
      rest += change.bytes();
      continue;
    }
    table.add(
        {gain_text(change.bytes()), size_or_dash(change.before), size_or_dash(change.after), change.name});
    if (change.law_before != change.law_after && new_laws.size() < kShownLaws) new_laws.push_back(&change);
  }
  if (changed == 0) return print_heading("No component changed");
  if (changed > kShownComponents)
    table.add({gain_text(rest), "", "",
               counted(static_cast<double>(changed - kShownComponents), "smaller change")});
  print_heading("Components of the worst rank at its peak, by their change");
  table.print();

  if (!new_laws.empty()) print_heading("Laws behind the largest changes (P = ranks)");
  for (const diff::ComponentChange* change : new_laws) {
    fmt::print("  {}\n{}\n{}\n", shortened(change->name, kColumns - 2),
               wrapped(change->law_before.empty() ? "-" : change->law_before, "    before  "),
               wrapped(change->law_after.empty() ? "-" : change->law_after, "    after   "));
  }
}

Json json_of(const diff::Change& change) {
  return {{"before_bytes", whole(change.before)},
          {"after_bytes", whole(change.after)},
          {"change_bytes", whole(change.bytes())},
          {"change_percent", change.before > 0 ? Json(100 * change.share().value_or(0)) : Json()}};
}

}  // namespace

void print_comparison(const Comparison& comparison) {
  print_verdict(comparison);
  print_paragraph(comparison.subject, comparison.threshold.empty() ? Style::bold : Style::plain);
  Table table({{""},
               {"before", Align::right},
               {"after", Align::right},
               {"change", Align::right},
               {"", Align::right}});
  for (const diff::Change& figure : comparison.difference.figures) {
    table.add({figure.name, format_bytes(figure.before), format_bytes(figure.after),
               gain_text(figure.bytes()), change_text(figure)});
  }
  fmt::print("\n");
  table.print();
  print_components(comparison.difference.components);
}

void print_comparison_json(const Comparison& comparison) {
  Json object{{"heap", nullptr}, {"resident", nullptr}, {"mpi", nullptr}, {"node", nullptr}};
  for (const diff::Change& figure : comparison.difference.figures) object[figure.name] = json_of(figure);
  Json components = Json::array();
  for (const diff::ComponentChange& change : comparison.difference.components) {
    Json entry{{"name", change.name}, {"kind", name_of(change.kind)}};
    entry.update(json_of(change));
    if (!change.law_before.empty()) entry["law_before"] = change.law_before;
    if (!change.law_after.empty()) entry["law_after"] = change.law_after;
    components.push_back(entry);
  }
  Json past = Json::array();
  for (const diff::Change& figure : comparison.past) past.push_back(figure.name);
  object.update({{"components", components}, {"past_threshold", past}, {"warnings", comparison.warnings}});
  print_json(object);
}

}  // namespace wm::cli
