#include "model/base/units.h"

#include <gtest/gtest.h>

#include "model/base/text.h"

namespace wm {
namespace {

TEST(Units, FormatsThreeSignificantDigits) {
  EXPECT_EQ(format_bytes(512), "512 B");
  EXPECT_EQ(format_bytes(1.84 * kGiB), "1.84 GiB");
  EXPECT_EQ(format_bytes(64.8 * kMiB), "64.8 MiB");
  EXPECT_EQ(format_bytes(1020 * kKiB), "1.00 MiB");
  EXPECT_EQ(format_count(1234567), "1,234,567");
}

TEST(Units, ReadsSizesAsPeopleWriteThem) {
  for (const char* text : {"256 GiB", "256G", "256gb", " 256 Gi ", "0.25T", "262144M"}) {
    EXPECT_EQ(parse_size(text), 256 * kGiB) << text;
  }
}

TEST(Units, NeverGuessesAUnit) {
  for (const char* text : {"256", "", "G", "-1G", "1,5G", "12 parsecs", "nan G", "1e999G"}) {
    EXPECT_FALSE(parse_size(text)) << text;
  }
}

TEST(Text, QuotesForTheShellOnlyWhereNeeded) {
  EXPECT_EQ(shell_line({"mpirun", "-np", "8", "a b", "it's", "$(x)", ""}),
            R"(mpirun -np 8 'a b' 'it'\''s' '$(x)' '')");
}

}  // namespace
}  // namespace wm
