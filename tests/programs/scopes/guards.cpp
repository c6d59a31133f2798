// The C++ guards, one of them before main and one left by an exception.
#include <wmpredict/scopes.h>

#include <vector>

namespace {

constexpr std::size_t kMiB = 1 << 20;

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const std::vector<char> early = [] {
  const wmpredict::Scope scope("before main");
  return std::vector<char>(kMiB, 1);
}();

}  // namespace

int main() {
  const wmpredict::Scope scope("solver");
  std::vector<char> cells;
  try {
    const wmpredict::Scope inner("refine");
    const wmpredict::ObjectType type("Cell");
    cells.assign(2 * kMiB, 1);
    throw 0;
  } catch (int) {
    const std::vector<char> field(4 * kMiB, 1);
    return field.back() - cells.back();
  }
}
