#pragma once

#include <string>
#include <string_view>

namespace wm::test {

/// An input that starts like a trace is one. Any other is a row of unpacked chunks, each a kind (1 byte), a
/// rank (1), a length (2) and its raw bytes. These are compressed and checksummed here, or no mutation would
/// get past the checksums.
std::string trace_from_fuzz_input(std::string_view input);

/// Reads and analyses a trace. Returns the error that a user would see, or nothing if there is none.
std::string error_from_reading(std::string_view trace);

}  // namespace wm::test
