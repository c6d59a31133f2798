#include <fmt/ranges.h>

#include "cli/reference/reference.h"
#include "model/base/text.h"

namespace wm::cli {
namespace {

constexpr const char* kEnding = R"(.SH EXIT STATUS
0 done, 1 failed, 2 wrong usage.
With \fB\-\-check\fR, 3 unless the job fits.
\fBtrace\fR exits with the status of its command.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.SH FILES
.TP
.I wmpredict\-model.yaml
The model that \fBfit\fR writes and the other commands read, in the current directory.
.TP
.I PREFIX/share/wmpredict/systems/
The target systems that come with wmpredict.
.SH SEE ALSO
The manual in \fIPREFIX/share/doc/wmpredict/docs/\fR.
)";

/// Text that roff prints as it is, also at the start of a line.
std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\':
        escaped += "\\e";
        break;
      case '-':
        escaped += "\\-";
        break;
      case '\'':
        escaped += "\\(aq";
        break;
      case '`':
        escaped += "\\(ga";
        break;
      default:
        escaped += c;
    }
  }
  return escaped;
}

std::string section_of(const CommandOutline& command) {
  std::string text = roff(command.description.summary) + ".\n.PP\n.RS 4\n.nf\n";
  for (const std::string_view line : split(command.description.example, "\n"))
    text += roff(trim(line)) + "\n";
  text += ".fi\n.RE\n";
  for (const OptionOutline& option : command.options) {
    const std::string names = roff(fmt::format("{}", fmt::join(option.names, ", ")));
    text += option.is_argument() ? fmt::format(".TP\n\\fI{}\\fR\n", names)
                                 : fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n", names, roff(option.label));
    text += roff(option.help) + "\n";
  }
  return text;
}

}  // namespace

std::string man_page(const CommandOutline& program, const std::vector<CommandOutline>& commands) {
  std::string page = R"(.TH WMPREDICT 1 "" "wmpredict )" WM_VERSION R"(" "User Commands"
.nh
.ad l
.SH NAME
wmpredict \- predict the memory of an MPI program at scale
.SH SYNOPSIS
\fBwmpredict\fR \fICOMMAND\fR [\fIOPTION\fR]... [\fIARGUMENT\fR]...
.SH DESCRIPTION
)" + section_of(program) +
                     ".SH COMMANDS\n";
  for (const CommandOutline& command : commands)
    page += ".SS " + command.description.name + "\n" + section_of(command);
  return page + kEnding;
}

}  // namespace wm::cli
