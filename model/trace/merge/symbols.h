#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "model/trace/records.h"

namespace wm::trace {

/// Names the code of one binary, from its symbols and from DWARF in it or installed beside it.
class Symbols {
 public:
  explicit Symbols(const Module& module);
  ~Symbols();
  Symbols(const Symbols&) = delete;
  Symbols& operator=(const Symbols&) = delete;

  /// False if the file is gone, or is no longer the build that ran.
  bool found() const;

  /// The calls behind a return address, outermost first. At least one, with empty names if none are known.
  std::vector<Frame> frames_at(std::uint64_t return_offset);

  using NameVisitor = std::function<void(std::string_view name, bool is_defined)>;
  /// Every symbol that the binary defines or refers to.
  void for_each_name(const NameVisitor& visit) const;

 private:
  class Binary;
  std::unique_ptr<Binary> binary_;
};

}  // namespace wm::trace
