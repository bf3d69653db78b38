#pragma once

#include <unistd.h>

#include <iostream>
#include <string>

namespace analyze {

inline bool shows_progress() { return isatty(STDERR_FILENO) != 0; }

/// Replaces a terminal's last line with what is under way; nothing if the errors go elsewhere.
inline void show_progress(const std::string& work = "") {
  if (shows_progress()) {
    std::cerr << work << "\033[K\r";
  }
}

}  // namespace analyze
