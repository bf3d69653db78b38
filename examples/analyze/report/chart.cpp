#include "report/chart.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <format>
#include <memory>
#include <system_error>

#include "text.hpp"

namespace analyze {
namespace {

struct Close {
  void operator()(std::FILE* file) const { (void)std::fclose(file); }
};

using File = std::unique_ptr<std::FILE, Close>;

/// Everything that a child process wrote to `file`.
std::string read_contents(const File& file) {
  std::string text(static_cast<std::size_t>(lseek(fileno(file.get()), 0, SEEK_END)), ' ');
  if (pread(fileno(file.get()), text.data(), text.size(), 0) != std::ssize(text)) {
    throw std::system_error(errno, std::generic_category(), "cannot read gnuplot's output");
  }
  return text;
}

/// How gnuplot ended, with the last line of its standard error, which holds the cause.
std::string describe_failure(int status, std::string messages) {
  messages.erase(messages.find_last_not_of(" \n") + 1);
  messages.erase(0, messages.find_last_of('\n') + 1).erase(0, messages.find_first_not_of(' '));
  return std::format("gnuplot could not draw a picture for the report ({}){}{}",
                     WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                         : std::format("exit status {}", WEXITSTATUS(status)),
                     messages.empty() ? "" : ": ", messages);
}

/// What gnuplot writes when it is given `script`.
std::string run_gnuplot(const std::string& script) {
  const File input(std::tmpfile());
  const File output(std::tmpfile());
  const File errors(std::tmpfile());
  if (!input || !output || !errors || std::fputs(script.c_str(), input.get()) < 0 ||
      std::fseek(input.get(), 0, SEEK_SET) != 0) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot write a temporary file for gnuplot");
  }
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, fileno(input.get()), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&files, fileno(output.get()), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, fileno(errors.get()), STDERR_FILENO);
  std::string program = "gnuplot";
  std::string without_settings = "--default-settings";
  const std::array<char*, 3> arguments{program.data(), without_settings.data(), nullptr};
  pid_t process = 0;
  const int error =
      posix_spawnp(&process, program.c_str(), &files, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&files);
  if (error == ENOENT) {
    throw std::runtime_error("--report draws with gnuplot, which is not installed");
  }
  int status = 0;
  if (error != 0 || waitpid(process, &status, 0) != process) {
    throw std::system_error(error != 0 ? error : errno, std::generic_category(),
                            "cannot run gnuplot for --report");
  }
  std::string picture = read_contents(output);
  if (status != 0 || !picture.contains("<svg")) {
    throw std::runtime_error(describe_failure(status, read_contents(errors)));
  }
  return picture;
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    safe +=
        std::string_view("<>&\"'@").contains(c) ? std::format("&#{};", int{c}) : std::string(1, c);
  }
  return safe;
}

Chart::Chart(int height)
    : script_(std::format(R"(set terminal svg size 460,{} dynamic noenhanced font "sans-serif,13"
set border 3 lc "grey40"; set tics nomirror; set grid lc "grey85" lt 1; set key off
set linetype 1 lc "#0072b2"; set linetype 2 lc "#d55e00"; set linetype 3 lc "#009e73"
)",
                          height)) {}

std::string Chart::label(std::string_view text) {
  constexpr std::size_t longest = 26;
  std::string shown = printable(text);
  if (shown.size() > longest) {
    std::size_t end = longest - 2;
    while ((shown[end] & 0xc0) == 0x80) {  // Not within a character.
      --end;
    }
    shown = shown.substr(0, end) + "\u2026";
  }
  // As long as the text, so that gnuplot leaves room for it.
  labels_.emplace_back(std::format("@{:x<{}}@", labels_.size(), std::max(shown.size(), 3UZ) - 2),
                       escape_html(shown));
  return '"' + labels_.back().first + '"';
}

std::string Chart::tics(const std::vector<std::string>& names, std::size_t most) {
  std::string list;
  for (std::size_t at = 0; at < names.size(); at += (names.size() + most - 1) / most) {
    list += std::format("{}{} {}", at == 0 ? "(" : ", ", label(names[at]), at);
  }
  return list + ')';
}

void Chart::set_data(const Eigen::MatrixXd& table) {
  script_ += "$data << END\n";
  for (const auto row : table.rowwise()) {
    for (const double value : row) {
      script_ += std::isfinite(value) ? std::format("{:.7g} ", value) : "NaN ";
    }
    script_ += '\n';
  }
  script_ += "END\n";
}

std::string Chart::svg(const std::string& commands) const {
  std::string drawn = run_gnuplot(script_ + commands + '\n');
  drawn.erase(0, drawn.find("<svg"));
  for (const auto& [placeholder, text] : labels_) {
    for (std::size_t at = 0; (at = drawn.find(placeholder, at)) != std::string::npos;) {
      drawn.replace(at, placeholder.size(), text);
    }
  }
  return drawn;
}

}  // namespace analyze
