// What the program says about itself: --help, --version, the man page and bash completion.
#include "model/base/text.h"
#include "tests/support/product.h"

namespace wm::test {
namespace {

class Documentation : public ProductTest {
 protected:
  /// What bash offers for the last of these words, each followed by a space.
  std::string completions(const std::string& words) const {
    return succeed("source <(wmpredict --bash-completion); COMP_WORDS=(wmpredict " + words +
                   R"(); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _wmpredict; printf '%s ' "${COMPREPLY[@]}")")
        .out;
  }
};

TEST_F(Documentation, EveryCommandHasAnExampleAndEveryOptionIsInTheManPageAndCompletes) {
  const Result page = succeed("wmpredict --man-page | groff -man -Tascii -P-cbou -ww");
  EXPECT_EQ(page.err, "");
  const std::string names = completions("''");
  EXPECT_THAT(names, HasSubstr("trace study fit extrapolate"));
  for (const std::string_view word : split(trim(names), " ")) {
    const std::string name(word);
    const std::string help = succeed("wmpredict " + name + " --help").out;
    EXPECT_THAT(help.substr(0, std::min(help.find("Usage:"), help.find("[OPTIONS]"))),
                HasSubstr("  wmpredict " + name));
    EXPECT_THAT(page.out, HasSubstr("\n   " + name + "\n"));
    const std::string offered = completions(name + " --");
    const std::string options =
        succeed("wmpredict " + name + " --help | grep -oP '^ +(-., ?)?\\K--[a-z-]+'").out;
    for (const std::string_view option : split(trim(options), "\n")) {
      EXPECT_THAT(offered, HasSubstr(std::string(option) + " ")) << name;
      EXPECT_THAT(page.out, HasSubstr(std::string(option))) << name;
    }
  }
}

TEST_F(Documentation, CompletionKnowsValuesAndLeavesTheTracedCommandAlone) {
  EXPECT_EQ(completions("--v"), "--version ");
  EXPECT_EQ(completions("extrapolate --system fro"), "frontera ");
  EXPECT_EQ(completions("analyze --by fu"), "function ");
  EXPECT_THAT(completions("trace -- mpiru"), HasSubstr("mpirun "));
  EXPECT_EQ(completions("trace -- mpirun --"), " ");
  EXPECT_EQ(completions("fit ru"), " ");
  EXPECT_THAT(succeed("wmpredict --version").out,
              ::testing::MatchesRegex("wmpredict [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

}  // namespace
}  // namespace wm::test
