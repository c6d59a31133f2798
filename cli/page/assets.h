// The files in assets/, which the build puts into the program.
#pragma once

namespace wm::cli::page {

extern const char* const kStyleSheet;
extern const char* const kScript;

}  // namespace wm::cli::page
