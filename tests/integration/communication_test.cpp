#include "tests/support/product.h"

namespace wm::test {
namespace {

class Communication : public ProductTest {
 protected:
  json traced(const std::string& command) const {
    succeed("wmpredict trace --force -o run.wm -- " + command);
    return json_of("wmpredict analyze run.wm --json").at("communication");
  }

  static json entry(const json& list, const std::string& key, const std::string& value) {
    for (const json& item : list) {
      if (item.at(key) == value) return item;
    }
    return json::object();
  }
};

struct Library {
  std::string name;
  std::string launcher;
};

class EitherAbi : public Communication, public testing::WithParamInterface<Library> {
 protected:
  void build(const std::string& compiler, const std::string& source) const {
    succeed(compiler + "." + GetParam().name + " -o talk \"$SOURCE\"/tests/programs/" + source);
  }
  json talk(const std::string& pattern) const {
    return traced(GetParam().launcher + " -np 4 ./talk " + pattern);
  }
};

TEST_P(EitherAbi, TracesPeersAsWorldRanks) {
  build("mpicc", "talk.c");
  EXPECT_EQ(talk("root")["peers"], json({3, 1, 1, 1}));
  EXPECT_EQ(talk("star")["peers"], json({2, 2, 2, 2}));

  json pencil = talk("pencil");
  EXPECT_EQ(pencil["peers"], json({2, 2, 2, 2}));
  EXPECT_EQ(entry(pencil["communicators"], "span", "columns")["size"], 2);
  EXPECT_EQ(entry(pencil["collectives"], "span", "rows")["max_bytes"], 8192);

  json unusual = talk("unusual");
  EXPECT_EQ(unusual["peers"], json({2, 1, 2, 1}));
  EXPECT_EQ(unusual["max_one_sided_peers"], 1);
  EXPECT_EQ(entry(unusual["communicators"], "kind", "duplicate")["max_live"], 1);
  EXPECT_EQ(entry(unusual["communicators"], "kind", "window")["size"], 2);
  EXPECT_EQ(entry(unusual["collectives"], "operation", "gather")["min_bytes"], 40);
}

TEST_P(EitherAbi, CountsEachFortranCallOnce) {
  for (const std::string binding : {"", " -DF08"}) {
    build("mpif90", "talk.F90" + binding);
    json ring = talk("");
    EXPECT_EQ(ring["peers"], json({2, 2, 2, 2})) << binding;
    EXPECT_EQ(ring["max_pending_requests"], 2) << binding;
    EXPECT_EQ(entry(ring["collectives"], "operation", "allreduce")["calls"], 1) << binding;
    EXPECT_EQ(entry(ring["collectives"], "operation", "allreduce")["max_bytes"], 24) << binding;
  }
}

INSTANTIATE_TEST_SUITE_P(Libraries, EitherAbi,
                         testing::Values(Library{"openmpi", "$MPIRUN"},
                                         Library{"mpich",
                                                 "mpirun.mpich -host localhost -genv UCX_TLS sm,self"}),
                         [](const auto& test) { return test.param.name; });

TEST_F(Communication, CountsOnceBehindAnotherProfilingTool) {
  write("with_tool", "LD_PRELOAD=$LD_PRELOAD:$PROGRAMS/libmpi_tool.so exec \"$@\"\n");
  json box = traced("$MPIRUN -np 2 sh with_tool $PROGRAMS/talk periodic_box");
  EXPECT_EQ(box["max_pending_requests"], 54);
  EXPECT_EQ(entry(box["collectives"], "operation", "comm_dup")["calls"], 1);
}

TEST_F(Communication, WarnsOfCallsThatAreNotTraced) {
  const auto warnings_with = [&](const std::string& flags) {
    succeed("mpicc.mpich -o talk $SOURCE/tests/programs/talk.c " + flags);
    traced("mpirun.mpich -host localhost -genv UCX_TLS sm,self -np 2 ./talk root");
    return json_of("wmpredict analyze run.wm --json").at("warnings").dump();
  };
  EXPECT_EQ(warnings_with(""), "[]");
  write("large.h", "#include <mpi.h>\n#define MPI_Send MPI_Send_c\n");
  EXPECT_THAT(warnings_with("-include large.h"), HasSubstr("talk can call MPI_Send_c"));
}

TEST_F(Communication, IsAbsentFromASerialRun) { EXPECT_TRUE(traced("ls").is_null()); }

}  // namespace
}  // namespace wm::test
