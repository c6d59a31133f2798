// The pages of report and analyze, in a real browser and a real Markdown reader.
#include "tests/support/scripted_models.h"

namespace wm::test {
namespace {

using ::testing::Contains;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

/// Each would load something, or add an element that no page has, if it were taken for markup.
constexpr const char* kHostileFile = "\"'><img src=x onerror=console.log(1)><!--<script>|`[a](b)*&amp;\xff.c";
constexpr const char* kShownFile = "\"'><img src=x onerror=console.log(1)><!--<script>|`[a](b)*&amp;";
constexpr const char* kHostileText = "</script></pre></title><iframe src=x>";

class Page : public ScriptedTest {
 protected:
  /// Opens the pages in one browser, and checks what has to hold for any page.
  json opened(const std::string& pages) const {
    json all = json_of("$SOURCE/tests/browser/inspect_page.py " + pages);
    for (json& page : all) {
      SCOPED_TRACE(page["headline"].get<std::string>());
      EXPECT_THAT(page["console"], IsEmpty());
      EXPECT_THAT(page["requests"], IsEmpty());
      EXPECT_THAT(page["tags"], Not(Contains(testing::AnyOf("img", "iframe"))));
      EXPECT_EQ(page["overflows"], false);
      EXPECT_NE(page["light_background"], page["dark_background"]);
      for (const auto& [kind, chart] : page["charts"].items()) {
        EXPECT_GE(chart["shapes"], 2) << kind;
        EXPECT_EQ(chart["badNumbers"], 0) << kind;
        EXPECT_THAT(chart["hovers"].dump(), testing::ContainsRegex("[0-9] [KMGT]iB")) << kind;
      }
      EXPECT_THAT(page["sorted"], Not(IsEmpty()));
      for (json& orders : page["sorted"]) {
        EXPECT_TRUE(std::is_sorted(orders[0].rbegin(), orders[0].rend())) << orders;
        EXPECT_TRUE(std::is_sorted(orders[1].begin(), orders[1].end())) << orders;
      }
    }
    EXPECT_THAT(succeed("find . -name '*.html' -size +2929k").out, IsEmpty()) << "past 3 MB";
    return all;
  }

  static std::vector<std::string> charts_of(const json& page) {
    std::vector<std::string> kinds;
    for (const auto& chart : page.at("charts").items()) kinds.push_back(chart.key());
    return kinds;
  }

  static std::string text(const json& value) { return value.get<std::string>(); }
};

TEST_F(Page, ReportsOfRealProgramsDraw) {
  fit_stored("lj_strong");
  fit_stored("hypre_amg");
  write("peaks.csv", "ranks,peak_mib\n4,400\n8,210\n16,115\n");
  succeed(R"(set -e
    for n in 2 3 4 6; do wmpredict trace -o $n.wm -- $MPIRUN -np $n $PROGRAMS/planted 1e6 table; done
    wmpredict fit *.wm
    wmpredict fit peaks.csv -o table.yaml
    wmpredict report --cores 65536 --model lj_strong.yaml --system betzy -o lammps.html
    wmpredict report --cores 4096 --model hypre_amg.yaml -o hypre.html
    wmpredict report --cores 262144 -o planted.html
    wmpredict report --cores 1024 --model table.yaml -o table.html)");
  json pages = opened("lammps.html hypre.html planted.html table.html");
  for (json& page : {std::ref(pages[0]), std::ref(pages[1]), std::ref(pages[2])}) {
    EXPECT_THAT(charts_of(page), UnorderedElementsAre("gauge", "scaling", "composition", "transports"));
    EXPECT_THAT(page["scriptBottom"].get<double>(), testing::AllOf(testing::Gt(0), testing::Lt(600)));
    for (const char* part : {"What grows fastest", "Layouts that fit", "Run that was hidden", "Assumptions"})
      EXPECT_THAT(text(page["text"]), HasSubstr(part));
  }
  EXPECT_EQ(pages[0]["headline"], "Fits: ask for 512 nodes, 128 ranks a node.");
  EXPECT_EQ(
      pages[0]["script"],
      json_of("wmpredict plan --cores 65536 --model lj_strong.yaml --system betzy --json")["batch_script"]);
  EXPECT_EQ(pages[2]["headline"], "Does not fit, in any layout.");
  EXPECT_THAT(text(pages[2]["text"]),
              testing::ContainsRegex("plan_routes \\(planted.c:[0-9]+\\).8 B \\* P\\^2"));
  EXPECT_THAT(text(pages[2]["text"]), HasSubstr("the nearest that fits"));
  EXPECT_THAT(text(pages[3]["headline"]), HasSubstr("Verdict unknown"));
  EXPECT_THAT(charts_of(pages[3]), UnorderedElementsAre("scaling", "composition"));
}

TEST_F(Page, AnalysesDrawAndOneRankInThousandsStandsOut) {
  const auto steps = [](std::uint32_t rank) {
    return std::vector<ScriptedStep>{{1, 0, 100.0 + rank % 7}, {40, 1, rank == 2741 ? 150.0 : 1}};
  };
  record("wide.wm", {{{"own_cells"}, {"gather"}}, steps, 4096});
  succeed("wmpredict analyze $SOURCE/datasets/traces/hypre_amg/p32.wm --html hypre.html");
  succeed("wmpredict analyze wide.wm --html wide.html");
  json pages = opened("hypre.html wide.html");
  for (json& page : pages)
    EXPECT_THAT(charts_of(page), UnorderedElementsAre("band", "layers", "flame", "heat"));
  EXPECT_THAT(pages[0]["charts"]["flame"]["hovers"].dump(), HasSubstr("hypre_BoomerAMGSetup"));
  EXPECT_THAT(text(pages[0]["charts"]["flame"]["textAfterClick"]), HasSubstr("Back to the whole heap"));
  json& heat = pages[1]["charts"]["heat"];
  EXPECT_THAT(heat["hovers"],
              Contains(testing::ResultOf(text, testing::ContainsRegex("Rank 2741 on node21.*254 MiB"))));
  EXPECT_THAT(text(heat["textAfterClick"]), HasSubstr("All on node16"));
}

TEST_F(Page, HostileNamesStayText) {
  const ScriptedSite site{"pair_table", kHostileFile, 20};
  fit({.program = std::string("/bin/") + kHostileFile, .table = site});
  ScriptedRun run{{site}, [](std::uint32_t /*rank*/) { return std::vector<ScriptedStep>{{1, 0, 10}}; }, 2, 1};
  run.host_prefix = kHostileText;
  run.program = kHostileText;
  record("run.wm", run);
  write("site.yaml", std::string("extends: betzy\ndescription: '") + kHostileText + "'\n");
  succeed(R"(set -e
    wmpredict report --cores 8192 --system site.yaml -o plan.html
    wmpredict report --cores 8192 --system site.yaml -o plan.md
    wmpredict analyze run.wm --html run.html)");
  json pages = opened("plan.html run.html");
  for (json& page : pages) {
    EXPECT_THAT(text(page["text"]), HasSubstr(std::string("pair_table (") + kShownFile));
    EXPECT_THAT(text(page["text"]), HasSubstr(kHostileText));
  }
  EXPECT_THAT(text(pages[0]["script"]), HasSubstr("<img src=x"));
  EXPECT_THAT(pages[1]["charts"]["heat"]["hovers"].dump(), HasSubstr(kHostileText));

  const std::string rendered = succeed("cmark-gfm --unsafe --extension table plan.md").out;
  for (const char* markup : {"<img", "<iframe", "<script", "</script", "<a ", "<!--", "<em>"})
    EXPECT_THAT(rendered, Not(HasSubstr(markup)));
  EXPECT_THAT(rendered, HasSubstr("&lt;script&gt;|`[a](b)*&amp;amp;"));
}

TEST_F(Page, MarkdownHoldsTheSamePlan) {
  fit({});
  succeed("wmpredict report --cores 32768 -o plan.md");
  json plan = json_of("wmpredict plan --cores 32768 --json");
  EXPECT_THAT(read("plan.md"), HasSubstr("```sh\n" + text(plan["batch_script"]) + "```\n"));
  const std::string rendered = succeed("cmark-gfm --extension table plan.md").out;
  EXPECT_THAT(rendered, HasSubstr("<strong>Fits, but not on full nodes"));
  EXPECT_THAT(rendered, HasSubstr("<td><code>8 B * P^2</code> (exact)</td>"));
  EXPECT_THAT(rendered, HasSubstr("<h2>Layouts that fit</h2>"));
  EXPECT_THAT(rendered, Not(HasSubstr("|"))) << "every table is read as one";

  const std::string model = read("wmpredict-model.yaml");
  EXPECT_EQ(run("wmpredict report --cores 64 -o wmpredict-model.yaml").status, 2);
  EXPECT_EQ(read("wmpredict-model.yaml"), model);
  EXPECT_THAT(run("wmpredict report --cores 64 -o nowhere/plan.html").words(),
              HasSubstr("nowhere/plan.html"));
}

}  // namespace
}  // namespace wm::test
